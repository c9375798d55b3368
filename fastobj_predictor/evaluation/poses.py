"""Labels from a pose topic in the bag, such as motion capture of the ball."""

from array import array
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.labels import UNLABELLED, Label
from fastobj_predictor.io.bag_poses import TF_TYPES, static_tree
from fastobj_predictor.io.bag_source import BagSource
from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.io.transforms import pose_matrix
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array

# Where each type keeps its point.
_POINTS = {
    "geometry_msgs/msg/PointStamped": "point",
    "geometry_msgs/msg/PoseStamped": "pose.position",
    "geometry_msgs/msg/PoseWithCovarianceStamped": "pose.pose.position",
    "geometry_msgs/msg/TransformStamped": "transform.translation",
    "nav_msgs/msg/Odometry": "pose.pose.position",
}
_LONGEST_GAP_S = 0.05  # a straight line across it is 3 mm off a falling ball
_RESTING_M_S = 0.5  # a ball slower than this is lying about or in a hand
_NEW_FLIGHT_S = 0.5
_xyz = attrgetter("x", "y", "z")


class PoseLabels:
    """The label of a frame, interpolated to its mid-exposure and projected through the camera.

    Poses that /tf_static joins to `world_frame` are kept in it, so that the camera may move; others in the optical one.
    """

    def __init__(self, source: BagSource, topic: str, settings: Settings, camera_pose: Sequence[float] = ()) -> None:
        if source.camera is None:
            raise InputError(f"{source.path}: poses need a calibration, in the bag or from --camera-info")
        self._camera, self._settings = source.camera, settings
        bag = source.bag
        topic = bag.choose(topic, _POINTS, "pose", "--pose-topic")
        point, times, points, frame = attrgetter(_POINTS[bag.types[topic]]), array("q"), array("d"), ""
        for _, _, message in bag.messages([topic]):
            if message and np.isfinite(place := _xyz(point(message))).all():  # a lost marker is often NaN
                times.append(stamp_ns(message.header.stamp))
                points.extend(place)
                frame = message.header.frame_id
        self._times, order = np.unique(times, return_index=True)
        if len(order) < 2:
            raise InputError(f"{source.path}: {topic} needs at least two poses with different stamps")
        tree, world = static_tree(bag, bag.topics(TF_TYPES)), settings.world_frame
        self._in_world = bool(world and not camera_pose and tree.common_ancestor(world, frame) is not None)
        kept_in = world if self._in_world else source.frame_id
        if not camera_pose and tree.common_ancestor(kept_in, frame) is None:
            raise InputError(
                f"{bag.path}: the poses are in frame {frame!r} and the images in {source.frame_id!r}, which /tf_static "
                "does not join; give --camera-pose"
            )
        move = np.linalg.inv(pose_matrix(camera_pose)) if camera_pose else tree.lookup(kept_in, frame)
        self._points = np.reshape(points, (-1, 3))[order] @ move[:3, :3].T + move[:3, 3]
        self._flight, self._last_ns = 0, 0

    def __call__(self, _index: int, frame_ns: int, pose: Array | None = None) -> Sequence[Label]:
        """`pose` is the frame's. With `world_frame`, a frame without one has no label."""
        now_ns, camera = frame_ns + round(self._settings.stamp_offset * 1e9), self._camera
        after = int(np.clip(np.searchsorted(self._times, now_ns), 1, len(self._times) - 1))
        since, gap = (now_ns - self._times[after - 1]) / 1e9, (self._times[after] - self._times[after - 1]) / 1e9
        if not 0 <= since <= gap <= _LONGEST_GAP_S or (self._settings.world_frame and pose is None):
            return UNLABELLED
        velocity = (self._points[after] - self._points[after - 1]) / gap
        position = truth = self._points[after - 1] + velocity * since
        if pose is not None and self._in_world:
            position = (truth - pose[:3, 3]) @ pose[:3, :3]
        elif pose is not None and self._settings.world_frame:
            truth = pose[:3, :3] @ position + pose[:3, 3]
        if position[2] <= 0:
            return ()
        x, y = camera.distort(position[:2] / position[2] * (camera.fx, camera.fy) + (camera.cx, camera.cy))
        radius, speed = camera.fx / position[2] * np.array([self._settings.radius_m, np.linalg.norm(velocity)])
        inside = min(x, y, camera.width - 1 - x, camera.height - 1 - y) > radius
        visible = bool(inside and np.linalg.norm(velocity) >= _RESTING_M_S)
        if visible:
            self._flight, self._last_ns = self._flight + (abs(now_ns - self._last_ns) > _NEW_FLIGHT_S * 1e9), now_ns
        return [Label(self._flight, visible, (x, y), radius or None, speed, truth)]
