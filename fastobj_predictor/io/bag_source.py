"""One image topic of a bag as a recording, with the calibration beside it."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.auxiliary import LEVEL_FRAME, Auxiliary
from fastobj_predictor.io.bag import Bag
from fastobj_predictor.io.bag_info import as_in_ros2, first_info, info_topics
from fastobj_predictor.io.bag_pairing import BagPairing
from fastobj_predictor.io.bag_poses import BagPoses
from fastobj_predictor.io.camera_info import UNUSED, Calibration
from fastobj_predictor.io.feed import Rig
from fastobj_predictor.io.frames import Source, Unreadable
from fastobj_predictor.io.image_topic import Arrival, ImageTopic, base_topic, header_of, is_image_type, stream_kind
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.log import log
from fastobj_predictor.timing.period import frame_period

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
        further_topics: Sequence[str] = (),
        depth_topic: str = "",
        auxiliary: Auxiliary | None = None,
    ) -> None:
        self.path, self.bag, self._rectified, self._given = path, Bag(path), rectified, camera
        self._warned: set[str] = set()
        self.topic = self._choose(topic)
        self.count = self.bag.counts[self.topic]
        sample = itertools.islice(self.bag.messages([self.topic]), _SAMPLE)
        headers = [(recorded_ns, header_of(message)) for _, recorded_ns, message in sample if message]
        self.frame_id = headers[0][1].frame_id if headers else self.frame_id
        auxiliary = auxiliary or Auxiliary()
        self._level_frame, world_frame = (LEVEL_FRAME, "") if auxiliary.imu_topic else ("", world_frame)
        self._world_frame, self._stamp_offset = world_frame, stamp_offset
        self._poses = BagPoses(self.bag, self.topic, stamp_offset)
        if world_frame:
            self._poses.require(world_frame, self.frame_id)
        placed = world_frame or further_topics or auxiliary.imu_topic
        self._messages = self._poses.messages if placed else self.bag.messages
        self._begins_unstamped = not any(header.stamp_ns for _, header in headers[:2])
        self.fps = 1e9 / frame_period((header.stamp_ns or ns for ns, header in headers), 1e9 / self.fps)
        self._info_topics = [] if camera else info_topics(self.bag, self.topic, self.frame_id)
        self._first_info = first_info(self.bag, self._info_topics)
        self._pairing: BagPairing | None = None
        self._begin_calibration()
        for entry in itertools.islice(self._read(), _SAMPLE):  # this holds the calibration against the first image
            if isinstance(entry, Frame):
                break
        if further_topics or depth_topic or auxiliary != Auxiliary():
            self._pairing = BagPairing(self.bag, self.topic, further_topics, depth_topic, auxiliary, self._warn_once)
            self.further_topics = self._pairing.cameras
            self._pairing.check(self._rig(self.frame_id), self._poses)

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

    def _warn_once(self, kind: str, text: str) -> None:
        if kind not in self._warned:
            log.warning("%s: %s", self.path, text)
        self._warned.add(kind)

    def _begin_calibration(self) -> None:
        self._calibration = Calibration()
        if self._first_info:
            self._calibration.receive(self._first_info)
        self._recorded = self._calibration.next_camera(None, self._rectified, self.frame_id)
        self.info = self._calibration.info

    def _read(self) -> Iterator[Frame | Unreadable]:
        images, behind_ns = ImageTopic(self.topic, self._warn_once, self._begins_unstamped), 0
        self._begin_calibration()
        if self._pairing:
            self._pairing.rewind()
        for topic, recorded_ns, message in self._messages([self.topic, *self._info_topics]):
            if topic != self.topic:
                if message:
                    self._calibration.receive(as_in_ros2(message))
            elif message is None:
                images.interrupt()
                yield Unreadable(recorded_ns - behind_ns, f"a message on {topic} is damaged")
            else:
                header = header_of(message)
                behind_ns = header.stamp_ns and recorded_ns - header.stamp_ns
                for arrival in images.receive(header, recorded_ns, message):
                    yield self._entry(arrival, images, recorded_ns)
        for arrival in images.flush():
            yield self._entry(arrival, images, recorded_ns)

    def _entry(self, arrival: Arrival, images: ImageTopic, recorded_ns: int) -> Frame | Unreadable:
        try:
            frame = arrival.frame(self._pose(arrival))
        except InputError as error:
            return Unreadable(arrival.stamp_ns, f"{self.topic}: {error}")
        self._recorded = self._calibration.next_camera(frame.size, self._rectified, frame.frame_id, images.recent)
        self.info = self._calibration.info
        return self._pairing.complete(frame, recorded_ns, self._rig(frame.frame_id)) if self._pairing else frame

    def _rig(self, frame_id: str) -> Rig:
        world_frame = self._level_frame or self._world_frame
        return Rig(frame_id, self.info, self._rectified, world_frame, self._poses.lookup, self._stamp_offset)

    def _pose(self, arrival: Arrival) -> Array | None:
        if not self._world_frame:
            return None
        try:
            return self._poses.lookup(self._world_frame, arrival.header.frame_id, arrival.stamp_ns)
        except InputError as error:
            self._warn_once("pose", f"some images have no pose; the first: {error}")
            return None
