"""A video that comes over a topic, one packet to a message."""

import contextlib
import re
from typing import Any, Generic, TypeVar

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import check_size
from fastobj_predictor.support.arrays import Image

# FFmpeg's decoder, by what a message calls the codec or its encoder: "h264", "hevc_nvenc", "libx265;yuv420p;bgr8".
_DECODERS = {"h264": r"[hx]\.?264|avc", "hevc": r"[hx]\.?265|hevc", "libdav1d": "av1", "vp9": "vp9", "vp8": "vp8|vpx"}
_MOST_REORDERED = 16  # packets by which H.264 and H.265 may hold an image back
Tag = TypeVar("Tag")


def decoder_name(label: str) -> str | None:
    """The decoder for a message's `format` or `encoding`, if that names a video codec."""
    return next((name for name, spellings in _DECODERS.items() if re.search(spellings, label.lower())), None)


class PacketDecoder(Generic[Tag]):
    """Gives back each packet's tag, in the order shown, with its PyAV frame, or None if it had none.

    From the start and from any damage until the next key frame there are none: they would be smeared guesses.
    """

    def __init__(self, name: str) -> None:
        import av

        self.name, self._count, self._intact = name, 0, False
        self._waiting: dict[int, tuple[int, Tag]] = {}
        self._failed_at: int | None = None
        self._context: Any = av.CodecContext.create(name, "r")
        self._context.thread_type = "SLICE"  # threads that take a frame each answer frames late
        self._context.options = {"max_frame_delay": "1"} if name == "libdav1d" else {}

    def interrupt(self) -> None:
        """Packets were lost."""
        self._intact = False

    def decode(self, data: Any, stamp_ns: int, tag: Tag) -> list[tuple[Tag, Any]]:
        """The images that this packet completes."""
        import av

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

    def flush(self) -> list[tuple[Tag, Any]]:
        """Those that are still held back at the end."""
        import av

        try:
            frames = self._context.decode(None)
        except av.FFmpegError:
            frames = []
        return self._pair(frames) + self._give_up(list(self._waiting))

    def _pair(self, frames: list[Any]) -> list[tuple[Tag, Any]]:
        pairs = []
        for frame in (frame for frame in frames if frame.pts in self._waiting):
            stamp_ns, tag = self._waiting.pop(frame.pts)
            self._intact = (self._intact or frame.key_frame) and not frame.is_corrupt
            pairs += self._give_up([n for n, (earlier_ns, _) in self._waiting.items() if earlier_ns < stamp_ns])
            pairs.append((tag, frame if self._intact else None))
        return pairs

    def _give_up(self, numbers: list[int]) -> list[tuple[Tag, Any]]:
        return [(self._waiting.pop(number)[1], None) for number in numbers]


def packet_image(frame: Any) -> Image:
    """The image in what `PacketDecoder` gave."""
    from fastobj_predictor.io.video_source import to_image

    if frame is None:
        raise InputError("a video packet cannot be decoded: waiting for a key frame")
    check_size(frame.width, frame.height)
    return to_image(frame)
