"""Keeps the tracks: matches streaks to them, ends them, and passes on what they teach."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.perception.detection import Detection, packed
from fastobj_predictor.prediction import fusion
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.bearing import BEARINGS, describe
from fastobj_predictor.prediction.state import World
from fastobj_predictor.settings import Settings
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.network import Network
from fastobj_predictor.timing.period import DEFAULT_PERIOD_S
from fastobj_predictor.tracking import association, streaks, tumbling, venue_learning
from fastobj_predictor.tracking.online_calibration import OnlineCalibration
from fastobj_predictor.tracking.track import RESTING_S, Judge, Track, vague
from fastobj_predictor.venue.surface import Contact
from fastobj_predictor.venue.venue import Venue

HIDDEN_S = 0.6  # how long an object that is not seen is kept
LOB_S = 2.5  # time above the image does not count, up to this long: what goes up will come down
MOST_PARTIALS = 2  # in a row
UNPROVEN_MISSES = 2  # frames for which a track that was never reported is kept
NEW_STREAK_LOG_DENSITY = -5.0  # of the slope, bend and radius of an unrelated object, on the filter's scale

Scenery = Callable[[Detection, Detection, int], bool]
"""Whether a move from one detection to another, in so many frames, is only due to the camera."""


class Input(NamedTuple):
    """One image, as the tracker was given it."""

    now: float
    period: float
    detections: Sequence[Detection]
    drift: tuple[float, float] | None
    scenery: list[tuple[float, float]]  # the places of detections that moved only because the camera did


class Bounds(NamedTuple):
    """What the camera sees of the tracker's image."""

    left: float
    top: float
    right: float
    bottom: float

    def margin(self, streak: Detection) -> float:
        """How far inside it is."""
        return min(streak.x - self.left, streak.y - self.top, self.right - streak.x, self.bottom - streak.y)


@dataclass
class Memory:
    """What outlasts a tracker, when a cut or a jump of the clock ends it."""

    venue: Venue = field(default_factory=Venue)
    calibration: OnlineCalibration = field(default_factory=OnlineCalibration)
    ids: Iterator[int] = field(default_factory=lambda: itertools.count(1))


class Tracker:
    """Works in the pixels of a stabilized pinhole camera, whose lens the venue has adopted."""

    def __init__(
        self,
        settings: Settings,
        size: tuple[int, int],
        memory: Memory,
        correction: Array,
        confirmation: Network | None = None,
    ) -> None:
        self.settings, self.size, self.correction, self.confirmation = settings, size, correction, confirmation
        self.venue, self.calibration, self._ids = memory.venue, memory.calibration, memory.ids
        self.lens, self._log_area = self.venue.lens_in_pixels(size), math.log(size[0] * size[1])
        self.tracks: list[Track] = []
        self.travelled = False
        self._velocity, self.bounds = (0.0, 0.0, 0.0), Bounds(0.0, 0.0, *size)
        self.input: Input | None = None
        """Of the last update, so that it can be run again offline."""
        self._take_stock()
        self.look_ahead(0.0, DEFAULT_PERIOD_S)

    def _take_stock(self) -> None:
        """Rebuild what the filter knows of the venue."""
        self.venue.level_surfaces()
        self.surfaces = [surface for surface in self.venue.surfaces if surface.trusted]
        self._rows = np.reshape([surface.row() for surface in self.surfaces], (-1, x.SURFACE_COLUMNS))
        self._planes = list(zip(self.surfaces, self._rows[:, :4].tolist()))
        floor = any(surface.normal @ self.venue.down < -0.8 for surface in self.surfaces)
        self._priors, self._lowest, self._stale = self.venue.priors(), np.inf if floor else self.venue.lowest, False

    def _world(self) -> World:
        calibration = self.calibration
        half = max(calibration.exposure or calibration.shutter_guess * self._period, 0.02 * self._period) / 2
        known = calibration.exposure_std, calibration.jitter, self._lowest, self._rows, self.correction
        return World(self.lens, half, *known, self.venue.metric, calibration.edge, self._velocity)

    def travel(self, pose: Rigid, velocity: Array) -> None:
        """Keep the frame's origin at a camera that moves. `pose` is the frame's new one, which has not turned."""
        assert self.venue.pose
        step = (self.venue.pose.translation - pose.translation) @ pose.rotation
        for track in self.tracks:
            track.shift(step)
        self.venue.place(self.venue.world_frame, pose)
        self._velocity = tuple((velocity @ pose.rotation).tolist())
        self.travelled = True
        self._take_stock()

    def see_from_aside(self, detections: Sequence[Detection], now: float, camera: Camera, pose: Rigid) -> None:
        """Take a further camera's detections. `pose` is from its frame to the tracker's."""
        tracks = [track for track in self.tracks if track.length > 1 and track.promising]
        if not (tracks and detections and self.venue.metric):
            return
        world = self.world._replace(lens=np.array([camera.fx, camera.fy, camera.cx, camera.cy, self.lens[4]]))
        rows, bearings = packed(detections), np.empty(len(detections), BEARINGS)
        place = np.vstack([pose.rotation, pose.translation])
        for i, streak in enumerate(detections):
            describe(bearings, i, rows, i, self.row_time(streak.y, now), world, place)
        unsized = bearings.copy()
        unsized["log_variance"] = tumbling.RADIUS_STD_RADII**2
        scores = [
            fusion.pair_scores(
                one.estimate, one.born, unsized if one.tumbling else bearings, one.flight.ranged, self.world
            )
            for one in tracks
        ]
        chosen = association.match(np.array(scores)).tolist()
        for track, index in zip(tracks, chosen):
            if index >= 0:
                track.see_from_aside(unsized if track.tumbling else bearings, index, self.world)

    @property
    def overfull(self) -> bool:
        """Whether it follows more objects than may be reported."""
        most = self.settings.max_objects
        return len(self.tracks) > most and sum(bool(track.id) and track.credible for track in self.tracks) > most

    def row_time(self, row: float, now: float) -> float:
        """When a row of the image is at mid-exposure, if the middle row is at `now`."""
        readout = self.settings.readout
        return now + readout * min(max(row / self.size[1] - 0.5, -0.5), 0.5) if readout else now

    def look_ahead(self, now: float, period: float) -> list[Detection]:
        """Begin a frame. Returns the detections that are predicted well enough to be looked for directly."""
        self._period = period
        self._expected: dict[Track, tuple[Detection, Array]] = {}  # and the covariance of its geometry
        world = self.world = self._world()
        predicted = []
        for track in self.tracks:
            if track.length > 1:
                row = track.streak.y if self.settings.readout else 0.0
                for _ in range(2 if self.settings.readout else 1):  # its time depends on its row
                    end = self.row_time(row, now) + world.half_exposure - track.born
                    covariance = streaks.predict(track.rows, track.estimate, end, track.tumbling, track.sure, world)
                    row = (streak := track.detection(streaks.PREDICTED)).y
                self._expected[track] = streak, covariance
                sure = covariance.item(0, 0) + covariance.item(1, 1) < (1.5 * streak.radius + 3) ** 2
                if sure and track.promising and self.bounds.margin(streak) > 0:
                    predicted.append(streak)
        return predicted

    def update(
        self,
        detections: Sequence[Detection],
        now: float,
        drift: tuple[float, float] | None = None,
        scenery: Scenery | None = None,
    ) -> None:
        """Take in the frame's detections. `drift` is how fast a turning camera moves the whole image, in px/s."""
        given = self.input = Input(now, self._period, detections, drift, [])
        rows = packed(detections) if detections and self.tracks else None
        chosen = [-1] * len(self.tracks) if rows is None else self._match(rows, now, drift or (0.0, 0.0))
        for track, index in zip(self.tracks, chosen):
            if rows is not None and index >= 0:
                track.rows[streaks.NEW] = rows[index]
                self._continue(track, detections[index], given, scenery)
                continue
            track.misses += 1
            if track.misses == 1 and track.length > 1:
                due = self._expected[track][0]
                track.left = self.bounds.margin(due) <= due.radius
        self.tracks = [track for track in self.tracks if self._keep(track, now)]
        for index, streak in enumerate(detections):
            if index not in chosen and streak.logit > 0 and len(self.tracks) < 3 * self.settings.max_objects:
                self.calibration.shutter_guess = min(max(streak.shutter, 0.1), 1.0)
                self.tracks.append(Track(streak, self.row_time(streak.y, now), self._priors))
        if self._stale:
            self._take_stock()
            self.world = self._world()

    def _match(self, detections: Array, now: float, drift: tuple[float, float]) -> list[int]:
        scores, world = np.empty((len(self.tracks), len(detections))), self.world
        for row, track in enumerate(self.tracks):
            seconds = max(now - track.seen_at, self._period / 4)
            if track.length == 1:
                prior = self._log_area - 2 * track.misses
                scores[row] = association.pair_scores(track.rows, seconds, detections, prior, drift, world)
                continue
            # What has left the image for good cannot have turned back unseen.
            seconds = np.inf if track.left and track.misses > 2 else seconds
            prior = self._log_area - 0.5 * min(track.misses, 4) - (0 if track.id else 1.5)
            scores[row] = association.track_scores(
                track.rows, self._expected[track][1], seconds, detections, prior, world.half_exposure
            )
        return list(association.match(scores).tolist())

    def _continue(self, track: Track, streak: Detection, given: Input, scenery: Scenery | None) -> None:
        calibration, middle = self.calibration, max(self.row_time(streak.y, given.now), track.seen_at + 1e-4)
        rows, half = track.rows, self.world.half_exposure
        if given.drift is not None:
            streaks.remove_drift(rows, track.length == 1, given.drift[0] * half, given.drift[1] * half)
        track.mind_outline(streak)
        if track.length == 1 and not track.tumbling:
            streaks.widen_shorter(rows)
        # If streak after streak seems partial, it is the track that is wrong.
        testable = track.length > 1 and track.partials < MOST_PARTIALS and not track.tumbling
        partial = testable and streaks.widen_if_partial(rows, self._expected[track][1])
        # Unpacking a row is dear, and most often it is still the detection as it came.
        streak = (
            track.detection(streaks.NEW) if partial or given.drift or track.length == 1 or track.tumbling else streak
        )
        last, missed = track.streak, track.misses
        track.partials = track.partials + 1 if partial else 0
        believed = track.id or calibration.exposure is None  # hands and shoes would teach their shapes
        if believed and not track.misses and not partial and min(streak.logit, last.logit) > 2:
            calibration.learn_exposure(rows, middle - track.seen_at)
            self.world = self._world()
        network = self.confirmation if self.settings.encoder and self.settings.refine else None
        nis, contact = track.see(streak, middle, partial, self.world, Judge(network, given.drift or (0.0, 0.0)))
        if track.credible and not track.id and scenery and scenery(last, streak, missed + 1):
            track.veto()
            given.scenery.append((streak.x, streak.y))
        # What has always been cut by the image's edge may be any part of something larger.
        if not track.credible or not (track.id or self.bounds.margin(streak) > streak.radius):
            return
        track.id = track.id or self._lost_id(track, middle) or next(self._ids)
        if track.length > 3 and not partial:
            calibration.learn_scatter(nis)
        while track.pending_forecasts and track.pending_forecasts[0][0] < middle + self._period / 4:
            due, kind, point = track.pending_forecasts.popleft()
            if due > middle - self._period / 4 and not vague(streak):
                calibration.learn_coverage(kind, point, rows)
        self._learn_venue(track, contact, False)

    def _lost_id(self, new: Track, time: float) -> int:
        """The id of a hidden object that has come out as this new one, after a bounce or a hit that was not seen."""
        best, heir_to = NEW_STREAK_LOG_DENSITY - self._log_area, None
        for track in self.tracks:
            if track.id and track.misses and not track.left and time - track.seen_at < HIDDEN_S:
                until = time + self.world.half_exposure - track.born
                likelihood = streaks.correct(new.rows, track.estimates.copy(), track.best, until, self.world)[2]
                if (score := likelihood + association.likeness(track.streak, new.detection(streaks.NEW))) > best:
                    best, heir_to = score, track
        if heir_to is None:
            return 0
        ident, heir_to.id = heir_to.id, 0
        return ident

    def _learn_venue(self, track: Track, contact: Contact | None, ended: bool) -> None:
        if not self.settings.learn_venue:
            return
        if contact is not None:
            self.venue.learn_contact(contact)
            self._stale = True
        if venue_learning.learn_flight(self.venue, self.calibration, track, ended):
            self.venue.state(self.settings)
            self._stale = True
        if self._planes and track.length > 3 and not ended:
            self._stale |= venue_learning.learn_passages(self.venue, track, self._planes)

    def _keep(self, track: Track, now: float) -> bool:
        if not track.misses:
            resting = now - track.moved_at >= RESTING_S
            if resting and track.id:
                self._learn_venue(track, None, True)
            return not resting
        if not track.id or track.length < 3 or not track.credible:
            return track.misses <= UNPROVEN_MISSES
        if track.misses == 3:
            self._learn_venue(track, track.measure_bounce(track.estimates, self.world), True)
        due = self._expected[track][0]
        passed = due.radius > 0.5 * self.size[1]  # it has reached the camera
        if due.y < self.bounds.top and -0.25 < (due.x - self.bounds.left) / self.size[0] < 1.25:
            track.overhead_at = min(now, track.seen_at + LOB_S)
        return not passed and now - max(track.seen_at, track.overhead_at) < HIDDEN_S
