"""The time of a frame on simulated footage: the pipeline's, by stage and between two yardsticks, and all around it."""

import json
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from fastobj_predictor.benchmarks.footage import write_video
from fastobj_predictor.frame import Frame
from fastobj_predictor.imagery import overlay
from fastobj_predictor.imagery.painter import Painter
from fastobj_predictor.io import wire
from fastobj_predictor.io.records import to_record
from fastobj_predictor.io.source import open_source
from fastobj_predictor.pipeline import STAGES, Pipeline
from fastobj_predictor.result import Result
from fastobj_predictor.settings import Settings
from fastobj_predictor.simulation.scene import Scene

SETTLE_FRAMES = 15  # the backgrounds are still being learned
PASSES = 3  # the quickest counts: on a shared machine, the others measure the neighbours
LOOKAHEAD_S = 0.1
HEADER = wire.Header(0, "camera")
Item = TypeVar("Item")


class Bench:
    """One clip. Times are medians in milliseconds, over the frames in which an object is in view, or else over all.

    Each thing that is timed gets a pass of its own, so that none empties the processor's cache for another.
    """

    def __init__(self, scene: Scene, frames: int) -> None:
        self._scene, clip = scene, list(scene.frames(SETTLE_FRAMES + frames))
        self._frames, settled = [frame for frame, _ in clip], range(SETTLE_FRAMES, len(clip))
        self._counted = [i for i in settled if clip[i][1]] or list(settled)
        self._results = min((self._run() for _ in range(PASSES)), key=lambda run: sum(one.latency_ms for one in run))

    def stages(self) -> dict[str, float]:
        """The pipeline beside the floor, one pass over the image's bytes, and the recipe, which only finds blobs."""
        kept, knn = [self._results[i] for i in self._counted], cv2.createBackgroundSubtractorKNN(detectShadows=False)
        median, p99 = np.percentile([result.latency_ms for result in kept], [50, 99])

        def recipe(frame: Frame) -> object:
            mask = cv2.morphologyEx(knn.apply(frame.image), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
            return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)

        return {
            "median": median,
            "p99": p99,
            **{name: float(np.median([result.stage_ms[name] for result in kept])) for name in STAGES},
            "read once": self._timed(lambda frame: frame.image.max(), self._frames),
            "OpenCV recipe": self._timed(recipe, self._frames),
        }

    def threads(self) -> dict[str, float]:
        """With OpenCV's pool as it comes and with one thread: the time that passes, and the processor time of all."""
        usual, figures = cv2.getNumThreads(), {}
        for name, count in (("default", usual), ("one thread", 1)):
            cv2.setNumThreads(count)
            for kind, clock in (("", time.perf_counter), (", CPU", time.process_time)):
                figures[name + kind] = self._timed(self._pipeline().process, self._frames, clock)
        cv2.setNumThreads(usual)
        return figures

    def surroundings(self, others: Mapping[str, Callable[[Result], object]]) -> dict[str, float]:
        """What the commands and the nodes do with a frame besides, and `others` that are made of a result."""
        pairs, painter = list(zip(self._frames, self._results)), Painter()
        packers = wire.pack_predictions, wire.pack_objects, wire.pack_intercepts

        def paint(pair: tuple[Frame, Result]) -> object:
            painter.see(*pair)
            return painter.future(LOOKAHEAD_S)

        with tempfile.TemporaryDirectory() as folder:
            path = write_video(Path(folder, "clip.mp4"), self._frames, self._scene.spec.fps)
            decoding = self._timed(lambda _: None, open_source(path))
        return {
            "decode H.264": decoding,
            "JSON line": self._timed(lambda result: json.dumps(to_record(0, result)), self._results),
            "messages": self._timed(lambda result: [pack(HEADER, result, True) for pack in packers], self._results),
            **{name: self._timed(work, self._results) for name, work in others.items()},
            "annotated image": self._timed(lambda pair: overlay.draw(pair[0].image, pair[1]), pairs),
            "future frame": self._timed(paint, pairs),
        }

    def _pipeline(self) -> Pipeline:
        return Pipeline(Settings(object_radius=self._scene.object_radius), self._scene.camera)

    def _run(self) -> Sequence[Result]:
        pipeline = self._pipeline()
        return [pipeline.process(frame) for frame in self._frames]

    def _timed(
        self, work: Callable[[Item], object], items: Iterable[Item], clock: Callable[[], float] = time.perf_counter
    ) -> float:
        medians = []
        for _ in range(PASSES):
            moments = [clock()]
            for item in items:
                work(item)
                moments.append(clock())
            medians.append(np.median(np.diff(moments)[self._counted]))
        return float(min(medians) * 1e3)
