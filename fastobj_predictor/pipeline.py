"""The whole method: a frame goes in, and every fast object comes out with its forecast."""

import copy
import math
import time
from functools import partial
from pathlib import Path

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame, bgr
from fastobj_predictor.io.mask import read_mask
from fastobj_predictor.io.model import Model, load_model
from fastobj_predictor.io.venue_file import load_venue, save_venue
from fastobj_predictor.perception.background import Background, KnnBackground, View
from fastobj_predictor.perception.depth import check_depth
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.perception.detector import Detector, blob_streaks
from fastobj_predictor.perception.reduce import read_only
from fastobj_predictor.perception.repeats import unchanged
from fastobj_predictor.result import Result, Status, SurfacePatch, TrackedObject
from fastobj_predictor.rig.ignored import Ignored
from fastobj_predictor.rig.outside import check_detections, joined
from fastobj_predictor.rig.placement import Placement
from fastobj_predictor.rig.shot import Shot
from fastobj_predictor.rig.side_camera import SideCamera
from fastobj_predictor.settings import Settings
from fastobj_predictor.stabilization.mount import MountMonitor
from fastobj_predictor.stabilization.optics import Optics
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.support.arrays import Image
from fastobj_predictor.support.log import log
from fastobj_predictor.timing.clock import MOST_REPEATS, Clock
from fastobj_predictor.tracking import report
from fastobj_predictor.tracking.tracker import Memory, Tracker
from fastobj_predictor.tracking.warm_up import warm_up
from fastobj_predictor.venue.venue import Venue

STAGES = ("background", "detection", "tracking", "forecast")
IN_CAMERA_FRAME = ("plane", "gravity", "reach", "surfaces", "venue", "world_frame")  # an untold move outdates these
WRONG_SIZE = 0.12  # a stated radius that is off by this share is more than a camera's bias
STILL_RADII = 0.2  # an object that was expected to move less than this shows no repeat


class Pipeline:
    """Follows one camera. It is compiled and warm once constructed, and is not for several threads at once."""

    def __init__(self, settings: Settings | None = None, camera: Camera | None = None) -> None:
        self.settings, self.camera, self._memory = settings or Settings(), camera, Memory()
        self.warnings: dict[str, str] = {}
        """What is off at present, by kind. Each is logged when it begins."""
        self._troubled = False  # by the last frame
        self._model: Model
        self._first_venue: Venue
        self._mount: MountMonitor
        self.reset()
        self._adopt(self.settings, camera, reload=True)
        warm_up(Pipeline, self.settings)

    def process(self, frame: Frame, may_keep: bool = False) -> Result:
        """Find the objects in the next frame. The caller may reuse the image's memory afterwards.

        `may_keep` promises that it will not, which saves a copy in a busy scene.
        """
        marks, image, clock, shot = [time.perf_counter()], self._checked(frame), self.clock, self.shot
        status = clock.tick(int(frame.stamp_ns))
        if status is Status.DROPPED:
            return self._result(frame, status, marks)
        placed = self._place(frame)
        if (
            not shot
            or status is Status.RESET
            or image.shape != shot.background.image.shape
            or placed != bool(shot.pose)
        ):
            self._begin(image)
            return self._result(frame, Status.RESET if shot else Status.PROCESSED, marks)

        view = shot.subtract_background(image)
        if view is None:  # one cut is a new scene; one after another is noise, or a whirl
            self._begin(image)
            return self._result(frame, Status.OVERLOADED if self._troubled else Status.RESET, marks)
        self._follow_camera(shot, view)
        marks.append(time.perf_counter())

        if self._is_repeat(shot, view):
            status, marks = Status.REPEATED, marks + [time.perf_counter()] * 2
        else:
            overloaded = self._detect(shot, view, frame, may_keep)
            marks.append(time.perf_counter())
            self._track(shot, view, frame)
            marks.append(time.perf_counter())
            status = Status.OVERLOADED if overloaded or shot.tracker.overfull else status

        objects = report.report(shot.tracker, shot.optics, clock.now, clock.period, clock.late)
        return self._result(frame, status, marks, objects)

    def reset(self) -> None:
        """Forget the background and the tracks, but not the venue."""
        self.shot: Shot | None = None
        self.clock = Clock()
        self._placement = Placement()
        self._sides: dict[str, SideCamera] = {}
        self._ranging = False  # frames have come with depth or further cameras

    def forget_venue(self) -> None:
        """Reset, and go back to knowing only what the settings and the model say of the venue."""
        self._memory = Memory(copy.deepcopy(self._first_venue), ids=self._memory.ids)
        self._mount = MountMonitor()
        self.reset()

    def configure(self, settings: Settings, camera: Camera | None) -> None:
        """Change settings or calibration while running. If they are refused, nothing changes."""
        camera = self.camera if camera and camera.agrees_with(self.camera) else camera
        self._adopt(settings, camera, (settings.model, settings.venue) != (self.settings.model, self.settings.venue))

    @property
    def metric(self) -> bool:
        """Whether results have metres. From one camera and no stated size that takes a flight."""
        return (self.radius_m > 0 or self._ranging) and self.camera is not None and "pose" not in self.warnings

    @property
    def radius_m(self) -> float:
        """The object's radius as it is stated, or as gravity has shown it; 0 while it is not known."""
        stated, venue = self.settings.radius_m, self.venue
        if not (self.shot and venue.metric):
            return stated
        return 0.0 if not venue.sized else stated if abs(venue.radius - stated) < WRONG_SIZE * stated else venue.radius

    @property
    def to_world(self) -> Rigid | None:
        """From the tracker's frame to the `world_frame`, if there is one and the camera has a pose in it."""
        return self.shot.pose if self.shot else None

    @property
    def venue(self) -> Venue:
        """What has been learned of the place."""
        return self._memory.venue

    def save_venue(self, path: str | Path) -> None:
        """Write the venue as a file that the `venue` setting takes."""
        save_venue(self.venue, path)

    def surfaces(self) -> list[SurfacePatch]:
        """The surfaces that forecasts bounce off."""
        return report.patches(self.shot.tracker, self.shot.optics) if self.shot else []

    def _place(self, frame: Frame) -> bool:
        """Whether the camera has a pose in the world frame."""
        if self.settings.world_frame:
            self._placement.follow(frame.pose, self.clock.now)
            lost = "the camera has no pose in the world frame, so there are no metres"
            self._warn("pose", "" if self._placement.pose else lost)
        return self._placement.pose is not None

    def _follow_camera(self, shot: Shot, view: View) -> None:
        shot.follow_camera(self._placement, self.clock.step, lambda: self._new_tracker(shot.tracker.size))
        if self._stated and not shot.travelling and "pose" not in self.warnings:
            moved = self._mount.moved(view.small[1], self.venue.lens[0])
            self._warn("moved", f"the camera has moved, so {self._stated} may no longer hold: state it again" * moved)

    def _is_repeat(self, shot: Shot, view: View) -> bool:
        """Whether this is the last image again: nothing has changed, though an object should have moved."""
        repeated = (
            self.clock.repeats < MOST_REPEATS
            and unchanged(view, shot.background, shot.detections)
            and self._miss(shot, self.clock.now) > STILL_RADII * min(streak.radius for streak in shot.detections)
        )
        self.clock.count_repeat(repeated, watched=bool(shot.detections), tracked=bool(shot.tracker.tracks))
        return repeated

    def _detect(self, shot: Shot, view: View, frame: Frame, may_keep: bool) -> bool:
        """Returns whether there was too much to examine."""
        background, predicted = shot.background, self._predict(shot, self.clock.now)
        self._ignored.clear(background)
        own = self.settings.own_detector
        found, overloaded = self.detector(view, background, predicted) if own else ([], False)
        found = joined(found, frame.detections, shot, view) if frame.detections else found
        shot.detections = self._ignored.passed(found)
        background.learn(view, may_keep)
        if predicted and shot.detections and self.clock.consult(partial(self._miss, shot)):
            self._predict(shot, self.clock.now)
        return overloaded or background.swamped

    def _track(self, shot: Shot, view: View, frame: Frame) -> None:
        """Take in what this camera has seen, and then the further ones."""
        now = self.clock.now + self.settings.stamp_offset
        self._ranging |= frame.depth is not None or bool(frame.others)
        shot.track(view, frame.depth, now, self.clock.step)
        for other in frame.others:
            image, side = read_only(np.ascontiguousarray(bgr(other.image))), self._sides.get(other.name)
            if side is None or not other.camera.agrees_with(side.camera):
                self._sides[other.name] = SideCamera(other.camera, self._new_detector(other.camera), image)
                continue
            exposed, agreement = now + (other.stamp_ns - frame.stamp_ns) / 1e9, side.agreement
            shot.track_from_aside(other, side.detect(image), exposed, agreement)
            apart = f"{other.name} misses the first camera's objects by {agreement.miss_px:.1f} px"
            self._warn(other.name, f"{apart}: check its pose and its clock" if agreement.miss_px else "")
        if self.camera and self.settings.radius_m:
            self._warn("size", self._size_warning())

    def _size_warning(self) -> str:
        stated, used = self.settings.radius_m, self.radius_m
        if used in (stated, 0.0):
            return ""
        return (
            f"objects fall as if their radius were {used:.3g} m, not the stated {stated:g} m: metres use {used:.3g} m"
        )

    def _predict(self, shot: Shot, exposed: float) -> list[Detection]:
        return shot.predict(exposed + self.settings.stamp_offset, self.clock.period)

    def _miss(self, shot: Shot, exposed: float) -> float:
        """How far the detections are from what the tracks expect, if that was the image's time."""
        gaps = [min(math.dist(due[:2], seen[:2]) for seen in shot.detections) for due in self._predict(shot, exposed)]
        return sum(gaps) / len(gaps) if gaps else math.inf

    def _begin(self, image: Image) -> None:
        """Start afresh from this image."""
        background = (KnnBackground if self.settings.background == "knn" else Background)(image)
        if self.shot and self._placement.pose is not self.shot.pose:
            self._mount = MountMonitor()
        tracker = self._new_tracker((image.shape[1], image.shape[0]))
        self.shot = Shot(background, tracker, Optics(self.camera), self._placement.pose)

    def _new_tracker(self, size: tuple[int, int]) -> Tracker:
        settings, memory, camera, pose = self.settings, self._memory, self.camera, self._placement.pose
        if settings.world_frame and not (camera and pose):  # the venue cannot be placed, so it is set aside
            memory, camera = Memory(Venue(), memory.calibration, memory.ids), None
        memory.venue.adopt(settings, camera, size, pose if camera else None)
        return Tracker(settings, size, memory, self._model.correction_for(memory.venue.lens), self._model.confirmation)

    def _new_detector(self, camera: Camera | None) -> Detector:
        settings, model = self.settings, self._model
        encode, preclassifier = (model.encoder, model.preclassifier) if settings.encoder else (blob_streaks, None)
        return Detector(encode, settings.refine, settings.max_objects, preclassifier, camera)

    def _adopt(self, settings: Settings, camera: Camera | None, reload: bool) -> None:
        """Load first, because that can fail."""
        model = load_model(settings.model) if reload else self._model
        venue = (load_venue(settings.venue) if settings.venue else model.venue) if reload else self._first_venue
        if venue and venue.world_frame not in ("", settings.world_frame):
            raise InputError(f"the venue is in the frame {venue.world_frame}, so world_frame must be that too")
        self._ignored = Ignored(read_mask(settings.ignore_mask) if settings.ignore_mask else None)
        if reload:
            self._model, self._first_venue = model, venue or Venue()
            if venue is not None:
                self.forget_venue()
        if reload or camera != self.camera or self.settings.differs_in_kind(settings):
            self.reset()
        if reload or any(getattr(settings, name) != getattr(self.settings, name) for name in IN_CAMERA_FRAME):
            self._mount, self.warnings = MountMonitor(), {}
        stated = [name for name in IN_CAMERA_FRAME if getattr(settings, name)]
        self._stated = " and ".join(stated) or "the model's venue" * (self._model.venue is not None)
        self.settings, self.camera = settings, camera
        if self.shot:
            self.shot.tracker.settings = settings
        self.detector = self._new_detector(camera)

    def _warn(self, kind: str, text: str) -> None:
        """An empty text ends the warning."""
        if text and kind not in self.warnings:
            log.warning("%s", text)
        self.warnings.pop(kind, None)
        self.warnings |= {kind: text} if text else {}

    def _checked(self, frame: Frame) -> Image:
        """The image as contiguous, read-only BGR: the one layout that the stages are compiled for."""
        image = bgr(frame.image)
        for pixels, camera in [(image, self.camera), *((bgr(other.image), other.camera) for other in frame.others)]:
            if camera and (size := pixels.shape[1::-1]) != (camera.width, camera.height):
                raise InputError(f"the calibration is for {camera.width}x{camera.height}, not {size[0]}x{size[1]}")
        if frame.depth is not None:
            check_depth(frame.depth, image.shape)
        check_detections(frame.detections)
        self._ignored.take(frame.ignore_mask, image.shape)
        return read_only(np.ascontiguousarray(image))

    def _result(
        self, frame: Frame, status: Status, marks: list[float], objects: tuple[TrackedObject, ...] = ()
    ) -> Result:
        self._troubled = status in (Status.RESET, Status.OVERLOADED)
        marks += [time.perf_counter()] * (len(STAGES) + 1 - len(marks))
        stage_ms = {name: 1e3 * (end - start) for name, start, end in zip(STAGES, marks, marks[1:])}
        exposure = self._memory.calibration.exposure
        return Result(frame.stamp_ns, status, objects, exposure, 1e3 * (marks[-1] - marks[0]), stage_ms)
