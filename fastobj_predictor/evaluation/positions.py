"""Holds the present positions in space against the labels'."""

import math
from array import array
from collections.abc import Iterable

import numpy as np

from fastobj_predictor.evaluation.forecasts import Reference
from fastobj_predictor.evaluation.statistics import in_90, quantile, share
from fastobj_predictor.support.arrays import Array


class PositionErrors:
    """A position that is missing has an infinite error, but no bias and no uncertainty to check."""

    def __init__(self) -> None:
        self._cm, self._farther_cm, self._farther, self._inside = (array("f") for _ in range(4))

    def add(self, references: Iterable[Reference], camera_at: Array | None) -> None:
        """Take one frame. Ranges count from `camera_at`, if that is known."""
        for reference in references:
            report, truth = reference.report, reference.position
            if truth is None or not reference.scored:
                continue
            if report is None or report.position is None or report.covariance is None:
                self._cm.append(math.inf)
                continue
            self._cm.append(100 * math.dist(report.position, truth))
            self._inside.append(in_90(report.position - truth, report.covariance[:3, :3]))
            if camera_at is not None and (true_range := math.dist(truth, camera_at)):
                farther = math.dist(report.position, camera_at) - true_range
                self._farther_cm.append(100 * farther)
                self._farther.append(farther / true_range)

    def summary(self) -> dict[str, float | None]:
        """The figures, with None for one that has no data."""
        return {
            "space_cm": quantile(self._cm, 0.5),
            "with_metres": share(np.isfinite(self._cm)),
            "range_bias_cm": quantile(self._farther_cm, 0.5),
            "range_bias": quantile(self._farther, 0.5),
            "space90": share(self._inside),
        }
