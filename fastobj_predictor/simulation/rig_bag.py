"""A RigScene as the bag that its robot would have recorded."""

import heapq
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from fastobj_predictor.frame import Frame
from fastobj_predictor.io.bag_poses import TF_TYPES
from fastobj_predictor.io.bag_writer import check_new, header, tf_message, writing_bag
from fastobj_predictor.io.calibration import info_fields
from fastobj_predictor.io.encodings import image_fields
from fastobj_predictor.io.imu_feed import IMU_TYPE
from fastobj_predictor.io.transforms import matrix_pose, pose_matrix
from fastobj_predictor.simulation.rig_scene import BASELINE_M, FIRST_STAMP_NS, FRAME_ID, SECOND, RigScene
from fastobj_predictor.support.arrays import Array

WORLD, BODY, SECOND_FRAME = "odom", "camera_link", "second_optical"
FIRST, DEPTH, IMU = "/camera/image", "/camera/depth/image", "/camera/imu"
OPTICAL_IN_BODY = pose_matrix((0, 0, 0, -0.5, 0.5, -0.5, 0.5))  # REP 103
TF_HZ, IMU_HZ = 100, 200
BEFORE_S, AFTER_S = 1.2, 0.1  # for which both run before the first image, and after the last

Message = tuple[int, str, str, dict[str, Any]]
"""The time of recording, the topic, the type and the values."""


def write_rig(path: str | Path, scene: RigScene, frames: Iterable[Frame], count: int) -> None:
    """Record `count` of the scene's frames, with tf and an IMU."""
    check_new(path)
    seconds = count / scene.spec.fps + AFTER_S
    streams = _transforms(scene, seconds), _imu(scene, seconds), _images(scene, frames)
    with writing_bag(path) as bag:
        for recorded_ns, topic, kind, values in heapq.merge(*streams, key=itemgetter(0)):
            bag.write(topic, kind, recorded_ns, values)


def flags_for(scene: RigScene) -> str:
    """Those with which `fastobj track` reads all of its cameras."""
    second, depth = f" --topic {SECOND}" * bool(scene.rig.second), f" --depth-topic {DEPTH}" * scene.rig.depth
    return f"--world-frame {WORLD} --topic {FIRST}{second}{depth}"


def _times(hz: int, seconds: float) -> tuple[Array, list[int]]:
    times = np.arange(-BEFORE_S, seconds, 1 / hz)
    return times, (FIRST_STAMP_NS + np.rint(times * 1e9).astype(int)).tolist()


def _transforms(scene: RigScene, seconds: float) -> Iterator[Message]:
    times, stamps = _times(TF_HZ, seconds)
    bodies = scene.mount.poses(times, scene.rig.pose_error) @ np.linalg.inv(OPTICAL_IN_BODY)
    fixed = [(BODY, FRAME_ID, OPTICAL_IN_BODY), *[(WORLD, BODY, bodies[0])] * (not scene.mount.moves)]
    if scene.rig.second:
        fixed.append((FRAME_ID if scene.rig.second == "stereo" else WORLD, SECOND_FRAME, scene.stated_second_pose))
    links = [tf_message(0, parent, child, matrix_pose(pose))["transforms"][0] for parent, child, pose in fixed]
    yield stamps[0], "/tf_static", TF_TYPES[0], {"transforms": links}
    for stamp_ns, body in zip(stamps, bodies) if scene.mount.moves else ():
        yield stamp_ns, "/tf", TF_TYPES[0], tf_message(stamp_ns, WORLD, BODY, matrix_pose(body))


def _imu(scene: RigScene, seconds: float) -> Iterator[Message]:
    times, stamps = _times(IMU_HZ, seconds)
    readings = np.stack(scene.mount.imu(times, np.random.default_rng(scene.spec.seed)), 1) @ OPTICAL_IN_BODY[:3, :3].T
    for stamp_ns, (rate, force) in zip(stamps, readings):
        values = {"angular_velocity": dict(zip("xyz", rate)), "linear_acceleration": dict(zip("xyz", force))}
        unoriented = {"header": header(stamp_ns, BODY), "orientation_covariance": [-1.0] + [0.0] * 8}
        yield stamp_ns, IMU, IMU_TYPE, values | unoriented


def _images(scene: RigScene, frames: Iterable[Frame]) -> Iterator[Message]:
    first, second = info_fields(scene.camera), info_fields(scene.camera)
    second["p"][3] = -scene.camera.fx * BASELINE_M * (scene.rig.second == "stereo")

    def sent(topic: str, stamp_ns: int, frame_id: str, image: Array, info: Any) -> Iterator[Message]:
        head = {"header": header(stamp_ns, frame_id)}
        if info:
            yield stamp_ns, topic.replace("image", "camera_info"), "sensor_msgs/msg/CameraInfo", head | info
        yield stamp_ns, topic, "sensor_msgs/msg/Image", head | image_fields(image) | {"data": image.view(np.uint8)}

    for frame in frames:
        for side in frame.others:
            yield from sent(SECOND, side.stamp_ns, SECOND_FRAME, side.image, second)
        if frame.depth is not None:
            yield from sent(DEPTH, frame.stamp_ns, FRAME_ID, frame.depth, None)
        yield from sent(FIRST, frame.stamp_ns, FRAME_ID, frame.image, first)
