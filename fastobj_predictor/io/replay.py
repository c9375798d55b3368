"""Runs the pipeline over a recording: the one loop behind every offline command."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tqdm import tqdm

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.frames import Source
from fastobj_predictor.result import Result, Status
from fastobj_predictor.support.log import log

if TYPE_CHECKING:
    from fastobj_predictor.pipeline import Pipeline


def replay(pipeline: "Pipeline", source: Source, progress: bool = False) -> Iterator[tuple[Frame | None, Result]]:
    """A result for every image. One that cannot be decoded or is refused has no frame, and counts as dropped.

    The pipeline follows a bag's calibration, as the node does. `progress` shows a bar on a terminal.
    """
    camera, begun, refusal = source.camera, False, ""
    frame_id: str | None = None
    with tqdm(
        source.entries(), source.path.name, source.count, unit="frame", disable=None if progress else True
    ) as bar:
        for index, entry in enumerate(bar):
            if source.camera != camera:
                pipeline.configure(pipeline.settings, camera := source.camera)
            frame, result = None, Result(entry.stamp_ns, Status.DROPPED, (), None, 0.0, {})
            try:
                if isinstance(entry, Frame):
                    if begun and entry.frame_id != frame_id:  # another camera's objects are not this one's
                        pipeline.reset()
                    frame_id = entry.frame_id
                    frame, result, begun = entry, pipeline.process(entry, may_keep=True), True
            except InputError as error:
                if not begun:
                    raise InputError(f"{source.path}: {error}") from None
                if str(error) != refusal:
                    log.warning("%s: dropping frames from %d on, while %s", source.path, index, refusal := str(error))
            yield frame, result
