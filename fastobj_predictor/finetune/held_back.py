"""The errors of the pipeline's forecasts on some footage, under several models."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fastobj_predictor.evaluation.future_frames import median_image, moments
from fastobj_predictor.evaluation.labels import Label, LabelFile
from fastobj_predictor.evaluation.scoring import FAR_S, NEAR_S, Scorer
from fastobj_predictor.finetune.excerpts import copies, split
from fastobj_predictor.finetune.flights import LEAST_STEPS
from fastobj_predictor.finetune.recording import Record
from fastobj_predictor.finetune.tuner import Errors
from fastobj_predictor.imagery.options import FutureOptions
from fastobj_predictor.imagery.replayed import Replayed, outcomes, replayed_for
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.replay import replay
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.settings import Settings

NEAR, FAR, MISSED = f"px at {NEAR_S} s", f"px at {FAR_S} s", "Missed"
LEAD_IN = 15  # frames before the cut that are shown but not scored, so that there is a background by then
IMAGE_S = 0.2  # the middle of the eight frames that the paper predicts


class Labelled(NamedTuple):
    """A recording, and where its objects are in each frame."""

    source: Source
    labels: Sequence[Sequence[Label]]


def own_labels(records: Sequence[Record]) -> list[list[Label]]:
    """Where the model saw the objects, for footage that has no labels."""
    seen = Counter(int(row[0]) for one in records for row in one.reported)
    return [
        [Label(int(i), seen[i] >= LEAST_STEPS, (x, y), radius) for i, x, y, radius in one.reported.tolist()]
        for one in records
    ]


def detections_in(labels: Sequence[Sequence[Label]]) -> list[int]:
    """By frame."""
    return [sum(label.visible for label in own) for own in labels]


def after(
    sources: Sequence[Source], lengths: Sequence[int], labels: Sequence[Sequence[Label]], cut: int
) -> list[Labelled]:
    """The frames from `cut` on, of recordings that are laid end to end."""
    start = max(cut - LEAD_IN, 0)
    scored = itertools.chain([()] * (cut - start), labels[cut:])
    return [
        Labelled(one, [*itertools.islice(scored, one.count)]) for one in split(sources, lengths, start, len(labels))
    ]


def forecast_errors(models: Sequence[Path], settings: Settings, footage: Sequence[Labelled]) -> list[Errors]:
    """Each model runs as it does live: it starts with the venue that it brings, and goes on learning."""
    pipelines = [Pipeline(replace(settings, model=str(model))) for model in models]
    scorers = [Scorer(settings) for _ in models]
    for source, labels in footage:
        runs: list[Replayed] = []
        for pipeline, copy in zip(pipelines, copies(source, len(models))):
            pipeline.configure(pipeline.settings, source.camera)
            pipeline.reset()
            runs.append(replay(pipeline, copy, progress=not runs))
        for known, answers in zip(labels, zip(*runs)):
            for scorer, (_, result) in zip(scorers, answers):
                scorer.add(result, known)
    return [_errors(scorer.summary()["figures"]) for scorer in scorers]


def _errors(figures: dict[str, float | None]) -> Errors:
    errors = {NEAR: figures["near_px"], FAR: figures["far_px"], MISSED: 1 - (figures.get("recall") or 0.0)}
    return {name: math.inf if error is None else error for name, error in errors.items()}


def image_errors(models: Sequence[Path], settings: Settings, footage: Sequence[Labelled]) -> list[Errors]:
    """The paper's SSE of a predicted frame, with levels from 0 to 1, where the objects are, were and are drawn."""
    sums: list[list[float]] = [[] for _ in models]
    for source, labels in footage:
        frames, median = max(round(IMAGE_S * source.fps), 1), median_image(source, len(labels))
        for model, own in zip(models, sums):
            replayed = replayed_for(source, replace(settings, model=str(model)), frames)
            drawn = outcomes(replayed, frames, source.fps, FutureOptions())
            own += [
                one.errors["forecast"] / 255**2 for one in moments(drawn, LabelFile(dict(enumerate(labels))), median)
            ]
    return [{"SSE": sum(own) / len(own) if own else math.inf} for own in sums]
