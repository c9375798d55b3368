"""Scores a stream of results, with or without labels. It needs no images and keeps no results."""

import itertools
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fastobj_predictor.evaluation.detection import Detections
from fastobj_predictor.evaluation.forecasts import ForecastErrors, Miss, Reference, quantile
from fastobj_predictor.evaluation.labels import Label
from fastobj_predictor.result import Result, Status
from fastobj_predictor.settings import Settings
from fastobj_predictor.timing.period import frame_period

NEAR_S, FAR_S = 0.1, 0.3
HORIZONS_S = (0.05, NEAR_S, 0.2, FAR_S, 0.4, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0)
_RECENT_STEPS = 15  # the frame period is their median, so that it follows a change of rate but not a drop
_GAP_PERIODS = 1.5  # a longer step has lost a frame


class Scorer:
    """Call `add` for every frame in turn, then `summary`. `settings` are the pipeline's."""

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        horizons = [horizon for horizon in HORIZONS_S if horizon <= settings.horizon]
        self._seen, self._true = (ForecastErrors(horizons, settings.stamp_offset) for _ in range(2))
        self._detections: Detections | None = None
        self._statuses: Counter[Status] = Counter()
        self._steps, self._latencies, self._radii, self._streaks = (array("f") for _ in range(4))
        self._lengths: Counter[int] = Counter()
        self._first_ns: int | None = None
        self._last_ns, self._exposure_s, self._metric = 0, 0.0, False

    def add(self, result: Result, labels: Sequence[Label] | None = None) -> list[Miss]:
        """Take the next frame, with its labels if the recording has any. Returns the forecasts that fell due."""
        index = self._statuses.total()
        self._statuses[result.status] += 1
        if result.status is Status.DROPPED:
            return []
        if self._first_ns is None:
            self._first_ns = result.stamp_ns
        elif result.status is Status.RESET or result.stamp_ns <= self._last_ns:
            self._seen.forget()
            self._true.forget()
        else:
            self._steps.append((result.stamp_ns - self._last_ns) / 1e9)
        self._last_ns, seconds = result.stamp_ns, (result.stamp_ns - self._first_ns) / 1e9
        period = frame_period(itertools.accumulate(self._steps[-_RECENT_STEPS:], initial=0.0), 0.0)
        self._latencies.append(result.latency_ms)
        self._exposure_s = result.exposure_s or self._exposure_s
        # A repeated image says nothing new about where an object is.
        seen = [found for found in result.objects if found.seen and result.status is not Status.REPEATED]
        for found in seen:
            self._lengths[found.id] += 1
            self._radii.append(found.radius)
            self._streaks.append(np.linalg.norm(np.diff(found.streak, axis=0), axis=1).sum() / (2 * found.radius))
            self._metric |= found.position is not None
        misses = self._seen.add(seconds, period, (Reference(f.id, complex(f.x, f.y), f.position, f) for f in seen))
        if labels is None:
            return misses
        self._detections = self._detections or Detections()
        return self._true.add(seconds, period, self._detections.add(index, period, labels, result.objects))

    def summary(self) -> dict[str, Any]:
        """Plain values. `figures` has the headlines, whose forecast errors are against labels if there were any."""
        seen, true = self._seen.summary(), self._true.summary() if self._detections else None
        rows = {row["horizon_s"]: row for row in true or seen}
        near, far = rows.get(NEAR_S, {}), rows.get(FAR_S, {})
        steps = np.asarray(self._steps, float)
        period = quantile(steps, 0.5)
        periods = steps / (period or 1.0)
        figures = {
            **(self._detections.summary() if self._detections else {}),
            "near_px": near.get("median_px"),
            "far_px": far.get("median_px"),
            "far_cm": far.get("median_cm"),
            "kalman_near_px": near.get("kalman_px"),
            "kalman_far_px": far.get("kalman_px"),
            "cover90": far.get("coverage", {}).get("0.9"),
            "flights": len(self._lengths),
            "ms_p50": quantile(self._latencies, 0.5),
            "ms_p99": quantile(self._latencies, 0.99),
            "frames": self._statuses.total(),
            "missing_frames": int((periods[periods > _GAP_PERIODS].round() - 1).sum()),
            **{f"{status.value}_frames": self._statuses[status] for status in Status if status is not Status.PROCESSED},
        }
        footage = {
            "duration_s": float(steps.sum()),
            "period_s": period,
            "jitter": quantile(np.abs(periods[periods <= _GAP_PERIODS] - 1), 0.9),
            "exposure_s": self._exposure_s or None,
            "metric": self._metric,
            "sightings": len(self._radii),
            "sightings_per_flight": quantile(list(self._lengths.values()), 0.5),
            "radius_px": quantile(self._radii, 0.5),
            "streak_diameters": quantile(self._streaks, 0.9),
        }
        latency = {str(share): quantile(self._latencies, share) for share in (0.1, 0.5, 0.9, 0.99, 1.0)}
        return {
            "figures": figures,
            "against_sightings": seen,
            "against_labels": true,
            "footage": footage,
            "latency_ms": latency,
        }


def score(
    results: Iterable[Result], labels: Iterable[Sequence[Label]] | None = None, settings: Settings | None = None
) -> dict[str, Any]:
    """The summary of a whole recording. `labels` has an entry for each result."""
    scorer = Scorer(settings)
    pairs = zip(results, itertools.repeat(None)) if labels is None else zip(results, labels, strict=True)
    for result, known in pairs:
        scorer.add(result, known)
    return scorer.summary()
