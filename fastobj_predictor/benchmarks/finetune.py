"""Simulated venues that are unlike the training data, and each variant's errors on unseen flights in them."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fastobj_predictor.benchmarks.footage import Simulated
from fastobj_predictor.benchmarks.options import VenueOptions
from fastobj_predictor.benchmarks.report import mark, print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.labels import Label, read_labels
from fastobj_predictor.finetune import held_back
from fastobj_predictor.finetune.excerpts import find_cut, read_enough, split
from fastobj_predictor.finetune.options import for_tuning
from fastobj_predictor.finetune.recording import record
from fastobj_predictor.finetune.tuner import BEFORE, Errors, error_rows, try_variants
from fastobj_predictor.frame import Frame
from fastobj_predictor.imagery.replayed import with_stamped_rate
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.papers import paper_balls
from fastobj_predictor.papers.future_errors import future_errors
from fastobj_predictor.papers.future_model import PaperModel
from fastobj_predictor.papers.paper_tuner import make_tuner
from fastobj_predictor.papers.subtracted import Subtracted
from fastobj_predictor.perception.decoder import LINEAR, to_levels
from fastobj_predictor.settings import Settings
from fastobj_predictor.simulation.backdrop import random_backdrop
from fastobj_predictor.simulation.ball import Paint
from fastobj_predictor.simulation.scene import SceneSpec
from fastobj_predictor.simulation.sensor import Sensor, SensorSpec

MOST_POSITION, MOST_SSE = 0.5, 2 / 3  # of the errors without fine-tuning
# A light beach ball, pink with green panels. Training has neither wind nor one-sided spin.
_BEACH = SceneSpec(drag=0.1, look=Paint(np.array([200.0, 120, 250]), np.array([90.0, 230, 120]), 0.4, 5, 0.5, spin=25))
VENUES = {"wind": replace(_BEACH, wind=(6.0, 0.0, 0.0)), "spin": replace(_BEACH, topspin=200.0), "calm": _BEACH}

# For the paper's model: FTB's throws with a yellower, heavier and duller ball, in front of something.
OTHER_ROOM = replace(paper_balls.FTB, gravity=0.018, restitution=0.55)
OTHER_TINT, BACKDROP_LIGHT = np.array([0.7, 1.1, 1.2]), 0.02  # of FTB's BGR, and of white, in linear light
PAPER_FPS, PAUSE_FRAMES, UNSEEN_THROWS = 24, 14, 30


def run(options: VenueOptions, settings: Settings, sources: Sequence[Source]) -> int:
    """The paper's table of losses. Only a simulated venue has marks."""
    settings, spec = for_tuning(settings), replace(VENUES[options.air], seed=options.seed)
    base, simulated = open_model(settings.model), not sources
    if simulated and base.kind == "paper":
        if "ftb" not in base.parts:
            raise InputError(f"the model {settings.model} has no networks for the thrown ball (ftb)")
        sources = [Thrown(round(options.seconds), options.seed, 0)]  # a throw and its pause take a second
    footage: list[held_back.Labelled] = []
    if base.kind != "paper":
        sources, footage = (
            _parted(sources, settings) if sources else ([filmed(spec, options.seconds)], [unseen(spec, options.unseen)])
        )
    tuner = make_tuner(sources, settings)
    with tempfile.TemporaryDirectory() as scratch:
        trial = try_variants(tuner, Path(scratch))
        models, errors, position = list(trial.models.values()), trial.errors, held_back.FAR
        if footage:
            rows = held_back.forecast_errors(models, settings, footage)
            images = held_back.image_errors(models, settings, footage)
            errors = {name: row | image for name, row, image in zip(errors, rows, images)}
        elif simulated:
            (rows, black), position = paper_errors(models, options.seed), "PE"
            errors = dict(zip(errors, rows)) | {"Black frames": black}
    scored = "unseen flights" if simulated or footage else "the same"
    title = f"Fitted to {tuner.fitted} detections, chosen on {tuner.held_back}, and scored on {scored}"
    print_table(title, error_rows(errors, trial.chosen))
    if not simulated:
        return 0
    marks = {position: MOST_POSITION, "SSE": MOST_SSE}
    shares = {name: errors[trial.chosen][name] / errors[BEFORE][name] for name in marks}
    print()
    for name, most in marks.items():
        print(f"{name}: {shares[name]:.2f} of before, where the mark is {most:.2f}: {mark(shares[name] <= most)}")
    return int(not all(shares[name] <= most for name, most in marks.items()))


def _parted(sources: Sequence[Source], settings: Settings) -> tuple[list[Source], list[held_back.Labelled]]:
    """What is fitted and chosen on, and what is only scored: the last recording, or the last part of the only one."""
    *others, last = map(with_stamped_rate, sources)
    records, lengths = read_enough([last], record([last], settings), lambda one: len(one.examples))
    labels: Sequence[Sequence[Label]] = held_back.own_labels(records)
    cut = 0 if others else find_cut(held_back.detections_in(labels))
    if (path := last.path.with_suffix(".csv")).is_file():
        given = read_labels(path)
        labels = [given(index, 0) for index in range(len(records))]
    return others or split([last], lengths, 0, cut), held_back.after([last], lengths, labels, cut)


def filmed(spec: SceneSpec, seconds: float) -> Simulated:
    return Simulated(spec, round(seconds * spec.fps))


def unseen(spec: SceneSpec, seconds: float) -> held_back.Labelled:
    """Other flights in the same room, with the truth."""
    source = filmed(replace(spec, take=spec.take + 1), seconds)
    return held_back.Labelled(source, [source.labels(index, 0) for index, _ in enumerate(source)])


class Thrown(Source):
    """A recording of OTHER_ROOM with a pause before each throw."""

    def __init__(self, throws: int, seed: int, take: int) -> None:
        self.path, self.count, self.fps = Path("simulated"), throws * (PAUSE_FRAMES + OTHER_ROOM.frames), PAPER_FPS
        self._seeds = seed, take
        self.paths = paper_balls.ball_paths(OTHER_ROOM, throws, np.random.default_rng(self._seeds))

    def _read(self) -> Iterator[Frame]:
        size = OTHER_ROOM.width, OTHER_ROOM.height
        backdrop = BACKDROP_LIGHT * LINEAR[random_backdrop(np.random.default_rng(self._seeds[0]), *size)]
        sensor = Sensor(SensorSpec(), np.random.default_rng(self._seeds), *size)
        for number, path in enumerate(self.paths):
            balls = LINEAR[paper_balls.blurred_frames(OTHER_ROOM, path[None, None], np.array([0.96]))[0, ..., ::-1]]
            lights = np.pad(balls * OTHER_TINT, ((PAUSE_FRAMES, 0), (0, 0), (0, 0), (0, 0))) + backdrop
            for index, light in enumerate(lights, number * len(lights)):
                yield Frame(sensor.capture(to_levels(light).round().astype(np.uint8)), index * 10**9 // PAPER_FPS)


def paper_errors(models: Sequence[Path], seed: int) -> tuple[list[Errors], Errors]:
    """The paper's figures on unseen throws, for each model and for predicting black frames."""
    source, room = Thrown(UNSEEN_THROWS, seed, 1), OTHER_ROOM
    frames = np.array([frame.image[..., ::-1] for frame in Subtracted(source, room)])
    clips = frames.reshape(UNSEEN_THROWS, -1, *frames.shape[1:])[:, PAUSE_FRAMES:]
    futures = [PaperModel(model).predict(clips[:, :2], room.frames - 2, 1) for model in models]
    black = futures[0]._replace(frames=0 * futures[0].frames)
    figures = (future_errors(*future, clips[:, 2:], source.paths[:, None, 2:], room) for future in (*futures, black))
    *rows, empty = ({name.upper(): float(values.mean()) for name, values in own.items()} for own in figures)
    return rows, {name: value for name, value in empty.items() if name != "PE"}
