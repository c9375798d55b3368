"""Tells file names that are times from those that are counters."""

import re
import statistics
from collections.abc import Sequence
from datetime import datetime, timezone
from decimal import Decimal
from itertools import pairwise

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)" + r"\D?(\d\d)" * 5 + r"(?:\D?(\d{1,9}))?(?!\d)")
_NUMBER = re.compile(r"(\d{10}[_-]\d{9}(?!\d)|\d+(?:\.\d+)?)(?:[_ ]?([mun]?s)(?![a-z]))?")
_UNITS_NS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH_NS = (9 * 10**17, 42 * 10**17)  # from 1998 to 2103
_DATED_STEPS_NS = (10**4, 10**10)  # the rates that any input may have
_STEPS_NS = (5 * 10**5, 25 * 10**7)  # from 2000 to 4 images a second: so narrow that only one unit fits


def name_pattern(stem: str) -> str:
    """What the names of one sequence share."""
    return re.sub(r"\d+(\.\d+)?", "#", stem)


def stamps_in(stems: Sequence[str]) -> list[int] | None:
    """The nanoseconds that names of one pattern state, in their order. None for counters, and where it is unclear."""
    if len(stems) < 2:
        return None
    if stamps := _dates(stems):
        return stamps
    columns = zip(*(_NUMBER.findall(stem.lower()) for stem in stems))
    times = (_times([re.sub("[_-]", ".", text) for text, _ in column], column[0][1]) for column in columns)
    return next(filter(None, times), None)


def _dates(stems: Sequence[str]) -> list[int] | None:
    """As 2027-01-02T13-45-10.033 or 20270102_134510_033, taken as UTC."""
    stamps, last_digit_ns = [], 10**9
    for stem in stems:
        if not (match := _DATE.search(stem)):
            return None
        year, month, day, hour, minute, second, fraction = match.groups("")
        try:
            moment = datetime(*map(int, (year, month, day, hour, minute, second)), tzinfo=timezone.utc)  # type: ignore[misc,arg-type]
        except ValueError:
            return None
        stamps.append(int(moment.timestamp()) * 10**9 + int(fraction.ljust(9, "0")))
        last_digit_ns = min(last_digit_ns, 10 ** (9 - len(fraction)))
    steps = _steps(stamps)
    return stamps if min(steps) > 0 and statistics.median_low(steps) > last_digit_ns else None


def _times(texts: list[str], unit: str) -> list[int] | None:
    decimals = max(len(text.partition(".")[2]) for text in texts)
    ticks = [int(Decimal(text).scaleb(decimals)) for text in texts]  # in units of the last digit
    steps = _steps(ticks)
    step = statistics.median_low(steps)
    if not step or (step == 1 and not unit):
        return None
    # Every tenth frame's number has even steps. A clock's waver by rounding or jitter, or are large and not round.
    clocklike = decimals or step > 10_000 or (step > 3 and any(other % step for other in steps) and min(steps) > 1)
    clocklike = clocklike or (step > 1000 and step % 100)
    for name, unit_ns in _UNITS_NS.items():
        stamps = [tick * unit_ns // 10**decimals for tick in ticks]
        step_ns = step * unit_ns / 10**decimals
        dated = _EPOCH_NS[0] < min(stamps) < _EPOCH_NS[1] and _DATED_STEPS_NS[0] <= step_ns <= _DATED_STEPS_NS[1]
        paced = clocklike and _STEPS_NS[0] <= step_ns <= _STEPS_NS[1]
        if name == unit or (not unit and (dated or paced)):
            return stamps
    return None


def _steps(values: list[int]) -> list[int]:
    return [later - earlier for earlier, later in pairwise(sorted(values))]
