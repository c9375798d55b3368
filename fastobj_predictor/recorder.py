"""Records the tracker for offline work: what it was given for each image, and what it made of that.

Missing frames and fine-tuning reach a running tracker only through this module. No record holds an image.
"""

import copy
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fastobj_predictor.arrays import Array
from fastobj_predictor.camera import Camera
from fastobj_predictor.optics import Optics
from fastobj_predictor.perception import streak as s
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.state import World
from fastobj_predictor.prediction.track import Track
from fastobj_predictor.prediction.tracker import Scenery, Tracker
from fastobj_predictor.prediction.venue import Venue
from fastobj_predictor.result import Result
from fastobj_predictor.settings import Settings

Place = tuple[float, ...]


def place(streak: Array) -> Place:
    """What tells a streak from the others of its image. The tracker revises the rest, but never this."""
    return tuple(streak[: s.SLOPE].tolist())


@dataclass(eq=False)
class Trail:
    """What one track's detections share. Its id is 0 until it is reported, and then holds for the earlier ones too."""

    priors: Array
    id: int = 0

    @property
    def key(self) -> object:
        """The same for all tracks of one object."""
        return self.id or self


@dataclass(frozen=True)
class Detection:
    """One streak that a track took, in the stabilized image."""

    trail: Trail
    time: float  # of mid-exposure, in seconds on the recording's clock
    streak: Array
    world: World
    beliefs: Array | None = None  # the filter's states after it; a first detection alone gives none
    born: float = 0.0  # the time from which those states count theirs
    best: int = x.FLIGHT


@dataclass(frozen=True)
class Moment:
    """What was known after one image. Its time is in seconds after the first stamp."""

    time: float
    result: Result
    detections: Sequence[Detection]
    optics: Optics
    row_time: Callable[[Array, float], float]  # as Tracker.row_time


class _Trails:
    """Follows one tracker's tracks from image to image."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._known: dict[Track, tuple[Trail, int]] = {}

    def detections(self, now: float) -> list[Detection]:
        """Those that are new since the last call, from an image that was taken at `now`."""
        tracker, detections, known = self._tracker, [], {}
        for track in tracker.tracks:
            trail, count = self._known.get(track) or (Trail(track.priors), 0)
            trail.id, known[track] = track.id or trail.id, (trail, track.sightings)
            if track.sightings > count:
                time, beliefs = tracker.row_time(track.streak, now), track.beliefs.copy() if count else None
                born = time - track.seen_at + track.born
                detections.append(Detection(trail, time, track.streak, tracker.world, beliefs, born, track.best))
        self._known = known
        return detections


class Recorder:
    """Takes a moment from a pipeline after each of its images, from the first that it did not drop."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._trails = pipeline, _Trails(pipeline.tracker)
        self._origin_ns: int | None = None

    def take(self, result: Result) -> Moment:
        """The moment of the pipeline's latest result."""
        self._origin_ns = result.stamp_ns if self._origin_ns is None else self._origin_ns
        now = (result.stamp_ns - self._origin_ns) / 1e9
        return self._moment(now, result, self._trails.detections(now))

    def untracked(self, result: Result, streaks: Array, now: float, first_id: int) -> Moment:
        """A moment in which each of these streaks, which the tracker has not seen, is an object of its own."""
        tracker = self._pipeline.tracker
        detections = [
            Detection(Trail(tracker.venue.priors(), ident), tracker.row_time(streak, now), streak, tracker.world)
            for ident, streak in enumerate(self._pipeline.optics.streaks(streaks, steady=True), first_id)
        ]
        return self._moment(now, result, detections)

    def world(self, period: float) -> World:
        """What the filter would assume in the next image, at this frame period."""
        self._pipeline.tracker.look_ahead(0.0, period)
        return self._pipeline.tracker.world

    def _moment(self, now: float, result: Result, detections: Sequence[Detection]) -> Moment:
        optics = dataclasses.replace(self._pipeline.optics, drift=None)
        return Moment(now, result, detections, optics, self._pipeline.tracker.row_time)


class Restart(NamedTuple):
    """The arguments of `Tracker.restart`."""

    camera: Camera | None
    width: int
    height: int


class Update(NamedTuple):
    """One image, as the tracker was given it."""

    now: float
    period: float
    streaks: Array
    drift: Array | None
    scenery: tuple[Place, ...]  # the streaks that it asked about, and that moved only because the camera did

    def is_scenery(self, _last: Array, streak: Array, _frames: int) -> bool:
        return place(streak) in self.scenery


Input = Restart | Update


class RecordingTracker(Tracker):
    """A pipeline's tracker that notes its inputs as plain data, for `retrack`."""

    def __init__(self) -> None:
        super().__init__()
        self._inputs: list[Input] = []

    def take(self) -> list[Input]:
        """The inputs since the last call."""
        inputs, self._inputs = self._inputs, []
        return inputs

    def restart(self, camera: Camera | None, width: int, height: int) -> None:
        self._inputs.append(Restart(camera, width, height))
        super().restart(camera, width, height)

    def look_ahead(self, now: float, period: float) -> Array:
        self._given_period = period
        return super().look_ahead(now, period)

    def update(self, streaks: Array, now: float, drift: Array | None = None, scenery: Scenery | None = None) -> None:
        given, still = streaks.copy(), []

        def noted(last: Array, streak: Array, frames: int) -> bool:
            # The answer is kept, and not the callback, which holds the image and the whole pipeline.
            if answer := scenery is not None and scenery(last, streak, frames):
                still.append(place(streak))
            return answer

        super().update(streaks, now, drift, noted)
        self._inputs.append(Update(now, self._given_period, given, copy.copy(drift), tuple(still)))


def retrack(
    images: Iterable[Sequence[Input]], settings: Settings, venue: Venue, correction: Array
) -> tuple[Venue, list[list[Detection]]]:
    """Give each image's inputs to a fresh tracker. Returns its venue at the end, and each image's detections."""
    tracker, found = Tracker(), list[list[Detection]]()
    tracker.settings, tracker.correction, trails = settings, correction, _Trails(tracker)
    tracker.forget(copy.deepcopy(venue))
    for inputs in images:
        found.append([])
        for given in inputs:
            if isinstance(given, Restart):
                tracker.restart(*given)
            else:
                tracker.look_ahead(given.now, given.period)
                tracker.update(given.streaks.copy(), given.now, given.drift, given.is_scenery)
                found[-1] += trails.detections(given.now)
    return tracker.venue, found
