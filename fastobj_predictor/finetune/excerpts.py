"""Parts of recordings, and the place where footage is cut into a part to fit and a part to hold back."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.frames import Relayed, Source
from fastobj_predictor.support.log import log

Item = TypeVar("Item")

MOST_DETECTIONS = 6000  # each keeps up to 45 kB; this bounds memory and time, and is some 200 flights
LEAST_DETECTIONS = 30  # with fewer, what is held back is too little to judge by
FITTED_SHARE = 0.7
CUT_LEEWAY = 0.15  # the share may be off by this much, so that the cut falls between two flights


def excerpt(source: Source, start: int, stop: int) -> Source:
    """Images `start` to `stop - 1`."""
    return Relayed(source, lambda: itertools.islice(source._read(), start, stop), stop - start)


def copies(source: Source, count: int) -> list[Source]:
    """To be read once each, and in step: every image is then decoded only once."""
    return [Relayed(source, branch.__iter__) for branch in itertools.tee(source._read(), count)]


def read_enough(
    sources: Sequence[Source], numbered: Iterable[tuple[int, Item]], detections: Callable[[Item], int]
) -> tuple[list[Item], list[int]]:
    """An item for each frame until there are MOST_DETECTIONS, and how many frames that takes of each recording."""
    items, lengths, total = [], [0] * len(sources), 0
    for number, item in numbered:
        items.append(item)
        lengths[number] += 1
        if (total := total + detections(item)) >= MOST_DETECTIONS:
            path = sources[number].path
            log.warning("%s: %d detections are enough, so reading ends at frame %d", path, total, lengths[number])
            break
    return items, lengths


def find_cut(detections: Sequence[int]) -> int:
    """The first frame to hold back, given the number of objects in each. It is in a pause, if one is near."""
    counts = np.array(detections)
    if counts.sum() < LEAST_DETECTIONS:
        raise InputError(
            f"fine-tuning needs at least {LEAST_DETECTIONS} detections of objects in flight, and found {counts.sum()}"
        )
    off = np.abs((counts.cumsum() - counts) / counts.sum() - FITTED_SHARE)
    return int(np.argmin(off + CUT_LEEWAY * (counts > 0)))


def split(sources: Sequence[Source], lengths: Sequence[int], start: int, stop: int) -> list[Source]:
    """Frames `start` to `stop - 1` of recordings laid end to end, of which each gives so many frames."""
    firsts = itertools.accumulate(lengths, initial=0)
    spans = ((max(start - first, 0), min(stop - first, length)) for first, length in zip(firsts, lengths))
    return [excerpt(source, *span) for source, span in zip(sources, spans) if span[0] < span[1]]
