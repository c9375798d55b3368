"""Interlaced video, whose frames each weave two moments together."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
import cv2
import numpy as np

_CHANGE = 12  # levels, along a row: above noise
_EVIDENCE = 20_000  # changed pixels, after which the answer is clear
_LEAST_EVIDENCE = 200
_SMOOTH = 0.9  # progressive images give 0.3 to 0.7, noise 1, and woven ones more


def is_woven(frames: Iterable[Any]) -> bool:
    """Whether frames that are flagged as interlaced really are. Many cameras store whole images so.

    Where a whole image changes, a row is more like its neighbours than like the rows beyond them. In a woven one it
    is the other way round. While nothing moves, the flag is believed.
    """
    last, near, far, changed = None, 0.0, 0.0, 0
    for frame in frames:
        image = cv2.blur(frame.to_ndarray(format="gray").astype(np.float32), (5, 1))
        if last is not None and last.shape == image.shape:
            change = image - last
            rows, columns = np.nonzero(np.abs(change[2:-2]) > _CHANGE)
            above2, above, here, below, below2 = (change[rows + offset, columns] for offset in range(5))
            near += float(np.abs(2 * here - above - below).sum())
            far += float(np.abs(2 * here - above2 - below2).sum())
            if (changed := changed + min(len(rows), _EVIDENCE // 10)) > _EVIDENCE:
                break
        last = image
    return changed < _LEAST_EVIDENCE or near > _SMOOTH * far


def each_field(frames: Iterable[tuple[Any, Any]], interval_s: float) -> Iterator[tuple[Any, Any]]:
    """For pairs of seconds and a frame, such a pair for each field at full height, in the order that is flagged."""
    graph, layout = None, None
    times: deque[Any] = deque()
    for index, (seconds, frame) in enumerate(frames):
        if graph is None or layout != (frame.width, frame.height, frame.format.name):
            yield from _filtered(graph, None, times) if graph else ()
            graph, layout = av.filter.Graph(), (frame.width, frame.height, frame.format.name)
            source = graph.add_buffer(None, *layout, time_base=Fraction(1))
            graph.link_nodes(source, graph.add("bwdif", "mode=send_field"), graph.add("buffersink")).configure()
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
