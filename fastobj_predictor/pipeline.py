"""The whole method: a frame goes in, and every fast object comes out with its forecast."""

import copy
import time
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from fastobj_predictor import report
from fastobj_predictor.arrays import Array, Image
from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import MAX_SIDE_PX, MIN_SIDE_PX, Frame
from fastobj_predictor.log import log
from fastobj_predictor.model import load_model
from fastobj_predictor.optics import Drift, Optics
from fastobj_predictor.perception.background import Background, KnnBackground, View
from fastobj_predictor.perception.detector import Detector, blob_streaks
from fastobj_predictor.perception.levels import gain_and_noise
from fastobj_predictor.perception.reduce import read_only
from fastobj_predictor.perception.samples import unmoved
from fastobj_predictor.perception.scenery import moves_with_scenery, turns_with_camera
from fastobj_predictor.perception.steadier import Steadier
from fastobj_predictor.perception.streak import COLUMNS, LOGIT, RADIUS, SLOPE
from fastobj_predictor.prediction.tracker import Tracker
from fastobj_predictor.prediction.venue import Venue
from fastobj_predictor.prediction.venue_file import load_venue, save_venue
from fastobj_predictor.result import Result, Status, SurfacePatch, TrackedObject
from fastobj_predictor.settings import Settings
from fastobj_predictor.stabilization.mount import MountMonitor
from fastobj_predictor.timing.clock import MOST_REPEATS, Clock
from fastobj_predictor.warm_up import warm_up

STAGES = ("background", "detection", "tracking", "forecast")
IN_CAMERA_FRAME = ("plane", "gravity", "surfaces", "venue")  # settings that a move of the camera outdates
REPEAT_SHARE = 0.1  # of the new cells; compression changes a few even in a repeated picture
LEAST_NOISE = 1.0  # levels; a new image differs from the last by more than from their mean, and a repeated one by less
STILL_RADII = 0.2  # an object that was expected to move less than this shows no repeat


class Pipeline:
    """Follows one camera. It is compiled and warm once constructed, and is not for several threads at once."""

    def __init__(
        self, settings: Settings | None = None, camera: Camera | None = None, tracker: Tracker | None = None
    ) -> None:
        self.tracker = tracker or Tracker()
        self.streaks: Array  # of the last frame that was searched
        self._troubled = False  # by the last frame
        self.warnings: dict[str, str] = {}
        """What is off at present, by kind. Each is logged when it begins."""
        self.settings: Settings = settings or Settings()
        self._adopt(self.settings, camera, reload=True)
        warm_up(Pipeline, self.settings)

    def process(self, frame: Frame, may_keep: bool = False) -> Result:
        """Find the objects in the next frame. The caller may reuse the picture's memory afterwards.

        `may_keep` promises that it will not, which saves a copy in a busy scene.
        """
        marks = [time.perf_counter()]
        image = original = self._checked(frame.image)
        tracker, clock = self.tracker, self._clock
        status = clock.tick(int(frame.stamp_ns))
        if status is Status.DROPPED:
            return self._result(frame, status, (), marks)
        if self._background is None or status is Status.RESET or image.shape != self._background.behind.shape:
            return self._result(frame, self._begin(image), (), marks)
        background = self._background

        image = self._steadier.steady(image, background)
        view = background.subtract(image)
        if background.cut or self._steadier.lost:  # one cut is a new scene; one after another is noise, or a whirl
            self._begin(original)
            return self._result(frame, Status.OVERLOADED if self._troubled else Status.RESET, (), marks)
        optics = self.optics = Optics(self.camera, self._steadier.anchor, self._steadier.view, self._drift)
        self._drift.follow(optics, tracker.lens[2:4], clock.step)
        self._watch_mount(view)
        marks.append(time.perf_counter())

        repeated = self._repeats(view, background)
        clock.count_repeat(repeated, watched=len(self.streaks) > 0, tracked=bool(tracker.tracks))
        expected = self._expected(clock.now)
        if repeated:
            status = Status.REPEATED
            marks += [time.perf_counter()] * 2
        else:
            recent = background.recent(view) if len(expected) else None
            self.streaks, overloaded = self.detect(view, background.mask, expected, recent)
            background.learn(view, may_keep)
            marks.append(time.perf_counter())

            if len(self.streaks) and len(expected) and clock.consult(self._miss):
                self._expected(clock.now)
            drift = self._drift.velocity if self._drift.moving else None
            now = clock.now + self.settings.stamp_offset
            tracker.update(optics.streaks(self.streaks, steady=True), now, drift, partial(self._is_scenery, view))
            status = Status.OVERLOADED if overloaded or background.swamped or tracker.overfull else status
            marks.append(time.perf_counter())
        return self._result(frame, status, report.report(tracker, optics, clock.now, clock.period, clock.late), marks)

    def reset(self) -> None:
        """Forget the background and the tracks, but not the venue."""
        self._background: Background | None = None
        self._clock, self.optics = Clock(), Optics(self.camera)
        self.streaks = np.empty((0, COLUMNS))

    def forget_venue(self) -> None:
        """Reset, and go back to knowing only what the settings and the model say of the venue."""
        self.tracker.forget(copy.deepcopy(self._first_venue))
        self._mount = MountMonitor()
        self.reset()

    def configure(self, settings: Settings, camera: Camera | None) -> None:
        """Change settings or calibration while running. If they are refused, nothing changes."""
        camera = self.camera if camera and camera.agrees_with(self.camera) else camera
        self._adopt(settings, camera, (settings.model, settings.venue) != (self.settings.model, self.settings.venue))

    @property
    def metric(self) -> bool:
        """Whether results have metres."""
        return self.camera is not None and self.settings.radius_m > 0

    @property
    def venue(self) -> Venue:
        """What has been learned of the place."""
        return self.tracker.venue

    def save_venue(self, path: str | Path) -> None:
        """Write the venue as a file that the `venue` setting takes."""
        save_venue(self.venue, path)

    def surfaces(self) -> list[SurfacePatch]:
        """The surfaces that forecasts bounce off."""
        return report.patches(self.tracker, self.optics) if self._background else []

    def _adopt(self, settings: Settings, camera: Camera | None, reload: bool) -> None:
        """Load first, because that can fail."""
        if reload:
            model = load_model(settings.model)
            venue = load_venue(settings.venue) if settings.venue else model.venue
            self._model, self._first_venue = model, venue or Venue()
            if venue is not None:
                self.tracker.forget(copy.deepcopy(venue))
        restart = reload or camera != self.camera or self.settings.differs_in_kind(settings)
        if reload or any(getattr(settings, name) != getattr(self.settings, name) for name in IN_CAMERA_FRAME):
            self._mount, self.warnings = MountMonitor(), {}
        self._stated = [name for name in IN_CAMERA_FRAME if getattr(settings, name)]
        self._stated += ["the model's venue"] * (self._model.venue is not None and not settings.venue)
        self.settings = self.tracker.settings = settings
        self.camera: Camera | None = camera
        encode, screen = (self._model.encoder, self._model.screen) if settings.encoder else (blob_streaks, None)
        self.detect = Detector(encode, settings.refine, settings.max_objects, screen)
        if restart:
            self.reset()

    def _watch_mount(self, view: View) -> None:
        if self._stated:
            moved = self._mount.moved(view.small[1], self.venue.lens[0])
            names = " and ".join(self._stated)
            self._warn("moved", moved and f"the camera has moved, so {names} may no longer hold: state it again")

    def _warn(self, kind: str, text: str | Literal[False]) -> None:
        if text and kind not in self.warnings:
            log.warning("%s", text)
        self.warnings.pop(kind, None)
        self.warnings |= {kind: text} if text else {}

    def _expected(self, exposed: float) -> Array:
        """Bring the tracks to this frame, if that was its time. Returns the streaks that they foresee."""
        now = exposed + self.settings.stamp_offset
        return self.optics.streaks(self.tracker.look_ahead(now, self._clock.period), steady=False)

    def _miss(self, exposed: float) -> float:
        """How far the foreseen streaks would be from those that were found."""
        gaps = self._expected(exposed)[:, None, :SLOPE] - self.streaks[:, :SLOPE]
        return float(np.linalg.norm(gaps, axis=2).min(1).mean()) if len(gaps) else np.inf

    def _repeats(self, view: View, background: Background) -> bool:
        """Whether this is the last image again: no object has moved, though one should have, and nor has the noise."""
        last = self.streaks[self.streaks[:, LOGIT] > 0] if background.changed_share < REPEAT_SHARE else ()
        if not len(last) or self._clock.repeats >= MOST_REPEATS or not all(unmoved(view, streak) for streak in last):
            return False
        if gain_and_noise(view.small, view.before.astype(np.float32), view.gain)[2] > max(view.noise, LEAST_NOISE):
            return False
        return self._miss(self._clock.now) > STILL_RADII * last[:, RADIUS].min()

    def _is_scenery(self, view: View, last: Array, streak: Array, frames: int) -> bool:
        last, streak = self.optics.streaks(np.array([last, streak]), steady=False)
        step = (streak[:SLOPE] - last[:SLOPE]) / frames
        drift = self._drift.velocity * self._clock.step
        return turns_with_camera(step, drift) or moves_with_scenery(view, streak, step)

    def _begin(self, image: Image) -> Status:
        """Start afresh from this picture."""
        status = Status.RESET if self._background else Status.PROCESSED
        self._background = (KnnBackground if self.settings.background == "knn" else Background)(image)
        self._steadier, self._drift, self.optics = Steadier(), Drift(), Optics(self.camera)
        self.streaks = np.empty((0, COLUMNS))
        self.tracker.restart(self.camera, image.shape[1], image.shape[0])
        self.tracker.correction = self._model.correction_for(self.venue.lens)
        return status

    def _checked(self, image: Image) -> Image:
        """The picture as contiguous, read-only BGR: the one layout that the stages are compiled for."""
        if (
            not isinstance(image, np.ndarray)
            or image.dtype != np.uint8
            or image.shape[2:] not in ((), (1,), (3,))
            or image.ndim < 2
        ):
            raise InputError("a picture must be a uint8 array, of shape (height, width, 3) for BGR or (height, width)")
        height, width = image.shape[:2]
        if not MIN_SIDE_PX <= min(width, height) <= max(width, height) <= MAX_SIDE_PX:
            raise InputError(f"a picture's sides must be from {MIN_SIDE_PX} to {MAX_SIDE_PX} px, not {width}x{height}")
        if self.camera and (width, height) != (self.camera.width, self.camera.height):
            raise InputError(f"the calibration is for {self.camera.width}x{self.camera.height}, not {width}x{height}")
        image = np.ascontiguousarray(image)
        return read_only(image if image.shape[2:] == (3,) else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR))

    def _result(self, frame: Frame, status: Status, objects: tuple[TrackedObject, ...], marks: list[float]) -> Result:
        self._troubled = status in (Status.RESET, Status.OVERLOADED)
        marks += [time.perf_counter()] * (len(STAGES) + 1 - len(marks))
        stage_ms = {name: 1e3 * (end - start) for name, start, end in zip(STAGES, marks, marks[1:])}
        return Result(
            frame.stamp_ns, status, objects, self.tracker.habits.exposure, 1e3 * (marks[-1] - marks[0]), stage_ms
        )
