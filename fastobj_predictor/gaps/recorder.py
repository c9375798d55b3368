"""Records the tracker for offline work: what it was given for each image, and what it made of that.

Missing frames and fine-tuning reach a running tracker only through this module. No record holds an image.
"""

import copy
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fastobj_predictor.camera import Camera
from fastobj_predictor.io.model import load_model
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.state import World
from fastobj_predictor.result import Result, Status
from fastobj_predictor.rig.shot import Shot
from fastobj_predictor.settings import Settings
from fastobj_predictor.stabilization.optics import Optics
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.tracking.track import Track
from fastobj_predictor.tracking.tracker import Input, Memory, Tracker
from fastobj_predictor.venue.venue import Venue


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
class Association:
    """One detection that a track took, in the stabilized image."""

    trail: Trail
    time: float  # of mid-exposure, in seconds on the recording's clock
    streak: Detection
    world: World
    estimates: Array | None = None  # the filter's states after it; a first detection alone gives none
    born: float = 0.0  # the time from which those states count theirs
    best: int = x.FLIGHT


@dataclass(frozen=True)
class Moment:
    """What was known after one image. Its time is in seconds after the first stamp."""

    time: float
    result: Result
    detections: Sequence[Association]
    optics: Optics
    row_time: Callable[[float, float], float]  # as Tracker.row_time
    to_world: Rigid | None  # as Pipeline.to_world


class _Trails:
    """Follows tracks from image to image."""

    def __init__(self) -> None:
        self._known: dict[Track, tuple[Trail, int]] = {}

    def detections(self, tracker: Tracker, now: float) -> list[Association]:
        """Those that are new since the last call, from an image that was taken at `now`."""
        detections, known = [], {}
        for track in tracker.tracks:
            trail, count = self._known.get(track) or (Trail(track.priors), 0)
            trail.id, known[track] = track.id or trail.id, (trail, track.length)
            if track.length > count:
                time, estimates = tracker.row_time(track.streak.y, now), track.estimates.copy() if count else None
                born = time - track.seen_at + track.born
                detections.append(Association(trail, time, track.streak, tracker.world, estimates, born, track.best))
        self._known = known
        return detections


class Recorder:
    """Takes a moment from a pipeline after each of its images, from the first that it did not drop."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._trails = pipeline, _Trails()
        self._origin_ns: int | None = None

    def take(self, result: Result) -> Moment:
        """The moment of the pipeline's latest result."""
        self._origin_ns = result.stamp_ns if self._origin_ns is None else self._origin_ns
        now = (result.stamp_ns - self._origin_ns) / 1e9
        return self._moment(now, result, self._trails.detections(self._shot.tracker, now - self._pipeline.clock.late))

    def untracked(self, result: Result, streaks: list[Detection], now: float, first_id: int) -> Moment:
        """A moment in which each of these streaks, which the tracker has not seen, is an object of its own."""
        tracker = self._shot.tracker
        detections = [
            Association(Trail(tracker.venue.priors(), ident), tracker.row_time(streak.y, now), streak, tracker.world)
            for ident, streak in enumerate(self._shot.optics.carry(streaks, stabilized=True), first_id)
        ]
        return self._moment(now, result, detections)

    def world(self, period: float) -> World:
        """What the filter would assume in the next image, at this frame period."""
        self._shot.tracker.look_ahead(0.0, period)
        return self._shot.tracker.world

    @property
    def _shot(self) -> Shot:
        assert self._pipeline.shot
        return self._pipeline.shot

    def _moment(self, now: float, result: Result, detections: Sequence[Association]) -> Moment:
        optics = dataclasses.replace(self._shot.optics, drift=None)
        return Moment(now, result, detections, optics, self._shot.tracker.row_time, self._shot.pose)


class Update(NamedTuple):
    """One image, as a tracker was given it."""

    shot: int  # which of the pipeline's trackers that was
    camera: Camera | None
    size: tuple[int, int]
    input: Input
    to_world: Rigid | None = None


class Updates:
    """Notes the inputs of a pipeline's trackers as plain data, for `retrack`."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._shots = pipeline, 0
        self._tracker: Tracker | None = None

    def take(self, result: Result) -> Update | None:
        """That of the pipeline's latest result, if its image was searched and, in a world frame, taken at rest."""
        shot = self._pipeline.shot
        if shot is None or shot.tracker.input is None or result.status in (Status.DROPPED, Status.REPEATED):
            return None
        if self._pipeline.settings.world_frame and (shot.travelling or not (shot.pose and self._pipeline.camera)):
            return None
        self._shots, self._tracker = self._shots + (shot.tracker is not self._tracker), shot.tracker
        camera = self._pipeline.camera and dataclasses.replace(self._pipeline.camera)  # less its caches
        return Update(self._shots, camera, shot.tracker.size, shot.tracker.input, shot.pose)


def retrack(
    updates: Iterable[Update], settings: Settings, venue: Venue, correction: Array
) -> tuple[Venue, list[list[Association]]]:
    """Give the updates to fresh trackers. Returns the venue at the end, and what the tracks took of each update."""
    memory, trails, found = Memory(copy.deepcopy(venue)), _Trails(), []
    confirmation = load_model(settings.model).confirmation
    for _, group in itertools.groupby(updates, lambda update: update[:3]):
        first, *_ = shot = list(group)
        memory.venue.adopt(settings, first.camera, first.size, first.to_world)
        tracker = Tracker(settings, first.size, memory, correction, confirmation)
        for now, period, detections, drift, scenery in (update.input for update in shot):
            tracker.look_ahead(now, period)
            tracker.update(detections, now, drift, functools.partial(_was_scenery, scenery))
            found.append(trails.detections(tracker, now))
    return memory.venue, found


def _was_scenery(places: list[tuple[float, float]], _last: Detection, new: Detection, _frames: int) -> bool:
    return new[:2] in places
