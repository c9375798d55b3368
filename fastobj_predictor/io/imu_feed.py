"""An IMU's topic as the poses of a camera that only turns, in a level frame whose origin is the camera."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.feed import Feed, Rig, Warn
from fastobj_predictor.io.image_topic import Arrival
from fastobj_predictor.io.transforms import JUMP_NS, REACH_NS
from fastobj_predictor.io.wire import Header
from fastobj_predictor.rig.attitude import Attitude, turn_of
from fastobj_predictor.support.arrays import Array

IMU_TYPE = "sensor_msgs/msg/Imu"
GRAVITIES = 7.0, 13.0  # m/s²: a mean force beyond these is in other units, or has had gravity taken out
LONGEST_GAP_NS = 250_000_000  # over a longer one the turn is not known
_KEPT = 1000  # samples: a second at 1 kHz
_STEEP = 0.95  # the sine of a pitch at which the optical axis has no useful heading


class _Sample(NamedTuple):
    stamp_ns: int
    rotation: Array
    rate: Array


class ImuFeed(Feed):
    """The level frame's x is where the camera first looked. The message's own orientation is not read."""

    def __init__(self, topic: str, warn: Warn) -> None:
        super().__init__(topic, warn)
        self._samples: deque[_Sample] = deque(maxlen=_KEPT)
        self._attitude: Attitude | None = None
        self._heading: Array | None = None
        self._frame_id = ""

    def arrivals(self, header: Header, arrived_ns: int, message: Any) -> list[Arrival]:
        rate, force = np.array([(v.x, v.y, v.z) for v in (message.angular_velocity, message.linear_acceleration)])
        lacking = message.angular_velocity_covariance[0] < 0 or message.linear_acceleration_covariance[0] < 0
        if lacking or not (force.any() and abs(rate @ rate + force @ force) < 1e12):
            self.warn("it needs both angular_velocity and linear_acceleration, as finite numbers")
            return []
        step_ns = header.stamp_ns - self._samples[-1].stamp_ns if self._samples else 0
        if self._attitude is None or not -JUMP_NS < step_ns <= LONGEST_GAP_NS:
            if self._attitude:
                self.warn("its stamps have a gap or a jump, so the level frame's heading begins anew")
            self._attitude, self._heading = Attitude(rate, force), None
            self._samples.clear()
        elif step_ns > 0:
            self._attitude.advance(rate, force, step_ns / 1e9)
        else:
            return []
        self._frame_id = header.frame_id
        self._samples.append(_Sample(header.stamp_ns, self._attitude.rotation, self._attitude.rate))
        return [Arrival(header, header.stamp_ns, np.asarray(self._attitude.rotation).copy)]

    def levelled(self, rig: Rig) -> Rig:
        """A rig whose `lookup` also knows the level frame, as its `world_frame`."""
        return rig._replace(lookup=partial(self._lookup, rig))

    def pose_for(self, rig: Rig, stamp_ns: int) -> Array | None:
        """Of the first camera. None, with a warning, if it is not known."""
        self.take(stamp_ns - REACH_NS, stamp_ns)
        try:
            pose = self._lookup(rig, rig.world_frame, rig.frame_id, stamp_ns) if self._covers(stamp_ns) else None
        except InputError as error:
            self.warn(error)
            return None
        self.used += pose is not None
        return pose

    def mount(self, frame_id: str, lookup: Callable[[str, str, int], Array], stamp_ns: int) -> Array:
        """The rotation from the camera's frame to the IMU's."""
        try:
            return np.eye(3) if frame_id == self._frame_id else lookup(self._frame_id, frame_id, stamp_ns)[:3, :3]
        except InputError as error:
            raise InputError(f"publish how it is fixed to the camera, as a static transform: {error}") from None

    def _covers(self, stamp_ns: int) -> bool:
        return any(0 <= stamp_ns - sample.stamp_ns <= REACH_NS for sample in reversed(self._samples))

    def _lookup(self, rig: Rig, target: str, source: str, stamp_ns: int) -> Array:
        if target != rig.world_frame:
            return rig.lookup(target, source, stamp_ns)
        if not (self._attitude and self._covers(stamp_ns)):
            raise InputError(f"{self.topic} has no sample of its time")
        if not GRAVITIES[0] < self._attitude.gravity < GRAVITIES[1]:
            raise InputError(f"it reads a gravity of {self._attitude.gravity:.1f}, where 9.8 m/s² is expected")
        exposed_ns = stamp_ns + round(rig.stamp_offset * 1e9)
        known = (sample for sample in reversed(self._samples) if sample.stamp_ns <= min(stamp_ns, exposed_ns))
        sample, pose = next(known, self._samples[0]), np.eye(4)
        rotation = sample.rotation @ turn_of(sample.rate * (exposed_ns - sample.stamp_ns) / 1e9)
        rotation = rotation @ self.mount(rig.frame_id, rig.lookup, stamp_ns)
        if self._heading is None:
            x, y, _ = rotation[:, 2] if abs(rotation[2, 2]) < _STEEP else rotation[:, 1] * rotation[2, 2]
            self._heading = turn_of(np.array([0.0, 0.0, -math.atan2(y, x)]))
        pose[:3, :3] = self._heading @ rotation
        return pose if source == rig.frame_id else pose @ rig.lookup(rig.frame_id, source, stamp_ns)
