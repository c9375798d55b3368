"""Runs of recorded moments: looking ahead in them, and the frames that their stamps say were lost."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from fastobj_predictor.recorder import Moment
from fastobj_predictor.result import Status

LATE = 1.5  # periods between two frames from which one has been lost
MOST_LOST = 127  # in a row; more is a pause in the recording
MOMENTS_BEFORE = 8  # that are kept: enough to judge the frame rate by

Item = TypeVar("Item")


def with_next(items: Iterable[Item], count: int) -> Iterator[list[Item]]:
    """Each item, followed by the next `count` or as many as are left."""
    rest = iter(items)
    ahead = deque(itertools.islice(rest, count + 1))
    while ahead:
        yield list(ahead)
        ahead.popleft()
        ahead.extend(itertools.islice(rest, 1))


def usual_period(times: Sequence[float]) -> float:
    """The time from one frame to the next where none is lost, or infinity if none follows another."""
    steps = np.sort([step for step in np.diff(times) if step > 0])
    return float(steps[(len(steps) - 1) // 2]) if len(steps) else np.inf


def lost_frames(before: Sequence[Moment], after: Sequence[Moment]) -> int:
    """How many frames the stamps say were lost between two runs. A jump of the clock, or a cut, loses none."""
    period = usual_period([moment.time for moment in (*before, *after)])
    # A frame that was only stamped late is followed early by the next.
    early = max(period - (after[1].time - after[0].time), 0.0) if len(after) > 1 else 0.0
    periods = (after[0].time - before[-1].time - early) / period
    return round(periods) - 1 if LATE < periods <= MOST_LOST + 1 and after[0].result.status is not Status.RESET else 0
