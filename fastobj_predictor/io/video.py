"""Writes images as a video."""

import contextlib
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.output import signing
from fastobj_predictor.support.arrays import Image

# FFmpeg's SWS_ACCURATE_RND and SWS_FULL_CHR_H_INT: without them a conversion is over a level too dark.
EXACT_COLOUR = Interpolation.BILINEAR.value | 0x40000 | 0x2000
_CODECS = {".mp4": ("libx264", "yuv420p"), ".gif": ("gif", "pal8"), ".mkv": ("ffv1", "bgr0")}
_TICKS = 100  # per frame, for images that bring their own stamps
_SMPTE170M = 6  # FFmpeg's AVColorSpace for BT.601, which its conversion uses
_MOST_FPS = 1000  # Matroska counts milliseconds; quicker footage plays in slow motion
_GIF_FPS = 50  # browsers show anything quicker at 10 a second
_GIF_PIXELS = 400_000_000  # a GIF waits in memory for its palette, at 4 bytes a pixel


class VideoWriter:
    """A context manager that writes H.264 `.mp4`, `.gif` or lossless `.mkv`, and keeps the file only if it is whole.

    The first image sets the size. `crf` is H.264's quality: 0 is the best, and 23 is FFmpeg's usual.
    The file is signed with `command`, and replaces only one with the same signature.
    """

    def __init__(self, path: str | Path, fps: float, crf: int = 18, command: str = "") -> None:
        self._path, self._crf, self._command = Path(path), crf, command
        self._suffix = self._path.suffix.lower()
        if self._suffix not in _CODECS:
            raise InputError(f"cannot write {path}: a video's name must end in {', '.join(_CODECS)}")
        self._fps = fps
        self._rate = Fraction(min(fps, _GIF_FPS if self._suffix == ".gif" else _MOST_FPS)).limit_denominator(1001)
        self._stream: Any = None
        self._palette: Any = None
        self._count, self._tick = 0, -_TICKS
        self._last_ns: int | None = None

    def __enter__(self) -> "VideoWriter":
        with contextlib.ExitStack() as stack:
            fresh = stack.enter_context(signing(self._path, self._command))
            self._container = stack.enter_context(av.open(str(fresh), "w"))
            stack.push(self._finish)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def write(self, image: Image, stamp_ns: int | None = None) -> None:
        """Add a BGR or mono image: one period after the last, or as long after it as the stamps say."""
        if self._stream is None:
            self._start(image.shape[1], image.shape[0])
        if image.shape[1::-1] != self._size:
            image = np.asarray(cv2.resize(image, self._size, interpolation=cv2.INTER_AREA), np.uint8)
        spare = self._encoder.height - image.shape[0], self._encoder.width - image.shape[1]
        padded = cv2.copyMakeBorder(image, 0, spare[0], 0, spare[1], cv2.BORDER_REPLICATE)
        frame = av.VideoFrame.from_ndarray(np.asarray(padded, np.uint8), format="bgr24" if image.ndim == 3 else "gray")
        periods = 1.0 if stamp_ns is None or self._last_ns is None else (stamp_ns - self._last_ns) * self._fps / 1e9
        self._tick += max(round(periods * _TICKS), 1)
        self._last_ns, self._count = stamp_ns, self._count + 1
        frame = frame.reformat(format="bgr24")
        frame.pts, frame.time_base = self._tick, 1 / (self._rate * _TICKS)
        if self._palette is None:
            frame = frame.reformat(
                format=self._encoder.pix_fmt, interpolation=EXACT_COLOUR, dst_color_range=self._range
            )
            self._container.mux(self._stream.encode(frame))
        elif self._count * frame.width * frame.height > _GIF_PIXELS:
            raise InputError(f"cannot write {self._path}: a GIF holds {self._count - 1} such images at most; use .mp4")
        else:
            self._palette.push(frame)

    def _start(self, width: int, height: int) -> None:
        codec, layout = _CODECS[self._suffix]
        self._size, self._range = (width, height), ColorRange.UNSPECIFIED
        self._stream = self._container.add_stream(codec, rate=self._rate)
        self._encoder = encoder = self._stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = width, height, layout
        encoder.time_base = time_base = 1 / (self._rate * _TICKS)
        if self._suffix == ".mp4":
            encoder.width, encoder.height = width + width % 2, height + height % 2  # chroma is shared by 2×2 pixels
            encoder.options = {"crf": str(self._crf), "preset": "veryfast"}
            encoder.colorspace = _SMPTE170M
            encoder.color_range = self._range = ColorRange.MPEG
        elif self._suffix == ".gif":
            # One palette and no dither keep the still background the same in every frame, and so the file small.
            self._palette = graph = av.filter.Graph()
            split, choose, use = graph.add("split"), graph.add("palettegen"), graph.add("paletteuse", "dither=none")
            graph.add_buffer(width=width, height=height, format="bgr24", time_base=time_base).link_to(split)
            split.link_to(use, 0, 0)
            split.link_to(choose, 1, 0)
            choose.link_to(use, 0, 1)
            use.link_to(graph.add("buffersink"))
            graph.configure()

    def _finish(self, failure: type[BaseException] | None, *_: Any) -> None:
        if failure:
            return
        if self._stream is None:
            raise InputError(f"cannot write {self._path}: there are no images")
        if self._palette is not None:
            self._palette.push(None)
            for _index in range(self._count):
                self._container.mux(self._stream.encode(self._palette.pull()))
        self._container.mux(self._stream.encode(None))
