"""Trains the confirmation network on the tracks that the pipeline itself makes of simulated clips."""

import dataclasses
import functools
import itertools
import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from fastobj_predictor.io.model import KIND, load_model
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.detector import Detector, Encode
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.settings import Settings
from fastobj_predictor.simulation.scene import Scene, SceneSpec, Truth
from fastobj_predictor.simulation.throws import THROWN_S
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.workers import in_processes
from fastobj_predictor.tracking import confirmation
from fastobj_predictor.training.clips import footage_record, is_plain, random_spec
from fastobj_predictor.training.options import ConfirmationOptions
from fastobj_predictor.training.task import Task

CLIP_FRAMES, CLIP_SIZE = 24, (416, 312)  # the smallest that is reduced, as a real camera's image is
MOTIONS, RADII_M, RATES_HZ = (
    (*["toss"] * 6, "throw", "swing"),
    (0.02, 0.02, 0.033, 0.033, 0.037, 0.11),
    (25, 30, 30, 30, 60, 120),
)
CAMOUFLAGE, SHADOWS = 0.08, 0.9  # nearer to life than for the encoder, which must know the hard cases
LEAST_RADIUS_PX, LEAST_LEVELS = 1.7, 10  # a smaller or fainter thing is far more often a glint or a shadow than here
BOOSTS = (0.0, 3.0)
SHARE = 20  # clips from one seed, so that the number of processes does not matter
HELD_BACK = 10  # one share in this many is for validation
WIDTHS, BATCH = (48, 24), 512
JITTER = 0.3  # added to the inputs, so that nothing rests on fine detail in which the simulator is wrong
PRIOR_LOG_ODDS = -2.0  # real footage has far fewer objects for each hand than these clips
CALIBRATION_BINS = 10


def _random_spec(rng: np.random.Generator, footage: str) -> SceneSpec:
    """How a thing moves is what tells, so objects fly as they really do."""
    spec = dataclasses.replace(random_spec(rng, footage), width=CLIP_SIZE[0], height=CLIP_SIZE[1])
    spec = dataclasses.replace(spec, camouflage=CAMOUFLAGE, shadows=SHADOWS, marked=True)
    if spec.motion in THROWN_S:
        return spec
    motion, radius = rng.choice(MOTIONS), rng.choice(RADII_M)
    spec = dataclasses.replace(spec, motion=motion, radius=radius if motion == "toss" else spec.radius, flocking=0.0)
    return dataclasses.replace(spec, objects=min(spec.objects, 4), fps=rng.choice(RATES_HZ))


def _credulous(encode: Encode, boost: float) -> Encode:
    def boosted(view: View, boxes: Array) -> Array:
        streaks = encode(view, boxes)
        streaks["logit"] += boost
        return streaks

    return boosted


def _tracks(options: ConfirmationOptions, seed: int, first: int) -> Array:
    """Rows of the network's inputs, and then whether that was an object.

    The encoder knows clips like these, and is fooled far more often by other footage. So its log odds are raised, and
    afterwards taken back for the objects alone.
    """
    cv2.setNumThreads(1)
    rng, rows, model = np.random.default_rng([seed, first]), [], load_model(options.model)
    for _ in range(min(SHARE, options.clips - first)):
        spec, boost = _random_spec(rng, options.footage), rng.uniform(*BOOSTS)
        pipeline = Pipeline(settings := Settings(model=options.model))
        encode, preclassify = (_credulous(network, boost) for network in (model.encoder, model.preclassifier))
        pipeline.detector = Detector(encode, True, settings.max_objects, preclassify)
        for frame, truths in Scene(spec).frames(CLIP_FRAMES):
            pipeline.process(frame, may_keep=True)
            assert pipeline.shot
            tracker, optics = pipeline.shot.tracker, pipeline.shot.optics
            tracker.confirmation = None  # so that what is learned does not depend on what was
            for track in (track for track in tracker.tracks if track.length > 1 and not track.misses):
                place, inputs = optics.to_frame(np.array(track.streak[:2])), track.summary[: confirmation.INPUTS].copy()
                label = _label(place.tolist(), track.streak.radius, truths, spec)
                inputs[confirmation.LOGIT :: confirmation.FEATURES] -= label * boost / confirmation.LOGIT_SCALE
                rows.append([*inputs, label])
    table = np.reshape(rows, (-1, confirmation.INPUTS + 1)).astype(np.float32)
    return table[np.isfinite(table).all(1)]


def _label(place: list[float], radius: float, truths: list[Truth], spec: SceneSpec) -> float:
    """NaN where neither answer would be wrong: on a held or hardly visible object, or on a piece of one."""
    label = 0.0
    for truth in truths:
        whole = math.dist(place, (truth.x, truth.y)) < truth.radius + 3 and 0.4 < radius / truth.radius < 2
        if whole and is_plain(truth, spec) and truth.radius > LEAST_RADIUS_PX and truth.contrast > LEAST_LEVELS:
            return 1.0
        label = math.nan if np.linalg.norm(truth.streak - place, axis=1).min() < truth.radius + 3 else label
    return label


class ConfirmationTask(Task):
    """The cross-entropy of each detection, which makes the output calibrated log odds."""

    kind, part, steps = KIND, confirmation.PART, 6000
    peak_rate, costly_batches = 4e-3, False

    def __init__(self, options: ConfirmationOptions, processes: int = 1) -> None:
        super().__init__()
        self._options, self._seed, self._processes = options, torch.initial_seed(), processes
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in itertools.pairwise((confirmation.INPUTS, *WIDTHS, 1)))
        parts = open_model(options.model, KIND).parts
        self._settings = {
            "clips": options.clips,
            "footage": footage_record(options.footage),
            "detector": {name: parts[name].files[f"{name}.npz"] for name in ("encoder", "screen") if name in parts},
        }

    @functools.cached_property
    def _data(self) -> tuple[Array, Array]:
        """For training, and for validation."""
        firsts = range(0, self._options.clips, SHARE)
        made = in_processes(functools.partial(_tracks, self._options, self._seed), firsts, self._processes)
        shares = dict(tqdm(made, "simulating", len(firsts), disable=None))
        training = [shares[number] for number in range(len(firsts)) if number % HELD_BACK]
        return np.concatenate(training), np.concatenate([shares[n] for n in range(0, len(firsts), HELD_BACK)])

    def settings(self) -> dict[str, Any]:
        return self._settings

    def optimizer(self, parameters: Any) -> torch.optim.Optimizer:
        return torch.optim.AdamW(parameters, weight_decay=0.1, fused=True)

    def batch(self, rng: np.random.Generator, step: int) -> dict[str, Array]:
        rows = self._data[0][rng.integers(len(self._data[0]), size=BATCH)]
        return {
            "inputs": rows[:, :-1] + rng.normal(0, JITTER, rows[:, :-1].shape).astype(np.float32),
            "real": rows[:, -1],
        }

    def _log_odds(self, values: Tensor) -> Tensor:
        for number, layer in enumerate(self.layers):
            values = layer(values.relu() if number else values)
        return values[:, 0]

    def forward(self, inputs: Tensor, real: Tensor) -> dict[str, Tensor]:
        return {"object": functional.binary_cross_entropy_with_logits(self._log_odds(inputs), real)}

    def validate(self) -> dict[str, float]:
        rows = torch.as_tensor(self._data[1], device=self.device)
        chance, real = self._log_odds(rows[:, :-1]).sigmoid(), rows[:, -1]
        called, bins = chance > 0.5, (chance * CALIBRATION_BINS).long()
        excess = torch.zeros(CALIBRATION_BINS + 1, device=self.device).index_add(0, bins, chance - real)
        return {
            "objects": real.mean().item(),
            "recall": called[real > 0].float().mean().item(),
            "precision": real[called].mean().nan_to_num().item(),
            "calibration_error": excess.abs().sum().item() / len(real),
        }

    def export(self, folder: Path) -> None:
        arrays: dict[str, Any] = {name: value.numpy() for name, value in self.layers.state_dict().items()}
        arrays[f"{len(WIDTHS)}.bias"] = arrays[f"{len(WIDTHS)}.bias"] + np.float32(PRIOR_LOG_ODDS)
        np.savez(folder / f"{self.part}.npz", **arrays)
