"""Runs the pipeline over footage once, and keeps what fine-tuning needs of it in place of the pictures."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.finetune.reconstruction import Patch, cut_patch
from fastobj_predictor.io.frames import Source
from fastobj_predictor.perception import crops
from fastobj_predictor.perception import streak as s
from fastobj_predictor.perception.detector import Look
from fastobj_predictor.perception.encoder import ENCODER, SIDES
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.prediction.tracker import Tracker
from fastobj_predictor.replay import replay
from fastobj_predictor.result import Result, Status
from fastobj_predictor.settings import Settings

Call = tuple[str, tuple[Any, ...]]


@dataclass(frozen=True)
class Sighting:
    """One streak, with the pixels that it was read from."""

    streak: Array  # in the picture
    steady: Array  # as the tracker takes it
    patch: Patch
    box: Array  # the candidate that the encoder found it in, with that one's crop and facts
    crop: Array
    facts: Array


@dataclass(frozen=True)
class Moment:
    """One frame."""

    reported: Array  # rows of id, x, y and radius, of the objects that were seen
    sightings: Sequence[Sighting]
    calls: Sequence[Call]  # what the tracker was told, so that another can be told the same without the pictures

    def tell(self, tracker: Tracker) -> None:
        for name, arguments in self.calls:
            getattr(tracker, name)(*copy.deepcopy(arguments))


class _NotingTracker(Tracker):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []

    def restart(self, *arguments: Any) -> None:
        self.calls.append(("restart", arguments))
        super().restart(*arguments)

    def look_ahead(self, *arguments: Any) -> Array:
        self.calls.append(("look_ahead", arguments))
        return super().look_ahead(*arguments)

    def update(self, *arguments: Any) -> None:
        self.calls.append(("update", copy.deepcopy(arguments)))
        super().update(*arguments)


def _moment(result: Result, streaks: Array, looks: Sequence[Look], calls: Sequence[Call]) -> Moment:
    seen = [found for found in result.objects if found.seen and result.status is not Status.REPEATED]
    reported = np.reshape([(found.id, found.x, found.y, found.radius) for found in seen], (-1, 4))
    if not looks:
        return Moment(reported, (), calls)
    shown = [(look.view, box) for look in looks for box in look.boxes]
    answers, sightings = np.vstack([look.streaks[:, : s.SLOPE] for look in looks]), []
    for index, steady in enumerate(dict(calls)["update"][0]):
        view, box = shown[np.linalg.norm(answers - streaks[index, : s.SLOPE], axis=1).argmin()]
        (crop,), (facts,) = crops.cut_crops(view, box[None], SIDES[ENCODER])
        patch = cut_patch(view, streaks[index], np.delete(streaks, index, 0))
        sightings.append(Sighting(streaks[index].copy(), steady, patch, box, crop.astype(np.float16), facts))
    return Moment(reported, sightings, calls)


def record(sources: Sequence[Source], settings: Settings) -> Iterator[tuple[int, Moment]]:
    """Every frame, with the number of its recording. The venue is carried from one recording to the next."""
    tracker = _NotingTracker()
    pipeline = Pipeline(settings, tracker=tracker)
    for number, source in enumerate(sources):
        pipeline.configure(settings, source.camera)
        pipeline.reset()
        for _, result in replay(pipeline, source, progress=True):
            moment = _moment(result, pipeline.streaks, pipeline.detect.looks or (), tracker.calls)
            pipeline.detect.looks, tracker.calls = [], []
            yield number, moment
