"""A webcam or a network stream, which does not wait for its reader."""

import itertools
import re
import threading
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.fields import each_field
from fastobj_predictor.io.frames import DEFAULT_FPS, Source
from fastobj_predictor.io.video_source import ANY_TAGS, decoded_frames, timed_frames, upright_frame, video_stream
from fastobj_predictor.support.log import log

TIMEOUT_S = 10.0  # of silence, after which a stream has ended
_BEHIND_S = 0.05  # an image that has waited longer gives way to the newest; networks deliver in smaller bursts
_MOST_WAITING = 8
_NAP_S = 0.1  # the longest that `stop` goes unnoticed
_CLOCKLESS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")  # FFmpeg makes up their times, at 25 a second


class LiveSource(Source):
    """A thread decodes every image, and the reader gets the newest when it is behind. It can be read once.

    A URL with a known duration is a recording: it waits for its reader, and loses nothing.
    """

    live = True

    def __init__(self, address: str, fps: float | None = None) -> None:
        name = re.sub(r"^\w+://(.*@)?|\?.*", "", address)  # passwords and tokens stay out of messages
        self.path, self.skipped, self._given_fps, self._stopped = Path(name), 0, fps, False
        self._waiting: deque[tuple[float, Any, Any]] = deque()  # time of arrival, seconds and frame
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        device = "://" not in address
        options = {"framerate": str(fps)} if device and fps else {}
        try:
            self._container: Any = av.open(
                address,
                format="v4l2" if device else None,
                options=options | {"analyzeduration": "500000", "fpsprobesize": "3"},
                timeout=TIMEOUT_S,
                **ANY_TAGS,
            )
        except (av.FFmpegError, ValueError) as error:
            raise InputError(f"{name}: cannot open it ({getattr(error, 'strerror', error)})") from None
        self._stream = video_stream(self._container, self.path)
        self.fps = fps or float(self._stream.average_rate or self._stream.guessed_rate or DEFAULT_FPS)
        self._recorded = self._container.duration is not None and not device
        self._thread = threading.Thread(target=self._receive, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """End the iteration after the present image. A signal handler or another thread may call it."""
        self._stopped = True

    def _receive(self) -> None:
        try:
            with self._container:
                for seconds, frame in self._timed():
                    with self._changed:
                        while self._recorded and len(self._waiting) >= _MOST_WAITING and not self._stopped:
                            self._changed.wait(_NAP_S)
                        self._waiting.append((time.monotonic(), seconds, frame))
                        self._skip(len(self._waiting) - _MOST_WAITING)
                        self._changed.notify_all()
                    if self._stopped:
                        return
        except Exception as error:  # it belongs to the reader
            self._failure = error

    def _timed(self) -> Iterator[tuple[Any, Any]]:
        frames, begun = decoded_frames(self._container, self._stream, self.path), time.monotonic()
        first = list(itertools.islice(frames, 1))
        frames = itertools.chain(first, frames)
        if self._container.format.name in _CLOCKLESS and not self._given_fps:
            log.warning("%s has no clock: using the times of arrival, which are less exact than --fps", self.path)
            return ((time.monotonic() - begun, frame) for frame in frames)
        own_clock = not self._given_fps or "v4l2" in self._container.format.name
        timed = timed_frames(frames, self._container, self._stream, self.fps, own_clock)
        return each_field(timed, 0.5 / self.fps) if first and first[0].interlaced_frame else timed

    def _skip(self, count: int) -> None:
        for _ in range(count):
            self._waiting.popleft()
            self.skipped += 1

    def _read(self) -> Iterator[Frame]:
        try:
            while not self._stopped and (self._thread.is_alive() or self._waiting):
                with self._changed:
                    if not self._changed.wait_for(lambda: self._waiting, _NAP_S):
                        continue
                    if not self._recorded and time.monotonic() - self._waiting[0][0] > _BEHIND_S:
                        self._skip(len(self._waiting) - 1)
                    _, seconds, frame = self._waiting.popleft()
                    self._changed.notify_all()
                yield upright_frame(seconds, frame)
        finally:
            self.stop()
            self._thread.join(10 * _NAP_S)
        if self._failure:
            raise self._failure
