"""Offline tracks: wherever an object was hidden or its frames were lost, its likeliest path joins the detections."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from fastobj_predictor.gaps.links import AFTER, BEFORE, Link, by_object
from fastobj_predictor.gaps.moments import MOMENTS_BEFORE, lost_frames, with_next
from fastobj_predictor.gaps.recorder import Moment, Recorder
from fastobj_predictor.gaps.sampler import Sample, sample_paths
from fastobj_predictor.imagery.blending import shares
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.prediction.forecast import STREAK_POINTS
from fastobj_predictor.result import Forecast, InferredObject, Result, Status, TrackedObject
from fastobj_predictor.stabilization.reprojection import as_seen, output_frame
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.timing.period import frame_period

LONGEST_S, MOST_HELD = 1.0, 1000  # how long results wait for an object to come back, and in frames
SPREAD_SAMPLES = 32  # from which a covariance is taken
_NO_FORECAST = Forecast(np.empty(0), np.empty((0, 2)), np.empty((0, 3)), np.empty(0), None, None)

Extra = TypeVar("Extra")


@dataclass
class _Line(Generic[Extra]):
    extra: Extra | None
    moment: Moment
    result: Result

    def seen(self) -> dict[int, TrackedObject]:
        """The objects that were reported from a detection in this very frame."""
        detected = {detection.trail.id for detection in self.moment.detections}
        return {found.id: found for found in self.moment.result.objects if found.seen and found.id in detected}


def smoothed(
    pipeline: Pipeline, results: Iterable[tuple[Extra, Result]], fps: float
) -> Iterator[tuple[Extra | None, Result]]:
    """The results, with `InferredObject`s in the gaps. Each must be the pipeline's latest when it is taken.

    Whatever comes with a result is passed on with it. A lost frame that held an object gets a result with None.
    """
    recorder, past, rest = Recorder(pipeline), deque[Moment](maxlen=MOMENTS_BEFORE), iter(results)
    for extra, result in rest:  # until an image is usable, there are no tracks and no clock
        if result.status is not Status.DROPPED:
            rest = itertools.chain([(extra, result)], rest)
            break
        yield extra, result
    lines = _with_lost(_Line(extra, recorder.take(result), result) for extra, result in rest)
    for line, *ahead in with_next(lines, min(math.ceil(LONGEST_S * fps), MOST_HELD) + AFTER):
        past.append(line.moment)
        for ident in line.seen().keys() - ahead[0].seen().keys() if ahead else ():
            _bridge(line.seen()[ident], list(past), ahead)
        if line.extra is not None or line.result.objects:
            yield line.extra, line.result


def _with_lost(lines: Iterable[_Line[Extra]]) -> Iterator[_Line[Extra]]:
    past = deque[Moment](maxlen=MOMENTS_BEFORE)
    for ahead in with_next(lines, 1):
        moment, last = ahead[0].moment, past[-1] if past else None
        if last is None or moment.time > last.time or moment.result.status is Status.RESET:
            for share in shares(lost_frames(list(past), [line.moment for line in ahead])) if last else ():
                seconds = share * (moment.time - past[-1].time)
                lost = Result(past[-1].result.stamp_ns + round(seconds * 1e9), Status.DROPPED, (), None, 0.0, {})
                nearest = past[-1] if share < 0.5 else moment
                yield _Line(None, replace(nearest, time=past[-1].time + seconds, result=lost, detections=()), lost)
            past.append(moment)
        yield ahead[0]


def _bridge(last: TrackedObject, past: Sequence[Moment], ahead: Sequence[_Line[Extra]]) -> None:
    """Put an object that was last seen in `past[-1]` into the lines before it is next seen, if it is.

    It has metres there if it has at both ends and the camera stood still, and is free if it is at both.
    """
    ident = last.id
    hidden = list(itertools.takewhile(lambda line: ident not in line.seen(), ahead))
    if len(hidden) == len(ahead):
        return
    back, moments = ahead[len(hidden)], [line.moment for line in ahead[: len(hidden) + AFTER]]
    span, period = (past[-1].time, back.moment.time), frame_period(moment.time for moment in (*past, *moments))
    like = replace(again := back.seen()[ident], free=last.free and again.free)
    still = past[-1].to_world is back.moment.to_world
    metric = still and last.position is not None and again.position is not None
    link = Link(by_object(past)[ident][-BEFORE:], by_object(moments)[ident])
    samples = sample_paths(link, span, period, SPREAD_SAMPLES if metric else 1, np.random.default_rng(0))
    for line in hidden:
        if samples and span[0] < line.moment.time < span[1]:
            others = [found for found in line.result.objects if found.id != ident]
            objects = [*others, _inferred(like, samples, line.moment, metric)]
            line.result = replace(line.result, objects=tuple(sorted(objects, key=lambda found: found.id)))


def _inferred(like: TrackedObject, samples: Sequence[Sample], moment: Moment, metric: bool) -> TrackedObject:
    path, nudge = samples[0].path, 1e-5
    time = np.array(moment.row_time(path.discs(np.array(moment.time))[0][1], moment.time))
    (centre, later), (radius, _) = path.discs(time + np.array([0, nudge]))
    states = np.array([[*sample.path.at(time), *sample.path.at(time, 1)] for sample in samples])
    apart = states[1:] - states[0]

    def metres(values: Array) -> Array | None:
        return values if metric else None

    (px, py), (vx, vy) = centre.tolist(), ((later - centre) / nudge).tolist()
    found = InferredObject(
        like.id,
        *(px, py, vx, vy, float(radius), like.confidence),
        seen=False,
        streak=path.discs(time + path.world.half_exposure * np.linspace(-1, 1, STREAK_POINTS))[0],
        colour=like.colour,
        position=metres(states[0, :3]),
        velocity=metres(states[0, 3:]),
        covariance=metres(apart.T @ apart / max(len(apart), 1)),
        future=_NO_FORECAST,
        intercept=None,
        bounce=None,
        free=like.free,
    )
    return as_seen(found, moment.optics, output_frame(moment.optics, moment.to_world))
