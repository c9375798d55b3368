"""A bag's further cameras, depth, IMU and detections, read in step with the first camera's stamps."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.auxiliary import Auxiliary
from fastobj_predictor.io.bag import Bag
from fastobj_predictor.io.bag_info import as_in_ros2, first_info, info_topics
from fastobj_predictor.io.bag_poses import BagPoses
from fastobj_predictor.io.detection_feed import DETECTIONS_TYPE
from fastobj_predictor.io.feed import Feed, Rig, Warn
from fastobj_predictor.io.image_topic import header_of, is_image_type
from fastobj_predictor.io.imu_feed import IMU_TYPE, ImuFeed
from fastobj_predictor.io.pairing import CameraFeed, Pairing
from fastobj_predictor.io.transforms import JUMP_NS
from fastobj_predictor.support.arrays import Array

_TRIED = 256  # messages, for a first image that can be decoded: a video may begin well before a key frame


class BagPairing:
    """Each topic is read through a reader of its own, so the order of recording neither matters nor costs memory."""

    def __init__(
        self, bag: Bag, first: str, cameras: Sequence[str], depth: str, auxiliary: Auxiliary, warn: Warn
    ) -> None:
        """Raises InputError if the bag lacks a topic."""
        types = set(filter(is_image_type, bag.types.values()))
        cameras = [bag.choose(topic, types, "image", "--topic") for topic in cameras]
        depth = depth and bag.choose(depth, types, "image", "--depth-topic")
        imu = auxiliary.imu_topic and bag.choose(auxiliary.imu_topic, [IMU_TYPE], "Imu", "--imu-topic")
        boxes = auxiliary.detections_topic
        boxes = boxes and bag.choose(boxes, [DETECTIONS_TYPE], "Detection2DArray", "--detections-topic")
        self.cameras, auxiliary = cameras, replace(auxiliary, imu_topic=imu, detections_topic=boxes)
        self._path, self._topics, self._warn = bag.path, (first, cameras, depth, auxiliary), warn
        self._bags = {topic: Bag(bag.path) for topic in (*cameras, depth, imu, boxes) if topic}
        self._infos = {topic: info_topics(bag, topic, _first_frame_id(bag, topic)) for topic in cameras}
        self.rewind()

    def rewind(self) -> None:
        """Begin at the start of the bag."""
        self._pairing = Pairing(*self._topics, self._warn)
        self._readers = [
            _Reader(feed, self._bags[feed.topic], self._infos.get(feed.topic, [])) for feed in self._pairing.feeds
        ]

    def check(self, rig: Rig, poses: BagPoses) -> None:
        """Raise InputError for a topic that can never be used."""

        def ever(target: str, source: str, _stamp_ns: int) -> Array:
            if reason := poses.why_apart(target, source):
                raise InputError(reason)
            return np.eye(4)

        rig = rig._replace(lookup=ever, world_frame="" if self._pairing.imu else rig.world_frame)
        for reader in self._readers:
            try:
                frame = reader.first_frame()
                if isinstance(reader.feed, CameraFeed):
                    reader.feed.side_frame(frame, rig)
                elif isinstance(reader.feed, ImuFeed):
                    reader.feed.mount(rig.frame_id, ever, 0)
            except InputError as error:
                raise InputError(f"{self._path}: {reader.feed.topic}: {error}") from None

    def complete(self, frame: Frame, recorded_ns: int, rig: Rig) -> Frame:
        """As `Pairing.complete`."""
        for reader in self._readers:
            reader.advance(frame.stamp_ns, recorded_ns)
        return self._pairing.complete(frame, rig)


class _Reader:
    def __init__(self, feed: Feed, bag: Bag, infos: list[str]) -> None:
        self.feed, self._messages = feed, self._read(bag, infos)
        self._next: tuple[int, Any] | None = None

    def _read(self, bag: Bag, infos: list[str]) -> Iterator[tuple[int, Any]]:
        feed = self.feed
        if isinstance(feed, CameraFeed) and (info := first_info(bag, infos)):
            feed.calibration.receive(info)
        try:
            for topic, recorded_ns, message in bag.messages([feed.topic, *infos]):
                if topic != feed.topic:
                    if message and isinstance(feed, CameraFeed):
                        feed.calibration.receive(as_in_ros2(message))
                elif message is None:
                    feed.interrupt()
                    feed.warn("a message is damaged")
                else:
                    yield recorded_ns, message
        except InputError as error:
            feed.warn(error)

    def first_frame(self) -> Frame:
        trouble = InputError("it has no message that can be used")
        for recorded_ns, message in itertools.islice(self._messages, _TRIED):
            for arrival in self.feed.arrivals(header_of(message), recorded_ns, message):
                try:
                    return arrival.frame()
                except InputError as error:
                    trouble = error
        raise trouble

    def advance(self, stamp_ns: int, recorded_ns: int) -> None:
        """Read up to a frame. Across a jump of either clock, the time of recording tells what comes first."""
        while not self.feed.has_reached(stamp_ns):
            self._next = self._next or next(self._messages, None)
            if self._next is None:
                return
            own_recorded_ns, message = self._next
            header = header_of(message)
            if abs(header.stamp_ns - stamp_ns) > JUMP_NS and own_recorded_ns > recorded_ns:
                return
            self.feed.receive(header, own_recorded_ns, message)
            self._next = None


def _first_frame_id(bag: Bag, topic: str) -> str:
    return next((header_of(message).frame_id for _, _, message in bag.messages([topic]) if message), "")
