"""Runs of recorded moments: looking ahead in them, and the frames that their stamps say were lost."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from fastobj_predictor.gaps.recorder import Moment
from fastobj_predictor.result import Status
from fastobj_predictor.timing.period import frame_period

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


def lost_frames(before: Sequence[Moment], after: Sequence[Moment]) -> int:
    """How many frames the stamps say were lost between two runs. A jump of the clock, or a cut, loses none."""
    period = frame_period((moment.time for moment in (*before, *after)), math.inf)
    # A frame that was only stamped late is followed early by the next.
    early = max(period - (after[1].time - after[0].time), 0.0) if len(after) > 1 else 0.0
    periods = (after[0].time - before[-1].time - early) / period
    return round(periods) - 1 if LATE < periods <= MOST_LOST + 1 and after[0].result.status is not Status.RESET else 0
