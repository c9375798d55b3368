"""Scores a stream of results, with or without labels. It needs no images and keeps no results."""

import itertools
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastobj_predictor.evaluation.ballistic import Bearing
from fastobj_predictor.evaluation.detection import Detections
from fastobj_predictor.evaluation.forecasts import ForecastErrors, Miss, Reference
from fastobj_predictor.evaluation.intercepts import InterceptErrors
from fastobj_predictor.evaluation.labels import Label
from fastobj_predictor.evaluation.positions import PositionErrors
from fastobj_predictor.evaluation.rival import Rival
from fastobj_predictor.evaluation.scale import ScaleCheck
from fastobj_predictor.evaluation.statistics import quantile
from fastobj_predictor.gaps.recorder import Recorder
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.result import Result, Status, TrackedObject
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.timing.period import frame_period

NEAR_S, FAR_S = 0.1, 0.3
HORIZONS_S = (0.05, NEAR_S, 0.2, FAR_S, 0.4, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0)
_CATCH_COLUMNS = {
    "catch_cm": "median_cm",
    "catch_ms": "median_ms",
    "caught": "caught",
    "catch_place90": "place90",
    "catch_time90": "time90",
}
_RECENT_STEPS = 15  # the frame period is their median, so that it follows a change of rate but not a drop
_GAP_PERIODS = 1.5  # a longer step has lost a frame


class _Errors:
    """Of one method, against the labels if there are any and else against the pipeline's later results."""

    def __init__(self, settings: Settings) -> None:
        horizons = [horizon for horizon in HORIZONS_S if horizon <= settings.horizon]
        self.forecasts = ForecastErrors(horizons, settings.stamp_offset)
        self.positions, self.intercepts = PositionErrors(), InterceptErrors(settings)

    def add(
        self,
        seconds: float,
        period: float,
        references: Sequence[Reference],
        objects: Sequence[TrackedObject],
        labels: Sequence[Label] | None,
        camera_at: Array | None,
    ) -> list[Miss]:
        """Take one frame. Each reference's report is replaced by the object with its id."""
        own = {found.id: found for found in objects}
        references = [replace(one, report=one.report and own[one.report.id]) for one in references]
        flying = [one for one in references if labels is not None or (one.report and one.report.free)]
        known: Sequence[Label | Reference] = flying if labels is None else labels
        positions = {one.id: one.position for one in known if one.position is not None}
        self.intercepts.add(seconds, period, flying, positions, objects)
        if labels is not None:
            self.positions.add(references, camera_at)
        return self.forecasts.add(seconds, period, references)

    def forget(self) -> None:
        self.forecasts.forget()
        self.intercepts.forget()

    def in_space(self, labelled: bool, plane: bool) -> dict[str, float | None]:
        """The headline figures in metres."""
        far = next((row for row in self.forecasts.summary() if row["horizon_s"] == FAR_S), {})
        catch = next((row for row in self.intercepts.summary() if row["left_s"] == FAR_S), {})
        figures = {"far_cm": far.get("median_cm"), "far_space90": far.get("space90")}
        figures |= self.positions.summary() if labelled else {}
        return figures | {name: catch.get(column) for name, column in _CATCH_COLUMNS.items() if plane}


class _RawDetections:
    """What needs more than results: the rival and the check of the scale, which read the tracker's detections."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.errors, self._settings = _Errors(pipeline.settings), pipeline.settings
        self._recorder, self._rival, self._scale = Recorder(pipeline), Rival(pipeline), ScaleCheck()

    def add(self, result: Result, releases: Mapping[int, float]) -> list[TrackedObject]:
        """Returns the objects as the rival has them."""
        moment = self._recorder.take(result)
        camera = moment.optics.camera if moment.to_world or not self._settings.world_frame else None
        bearings = {detection.trail: Bearing.of(detection, camera) for detection in moment.detections if camera}
        self._scale.add(moment.time, bearings, moment.to_world.rotation if moment.to_world else np.eye(3))
        return self._rival.objects(moment, bearings, releases)

    def scale(self) -> dict[str, Any]:
        down = (0.0, 0.0, -1.0) if self._settings.world_frame else self._settings.gravity
        return self._scale.summary(self._settings.radius_m, np.array(down) if down else None)


class Scorer:
    """Call `add` for every frame in turn, then `summary`. `settings` are the pipeline's.

    With the `pipeline` itself, each result must be its latest. That adds the rival, the check of the scale, and the
    range bias in a world frame.
    """

    def __init__(self, settings: Settings | None = None, pipeline: Pipeline | None = None) -> None:
        self._settings = settings = settings or Settings()
        self._own, self._seen = _Errors(settings), _Errors(settings).forecasts
        self._pipeline, self._raw = pipeline, _RawDetections(pipeline) if pipeline else None
        self._releases: dict[int, float] = {}  # by label: just before it was first visible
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
            self._releases.clear()
            self._own.forget()
            self._seen.forget()
            if self._raw:
                self._raw.errors.forget()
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
        references = [Reference(found.id, complex(found.x, found.y), found.position, found) for found in seen]
        releases = {found.id: -np.inf for found in result.objects if found.free}
        if labels is not None:
            self._seen.add(seconds, period, references)
            self._detections = self._detections or Detections()
            references = self._detections.add(index, period, labels, result.objects)
            for reference in references:
                self._releases.setdefault(reference.id, seconds - period / 2)
            releases = {one.report.id: self._releases[one.id] for one in references if one.report}
        pose = self._pipeline and self._pipeline.to_world
        camera_at = pose.translation if pose else None if self._settings.world_frame else np.zeros(3)
        if self._raw:
            self._raw.errors.add(seconds, period, references, self._raw.add(result, releases), labels, camera_at)
        return self._own.add(seconds, period, references, result.objects, labels, camera_at)

    def summary(self) -> dict[str, Any]:
        """Plain values. `figures` has the headlines, whose errors are against labels if there were any."""
        own, labelled, plane = self._own.forecasts.summary(), self._detections is not None, bool(self._settings.plane)
        rows, intercepts = {row["horizon_s"]: row for row in own}, self._own.intercepts.summary()
        near, far = rows.get(NEAR_S, {}), rows.get(FAR_S, {})
        steps = np.asarray(self._steps, float)
        period = quantile(steps, 0.5)
        periods = steps / (period or 1.0)
        figures = {
            **(self._detections.summary() if self._detections else {}),
            "near_px": near.get("median_px"),
            "far_px": far.get("median_px"),
            **self._own.in_space(labelled, plane),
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
        if plane:
            figures["crossed"] = intercepts[0]["crossed"] if intercepts else 0
        rival = scale = None
        if self._raw:
            errors, scale = self._raw.errors, self._raw.scale()
            rival = {"horizons": errors.forecasts.summary(), "intercepts": errors.intercepts.summary()}
            figures |= {f"rival_{name}": value for name, value in errors.in_space(labelled, plane).items()}
            figures |= {name: scale[name] for name in ("gravity_m_s2", "fitting_radius_m")}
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
            "against_sightings": self._seen.summary() if labelled else own,
            "against_labels": own if labelled else None,
            "intercepts": intercepts,
            "rival": rival,
            "scale": scale,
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
