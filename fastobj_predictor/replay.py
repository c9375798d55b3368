"""Runs the pipeline over a recording: the one loop behind every offline command."""

from collections.abc import Iterator

from tqdm import tqdm

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.frames import Source
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.result import Result, Status


def replay(pipeline: Pipeline, source: Source, progress: bool = False) -> Iterator[tuple[Frame | None, Result]]:
    """A result for every picture. One that cannot be decoded has no frame, and counts as dropped.

    `progress` shows a bar if standard error is a terminal.
    """
    with tqdm(
        source.entries(), source.path.name, source.count, unit="frame", disable=None if progress else True
    ) as bar:
        for index, entry in enumerate(bar):
            if not isinstance(entry, Frame):
                yield None, Result(entry.stamp_ns, Status.DROPPED, (), None, 0.0, {})
                continue
            try:
                result = pipeline.process(entry)
            except InputError as error:
                raise InputError(f"{source.path}, frame {index}: {error}") from None
            yield entry, result
