"""Holds the objects reported in each frame against its labels."""

import math
from array import array
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from fastobj_predictor.evaluation.forecasts import Reference
from fastobj_predictor.evaluation.labels import Label
from fastobj_predictor.evaluation.statistics import quantile
from fastobj_predictor.result import TrackedObject

WARM_UP_FRAMES = 3  # no background exists yet
_SLACK_PX = 3.0  # a report matches within a label's radius and this
_NO_MATCH = 1e6


class Detections:
    """Recall, precision and the error of the present position in the image."""

    def __init__(self) -> None:
        self._last_report: dict[int, int | None] = {}  # by label, for every one that has been visible
        self._owed = self._found = self._false = self._switches = 0
        self._px = array("f")

    def add(
        self, index: int, period: float, labels: Sequence[Label], objects: Sequence[TrackedObject]
    ) -> list[Reference]:
        """Take one frame, and return its visible labels, each with the report that matches it."""
        visible = [(label, complex(*label.pixel)) for label in labels if label.visible and label.pixel]
        seen = [found for found in objects if found.seen]
        cost = np.reshape([_cost(*pair, found) for pair in visible for found in seen], (len(visible), len(seen)))
        pairs = {i: seen[j] for i, j in zip(*linear_sum_assignment(cost)) if cost[i, j] < _NO_MATCH}
        warm, detections = index >= WARM_UP_FRAMES, []
        for i, (label, pixel) in enumerate(visible):
            owed = warm and label.id in self._last_report  # nothing is owed at an object's first detection
            detections.append(Reference(label.id, pixel, label.position, pairs.get(i), owed))
            self._last_report.setdefault(label.id, None)
            if warm:
                self._count(detections[-1])
        if warm:
            matched = {found.id for found in pairs.values()}
            self._false += sum(found.id not in matched and not _excused(found, labels, period) for found in seen)
        return detections

    def _count(self, detection: Reference) -> None:
        report = detection.report
        if report:
            self._px.append(abs(complex(report.x, report.y) - detection.pixel))
            self._switches += self._last_report[detection.id] not in (None, report.id)
            self._last_report[detection.id] = report.id
        if detection.scored:
            self._owed, self._found = self._owed + 1, self._found + (report is not None)

    def summary(self) -> dict[str, float | None]:
        """The figures, with None for one that has no data."""
        reported = len(self._px) + self._false
        return {
            "recall": self._found / self._owed if self._owed else None,
            "precision": len(self._px) / reported if reported else None,
            "false": self._false,
            "id_switches": self._switches,
            "position_px": quantile(self._px, 0.5),
        }


def _cost(label: Label, pixel: complex, found: TrackedObject) -> float:
    distance = abs(complex(found.x, found.y) - pixel)
    if label.radius is None:  # a click, which may lie anywhere along the streak
        ends = np.abs(found.streak[:, 0] + 1j * found.streak[:, 1] - pixel)
        spacing = np.linalg.norm(np.diff(found.streak, axis=0), axis=1).max(initial=0.0)
        distance = min(distance, max(ends.min(initial=math.inf) - spacing / 2, 0.0))
    cost = distance / ((label.radius or found.radius) + _SLACK_PX)
    return cost if cost <= 1 else _NO_MATCH


def _excused(found: TrackedObject, labels: Sequence[Label], period: float) -> bool:
    """Whether a report lies on something that is not scored."""
    return any(
        label.pixel is None
        or math.dist(label.pixel, (found.x, found.y))
        < 2 * (label.radius or found.radius) + label.speed * period + _SLACK_PX
        for label in labels
        if not label.visible
    )
