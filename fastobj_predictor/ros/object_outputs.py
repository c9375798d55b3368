"""Objects in the forms that other packages take: tf frames, and `vision_msgs/Detection3DArray`."""

import itertools
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseWithCovariance, Vector3

from fastobj_predictor.io.wire import Header
from fastobj_predictor.result import Result
from fastobj_predictor.ros.messages import header_message, points
from fastobj_predictor.support.arrays import Array

CLASS_ID = "ball"
UNKNOWN_TURN_RAD2 = np.pi**2 / 3  # the variance of an angle that may be anything


class ObjectFrames:
    """Each object keeps the lowest number that was free. tf never forgets a frame, so ids would fill its buffers."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._numbers: dict[int, int] = {}  # by id

    def poses(self, result: Result) -> dict[str, Array]:
        """Of those that have metres, by frame. They are not turned."""
        placed = {found.id: found.position for found in result.objects if found.position is not None}
        self._numbers = {ident: number for ident, number in self._numbers.items() if ident in placed}
        poses = {}
        for ident, position in placed.items():
            if ident not in self._numbers:
                self._numbers[ident] = next(n for n in itertools.count() if n not in self._numbers.values())
            pose = poses[f"{self._prefix}_{self._numbers[ident]}"] = np.eye(4)
            pose[:3, 3] = position
        return poses


def detections_message(header: Header, result: Result, camera_pose: Array, focal: float) -> Any:
    """The objects that have metres, each in a cube of its own diameter. `camera_pose` is in the header's frame."""
    from vision_msgs import msg

    message = msg.Detection3DArray(header=header_message(header))
    for found in result.objects:
        if found.position is None or found.covariance is None:
            continue
        pose, covariance = Pose(position=points(found.position)[0]), UNKNOWN_TURN_RAD2 * np.eye(6)
        covariance[:3, :3] = found.covariance[:3, :3]
        side = 2 * found.radius / focal * abs(float((found.position - camera_pose[:3, 3]) @ camera_pose[:3, 2]))
        hypothesis = msg.ObjectHypothesisWithPose(
            hypothesis=msg.ObjectHypothesis(class_id=CLASS_ID, score=float(found.confidence)),
            pose=PoseWithCovariance(pose=pose, covariance=covariance.ravel()),
        )
        box = msg.BoundingBox3D(center=pose, size=Vector3(x=side, y=side, z=side))
        message.detections.append(
            msg.Detection3D(header=message.header, results=[hypothesis], bbox=box, id=str(found.id))
        )
    return message
