"""The pipeline's time on simulated footage, by stage, between two yardsticks."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from fastobj_predictor.arrays import Image
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.settings import Settings
from fastobj_predictor.simulation.scene import Scene

SETTLE_FRAMES = 10  # the backgrounds are still being learned


@dataclass(frozen=True)
class StageTimes:
    """Milliseconds, over the frames in which an object is in view, or over all if there are none."""

    median: float
    p99: float
    stages: dict[str, float]  # medians
    read_once: float  # the floor: one pass over the picture's bytes
    opencv: float  # the usual recipe, which only finds blobs: KNN background, opening, contours


def measure(scene: Scene, frames: int) -> StageTimes:
    """Each of the three gets a pass of its own, so that none empties the processor's cache for another."""
    clip = list(scene.frames(SETTLE_FRAMES + frames))
    counted = [i for i in range(SETTLE_FRAMES, len(clip)) if clip[i][1]] or list(range(SETTLE_FRAMES, len(clip)))
    pipeline = Pipeline(Settings(object_radius=scene.object_radius), scene.camera)
    results = [pipeline.process(frame) for frame, _ in clip]
    kept = [results[i] for i in counted]
    names = dict.fromkeys(name for result in kept for name in result.stage_ms)
    stages = {name: float(np.median([result.stage_ms.get(name, 0.0) for result in kept])) for name in names}
    median, p99 = np.percentile([result.latency_ms for result in kept], [50, 99])

    def timed(work: Callable[[Image], object]) -> float:
        moments = [time.perf_counter()]
        for frame, _ in clip:
            work(frame.image)
            moments.append(time.perf_counter())
        return float(np.median(np.diff(moments)[counted]) * 1e3)

    knn = cv2.createBackgroundSubtractorKNN(detectShadows=False)

    def recipe(image: Image) -> object:
        mask = cv2.morphologyEx(knn.apply(image), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)

    return StageTimes(median, p99, stages, timed(np.max), timed(recipe))
