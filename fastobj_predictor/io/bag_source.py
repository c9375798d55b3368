"""One image topic of a bag as a recording, with the calibration beside it."""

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
from fastobj_predictor.io.encodings import Decoder, stamp_ns
from fastobj_predictor.io.frames import Source, Unreadable
from fastobj_predictor.log import log

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
_SAMPLE = 16  # images read on opening, for the rate and the kind of stamp


class BagSource(Source):
    """Stamps are the headers'. Unless a camera is given, `camera` follows the bag's CameraInfo during reading."""

    def __init__(self, path: Path, topic: str | None, rectified: bool, camera: Camera | None) -> None:
        self.path, self.bag, self._rectified = path, Bag(path), rectified
        self.topic = self.bag.choose(topic, IMAGE_TYPES, "image", "--topic")
        self.count = self.bag.counts[self.topic]
        sample = itertools.islice(self.bag.messages([self.topic]), _SAMPLE)
        headers = [(recorded_ns, message.header) for _, recorded_ns, message in sample if message]
        self.frame_id = headers[0][1].frame_id if headers else self.frame_id
        self._unstamped = bool(headers) and not any(stamp_ns(header.stamp) for _, header in headers)
        if self._unstamped:
            log.warning("%s: the stamps on %s are all zero; using the times of recording", path, self.topic)
        steps = np.diff([self._time(*pair) for pair in headers])
        if (steps > 0).any():
            self.fps = 1e9 / float(np.median(steps[steps > 0]))
        self._info_topics = [] if camera else self._find_info()
        infos = (message for _, _, message in self.bag.messages(self._info_topics) if message)
        self.camera = self._first_camera = camera or next(map(self._camera_from, infos), None)
        if self.camera and self.camera.distorted and "image_rect" in self.topic:
            log.warning("%s looks rectified; if it is, pass --rectified", self.topic)

    def _find_info(self) -> list[str]:
        """`camera_info` beside the image topic, as image_transport has it, or else the only one in the same frame."""
        topics = self.bag.topics([INFO_TYPE])
        beside = posixpath.join(posixpath.dirname(self.topic.removesuffix("/compressed")), "camera_info")
        if beside in topics:
            return [beside]
        firsts = {topic: next(self.bag.messages([topic]))[2] for topic in topics}
        same = [topic for topic, info in firsts.items() if info and info.header.frame_id == self.frame_id]
        return same if len(same) == 1 and self.frame_id else []

    def _camera_from(self, info: Any) -> Camera | None:
        fields = {name.lower(): value for name, value in vars(info).items()}  # ROS 1 has K, D and P
        try:
            return Camera.from_info(SimpleNamespace(**fields), self._rectified)
        except InputError as error:
            raise InputError(f"{self.path}, {self._info_topics[0]}: {error}; --camera-info overrides it") from None

    def _time(self, recorded_ns: int, header: Any) -> int:
        return recorded_ns if self._unstamped else stamp_ns(header.stamp)

    def _read(self) -> Iterator[Frame | Unreadable]:
        decoder, self.camera, behind_ns = Decoder(), self._first_camera, 0
        for topic, recorded_ns, message in self.bag.messages([self.topic, *self._info_topics]):
            if topic != self.topic:
                self.camera = self._camera_from(message) if message else self.camera
            elif message is None:
                yield Unreadable(recorded_ns - behind_ns, f"a message on {topic} is damaged")
            else:
                time_ns = self._time(recorded_ns, message.header)
                behind_ns = recorded_ns - time_ns
                try:
                    yield Frame(decoder.decode(message), time_ns)
                except InputError as error:
                    yield Unreadable(time_ns, f"{topic}: {error}")
