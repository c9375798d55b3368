"""Simulated venues that are unlike the training data, and each variant's errors on unseen flights in them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fastobj_predictor.evaluation.labels import from_truth
from fastobj_predictor.finetune.held_back import Labelled
from fastobj_predictor.finetune.tuner import Errors
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.frames import Source
from fastobj_predictor.papers import paper_balls
from fastobj_predictor.papers.future_errors import future_errors
from fastobj_predictor.papers.future_model import PaperModel
from fastobj_predictor.papers.subtracted import Subtracted
from fastobj_predictor.perception.decoder import LINEAR, to_levels
from fastobj_predictor.simulation.backdrop import random_backdrop
from fastobj_predictor.simulation.ball import Paint
from fastobj_predictor.simulation.scene import Scene, SceneSpec
from fastobj_predictor.simulation.sensor import Sensor, SensorSpec
from fastobj_predictor.support.arrays import Array

# A light beach ball, pink with green panels. Training has neither wind nor one-sided spin.
_BEACH = SceneSpec(drag=0.1, look=Paint(np.array([200.0, 120, 250]), np.array([90.0, 230, 120]), 0.4, 5, 0.5, spin=25))
VENUES = {"wind": replace(_BEACH, wind=(6.0, 0.0, 0.0)), "spin": replace(_BEACH, topspin=200.0), "calm": _BEACH}

# For the paper's model: FTB's throws with a yellower, heavier and duller ball, in front of something.
OTHER_ROOM = replace(paper_balls.FTB, gravity=0.018, restitution=0.55)
OTHER_TINT, BACKDROP_LIGHT = np.array([0.7, 1.1, 1.2]), 0.02  # of FTB's BGR, and of white, in linear light
PAPER_FPS, PAUSE_FRAMES, UNSEEN_THROWS = 24, 14, 30


class Simulated(Source):
    """Frames that are rendered anew each time that they are read."""

    def __init__(self, render: Callable[[], Iterable[Frame]], count: int, fps: float) -> None:
        self._render, self.path, self.count, self.fps = render, Path("simulated"), count, fps

    def _read(self) -> Iterator[Frame]:
        return iter(self._render())


def filmed(spec: SceneSpec, seconds: float) -> Source:
    """A scene, without its calibration."""
    scene, count = Scene(spec), round(seconds * spec.fps)
    return Simulated(lambda: (frame for frame, _ in scene.frames(count)), count, spec.fps)


def unseen(spec: SceneSpec, seconds: float) -> Labelled:
    """Other flights in the same room, with the truth."""
    spec = replace(spec, take=spec.take + 1)
    source = filmed(spec, seconds)
    return Labelled(source, [from_truth(truths) for _, truths in Scene(spec).frames(source.count)])


def thrown(throws: int, seed: int, take: int) -> tuple[Source, Array]:
    """A recording of OTHER_ROOM with a pause before each throw, and their paths."""
    room = OTHER_ROOM
    paths = paper_balls.ball_paths(room, throws, np.random.default_rng([seed, take]))
    backdrop = BACKDROP_LIGHT * LINEAR[random_backdrop(np.random.default_rng(seed), room.width, room.height)]

    def render() -> Iterator[Frame]:
        sensor = Sensor(SensorSpec(), np.random.default_rng([seed, take]), room.width, room.height)
        for number, path in enumerate(paths):
            balls = LINEAR[paper_balls.blurred_frames(room, path[None, None], np.array([0.96]))[0, ..., ::-1]]
            lights = np.pad(balls * OTHER_TINT, ((PAUSE_FRAMES, 0), (0, 0), (0, 0), (0, 0))) + backdrop
            for index, light in enumerate(lights, number * len(lights)):
                yield Frame(sensor.capture(to_levels(light).round().astype(np.uint8)), index * 10**9 // PAPER_FPS)

    return Simulated(render, throws * (PAUSE_FRAMES + room.frames), PAPER_FPS), paths


def paper_errors(models: Sequence[Path], seed: int) -> tuple[list[Errors], Errors]:
    """The paper's figures on unseen throws, for each model and for predicting black frames."""
    (source, paths), room = thrown(UNSEEN_THROWS, seed, 1), OTHER_ROOM
    frames = np.array([frame.image[..., ::-1] for frame in Subtracted(source, room)])
    clips = frames.reshape(UNSEEN_THROWS, -1, *frames.shape[1:])[:, PAUSE_FRAMES:]
    futures = [PaperModel(model).predict(clips[:, :2], room.frames - 2, 1) for model in models]
    black = futures[0]._replace(frames=0 * futures[0].frames)
    figures = (future_errors(*future, clips[:, 2:], paths[:, None, 2:], room) for future in (*futures, black))
    *rows, empty = ({name.upper(): float(values.mean()) for name, values in own.items()} for own in figures)
    return rows, {name: value for name, value in empty.items() if name != "PE"}
