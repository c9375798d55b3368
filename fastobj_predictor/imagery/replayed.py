"""Future frames of a recording, each beside the frame that then really came."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from fastobj_predictor.arrays import Image
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.imagery.painter import Painter, bgr
from fastobj_predictor.result import Result, Status
from fastobj_predictor.settings import Settings

LOST_FRAMES = 3  # so many may be missing between a forecast and its truth


class Outcome(NamedTuple):
    """One forecast and how it turned out. The pictures are BGR."""

    made: int  # the number of the frame from which it was made
    due: int  # and of the frame that it shows
    present: Image
    scene: Image  # the present without its objects
    forecast: Image
    truth: Frame


def outcomes(
    replayed: Iterable[tuple[Frame | None, Result]], frames: int, fps: float, sharp: bool = False
) -> Iterator[Outcome]:
    """The forecast `frames` frames ahead, for every frame that has one so much later."""
    painter, waiting = Painter(), deque[tuple[int, Frame, Result]]()
    for index, (frame, result) in enumerate(replayed):
        if frame is None or result.status is Status.DROPPED:
            continue
        frame = Frame(bgr(frame.image), frame.stamp_ns)
        waiting.append((index, frame, result))
        if len(waiting) > frames:
            made, present, known = waiting.popleft()
            painter.see(present, known)
            # The true interval, as rates vary; the usual one across a jump of the clock.
            seconds = (frame.stamp_ns - present.stamp_ns) / 1e9
            lookahead = seconds if 0 < seconds <= (frames + LOST_FRAMES) / fps else frames / fps
            yield Outcome(made, index, present.image, painter.scene, painter.future(lookahead, sharp), frame)


def with_horizon(settings: Settings, frames: int, fps: float) -> Settings:
    """Settings whose forecasts reach so many frames ahead."""
    try:
        return replace(settings, horizon=max(settings.horizon, (frames + LOST_FRAMES) / fps))
    except InputError as error:
        raise InputError(f"{frames} frames at {fps:g} a second are too far ahead: {error}") from None
