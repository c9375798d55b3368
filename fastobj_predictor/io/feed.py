"""A topic beside the first camera's, whose messages wait for a frame to take them."""

import abc
import math
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from fastobj_predictor.io.image_topic import Arrival
from fastobj_predictor.io.transforms import JUMP_NS
from fastobj_predictor.io.wire import Header
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.timing.period import frame_period

MOST_WAITING = 64  # images of each further topic
SILENCE_NS = 1_000_000_000  # of the first camera's time, after which a topic that has given nothing is named
RECENT = 16  # stamps, for a period
_DUE = 0.9, 3.5  # periods after a topic's last image: from when the next is expected, until the topic is silent

Warn = Callable[[str, str], None]
"""Takes a kind of problem, which here is the topic, and a text."""


class Rig(NamedTuple):
    """What places a camera."""

    frame_id: str  # of the first camera
    info: Any  # its CameraInfo, if it has one
    rectified: bool
    world_frame: str
    lookup: Callable[[str, str, int], Array]
    """The transform to a frame from another, for an image's stamp. Raises InputError if it is not known."""
    stamp_offset: float = 0.0  # which `lookup` allows for


class Feed(abc.ABC):
    """The images of a further topic, until a frame takes them."""

    def __init__(self, topic: str, warn: Warn) -> None:
        self.topic, self._warn = topic, warn
        self.used = 0
        self._waiting: deque[Arrival] = deque(maxlen=MOST_WAITING)
        self._stamps: deque[int] = deque(maxlen=RECENT)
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
            f"its messages come too late, or are stamped by another clock: the newest is {abs(lead_s):.3f} s "
            f"{'ahead of' if lead_s > 0 else 'behind'} the first camera's; going on without it"
        )
