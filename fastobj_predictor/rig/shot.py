"""The stages that start afresh at a cut, a jump of the clock or a new image size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from fastobj_predictor.frame import SideFrame
from fastobj_predictor.perception.background import Background, View
from fastobj_predictor.perception.depth import range_of
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.rig.agreement import Agreement
from fastobj_predictor.rig.placement import Placement
from fastobj_predictor.stabilization.ego_motion import moves_with_scenery, turns_with_camera
from fastobj_predictor.stabilization.optics import Drift, Optics
from fastobj_predictor.stabilization.pose_refinement import PoseRefinement
from fastobj_predictor.stabilization.reprojection import output_frame
from fastobj_predictor.stabilization.rigid import IDENTITY, Rigid
from fastobj_predictor.stabilization.stabilizer import Stabilizer
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.tracking.tracker import Bounds, Tracker

IDLE_TURN_DEG, MOST_TURN_DEG = 3.0, 45.0  # of a camera from the tracker's frame, with no object and with one
# Without a pose: how far the view may go from the tracker's with no object, and how many times as far with one.
IDLE_SHIFT_WIDTHS, IDLE_AREA_RATIO, MOST_WANDER = 1.0, 2.0, 2.5
_CORNERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1.0]])


@dataclass
class Shot:
    """One unbroken run of images."""

    background: Background
    tracker: Tracker
    optics: Optics
    pose: Rigid | None  # of the tracker's frame in the world frame
    travelling: bool = False  # the camera's pose has changed since the shot began
    stabilizer: Stabilizer = field(default_factory=Stabilizer)
    refinement: PoseRefinement = field(default_factory=PoseRefinement)
    drift: Drift = field(default_factory=Drift)
    detections: list[Detection] = field(default_factory=list)  # of the last image that was searched

    def subtract_background(self, image: Image) -> View | None:
        """The image beside its background, or None after a cut."""
        view = self.background.subtract(image, self.stabilizer.register)
        self.optics = Optics(self.optics.camera, self.stabilizer.anchor, self.drift)
        return None if self.background.cut else view

    def follow_camera(self, placement: Placement, seconds: float, new_tracker: Callable[[], Tracker]) -> None:
        """The tracker's frame goes with the camera. It turns with it only between flights, or when it must."""
        if (pose := placement.pose) and self.pose and pose is not self.pose and self.optics.camera:
            rotation = self.refinement.refined(pose, self.stabilizer.matches, self.optics.camera, seconds)
            turn = rotation.T @ self.pose.rotation
            if turn[2, 2] < math.cos(math.radians(IDLE_TURN_DEG if self._idle else MOST_TURN_DEG)):
                self.tracker, self.pose, turn = new_tracker(), pose, rotation.T @ pose.rotation
                self.drift.rebase()
            self.pose, self.travelling = Rigid(self.pose.rotation, pose.translation), True
            self.optics = self.optics.turned(turn)
            self.tracker.travel(self.pose, placement.velocity)
        elif self.optics.anchor is not None and self._wandered() > (1 if self._idle else MOST_WANDER):
            self.tracker, self.optics, self.stabilizer.anchor = new_tracker(), replace(self.optics, anchor=None), None
            self.drift.rebase()
        if self.optics.anchor is not None:
            corners = self.optics.to_stabilized(_CORNERS * self.tracker.size)
            self.tracker.bounds = Bounds(*corners.min(0).tolist(), *corners.max(0).tolist())
        self.drift.follow(self.optics, self.tracker.lens[2:4], seconds)

    @property
    def _idle(self) -> bool:
        return not any(track.promising for track in self.tracker.tracks)

    def _wandered(self) -> float:
        """How far the view is from the tracker's, by its shift or its change of size. At 1 little of that is left."""
        bounds, (width, height) = self.tracker.bounds, self.tracker.size
        shift = math.hypot(bounds.left + bounds.right - width, bounds.top + bounds.bottom - height) / 2 / width
        area = (bounds.right - bounds.left) * (bounds.bottom - bounds.top) / (width * height)
        return max(shift / IDLE_SHIFT_WIDTHS, abs(math.log(area + 1e-9, IDLE_AREA_RATIO)))

    def track(self, view: View, depth: Array | None, now: float, seconds: float) -> None:
        """Give the tracker the detections of an image that came so many seconds after the last."""

        def is_scenery(last: Detection, new: Detection, frames: int) -> bool:
            last, new = self.optics.carry([last, new], stabilized=False)
            step = np.array([new.x - last.x, new.y - last.y]) / frames
            return turns_with_camera(step, self.drift.velocity * seconds) or moves_with_scenery(view, new, step)

        detections = self.optics.carry([self._ranged(streak, depth) for streak in self.detections], stabilized=True)
        drift_x, drift_y = self.drift.velocity.tolist()
        self.tracker.update(detections, now, (drift_x, drift_y) if self.drift.moving else None, is_scenery)

    def _ranged(self, streak: Detection, depth: Array | None) -> Detection:
        if depth is None or self.optics.camera is None:
            # A followed streak begins as a copy of the last one, whose distance does not hold for it.
            return streak._replace(distance=0.0) if streak.distance else streak
        distance, std = range_of(depth, self.optics.camera, streak.centre_x, streak.centre_y, streak.radius)
        return streak._replace(distance=distance, distance_std=std)

    def track_from_aside(self, other: SideFrame, detections: list[Detection], now: float, agreement: Agreement) -> None:
        """As `Tracker.see_from_aside`."""
        pose = (output_frame(self.optics, self.pose) or IDENTITY).inverse().after(Rigid.from_matrix(other.pose))
        if self.tracker.venue.metric:
            agreement.note(self.tracker, detections, now, other.camera, pose)
        self.tracker.see_from_aside(detections, now, other.camera, pose)

    def predict(self, now: float, period: float) -> list[Detection]:
        """Bring the tracks to this image, if that was its time. Returns the detections that they expect."""
        return self.optics.carry(self.tracker.look_ahead(now, period), stabilized=False)
