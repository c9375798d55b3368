"""What every kind of recording offers."""

import abc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.support.log import log

DEFAULT_FPS = 30.0  # for a recording that has no clock
_PATIENCE = 1000  # unreadable images at the start, after which the recording is taken to hold no readable one


def check_fps(fps: float | None, limits: tuple[float, float]) -> None:
    """Refuse a rate that a user gave, unless it is within the limits."""
    if fps is not None and not limits[0] <= fps <= limits[1]:
        raise InputError(f"fps must be from {limits[0]:g} to {limits[1]:g}, not {fps}")


@dataclass(frozen=True)
class Unreadable:
    """An image that the recording holds, but that cannot be decoded."""

    stamp_ns: int
    reason: str


class Source(abc.ABC):
    """A recording. Each iteration reads it from the start, one image at a time."""

    path: Path
    count: int | None = None  # images, as declared; a damaged recording gives fewer
    fps: float = DEFAULT_FPS  # the mean rate; stamps are the truth
    camera: Camera | None = None
    info: Any = None  # a bag's CameraInfo as it was recorded, usable or not
    frame_id: str = "camera"
    topic: str = ""  # of a bag
    further_topics: Sequence[str] = ()  # of a bag: the names of the frames' `others`
    live: bool = False  # whether it goes on until it is stopped
    skipped: int = 0  # images of a live source that gave way to newer ones
    names: Sequence[str] = ()  # of the images, where they are files

    @abc.abstractmethod
    def _read(self) -> Iterator[Frame | Unreadable]:
        """Every image, in the order recorded."""

    def stop(self) -> None:  # noqa: B027
        """End the reading of a live source."""

    def entries(self) -> Iterator[Frame | Unreadable]:
        """Every image, readable or not. Raises InputError if none is."""
        held: list[Unreadable] = []
        entries = self._read()
        for entry in entries:
            if isinstance(entry, Frame):
                break
            held.append(entry)
            if len(held) == _PATIENCE:
                raise InputError(f"{self.path}: {held[0].reason}")
        else:
            raise InputError(f"{self.path}: {held[0].reason if held else 'it holds no images'}")
        yield from held
        yield entry
        first, skipped = held[:1], len(held)
        for entry in entries:
            if isinstance(entry, Unreadable):
                first, skipped = first or [entry], skipped + 1
            yield entry
        if first:
            log.warning("%s: %d unreadable images were skipped; the first: %s", self.path, skipped, first[0].reason)

    def __iter__(self) -> Iterator[Frame]:
        return (entry for entry in self.entries() if isinstance(entry, Frame))


class Relayed(Source):
    """The images that `read` takes from another recording, whose calibration it follows."""

    def __init__(
        self, source: Source, read: Callable[[], Iterator[Frame | Unreadable]], count: int | None = None
    ) -> None:
        self._source, self._relay = source, read
        self.path, self.count, self.fps, self.camera = source.path, count or source.count, source.fps, source.camera

    def _read(self) -> Iterator[Frame | Unreadable]:
        for entry in self._relay():
            self.camera = self._source.camera
            yield entry
