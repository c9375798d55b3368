"""One image topic of a bag as a recording, with the calibration beside it."""

import itertools
import posixpath
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.bag import Bag
from fastobj_predictor.io.bag_poses import BagPoses
from fastobj_predictor.io.camera_info import UNUSED, Calibration
from fastobj_predictor.io.frames import Source, Unreadable
from fastobj_predictor.io.image_topic import Arrival, ImageTopic, base_topic, header_of, is_image_type, stream_kind
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.log import log
from fastobj_predictor.timing.period import frame_period

INFO_TYPE = "sensor_msgs/msg/CameraInfo"
_SAMPLE = 16  # images read on opening, for the rate, the size and the kind of stamp


class BagSource(Source):
    """Stamps are the headers'. `info` and, unless one is given, `camera` follow the bag during reading."""

    def __init__(
        self,
        path: Path,
        topic: str | None,
        rectified: bool,
        camera: Camera | None,
        world_frame: str = "",
        stamp_offset: float = 0.0,
    ) -> None:
        self.path, self.bag, self._rectified, self._given = path, Bag(path), rectified, camera
        self._warned: set[str] = set()
        self.topic = self._choose(topic)
        self.count = self.bag.counts[self.topic]
        sample = itertools.islice(self.bag.messages([self.topic]), _SAMPLE)
        headers = [(recorded_ns, header_of(message)) for _, recorded_ns, message in sample if message]
        self.frame_id = headers[0][1].frame_id if headers else self.frame_id
        self._poses = BagPoses(self.bag, self.topic, self.frame_id, world_frame, stamp_offset) if world_frame else None
        self._begins_unstamped = not any(header.stamp_ns for _, header in headers[:2])
        self.fps = 1e9 / frame_period((header.stamp_ns or ns for ns, header in headers), 1e9 / self.fps)
        self._info_topics = [] if camera else self._find_info()
        infos = (message for _, _, message in self.bag.messages(self._info_topics) if message)
        self._first_info = next(infos, None)
        self._begin_calibration()
        for entry in itertools.islice(self._read(), _SAMPLE):  # this holds the calibration against the first image
            if isinstance(entry, Frame):
                break

    @property
    def camera(self) -> Camera | None:
        """That of the image last read. As in the node, a CameraInfo that cannot be used gives a warning and None."""
        camera = self._given or self._recorded
        if not camera and self._calibration.fault:
            self._warn_once("calibration", f"{UNUSED}: {self._calibration.fault}; --camera-info overrides it")
        if camera and camera.distorted and "image_rect" in self.topic:
            self._warn_once("rectified", f"{self.topic} looks rectified; if it is, pass --rectified")
        return camera

    @camera.setter
    def camera(self, camera: Camera | None) -> None:
        self._given = camera

    def _choose(self, wanted: str | None) -> str:
        """Unless one is named: the best of one camera's depth, infrared and colour streams and their transports."""
        types = set(filter(is_image_type, self.bag.types.values()))
        topics = self.bag.topics(types)
        if wanted is None and len(topics) > 1:
            usable = [name for name in topics if not stream_kind(name)]
            usable = usable or [name for name in topics if stream_kind(name) != "depth"]
            if len({base_topic(name) for name in usable}) == 1:
                wanted = max(usable, key=lambda name: self.bag.counts[name] * (2 if name == base_topic(name) else 1))
                self._warn_once("topic", f"reading {wanted}; --topic chooses among {', '.join(topics)}")
        return self.bag.choose(wanted, types, "image", "--topic")

    def _find_info(self) -> list[str]:
        """`camera_info` where image_transport or RealSense's recorder has it, or the only one in the same frame."""
        topics, folder = self.bag.topics([INFO_TYPE]), posixpath.dirname(base_topic(self.topic))
        for beside in ("camera_info", "../info/camera_info"):
            if (topic := posixpath.normpath(posixpath.join(folder, beside))) in topics:
                return [topic]
        firsts = {topic: next(self.bag.messages([topic]))[2] for topic in topics}
        same = [topic for topic, info in firsts.items() if info and info.header.frame_id == self.frame_id]
        return same if len(same) == 1 and self.frame_id else []

    def _warn_once(self, kind: str, text: str) -> None:
        if kind not in self._warned:
            log.warning("%s: %s", self.path, text)
        self._warned.add(kind)

    def _begin_calibration(self) -> None:
        self._calibration = Calibration()
        if self._first_info:
            self._calibration.receive(_as_in_ros2(self._first_info))
        self._recorded = self._calibration.next_camera(None, self._rectified, self.frame_id)
        self.info = self._calibration.info

    def _read(self) -> Iterator[Frame | Unreadable]:
        images, behind_ns = ImageTopic(self.topic, self._warn_once, self._begins_unstamped), 0
        self._begin_calibration()
        for topic, recorded_ns, message in (self._poses or self.bag).messages([self.topic, *self._info_topics]):
            if topic != self.topic:
                if message:
                    self._calibration.receive(_as_in_ros2(message))
            elif message is None:
                images.interrupt()
                yield Unreadable(recorded_ns - behind_ns, f"a message on {topic} is damaged")
            else:
                header = header_of(message)
                behind_ns = header.stamp_ns and recorded_ns - header.stamp_ns
                for arrival in images.receive(header, recorded_ns, message):
                    yield self._entry(arrival, images)
        for arrival in images.flush():
            yield self._entry(arrival, images)

    def _entry(self, arrival: Arrival, images: ImageTopic) -> Frame | Unreadable:
        try:
            frame = arrival.frame(self._pose(arrival))
        except InputError as error:
            return Unreadable(arrival.stamp_ns, f"{self.topic}: {error}")
        self._recorded = self._calibration.next_camera(frame.size, self._rectified, frame.frame_id, images.recent)
        self.info = self._calibration.info
        return frame

    def _pose(self, arrival: Arrival) -> Array | None:
        try:
            return self._poses.pose(arrival.header.frame_id, arrival.stamp_ns) if self._poses else None
        except InputError as error:
            self._warn_once("pose", f"some images have no pose; the first: {error}")
            return None


def _as_in_ros2(info: Any) -> SimpleNamespace:
    """ROS 1 has K, D, R and P."""
    return SimpleNamespace(**{name.lower(): value for name, value in vars(info).items()})
