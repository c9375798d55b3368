"""Runs the pipeline over footage once, and keeps what fine-tuning needs of it in place of the images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.finetune.reconstruction import Patch, cut_patch
from fastobj_predictor.io.frames import Source
from fastobj_predictor.perception import crops
from fastobj_predictor.perception import streak as s
from fastobj_predictor.perception.detector import Look
from fastobj_predictor.perception.encoder import ENCODER, SIDES
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.recorder import Input, RecordingTracker, Update
from fastobj_predictor.replay import replay
from fastobj_predictor.result import Status
from fastobj_predictor.settings import Settings


@dataclass(frozen=True)
class Example:
    """One streak, with the pixels that it was read from."""

    streak: Array  # in the image
    steady: Array  # as the tracker takes it
    patch: Patch
    box: Array  # the candidate that the encoder found it in, with that one's crop and facts
    crop: Array
    facts: Array


@dataclass(frozen=True)
class Record:
    """One frame, as plain data."""

    reported: Array  # rows of id, x, y and radius, of the objects that were seen
    examples: Sequence[Example]
    inputs: Sequence[Input]  # of the tracker


def _examples(streaks: Array, update: Update, looks: Sequence[Look]) -> Iterator[Example]:
    shown = [(look.view, box) for look in looks for box in look.boxes]
    answers = np.vstack([look.streaks[:, : s.SLOPE] for look in looks])
    for index, steady in enumerate(update.streaks):
        view, box = shown[np.linalg.norm(answers - streaks[index, : s.SLOPE], axis=1).argmin()]
        (crop,), (facts,) = crops.cut_crops(view, box[None], SIDES[ENCODER])
        patch = cut_patch(view, streaks[index], np.delete(streaks, index, 0))
        yield Example(streaks[index].copy(), steady, patch, box.copy(), crop.astype(np.float16), facts)


def record(sources: Sequence[Source], settings: Settings) -> Iterator[tuple[int, Record]]:
    """Every frame, with the number of its recording. The venue is carried from one recording to the next."""
    tracker = RecordingTracker()
    pipeline = Pipeline(settings, tracker=tracker)
    for number, source in enumerate(sources):
        pipeline.configure(settings, source.camera)
        pipeline.reset()
        for _, result in replay(pipeline, source, progress=True):
            inputs, looks, pipeline.detect.looks = tracker.take(), pipeline.detect.looks, []
            updates = [given for given in inputs if isinstance(given, Update)]
            examples = list(_examples(pipeline.streaks, updates[-1], looks)) if looks else []
            seen = [found for found in result.objects if found.seen and result.status is not Status.REPEATED]
            reported = np.reshape([(found.id, found.x, found.y, found.radius) for found in seen], (-1, 4))
            yield number, Record(reported, examples, inputs)
