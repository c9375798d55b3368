"""The frame period of a run of stamps."""

import itertools
import statistics
from collections.abc import Iterable

DEFAULT_PERIOD_S = 1 / 30


def frame_period(times: Iterable[float], default: float = DEFAULT_PERIOD_S) -> float:
    """The time from one frame to the next where none is lost, in the unit of `times`: the low median interval."""
    intervals = [later - earlier for earlier, later in itertools.pairwise(times) if later > earlier]
    return statistics.median_low(intervals) if intervals else default
