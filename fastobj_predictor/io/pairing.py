"""Gives the first camera's frames what the other topics hold for them. Bags and nodes share it."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame, SideFrame
from fastobj_predictor.io.auxiliary import Auxiliary
from fastobj_predictor.io.camera_info import Calibration, stereo_pose
from fastobj_predictor.io.depth import decode_depth
from fastobj_predictor.io.detection_feed import DetectionFeed
from fastobj_predictor.io.extrinsics import Extrinsics, camera_key, read_extrinsics
from fastobj_predictor.io.feed import RECENT, Feed, Rig, Warn
from fastobj_predictor.io.image_topic import Arrival, ImageTopic, ZeroStamps, stream_kind
from fastobj_predictor.io.imu_feed import ImuFeed
from fastobj_predictor.io.transforms import JUMP_NS
from fastobj_predictor.io.wire import Header
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.timing.period import DEFAULT_PERIOD_S, frame_period


class DepthFeed(Feed):
    """Depth that is aligned to the first camera."""

    def __init__(self, topic: str, warn: Warn) -> None:
        super().__init__(topic, warn)
        self._zeros = ZeroStamps()

    def arrivals(self, header: Header, arrived_ns: int, message: Any) -> list[Arrival]:
        stamp_ns = arrived_ns if self._zeros.unstamped(header.stamp_ns) else header.stamp_ns
        return [Arrival(header, stamp_ns, partial(decode_depth, message))]

    def depth_for(self, frame: Frame, period_ns: float) -> Array | None:
        """The newest that is not later than the frame, and at most half a period earlier."""
        for arrival in self.take(frame.stamp_ns - int(period_ns / 2) - 1, frame.stamp_ns)[-1:]:
            try:
                depth = arrival.image()
                if depth.shape[::-1] != frame.size:
                    sizes = "it is {}x{}, and the images are {}x{}".format(*depth.shape[::-1], *frame.size)
                    raise InputError(f"{sizes}: use depth that is aligned to the first camera")
            except InputError as error:
                self.warn(error)
                break
            own, first = arrival.header.frame_id, frame.frame_id
            if own and first and own != first and not stream_kind(first):  # depth is made in the infrared camera's view
                self.warn(f"its frame is {own!r}, and the images' is {first!r}: is it aligned to them?")
            self.used += 1
            return depth
        return None


class CameraFeed(Feed):
    """A further camera. Its `calibration` takes its CameraInfo messages."""

    def __init__(self, topic: str, warn: Warn, extrinsics: Extrinsics | None = None) -> None:
        super().__init__(topic, warn)
        self._extrinsics, self._offset_ns = extrinsics, round(extrinsics.time_offset * 1e9) if extrinsics else 0
        self.calibration, self._images = Calibration(), ImageTopic(topic, lambda _, text: self.warn(text))

    def arrivals(self, header: Header, arrived_ns: int, message: Any) -> list[Arrival]:
        arrivals = self._images.receive(header, arrived_ns, message)
        return [each._replace(stamp_ns=each.stamp_ns + self._offset_ns) for each in arrivals]

    def interrupt(self) -> None:
        self._images.interrupt()

    def side_frames(self, after_ns: int, until_ns: int, rig: Rig) -> list[SideFrame]:
        """Those between two stamps that can be used."""
        frames = []
        for arrival in self.take(after_ns, until_ns):
            try:
                frames.append(self.side_frame(arrival.frame(), rig))
            except InputError as error:
                self.warn(error)
        self.used += len(frames)
        return frames

    def side_frame(self, frame: Frame, rig: Rig) -> SideFrame:
        """Raises InputError if the camera's calibration or pose is not known."""
        camera = self.calibration.next_camera(frame.size, rig.rectified, frame.frame_id, self._images.recent)
        if camera is None:
            raise InputError(
                f"a further camera needs a calibration: {self.calibration.fault or 'no camera_info gives one'}"
            )
        return SideFrame(self.topic, frame.image, frame.stamp_ns, camera, self._pose(frame, rig))

    def _pose(self, frame: Frame, rig: Rig) -> Array:
        """By the file, tf or the baseline. Many stereo drivers give both images the left camera's frame."""
        if self._extrinsics:
            if (stated := self._extrinsics.frame_id) != rig.frame_id:
                raise InputError(f"its extrinsics are in {stated!r}, but the first camera's frame is {rig.frame_id!r}")
            return _through_first(self._extrinsics.pose, frame, rig)
        trouble = f"its frame {frame.frame_id!r} is also the first camera's"
        if frame.frame_id != rig.frame_id:
            try:
                return rig.lookup(rig.world_frame or rig.frame_id, frame.frame_id, frame.stamp_ns)
            except InputError as error:
                trouble = str(error)
        in_first = stereo_pose(rig.info, self.calibration.info, rig.rectified)
        if in_first is None:
            raise InputError(f"it has no pose, as P holds no baseline to the first camera and {trouble}")
        return _through_first(in_first, frame, rig)


def _through_first(in_first: Array, frame: Frame, rig: Rig) -> Array:
    return (rig.lookup(rig.world_frame, rig.frame_id, frame.stamp_ns) if rig.world_frame else np.eye(4)) @ in_first


class Pairing:
    """No frame gets an image that is stamped later than itself."""

    def __init__(self, first: str, cameras: Sequence[str], depth: str, auxiliary: Auxiliary, warn: Warn) -> None:
        """Takes the names of the topics; `depth` may be empty."""
        stated = read_extrinsics(auxiliary.extrinsics) if auxiliary.extrinsics else {}
        if auxiliary.extrinsics and not stated.keys() & set(map(camera_key, cameras)):
            raise InputError(f"{auxiliary.extrinsics} is for {', '.join(stated)}, and no such further camera is given")
        self.cameras = [CameraFeed(topic, warn, stated.get(camera_key(topic))) for topic in cameras]
        self.imu = ImuFeed(auxiliary.imu_topic, warn) if auxiliary.imu_topic else None
        boxes = auxiliary.detections_topic
        self.detections = DetectionFeed(boxes, warn, auxiliary.classes) if boxes else None
        self.depth = DepthFeed(depth, warn) if depth else None
        self.feeds: list[Feed] = [*self.cameras, *filter(None, [self.depth, self.imu, self.detections])]
        topics = [first, *(feed.topic for feed in self.feeds)]
        if twice := [topic for topic in topics if topics.count(topic) > 1]:
            raise InputError(f"the topic {twice[0]} is given twice")
        self._stamps: deque[int] = deque(maxlen=RECENT)

    def skip(self, stamp_ns: int) -> None:
        """A frame is left out to catch up, and so is what it would have taken."""
        self._advance(stamp_ns)

    def complete(self, frame: Frame, rig: Rig) -> Frame:
        """The next frame, with what has come for it. One that is out of order gets nothing."""
        after_ns = self._advance(frame.stamp_ns)
        if after_ns is None:
            return frame
        if self.imu:
            frame, rig = replace(frame, pose=self.imu.pose_for(rig, frame.stamp_ns)), self.imu.levelled(rig)
        if self.detections:
            frame = replace(frame, detections=self.detections.detections_for(frame.stamp_ns))
        others = [side for feed in self.cameras for side in feed.side_frames(after_ns, frame.stamp_ns, rig)]
        depth = self.depth.depth_for(frame, frame_period(self._stamps, 0)) if self.depth else None
        return replace(frame, depth=depth, others=tuple(sorted(others, key=lambda side: side.stamp_ns)))

    def _advance(self, stamp_ns: int) -> int | None:
        """The stamp after which images belong to this frame."""
        step_ns = stamp_ns - self._stamps[-1] if self._stamps else math.inf
        if -JUMP_NS < step_ns <= 0:
            return None
        self._stamps.append(stamp_ns)
        return stamp_ns - round(step_ns if 0 < step_ns <= JUMP_NS else DEFAULT_PERIOD_S * 1e9)
