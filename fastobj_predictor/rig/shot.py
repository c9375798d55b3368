"""The stages that start afresh at a cut, a jump of the clock or a new image size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from fastobj_predictor.frame import SideFrame
from fastobj_predictor.perception.background import Background, View
from fastobj_predictor.perception.depth import range_of
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.rig.placement import Placement
from fastobj_predictor.stabilization.ego_motion import moves_with_scenery, turns_with_camera
from fastobj_predictor.stabilization.optics import Drift, Optics
from fastobj_predictor.stabilization.reprojection import output_frame
from fastobj_predictor.stabilization.rigid import IDENTITY, Rigid
from fastobj_predictor.stabilization.stabilizer import Stabilizer
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.tracking.tracker import Bounds, Tracker

IDLE_TURN_DEG, MOST_TURN_DEG = 3.0, 45.0  # of a camera from the tracker's frame, with no object and with one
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
    drift: Drift = field(default_factory=Drift)
    detections: list[Detection] = field(default_factory=list)  # of the last image that was searched

    def subtract_background(self, image: Image, may_keep: bool) -> View | None:
        """The stabilized image beside its background, or None after a cut."""
        background, stabilizer = self.background, self.stabilizer
        view = background.subtract(stabilizer.stabilize(image, background))
        if background.cut or stabilizer.lost:
            return self.subtract_background(image, may_keep) if stabilizer.fall_back(background) else None
        stabilizer.remember(image, may_keep)
        self.optics = Optics(self.optics.camera, stabilizer.anchor, stabilizer.view, self.drift)
        return view

    def follow_camera(self, placement: Placement, seconds: float, new_tracker: Callable[[], Tracker]) -> None:
        """The tracker's frame goes with the camera. It turns with it only between flights, or when it must."""
        if (pose := placement.pose) and self.pose and pose is not self.pose and self.optics.camera:
            turn = pose.rotation.T @ self.pose.rotation
            idle = all(track.evidence <= 0 for track in self.tracker.tracks)
            if turn[2, 2] < math.cos(math.radians(IDLE_TURN_DEG if idle else MOST_TURN_DEG)):
                self.tracker, self.pose, turn = new_tracker(), pose, np.eye(3)
                self.drift.rebase()
            self.pose, self.travelling = Rigid(self.pose.rotation, pose.translation), True
            self.optics = self.optics.turned(turn)
            corners = self.optics.to_stabilized(_CORNERS * self.tracker.size)
            self.tracker.travel(
                self.pose, placement.velocity, Bounds(*corners.min(0).tolist(), *corners.max(0).tolist())
            )
        self.drift.follow(self.optics, self.tracker.lens[2:4], seconds)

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
        x, y = Optics(view=self.optics.view).to_frame(np.array([streak.centre_x, streak.centre_y])).tolist()
        distance, std = range_of(depth, self.optics.camera, x, y, streak.radius)
        return streak._replace(distance=distance, distance_std=std)

    def track_from_aside(self, other: SideFrame, detections: list[Detection], now: float) -> bool | None:
        """As `Tracker.see_from_aside`."""
        to_tracker = (output_frame(self.optics, self.pose) or IDENTITY).inverse()
        return self.tracker.see_from_aside(
            detections, now, other.camera, to_tracker.after(Rigid.from_matrix(other.pose))
        )

    def predict(self, now: float, period: float) -> list[Detection]:
        """Bring the tracks to this image, if that was its time. Returns the detections that they expect."""
        return self.optics.carry(self.tracker.look_ahead(now, period), stabilized=False)
