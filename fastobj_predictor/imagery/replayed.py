"""Future frames of a recording, each beside the frame that then really came."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame, bgr
from fastobj_predictor.imagery.future import SUB_STEP_TIMES, Future, check_count, padded
from fastobj_predictor.imagery.lookahead import forecast_at
from fastobj_predictor.imagery.options import FutureOptions
from fastobj_predictor.imagery.painter import Painter
from fastobj_predictor.io.frames import Relayed, Source
from fastobj_predictor.io.replay import replay
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.result import Result, Status
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Image
from fastobj_predictor.timing.period import frame_period

Replayed = Iterable[tuple[Frame | None, Result]]
RATE_FRAMES, SAME_RATE = 16, 0.1  # stamps that a rate is judged by, and the share by which they may jitter
LOST_FRAMES = 3  # so many may be missing between a forecast and its truth


class Outcome(NamedTuple):
    """One forecast and how it turned out. The images are BGR."""

    made: int  # the number of the frame from which it was made
    due: int  # and of the frame that it shows
    present: Image
    scene: Image  # the present without its objects
    forecast: Image
    truth: Frame


def outcomes(replayed: Replayed, frames: int, fps: float, style: FutureOptions) -> Iterator[Outcome]:
    """The forecast `frames` frames ahead, for every frame that has one so much later."""
    painter, waiting = Painter(), deque[tuple[int, Frame, Result]]()
    for index, frame, result in usable(replayed):
        waiting.append((index, frame, result))
        if len(waiting) > frames:
            made, present, known = waiting.popleft()
            painter.see(present, known)
            # The true interval, as rates vary; the usual one across a jump of the clock.
            seconds = (frame.stamp_ns - present.stamp_ns) / 1e9
            lookahead = seconds if 0 < seconds <= (frames + LOST_FRAMES) / fps else frames / fps
            forecast = painter.future(lookahead, style.sharp, style.fade)
            yield Outcome(made, index, present.image, painter.scene, forecast, frame)


def after_end(replayed: Replayed, frames: int, fps: float, style: FutureOptions) -> Future:
    """The frames that would follow the last one, as one clip."""
    painter = Painter()
    for _, frame, result in usable(replayed):
        check_count(frames, 3 * frame.image.shape[0] * frame.image.shape[1])
        painter.see(frame, result)
    due = np.arange(1, frames + 1)
    images = np.array([[painter.future(step / fps, style.sharp, style.fade)[..., ::-1] for step in due]])
    times = (due[:, None] + SUB_STEP_TIMES).ravel() / fps
    paths = [forecast_at(found, times)[:, :2] for found in painter.predicted(frames / fps)]
    return Future(images, padded([paths], frames))


def with_stamped_rate(source: Source) -> Source:
    """With the `fps` of its first stamps, if it declares another: a webcam's file may declare twice its rate."""
    stamps = [] if source.live else [frame.stamp_ns for frame in islice(source, RATE_FRAMES)]
    corrected = Relayed(source, source._read)
    corrected.fps = 1e9 / frame_period(stamps, 1e9 / source.fps)
    return source if math.isclose(corrected.fps, source.fps, rel_tol=SAME_RATE) else corrected


def replayed_for(source: Source, settings: Settings, frames: int) -> Replayed:
    """A recording through a pipeline whose forecasts reach so many frames ahead."""
    try:
        settings = replace(settings, horizon=max(settings.horizon, (frames + LOST_FRAMES) / source.fps))
    except InputError as error:
        raise InputError(f"{frames} frames at {source.fps:g} a second are too far ahead: {error}") from None
    return replay(Pipeline(settings, source.camera), source, progress=True)


def usable(replayed: Replayed) -> Iterator[tuple[int, Frame, Result]]:
    """The frames that were not dropped, in BGR, each with its number and its result."""
    for index, (frame, result) in enumerate(replayed):
        if frame is not None and result.status is not Status.DROPPED:
            yield index, replace(frame, image=bgr(frame.image)), result
