"""A video file as a recording: upright, and on its own clock."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame, check_size
from fastobj_predictor.io import colour
from fastobj_predictor.io.fields import each_field, is_woven
from fastobj_predictor.io.frames import DEFAULT_FPS, Source
from fastobj_predictor.io.text import naming
from fastobj_predictor.io.video import EXACT_COLOUR
from fastobj_predictor.support.arrays import Image
from fastobj_predictor.support.log import log

_PLANAR = {f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (420, 422, 444)}
_SHARES = {1: colour.BT709, 9: colour.BT2020}  # by FFmpeg's AVColorSpace; untagged is BT.601, as in FFmpeg
_PROBED = 300  # frames, at most, that tell whether a video is interlaced
# Unless told, the older PyAV that Python 3.10 gets refuses tags that are not UTF-8. Newer ones have no such argument.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if hasattr(av.container.Container, "metadata_errors") else {}
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would play a text file as a terminal's screen


class VideoSource(Source):
    """The first image is at time 0. With `fps`, images are that far apart whatever the file says.

    Each field of an interlaced video is an image.
    """

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path, self._own_clock = path, fps is None
        with self._open() as container:
            stream = video_stream(container, path)
            with naming(path):
                if not stream.codec_context.width:
                    raise InputError("its images are damaged")
                check_size(stream.codec_context.width, stream.codec_context.height)
            frames = decoded_frames(container, stream, path, quiet=True)
            first = list(itertools.islice(frames, 1))
            flagged = bool(first) and first[0].interlaced_frame
            self._fields = 2 if flagged and is_woven(itertools.chain(first, itertools.islice(frames, _PROBED))) else 1
            self.fps = fps or self._fields * float(stream.average_rate or stream.guessed_rate or DEFAULT_FPS)
            self.count = self._fields * stream.frames or None

    def _open(self) -> Any:
        try:
            # A playlist must not send us to the network.
            return av.open(str(self.path.resolve()), options={"protocol_whitelist": "file"}, **ANY_TAGS)
        except av.FFmpegError as error:
            raise InputError(f"{self.path}: not a video, a bag or a folder of images ({error.strerror})") from None

    def _read(self) -> Iterator[Frame]:
        with self._open() as container:
            stream = container.streams.best("video")
            frames = decoded_frames(container, stream, self.path)
            timed = timed_frames(frames, container, stream, self.fps / self._fields, self._own_clock)
            yield from itertools.starmap(upright_frame, each_field(timed, 1 / self.fps) if self._fields > 1 else timed)


def video_stream(container: Any, path: Path) -> Any:
    """The stream to read, if it can be."""
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None or stream.codec_context.name in _TEXT_CODECS:
        raise InputError(f"{path}: it holds no video that can be decoded")
    return stream


def decoded_frames(container: Any, stream: Any, path: Path, quiet: bool = False) -> Iterator[av.VideoFrame]:
    """Every frame that can be decoded, going on past damage as a player does."""
    damaged = 0
    try:
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
            except av.FFmpegError:
                damaged += 1
    except av.FFmpegError as error:
        if not quiet:
            log.warning("%s breaks off (%s); what came before was read", path, error.strerror)
        yield from stream.decode(None)
    if damaged and not quiet:
        log.warning("%s is damaged in %d places; the rest was read", path, damaged)


def timed_frames(
    frames: Iterable[Any], container: Any, stream: Any, fps: float, own_clock: bool
) -> Iterator[tuple[Any, Any]]:
    """Each frame after its seconds since the first."""
    origin, seconds = None, -1 / fps
    for index, frame in enumerate(frames):
        # AVI stores no display times, so FFmpeg's are shuffled wherever frames are reordered.
        tick = frame.dts if container.format.name == "avi" else frame.pts
        if not own_clock:
            seconds = index / fps
        elif tick is None:
            seconds += 1 / fps
        else:
            origin = tick if origin is None else origin
            seconds = (tick - origin) * stream.time_base
        yield seconds, frame


def upright_frame(seconds: Any, frame: Any) -> Frame:
    """A PyAV frame, turned by its rotation tag."""
    upright = np.rot90(to_image(frame), round(frame.rotation / 90))
    return Frame(np.ascontiguousarray(upright), round(seconds * 1_000_000_000))


def to_image(frame: Any) -> Image:
    """A PyAV frame as 8-bit BGR or mono."""
    layout = frame.format.name
    if layout not in _PLANAR:
        wanted = "gray" if layout.startswith("gray") else "bgr24"
        return np.asarray(frame.reformat(format=wanted, interpolation=EXACT_COLOUR).to_ndarray(), np.uint8)
    y, cb, cr = (np.ndarray((p.height, p.width), np.uint8, p, strides=(p.line_size, 1)) for p in frame.planes)
    full_range = "j" in layout or frame.color_range == ColorRange.JPEG
    return colour.ycbcr_to_bgr(y, cb, cr, _SHARES.get(frame.colorspace, colour.BT601), full_range)
