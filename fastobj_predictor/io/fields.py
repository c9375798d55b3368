"""Interlaced video, whose frames each weave two moments together."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
import av.filter
import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array

_CHANGE = 8  # levels, after smoothing: above noise
_EVIDENCE = 20_000  # changed pixels, from ten frames or more, after which the answer is clear
_LEAST_EVIDENCE = 200
_WOVEN = 0.3  # woven frames give nearly 0.5; in whole ones, noise and the finest texture give up to half as much
# Without its spatial check, yadif leaves what stands still as it was woven, so fine detail does not flicker.
_DEINTERLACER = ("yadif", "mode=send_field_nospatial")
_BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16


def is_woven(frames: Iterable[Any]) -> bool:
    """Whether frames that are flagged as interlaced really are. Many cameras store whole images so.

    In a woven frame the odd rows have gone half of the way from the even rows to those of the next frame, or of the
    last. In a whole image they have gone none of it. While nothing moves, the flag is believed.
    """
    last, shares, total, changed = None, np.zeros(2), 0.0, 0
    for frame in frames:
        even, odd = (_smoothed_field(frame.to_ndarray(format="gray"), parity) for parity in (0, 1))
        if last is not None and last[0].shape == even.shape:
            moved = np.abs(even - last[0]) > _CHANGE
            change = (even - last[0])[moved]
            shares += change @ (last[1] - last[0])[moved], change @ (even - odd)[moved]
            total += float(change @ change)
            if (changed := changed + min(len(change), _EVIDENCE // 10)) >= _EVIDENCE:
                break
        last = even, odd
    return changed < _LEAST_EVIDENCE or bool(shares.max() > _WOVEN * total)


def _smoothed_field(image: Array, parity: int) -> Array:
    """At full height, from every other row."""
    field = np.zeros(image.shape, np.float32)
    field[parity::2] = image[parity::2]
    return np.asarray(cv2.sepFilter2D(field, -1, _BINOMIAL, 2 * _BINOMIAL))


def each_field(frames: Iterable[tuple[Any, Any]], interval_s: float) -> Iterator[tuple[Any, Any]]:
    """For pairs of seconds and a frame, such a pair for each field at full height, in the order that is flagged."""
    graph, layout = None, None
    times: deque[Any] = deque()
    for index, (seconds, frame) in enumerate(frames):
        if graph is None or layout != (frame.width, frame.height, frame.format.name):
            yield from _filtered(graph, None, times) if graph else ()
            graph, layout = av.filter.Graph(), (frame.width, frame.height, frame.format.name)
            source = graph.add_buffer(None, *layout, time_base=Fraction(1))
            graph.link_nodes(source, graph.add(*_DEINTERLACER), graph.add("buffersink")).configure()
        frame.pts = index
        times.extend((seconds, seconds + interval_s))
        yield from _filtered(graph, frame, times)
    yield from _filtered(graph, None, times) if graph else ()


def _filtered(graph: Any, frame: Any, times: deque[Any]) -> Iterator[tuple[Any, Any]]:
    graph.push(frame)
    while times:
        try:
            field = graph.pull()
        except (av.BlockingIOError, av.EOFError):
            return
        yield times.popleft(), field
