"""Runs the pipeline over footage once, and keeps what fine-tuning needs of it in place of the images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fastobj_predictor.finetune.reconstruction import Patch, cut_patch
from fastobj_predictor.gaps.recorder import Update, Updates
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.replay import replay
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.detection import Detection, unpacked
from fastobj_predictor.perception.detector import EncoderCall
from fastobj_predictor.perception.encoder import ENCODER, SIDES
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.result import Status
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array


@dataclass(frozen=True)
class Example:
    """One streak, with the pixels that it was read from."""

    streak: Detection  # in the image
    stabilized: Detection  # as the tracker takes it
    patch: Patch
    box: Array  # the candidate that the encoder found it in, with that one's crop and auxiliary features
    crop: Array
    features: Array


@dataclass(frozen=True)
class Record:
    """One frame, as plain data."""

    reported: Array  # rows of id, x, y and radius, of the objects that were seen
    examples: Sequence[Example]
    update: Update | None  # of the tracker


def _examples(streaks: list[Detection], update: Update, calls: Sequence[EncoderCall]) -> Iterator[Example]:
    shown = [(call.view, box) for call in calls for box in call.boxes]
    answers = np.array([answer[:2] for call in calls for answer in unpacked(call.streaks)])
    for index, stabilized in enumerate(update.input.detections):
        view, box = shown[np.linalg.norm(answers - streaks[index][:2], axis=1).argmin()]
        (crop,), (features,) = crops.cut_crops(view, box[None], SIDES[ENCODER])
        patch = cut_patch(view, streaks, index)
        yield Example(streaks[index], stabilized, patch, box.copy(), crop.astype(np.float16), features)


def record(sources: Sequence[Source], settings: Settings) -> Iterator[tuple[int, Record]]:
    """Every frame, with the number of its recording. The venue is carried from one recording to the next."""
    updates = Updates(pipeline := Pipeline(settings))
    for number, source in enumerate(sources):
        pipeline.configure(settings, source.camera)
        pipeline.reset()
        for _, result in replay(pipeline, source, progress=True):
            update, calls, pipeline.detector.encoder_calls = updates.take(result), pipeline.detector.encoder_calls, []
            shot = pipeline.shot
            examples = list(_examples(shot.detections, update, calls)) if shot and update and calls else []
            seen = [found for found in result.objects if found.seen and result.status is not Status.REPEATED]
            reported = np.reshape([(found.id, found.x, found.y, found.radius) for found in seen], (-1, 4))
            yield number, Record(reported, examples, update)
