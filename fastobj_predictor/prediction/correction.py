"""The paper's prediction network (four dense layers), as a correction to the acceleration that physics gives."""

import itertools
from collections.abc import Mapping

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.prediction.state import DRAG, POSITION, SPIN, VELOCITY
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

PART = "correction"
FEATURES, WIDTH, LAYERS = 9, 16, 4
# It scales drag and lift, which holds in any room, and adds an acceleration of its own, which fine-tuning fits to one.
DRAG_GAIN, LIFT_GAIN, ACCELERATION, OUTPUTS = 0, 1, 2, 5
SIZES = (FEATURES, WIDTH, WIDTH, WIDTH, OUTPUTS)


def pack(weights: Mapping[str, Array]) -> Array:
    """Torch's `layers.N.weight` and `.bias`, as one array (layer, inputs and bias, outputs)."""
    packed = no_correction()
    for i, (inputs, outputs) in enumerate(itertools.pairwise(SIZES)):
        try:
            packed[i, :inputs, :outputs] = weights[f"layers.{i}.weight"].T
            packed[i, WIDTH, :outputs] = weights[f"layers.{i}.bias"]
        except (KeyError, ValueError) as error:
            raise InputError(f"the model's {PART}.npz is damaged: layer {i} is missing or misshapen") from error
    return packed


def no_correction() -> Array:
    return np.zeros((LAYERS, WIDTH + 1, WIDTH))


@kernel
def features(state: Array) -> Array:
    """The network's input, then zeros. Each is bounded, so that no state lies far from those it was trained on."""
    values, speed, spin = np.zeros(2 * WIDTH), 0.0, 0.0  # `correct` keeps its sums in the second half
    for c in range(3):
        values[c], values[3 + c] = state[VELOCITY + c] / 8, state[POSITION + c] / 4
        speed, spin = speed + state[VELOCITY + c] ** 2, spin + state[SPIN + c] ** 2
    values[6], values[7], values[8] = np.sqrt(speed) / 8, np.sqrt(spin / (speed + 1)), 6 * state[DRAG]
    for i in range(FEATURES):
        values[i] /= 1 + abs(values[i]) / 2
    return values


@kernel
def correct(weights: Array, state: Array) -> Array:
    """The network's outputs for a state."""
    values = features(state)
    sums = values[WIDTH:]
    for layer in range(LAYERS):
        for j in range(WIDTH):
            total = weights[layer, WIDTH, j]
            for i in range(WIDTH):
                total += values[i] * weights[layer, i, j]
            sums[j] = total
        for j in range(WIDTH):
            values[j] = max(sums[j], 0.0) if layer < LAYERS - 1 else sums[j]
    return values
