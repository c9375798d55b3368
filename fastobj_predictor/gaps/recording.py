"""Finds the gaps in a recording: those that its stamps show, or those that the caller cuts out."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.gaps.figures import VIEWS, Edge
from fastobj_predictor.gaps.filling import Gap, fill
from fastobj_predictor.gaps.moments import MOMENTS_BEFORE, lost_frames, with_next
from fastobj_predictor.gaps.recorder import Moment, Recorder
from fastobj_predictor.imagery.blending import shares
from fastobj_predictor.imagery.painter import Painter
from fastobj_predictor.imagery.replayed import usable
from fastobj_predictor.io.frames import Relayed, Source
from fastobj_predictor.io.replay import replay
from fastobj_predictor.pipeline import Pipeline

LOOK_AHEAD = 6  # frames; a slow object that is seen next to a gap may take this long to be reported


class Step(NamedTuple):
    """A frame, and what lies between it and the one before."""

    number: int  # in the recording
    frame: Frame
    gap: Gap | None  # of as many frames as the stamps say were lost, often 0; None at the first frame


def steps(pipeline: Pipeline, source: Source, missing: Callable[[int], bool] = lambda _: False) -> Iterator[Step]:
    """Every usable frame. No stage sees those whose number is `missing`."""
    before, edge = deque[Moment](maxlen=MOMENTS_BEFORE), None
    for ahead in with_next(_watched(pipeline, source, missing), LOOK_AHEAD):
        after, (moment, index, frame, following) = [entry[0] for entry in ahead], ahead[0]
        end = following._replace(beyond=[entry[3] for entry in ahead[1:]])
        yield Step(index, frame, edge and Gap(lost_frames(list(before), after), list(before), after, (edge, end)))
        edge = following._replace(beyond=[edge._replace(beyond=()), *edge.beyond[: VIEWS - 2]] if edge else ())
        before.append(moment)


def _watched(
    pipeline: Pipeline, source: Source, missing: Callable[[int], bool]
) -> Iterator[tuple[Moment, int, Frame, Edge]]:
    recorder, painter = Recorder(pipeline), Painter()
    index: int = 0

    def kept() -> Iterator[Frame]:
        nonlocal index
        for index, entry in enumerate(source.entries()):
            if isinstance(entry, Frame) and not missing(index):
                yield entry

    for _, frame, result in usable(replay(pipeline, Relayed(source, kept), progress=True)):
        painter.see(frame, result)
        yield recorder.take(result), index, frame, _edge(frame, painter)


def _edge(frame: Frame, painter: Painter) -> Edge:
    shadows = {ident: likeness.shadow for ident, likeness in painter.likenesses.items() if likeness.shadow}
    return Edge(frame.image, painter.scene, (), shadows, painter.occluders.copy())


def cut_out(pipeline: Pipeline, source: Source, first: int, stop: int) -> Gap:
    """The gap that frames `first` to `stop` - 1 leave. The recording is read no further than it takes."""
    last = None
    for index, _, gap in steps(pipeline, source, lambda index: first <= index < stop):
        if index >= stop:
            if gap is None or (last, index) != (first - 1, stop) or gap.after[0].time <= gap.before[-1].time:
                raise InputError(f"{source.path}: frames {first - 1} and {stop} must be readable, and stamped in order")
            return Gap(stop - first, gap.before, gap.after, gap.edges)
        last = index
    raise InputError(f"{source.path} has no frame {stop} to end the gap")


def repaired(recording: Iterable[Step]) -> Iterator[tuple[Frame, bool]]:
    """Every frame, with the likeliest ones put in where some were lost; and whether it is one of those."""
    last_ns = 0
    for _, frame, gap in recording:
        if gap and gap.frames:
            for image, share in zip(fill(gap, 1).frames[0], shares(gap.frames)):
                yield Frame(image, last_ns + round(share * (frame.stamp_ns - last_ns))), True
        yield frame, False
        last_ns = frame.stamp_ns
