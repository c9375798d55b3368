"""What the encoder and the refinement each add, by switching them off."""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fastobj_predictor.benchmarks.footage import Simulated, labelled
from fastobj_predictor.benchmarks.report import Row, print_table
from fastobj_predictor.evaluation.scoring import Scorer
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.frames import Source
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.settings import Settings
from fastobj_predictor.simulation.scene import SceneSpec
from fastobj_predictor.simulation.sensor import SensorSpec

VARIANTS: dict[str, dict[str, Any]] = {
    "Default": {},
    "No encoder": {"encoder": False},
    "No refinement": {"refine": False},
    "Neither": {"encoder": False, "refine": False},
    "KNN background": {"background": "knn"},
}
COLUMNS = {"recall": "Recall", "precision": "Precision", "position_px": "Position, px", "near_px": "0.1 s ahead, px"}
SCENES, SCENE_FRAMES = 4, 120
CROWDED = SceneSpec(people=2, varied=True, sensor=SensorSpec(noise=2.5, crf=23))


def run(settings: Settings, sources: Sequence[Source]) -> None:
    simulated, figures = (Simulated(replace(CROWDED, seed=seed), SCENE_FRAMES) for seed in range(SCENES)), []
    for source, labels in labelled(sources, simulated):
        pipelines = [Pipeline(replace(settings, **changes), source.camera) for changes in VARIANTS.values()]
        scorers = [Scorer(settings) for _ in pipelines]
        for index, entry in enumerate(source.entries()):  # the labels' numbers count unreadable images too
            if isinstance(entry, Frame):
                for pipeline, scorer in zip(pipelines, scorers):
                    scorer.add(pipeline.process(entry), labels(index, entry.stamp_ns))
        figures.append([scorer.summary()["figures"] for scorer in scorers])
    rows: list[Row] = [
        {"Pipeline": name, **{COLUMNS[key]: _pooled(key, [clip[key] for clip in clips]) for key in COLUMNS}}
        for name, clips in zip(VARIANTS, zip(*figures))
    ]
    print_table(f"Over {len(figures)} recordings: mean recall and precision, median errors", rows)


def _pooled(key: str, values: Sequence[float | None]) -> str:
    """Over the recordings that gave the figure. A pipeline that loses its objects may give it on none."""
    known = [value for value in values if value is not None]
    average = statistics.median if key.endswith("_px") else statistics.fmean
    return f"{average(known):.2f}" if known else "none"
