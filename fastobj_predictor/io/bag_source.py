"""One image topic of a bag as a recording, with the calibration beside it."""

import contextlib
import itertools
import posixpath
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.bag import Bag
from fastobj_predictor.io.calibration import UNUSED, camera_for
from fastobj_predictor.io.encodings import Decoder, stamp_ns
from fastobj_predictor.io.frames import Source, Unreadable
from fastobj_predictor.io.stamps import ZeroStamps
from fastobj_predictor.log import log

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
_SAMPLE = 16  # images read on opening, for the rate, the size and the kind of stamp


class BagSource(Source):
    """Stamps are the headers'. `info` and, unless one is given, `camera` follow the bag during reading."""

    def __init__(self, path: Path, topic: str | None, rectified: bool, camera: Camera | None) -> None:
        self.path, self.bag, self._rectified, self._given = path, Bag(path), rectified, camera
        self.topic = self.bag.choose(topic, IMAGE_TYPES, "image", "--topic")
        self.count = self.bag.counts[self.topic]
        self._warned: set[str] = set()
        self._size: tuple[int, int] | None = None
        headers = []
        for _, recorded_ns, message in itertools.islice(self.bag.messages([self.topic]), _SAMPLE):
            if message:
                headers.append((recorded_ns, message.header))
                with contextlib.suppress(InputError):
                    self._size = self._size or Decoder().decode(message).shape[1::-1]
        self.frame_id = headers[0][1].frame_id if headers else self.frame_id
        self._begins_unstamped = not any(stamp_ns(header.stamp) for _, header in headers[:2])
        stamps = ZeroStamps(self._begins_unstamped)
        steps = np.diff([self._time(stamps, *pair) for pair in headers])
        if (steps > 0).any():
            self.fps = 1e9 / float(np.median(steps[steps > 0]))
        self._info_topics = [] if camera else self._find_info()
        infos = (message for _, _, message in self.bag.messages(self._info_topics) if message)
        self.info = self._first_info = next(map(_as_in_ros2, infos), None)

    @property
    def camera(self) -> Camera | None:
        """That of the picture last read. As in the node, a CameraInfo that cannot be used gives a warning and None."""
        camera = self._given
        try:
            camera = camera or (self.info and camera_for(self.info, self._rectified, self._size))
        except InputError as error:
            self._warn_once("calibration", f"{UNUSED}: {error}; --camera-info overrides it")
        if camera and camera.distorted and "image_rect" in self.topic:
            self._warn_once("rectified", f"{self.topic} looks rectified; if it is, pass --rectified")
        return camera

    @camera.setter
    def camera(self, camera: Camera | None) -> None:
        self._given = camera

    def _find_info(self) -> list[str]:
        """`camera_info` beside the image topic, as image_transport has it, or else the only one in the same frame."""
        topics = self.bag.topics([INFO_TYPE])
        beside = posixpath.join(posixpath.dirname(self.topic.removesuffix("/compressed")), "camera_info")
        if beside in topics:
            return [beside]
        firsts = {topic: next(self.bag.messages([topic]))[2] for topic in topics}
        same = [topic for topic, info in firsts.items() if info and info.header.frame_id == self.frame_id]
        return same if len(same) == 1 and self.frame_id else []

    def _warn_once(self, kind: str, text: str) -> None:
        if kind not in self._warned:
            log.warning("%s: %s", self.path, text)
        self._warned.add(kind)

    def _time(self, stamps: ZeroStamps, recorded_ns: int, header: Any) -> int:
        if not stamps.unstamped(stamp_ns(header.stamp)):
            return stamp_ns(header.stamp)
        self._warn_once("unstamped", f"the stamps on {self.topic} are all zero; using the times of recording")
        return recorded_ns

    def _read(self) -> Iterator[Frame | Unreadable]:
        decoder, stamps, self.info, behind_ns = Decoder(), ZeroStamps(self._begins_unstamped), self._first_info, 0
        for topic, recorded_ns, message in self.bag.messages([self.topic, *self._info_topics]):
            if topic != self.topic:
                self.info = _as_in_ros2(message) if message else self.info
            elif message is None:
                yield Unreadable(recorded_ns - behind_ns, f"a message on {topic} is damaged")
            else:
                time_ns = self._time(stamps, recorded_ns, message.header)
                behind_ns = recorded_ns - time_ns
                try:
                    image = decoder.decode(message)
                except InputError as error:
                    yield Unreadable(time_ns, f"{topic}: {error}")
                else:
                    self._size = image.shape[1::-1]
                    yield Frame(image, time_ns)


def _as_in_ros2(info: Any) -> SimpleNamespace:
    """ROS 1 has K, D, R and P."""
    return SimpleNamespace(**{name.lower(): value for name, value in vars(info).items()})
