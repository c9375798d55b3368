"""How bright and how noisy a frame is beside its background: medians over scattered cells, which ignore what moves."""

import numpy as np

from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import f32, kernel

SAMPLES = 400
_PLACES = np.sort(np.arange(SAMPLES) * 0.6180339887 % 1)  # the golden ratio spreads them evenly
_HALVINGS = 18


@kernel
def gain_and_noise(small: Array, mean: Array, before: Array) -> tuple[Array, Array, float]:
    """Each channel's gain, its ratio to the gain `before`, and the typical deviation of a cell, in levels."""
    gain, ratio = np.ones((2, 3), np.float32)
    frame, background = small.reshape(3, -1), mean.reshape(3, -1)
    now, usual, ratios, squares = np.zeros((4, SAMPLES), np.float32)
    for c in range(3):
        count = 0
        for i in range(SAMPLES):
            at = np.uint64(_PLACES[i] * frame.shape[1])
            now[i], usual[i] = frame[c, at], background[c, at]
        for i in range(SAMPLES):
            ratios[count] = now[i] / usual[i]
            count += 16 < usual[i] < 245  # black and clipped cells do not follow the gain
        gain[c] = max(_median(ratios[:count], 16.0), 0.05) if count > SAMPLES // 4 else 1
        ratio[c] = gain[c] / before[c]
        for i in range(SAMPLES):
            squares[i] += (now[i] - min(gain[c] * usual[i], f32(255))) ** 2
    return gain, ratio, _median(np.sqrt(squares), 512.0)


@kernel
def _median(values: Array, most: float) -> float:
    """By halving the range from 0 to `most`: counting vectorises, which sorting does not."""
    low, step = f32(0), f32(most)
    for _ in range(_HALVINGS):
        step, below = step * f32(0.5), f32(0)
        for i in range(len(values)):
            below += f32(1) if values[i] < low + step else f32(0)
        low += step if 2 * below <= len(values) else f32(0)
    return float(low)
