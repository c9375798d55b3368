"""What the pipeline knew at each frame, kept so that it can be looked at again with hindsight."""

import dataclasses
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.optics import Optics
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.state import World
from fastobj_predictor.prediction.track import Track
from fastobj_predictor.result import Result, Status

LATE = 1.5  # periods between two frames from which one has been lost
MOST_LOST = 127  # in a row; more is a pause in the recording
MOMENTS_BEFORE = 8  # that are kept: enough to judge the frame rate by

Item = TypeVar("Item")


@dataclass(eq=False)
class Trail:
    """What one track's sightings share. Its id is 0 until it is reported, and then holds for the earlier ones too."""

    priors: Array
    id: int = 0

    @property
    def key(self) -> object:
        """The same for all tracks of one object."""
        return self.id or self


@dataclass(frozen=True)
class Sighting:
    """One streak in the steady picture. Times, also in the beliefs, are seconds after the first stamp."""

    trail: Trail
    time: float  # of mid-exposure
    streak: Array
    world: World
    beliefs: Array | None = None  # once it has been taken in; a first sighting alone gives none
    best: int = x.FLIGHT


@dataclass(frozen=True)
class Moment:
    """One frame, without its picture."""

    time: float
    result: Result
    sightings: Sequence[Sighting]
    optics: Optics
    row_time: Callable[[Array, float], float]  # as Tracker.row_time


class Recorder:
    """Takes a moment from a pipeline after each of its frames."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._origin_ns: int | None = None
        self._known: dict[Track, tuple[Trail, int]] = {}

    def take(self, result: Result) -> Moment:
        """The moment of the pipeline's latest result."""
        tracker, sightings, known = self._pipeline.tracker, [], {}
        self._origin_ns = result.stamp_ns if self._origin_ns is None else self._origin_ns
        now = (result.stamp_ns - self._origin_ns) / 1e9
        for track in tracker.tracks:
            trail, count = self._known.get(track) or (Trail(track.priors), 0)
            trail.id, known[track] = track.id or trail.id, (trail, track.sightings)
            if track.sightings > count:
                time = tracker.row_time(track.streak, now)
                beliefs = delayed(track.beliefs, time - track.seen_at + track.born) if count else None
                sightings.append(Sighting(trail, time, track.streak, tracker.world, beliefs, track.best))
        self._known = known
        return Moment(now, result, sightings, dataclasses.replace(self._pipeline.optics, drift=None), tracker.row_time)


def delayed(beliefs: Array, seconds: float) -> Array:
    """A copy on a clock that is so much ahead."""
    beliefs = beliefs.copy()
    beliefs[:, x.NOTES, [x.CLOCK, x.KICK_TIME]] += seconds
    return beliefs


def with_next(items: Iterable[Item], count: int) -> Iterator[list[Item]]:
    """Each item, followed by the next `count` or as many as are left."""
    rest = iter(items)
    ahead = deque(itertools.islice(rest, count + 1))
    while ahead:
        yield list(ahead)
        ahead.popleft()
        ahead.extend(itertools.islice(rest, 1))


def usual_period(times: Sequence[float]) -> float:
    """The time from one frame to the next where none is lost, or infinity if none follows another."""
    steps = np.sort([step for step in np.diff(times) if step > 0])
    return float(steps[(len(steps) - 1) // 2]) if len(steps) else np.inf


def lost_frames(before: Sequence[Moment], after: Sequence[Moment]) -> int:
    """How many frames the stamps say were lost between two runs. A jump of the clock, or a cut, loses none."""
    period = usual_period([moment.time for moment in (*before, *after)])
    # A frame that was only stamped late is followed early by the next.
    early = max(period - (after[1].time - after[0].time), 0.0) if len(after) > 1 else 0.0
    periods = (after[0].time - before[-1].time - early) / period
    return round(periods) - 1 if LATE < periods <= MOST_LOST + 1 and after[0].result.status is not Status.RESET else 0
