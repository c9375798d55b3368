"""A video that comes over a topic, one packet to a message."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import av

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import check_size
from fastobj_predictor.io.video_source import to_image
from fastobj_predictor.support.arrays import Image

_MOST_REORDERED = 16  # packets by which H.264 and H.265 may hold an image back
Decoded = list[tuple[Any, Callable[[], Image]]]


class PacketDecoder:
    """Gives back each packet's tag, in the order shown, with a call that converts its image or raises InputError.

    From the start and from any damage until the next key frame there are no images: they would be smeared.
    """

    def __init__(self, name: str) -> None:
        self.name, self._count, self._intact = name, 0, False
        self._waiting: dict[int, tuple[int, Any]] = {}
        self._failed_at: int | None = None
        self._context: Any = av.CodecContext.create(name, "r")
        self._context.thread_type = "SLICE"  # threads that take a frame each answer frames late
        self._context.options = {"max_frame_delay": "1"} if name == "libdav1d" else {}

    def interrupt(self) -> None:
        """Packets were lost."""
        self._intact = False

    def decode(self, data: Any, stamp_ns: int, tag: Any) -> Decoded:
        """The images that this packet completes."""
        if self._failed_at == stamp_ns:  # that was no damage, but this image's parameter sets, sent apart
            self._waiting.pop(self._count, None)
        elif self._failed_at is not None:
            self.interrupt()
        self._count += 1
        self._waiting[self._count] = stamp_ns, tag
        packet = av.Packet(bytes(data))
        packet.pts = self._count
        frames, self._failed_at = [], stamp_ns
        with contextlib.suppress(av.FFmpegError):
            if packet.size:  # an empty one would end the stream
                frames, self._failed_at = self._context.decode(packet), None
        return self._give_up([n for n in self._waiting if n < self._count - _MOST_REORDERED]) + self._pair(frames)

    def flush(self) -> Decoded:
        """Those that are still held back at the end."""
        try:
            frames = self._context.decode(None)
        except av.FFmpegError:
            frames = []
        return self._pair(frames) + self._give_up(list(self._waiting))

    def _pair(self, frames: list[Any]) -> Decoded:
        pairs = []
        for frame in (frame for frame in frames if frame.pts in self._waiting):
            stamp_ns, tag = self._waiting.pop(frame.pts)
            self._intact = (self._intact or frame.key_frame) and not frame.is_corrupt
            pairs += self._give_up([n for n, (earlier_ns, _) in self._waiting.items() if earlier_ns < stamp_ns])
            pairs.append((tag, partial(_image, frame if self._intact else None)))
        return pairs

    def _give_up(self, numbers: list[int]) -> Decoded:
        return [(self._waiting.pop(number)[1], partial(_image, None)) for number in numbers]


def _image(frame: Any) -> Image:
    if frame is None:
        raise InputError("a video packet cannot be decoded: waiting for a key frame")
    check_size(frame.width, frame.height)
    return to_image(frame)
