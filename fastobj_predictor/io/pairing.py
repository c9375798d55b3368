"""Gives the first camera's frames their depth and the further cameras' images. Bags and nodes share it."""

import abc
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame, SideFrame
from fastobj_predictor.io.camera_info import Calibration, stereo_pose
from fastobj_predictor.io.depth import decode_depth
from fastobj_predictor.io.image_topic import Arrival, ImageTopic, ZeroStamps, stream_kind
from fastobj_predictor.io.transforms import JUMP_NS
from fastobj_predictor.io.wire import Header
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.timing.period import DEFAULT_PERIOD_S, frame_period

MOST_WAITING = 64  # images of each further topic
SILENCE_NS = 1_000_000_000  # of the first camera's time, after which a topic that has given nothing is named
_RECENT = 16  # stamps, for a period
_DUE = 0.9, 3.5  # periods after a topic's last image: from when the next is expected, until the topic is silent

Warn = Callable[[str, str], None]
"""Takes a kind of problem, which here is the topic, and a text."""


class Rig(NamedTuple):
    """What places a further camera."""

    frame_id: str  # of the first camera
    info: Any  # its CameraInfo, if it has one
    rectified: bool
    world_frame: str
    lookup: Callable[[str, str, int], Array]
    """The transform to a frame from another, for an image's stamp. Raises InputError if it is not known."""


class Feed(abc.ABC):
    """The images of a further topic, until a frame takes them."""

    def __init__(self, topic: str, warn: Warn) -> None:
        self.topic, self._warn = topic, warn
        self.used = 0
        self._waiting: deque[Arrival] = deque(maxlen=MOST_WAITING)
        self._stamps: deque[int] = deque(maxlen=_RECENT)
        self._taken_ns: int | None = None  # the last frame that found an image, or the first frame
        self._heard_ns = -math.inf  # the last frame before which anything had come
        self._heard = False  # since the last frame

    def receive(self, header: Header, arrived_ns: int, message: Any) -> None:
        """Take a message. Its image is decoded only if a frame takes it."""
        for arrival in self.arrivals(header, arrived_ns, message):
            self._waiting.append(arrival)
            self._stamps.append(arrival.stamp_ns)
            self._heard = True

    @abc.abstractmethod
    def arrivals(self, header: Header, arrived_ns: int, message: Any) -> list[Arrival]:
        """The images that a message completes."""

    def interrupt(self) -> None:  # noqa: B027
        """Messages were lost."""

    def warn(self, text: object) -> None:
        """Report a problem of this topic."""
        self._warn(self.topic, f"{self.topic}: {text}")

    def has_reached(self, stamp_ns: int) -> bool:
        """Whether all its images up to a stamp have come."""
        return bool(self._stamps) and 0 <= self._stamps[-1] - stamp_ns <= JUMP_NS

    def is_due(self, stamp_ns: int) -> bool:
        """Whether, by its own rhythm, an image up to a stamp is still on its way."""
        if not self._stamps:
            return self._taken_ns is None
        since_ns = stamp_ns - self._stamps[-1]
        return 0 < since_ns < SILENCE_NS and _DUE[0] < since_ns / frame_period(self._stamps, since_ns) < _DUE[1]

    def newest(self, until_ns: int) -> Header | None:
        """Of the waiting images up to a stamp."""
        return next((each.header for each in reversed(self._waiting) if each.stamp_ns <= until_ns), None)

    def take(self, after_ns: int, until_ns: int) -> list[Arrival]:
        """The images between two stamps, oldest first. Only those of the next frames stay."""
        taken = {each.stamp_ns: each for each in self._waiting if after_ns < each.stamp_ns <= until_ns}
        self._waiting = deque((each for each in self._waiting if 0 < each.stamp_ns - until_ns <= JUMP_NS), MOST_WAITING)
        if self._heard:
            self._heard, self._heard_ns = False, until_ns
        if taken or self._taken_ns is None or until_ns < self._taken_ns:
            self._taken_ns = until_ns
        elif until_ns - self._taken_ns > SILENCE_NS:
            self.warn(self._absence(until_ns))
        return [taken[stamp_ns] for stamp_ns in sorted(taken)]

    def _absence(self, now_ns: int) -> str:
        if abs(now_ns - self._heard_ns) > SILENCE_NS / 2:
            return "it is silent; going on without it"
        lead_s = (self._stamps[-1] - now_ns) / 1e9
        return (
            f"its images come too late, or are stamped by another clock: the newest is {abs(lead_s):.3f} s "
            f"{'ahead of' if lead_s > 0 else 'behind'} the first camera's; going on without it"
        )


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

    def __init__(self, topic: str, warn: Warn) -> None:
        super().__init__(topic, warn)
        self.calibration, self._images = Calibration(), ImageTopic(topic, lambda _, text: self.warn(text))

    def arrivals(self, header: Header, arrived_ns: int, message: Any) -> list[Arrival]:
        return self._images.receive(header, arrived_ns, message)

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
        """By tf, or else by the baseline. Many stereo drivers give both images the left camera's frame."""
        trouble = f"its frame {frame.frame_id!r} is also the first camera's"
        if frame.frame_id != rig.frame_id:
            try:
                return rig.lookup(rig.world_frame or rig.frame_id, frame.frame_id, frame.stamp_ns)
            except InputError as error:
                trouble = str(error)
        in_first = stereo_pose(rig.info, self.calibration.info, rig.rectified)
        if in_first is None:
            raise InputError(f"it has no pose, as P holds no baseline to the first camera and {trouble}")
        return (rig.lookup(rig.world_frame, rig.frame_id, frame.stamp_ns) if rig.world_frame else np.eye(4)) @ in_first


class Pairing:
    """No frame gets an image that is stamped later than itself."""

    def __init__(self, first: str, cameras: Sequence[str], depth: str, warn: Warn) -> None:
        """Takes the names of the topics; `depth` may be empty."""
        self.cameras = [CameraFeed(topic, warn) for topic in cameras]
        self.depth = DepthFeed(depth, warn) if depth else None
        self.feeds: list[Feed] = [*self.cameras, *filter(None, [self.depth])]
        topics = [first, *(feed.topic for feed in self.feeds)]
        if twice := [topic for topic in topics if topics.count(topic) > 1]:
            raise InputError(f"the topic {twice[0]} is given twice")
        self._stamps: deque[int] = deque(maxlen=_RECENT)

    def skip(self, stamp_ns: int) -> None:
        """A frame is left out to catch up, and so is what it would have taken."""
        self._advance(stamp_ns)

    def complete(self, frame: Frame, rig: Rig) -> Frame:
        """The next frame, with what has come for it. One that is out of order gets nothing."""
        after_ns = self._advance(frame.stamp_ns)
        if after_ns is None:
            return frame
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
