"""What the benchmarks measure on: simulated scenes, or recordings with a label file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fastobj_predictor.evaluation.labels import Label, LabelFile, from_truth, read_labels
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.video import VideoWriter
from fastobj_predictor.simulation.scene import Scene, SceneSpec


class Simulated(Source):
    """A scene without its calibration, rendered anew at each reading. It has the labels of the frames read so far."""

    def __init__(self, spec: SceneSpec, count: int) -> None:
        self.path, self.count, self.fps, self._scene = Path("simulated"), count, spec.fps, Scene(spec)
        self._labels: dict[int, list[Label]] = {}
        self.labels = LabelFile(self._labels)

    def _read(self) -> Iterator[Frame]:
        for index, (frame, truths) in enumerate(self._scene.frames(self.count)):
            self._labels[index] = from_truth(truths)
            yield frame


def labelled(sources: Sequence[Source], otherwise: Iterable[Simulated] = ()) -> list[tuple[Source, LabelFile]]:
    """Recordings, each with the labels in the .csv of its name; with no recordings, the simulated ones."""
    recorded = [(source, read_labels(source.path.with_suffix(".csv"))) for source in sources]
    return recorded or [(source, source.labels) for source in otherwise]


def write_video(path: Path, frames: Iterable[Frame], fps: float) -> Path:
    with VideoWriter(path, fps) as video:
        for frame in frames:
            video.write(frame.image)
    return path
