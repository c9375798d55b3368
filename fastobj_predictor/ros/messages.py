"""Between images and results, and ROS's message classes. The package's own messages are written by `io.wire`."""

import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PointStamped, Pose, PoseStamped, TransformStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import CameraInfo, RegionOfInterest
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header as HeaderMessage

from fastobj_predictor.camera import Camera
from fastobj_predictor.io.calibration import REGION, info_fields
from fastobj_predictor.io.encodings import image_fields, stamp_ns
from fastobj_predictor.io.transforms import matrix_pose
from fastobj_predictor.io.wire import NS_PER_S, Header, stamp_after
from fastobj_predictor.msg import PredictedPath, Predictions
from fastobj_predictor.result import Forecast, Result, Status, TrackedObject
from fastobj_predictor.support.arrays import Array


def time_message(stamp_ns: int) -> Time:
    sec, nanosec = divmod(stamp_ns, NS_PER_S)
    return Time(sec=sec, nanosec=nanosec)


def header_message(header: Header) -> HeaderMessage:
    return HeaderMessage(stamp=time_message(header.stamp_ns), frame_id=header.frame_id)


def points(positions: Array) -> list[Point]:
    """From (N, 3), or from (3,)."""
    return [Point(x=x, y=y, z=z) for x, y, z in np.asarray(positions, float).reshape(-1, 3).tolist()]


def image_message(header: Header, image: Array) -> ImageMessage:
    """In bgr8 or mono8, or depth in 16UC1 or 32FC1."""
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(image).data.cast("B"))
    return ImageMessage(header=header_message(header), data=data, **image_fields(image))


def info_message(header: Header, camera: Camera) -> CameraInfo:
    return CameraInfo(header=header_message(header), **info_fields(camera))


def relayed_info_message(header: Header, info: Any) -> CameraInfo:
    """From anything with its fields, such as a bag's or a calibration file's."""
    return CameraInfo(
        header=header_message(header),
        distortion_model=info.distortion_model,
        roi=RegionOfInterest(
            **{name: int(getattr(info.roi, name)) for name in REGION}, do_rectify=bool(info.roi.do_rectify)
        ),
        **{name: int(getattr(info, name)) for name in ("width", "height", "binning_x", "binning_y")},
        **{name: np.array(getattr(info, name), float) for name in "krp"},  # as lists, NaN and infinity may be refused
        d=array.array("d", info.d),
    )


def transform_message(child: Header, parent: str, pose: Array) -> TransformStamped:
    """From the 4 x 4 transform of a header's frame to its parent."""
    message = TransformStamped(header=header_message(Header(child.stamp_ns, parent)), child_frame_id=child.frame_id)
    p, q = message.transform.translation, message.transform.rotation
    p.x, p.y, p.z, q.x, q.y, q.z, q.w = matrix_pose(pose)
    return message


def most_confident(result: Result) -> TrackedObject | None:
    """Of those that have a position in metres. Among equals, the one that has been followed longest."""
    placed = (found for found in result.objects if found.position is not None)
    return max(placed, key=lambda found: (found.confidence, -found.id), default=None)


def path_message(header: Header, result: Result) -> Path:
    """The most confident object's forecast, each pose stamped with its own time. Empty if there is none."""
    path, found = Path(header=header_message(header)), most_confident(result)
    if found and found.future.positions is not None:
        path.poses = [
            PoseStamped(header=_later(header, result, t), pose=Pose(position=point))
            for t, point in zip(found.future.t.tolist(), points(found.future.positions))
        ]
    return path


def point_message(header: Header, result: Result) -> PointStamped | None:
    """Where the most confident object is."""
    found = most_confident(result)
    if not found or found.position is None:
        return None
    return PointStamped(header=header_message(header), point=points(found.position)[0])


def intercept_point_message(header: Header, result: Result) -> PointStamped | None:
    """Where the most confident object will cross the plane, stamped with when."""
    found = most_confident(result)
    if not found or not found.intercept or found.intercept.position is None:
        return None
    return PointStamped(header=_later(header, result, found.intercept.t), point=points(found.intercept.position)[0])


def result_from(predictions: Predictions) -> Result:
    """What a consumer of `predictions` knows of a result: everything in pixels, and no events."""
    return Result(
        stamp_ns(predictions.header.stamp),
        Status(predictions.status),
        tuple(map(_object_from, predictions.paths)),
        predictions.exposure or None,
        predictions.latency_ms,
        stage_ms={},
    )


def _object_from(path: PredictedPath) -> TrackedObject:
    rows = np.array([(point.t, point.x, point.y, *point.cov, point.radius) for point in path.future]).reshape(-1, 7)
    plain = {name: getattr(path, name) for name in ("id", "x", "y", "vx", "vy", "radius", "confidence", "seen", "free")}
    plain |= dict.fromkeys(("position", "velocity", "covariance", "intercept", "bounce"))
    return TrackedObject(
        **plain,
        streak=np.reshape(path.streak, (-1, 2)),
        colour=path.colour,
        future=Forecast(rows[:, 0], rows[:, 1:3], rows[:, 3:6], rows[:, 6], None, None),
    )


def _later(header: Header, result: Result, t: float) -> HeaderMessage:
    return header_message(Header(stamp_after(result, t), header.frame_id))
