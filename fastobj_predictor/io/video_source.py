"""A video file as a recording: upright, and on its own clock."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange

from fastobj_predictor.arrays import Image
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io import colour
from fastobj_predictor.io.encodings import check_size
from fastobj_predictor.io.frames import DEFAULT_FPS, Source
from fastobj_predictor.io.video import EXACT_COLOUR
from fastobj_predictor.log import log

_PLANAR = {f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (420, 422, 444)}
_SHARES = {1: colour.BT709, 9: colour.BT2020}  # by FFmpeg's AVColorSpace; untagged is BT.601, as in FFmpeg
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would play a text file as a terminal's screen


class VideoSource(Source):
    """The first frame is at time 0. With `fps`, frames are that far apart whatever the file says."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path, self._own_clock = path, fps is None
        with self._open() as container:
            stream = container.streams.best("video")
            if stream is None or stream.codec_context is None or stream.codec_context.name in _TEXT_CODECS:
                raise InputError(f"{path}: it holds no video that can be decoded")
            if not stream.width:
                raise InputError(f"{path}: its pictures are damaged")
            try:
                check_size(stream.width, stream.height)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            self.fps = fps or float(stream.average_rate or stream.guessed_rate or DEFAULT_FPS)
            self.count = stream.frames or None

    def _open(self) -> Any:
        try:
            # A playlist must not send us to the network.
            return av.open(str(self.path.resolve()), options={"protocol_whitelist": "file"}, metadata_errors="replace")
        except av.FFmpegError as error:
            raise InputError(f"{self.path}: not a video, a bag or a folder of pictures ({error.strerror})") from None

    def _read(self) -> Iterator[Frame]:
        origin, seconds = None, -1 / self.fps
        with self._open() as container:
            stream = container.streams.best("video")
            for index, decoded in enumerate(self._decode(container, stream)):
                # AVI stores no display times, so FFmpeg's are shuffled wherever frames are reordered.
                tick = decoded.dts if container.format.name == "avi" else decoded.pts
                if not self._own_clock:
                    seconds = index / self.fps
                elif tick is None:
                    seconds += 1 / self.fps
                else:
                    origin = tick if origin is None else origin
                    seconds = (tick - origin) * stream.time_base
                upright = np.rot90(_to_image(decoded), round(decoded.rotation / 90))
                yield Frame(np.ascontiguousarray(upright), round(seconds * 1_000_000_000))

    def _decode(self, container: Any, stream: Any) -> Iterator[av.VideoFrame]:
        """Every frame that can be decoded, going on past damage as a player does."""
        damaged = 0
        try:
            for packet in container.demux(stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    damaged += 1
        except av.FFmpegError:
            damaged += 1
            yield from stream.decode(None)
        if damaged:
            log.warning("%s is damaged in %d places; the rest was read", self.path, damaged)


def _to_image(frame: Any) -> Image:
    layout = frame.format.name
    if layout not in _PLANAR:
        wanted = "gray" if layout.startswith("gray") else "bgr24"
        return np.asarray(frame.reformat(format=wanted, interpolation=EXACT_COLOUR).to_ndarray(), np.uint8)
    y, cb, cr = (np.ndarray((p.height, p.width), np.uint8, p, strides=(p.line_size, 1)) for p in frame.planes)
    full_range = "j" in layout or frame.color_range == ColorRange.JPEG
    return colour.ycbcr_to_bgr(y, cb, cr, _SHARES.get(frame.colorspace, colour.BT601), full_range)
