"""Trains the prediction network on the difference between simulated flight and the forecaster's own physics."""

import functools
import itertools
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from fastobj_predictor.io.model import KIND
from fastobj_predictor.prediction import correction, motion
from fastobj_predictor.prediction import state as x
from fastobj_predictor.simulation import flight
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.training.task import VALIDATION_SEED, Task, save_weights

EXAMPLES, VALIDATION_EXAMPLES, BATCH = 20_000, 2_000, 256
IDLE_PENALTY = 0.02  # outputs that do nothing are held at zero, so that no state meets a large untested one


class CorrectionNetwork(nn.Module):
    """Four dense layers, as in the paper. `prediction.correction` runs the same weights inside the filter."""

    def __init__(self) -> None:
        super().__init__()
        sizes = correction.SIZES
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in itertools.pairwise(sizes))
        for parameter in self.layers[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        for layer in list(self.layers)[:-1]:
            features = layer(features).relu()
        return self.layers[-1](features)


def effects(state: Array) -> tuple[Array, Array, Array]:
    """The network's input, the physics' acceleration, and what one unit of each output adds to it (OUTPUTS, 3)."""
    metadata, jacobian = np.zeros(x.STATES), np.zeros((3, x.STATES))
    outputs = np.eye(correction.OUTPUTS + 1, correction.WIDTH, -1)
    accelerations = np.array([motion.acceleration(state, metadata, learned, jacobian) for learned in outputs])
    return correction.features(state)[: correction.FEATURES], accelerations[0], accelerations[1:] - accelerations[0]


def _examples(count: int, seed: int) -> dict[str, Array]:
    """Any ball, with any velocity and spin, under a camera of any orientation."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        down, state = rng.normal(0, 1, 3), np.zeros(x.STATES)
        room = flight.Room(down / np.linalg.norm(down), np.zeros((0, 4)), drag=0.2 * rng.random() ** 2)
        position = rng.uniform([-4, -3, 0.3], [4, 3, 12])
        velocity, spin = rng.normal(0, rng.uniform(0.5, 9), 3), rng.normal(0, rng.uniform(0, 3), 3)
        path = flight.fly(room, position, velocity, spin / room.radius, 3.5 * flight.STEP_S)[:, :3]
        state[: x.DELTA_V] = *position, *velocity, *flight.GRAVITY * room.down, room.drag, 0, *spin, 0
        features, physics, basis = effects(state)
        rows.append((features, np.diff(path, 2, axis=0)[0] / flight.STEP_S**2 - physics, basis))
    return {name: np.array(column, np.float32) for name, column in zip(("features", "missing", "basis"), zip(*rows))}


class CorrectionTask(Task):
    """The paper's prediction loss: the error of the next velocity, here per unit of time."""

    kind, part, steps = KIND, correction.PART, 6000
    peak_rate = 1e-2

    def __init__(self) -> None:
        super().__init__()
        self.network, self._seed = CorrectionNetwork(), torch.initial_seed()

    @functools.cached_property
    def _data(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return _examples(EXAMPLES, self._seed), _examples(VALIDATION_EXAMPLES, VALIDATION_SEED)

    def batch(self, rng: np.random.Generator, step: int) -> dict[str, Array]:
        chosen = rng.integers(EXAMPLES, size=BATCH)
        return {name: column[chosen] for name, column in self._data[0].items()}

    def forward(self, features: Tensor, missing: Tensor, basis: Tensor) -> dict[str, Tensor]:
        outputs = self.network(features)
        errors = (outputs[:, :, None] * basis).sum(1) - missing
        idle = IDLE_PENALTY * outputs.square().mean() + outputs[:, correction.ACCELERATION :].square().mean()
        return {"velocity": errors.norm(dim=1).mean(), "idle": idle}

    def validate(self) -> dict[str, float]:
        data = self.tensors(self._data[1])
        return {
            "physics_error_m_s2": data["missing"].norm(dim=1).mean().item(),
            "corrected_error_m_s2": self(**data)["velocity"].item(),
        }

    def export(self, folder: Path) -> None:
        save_weights(self.network, folder / f"{self.part}.npz")
