"""`fastobj benchmark stages`: what the encoder and the refinement each add, by switching them off."""

import argparse
import dataclasses
import statistics
from collections.abc import Iterator, Sequence
from typing import Any

from fastobj_predictor.cli import options
from fastobj_predictor.cli.tables import print_table

VARIANTS: dict[str, dict[str, Any]] = {
    "Default": {},
    "No encoder": {"encoder": False},
    "No refinement": {"refine": False},
    "Neither": {"encoder": False, "refine": False},
    "KNN background": {"background": "knn"},
}
COLUMNS = {"recall": "Recall", "precision": "Precision", "position_px": "Position, px", "near_px": "0.1 s ahead, px"}
SCENES, SCENE_FRAMES = 4, 120


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recordings(
        parser, "A recording, with labels in a .csv of the same name. With none, simulated throws among people."
    )
    options.add_source(parser)
    options.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.evaluation.scoring import Scorer
    from fastobj_predictor.pipeline import Pipeline

    settings, figures = options.settings_from(args), []
    for camera, footage in _recordings(args, settings):
        pipelines = [Pipeline(dataclasses.replace(settings, **changes), camera) for changes in VARIANTS.values()]
        scorers = [Scorer(settings) for _ in pipelines]
        for frame, labels in footage:
            for pipeline, scorer in zip(pipelines, scorers):
                scorer.add(pipeline.process(frame), labels)
        figures.append([scorer.summary()["figures"] for scorer in scorers])
    rows = [
        {"Pipeline": name, **{COLUMNS[key]: _pooled(key, [clip[key] for clip in clips]) for key in COLUMNS}}
        for name, clips in zip(VARIANTS, zip(*figures))
    ]
    print_table(f"Over {len(figures)} recordings: mean recall and precision, median errors", rows)


def _pooled(key: str, values: Sequence[float | None]) -> str:
    """Over the recordings that gave the figure. A pipeline that loses its objects may give it on none."""
    known = [value for value in values if value is not None]
    average = statistics.median if key.endswith("_px") else statistics.fmean
    return f"{average(known):.2f}" if known else "none"


def _recordings(args: argparse.Namespace, settings: Any) -> Iterator[tuple[Any, Iterator[tuple[Any, Sequence[Any]]]]]:
    """Each one's camera, and its readable frames with their labels, whose numbers count the unreadable ones too."""
    from fastobj_predictor.evaluation.labels import from_truth, read_labels
    from fastobj_predictor.frame import Frame
    from fastobj_predictor.simulation.scene import Scene, SceneSpec
    from fastobj_predictor.simulation.sensor import SensorSpec

    for path in args.inputs:
        labels, source = read_labels(path.with_suffix(".csv")), options.source_from(args, path, settings)
        readable = ((index, entry) for index, entry in enumerate(source.entries()) if isinstance(entry, Frame))
        yield source.camera, ((frame, labels(index, frame.stamp_ns)) for index, frame in readable)
    for seed in range(0 if args.inputs else SCENES):
        scene = Scene(SceneSpec(people=2, seed=seed, varied=True, sensor=SensorSpec(noise=2.5, crf=23)))
        yield None, ((frame, from_truth(truths)) for frame, truths in scene.frames(SCENE_FRAMES))
