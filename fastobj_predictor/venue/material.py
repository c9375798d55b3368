"""How a surface bounces, read from the bounces on it."""

import itertools
import math

import numpy as np

from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

USUAL_SPREAD = 0.12  # of restitution and of friction, before any bounce was measured
LEAST_SPREAD = 0.015
GRIP_WEIGHT = 2.0  # the usual spin coupling counts as much as bounces with this summed square of rim speed, in m²/s²


@kernel
def read_bounces(bounces: Array, normal: Array, usual_spin_coupling: float) -> tuple[float, Array]:
    """From (N, 3, 3) velocities before and after, and spins: the spin coupling, restitutions and frictions.

    Those are (2, 2, N): values, then weights. A gentle or a head-on bounce counts for less, as its ratios are noisier.
    """
    count = len(bounces)
    parts, readings = np.empty((count, 3, 3)), np.empty((2, 2, count))
    sums = np.zeros((3, 3))  # of the products of the sliding speed, the speed lost and the rim's speed
    for n in range(count):
        before, after, spin = bounces[n, 0], bounces[n, 1], bounces[n, 2]
        approach, rebound = max(-dot(before, normal), 0.1), dot(after, normal)
        readings[0, 0, n], readings[0, 1, n] = rebound / approach, approach / 2
        for i in range(3):
            j, k, sliding = (i + 1) % 3, (i + 2) % 3, before[i] + approach * normal[i]
            parts[n, 0, i], parts[n, 1, i] = sliding, sliding - after[i] + rebound * normal[i]
            parts[n, 2, i] = spin[j] * normal[k] - spin[k] * normal[j]
        for a in range(3):
            for b in range(3):
                sums[a, b] += dot(parts[n, a], parts[n, b])
    # The spin's share is what the loss has in common with the rim's speed, beyond what sliding explains of either.
    # Where spin and sliding went together, as in topspin, that says nothing; but friction acts on both alike.
    slid = sums[0, 2] / (sums[0, 0] + 1e-6)
    shared, own = sums[1, 2] - sums[0, 1] * slid, sums[2, 2] - sums[0, 2] * slid
    spin_coupling = min(max((GRIP_WEIGHT * usual_spin_coupling - shared) / (GRIP_WEIGHT + own), 0.0), 0.4)
    for n in range(count):
        square = dot(parts[n, 0], parts[n, 0]) + 1e-6
        friction = (dot(parts[n, 1], parts[n, 0]) + spin_coupling * dot(parts[n, 2], parts[n, 0])) / square
        readings[1, 0, n] = min(max(friction, -0.2), 0.6)
        readings[1, 1, n] = np.sqrt(square) / max(2 * readings[0, 1, n], 2.0)
    return spin_coupling, readings


def typical(readings: Array, usual: float, standing: float) -> tuple[float, float]:
    """A weighted median and spread, to which the earlier value `usual` counts with the weight `standing`."""
    pairs = [(value, min(weight, 1.0) ** 2) for value, weight in readings.T.tolist()] + [(usual, standing)]
    middle, total = _median(pairs), sum(weight for _, weight in pairs)
    spread = 1.5 * _median([(abs(value - middle), weight) for value, weight in pairs])
    return min(max(middle, 0.0), 1.0), math.hypot(spread, LEAST_SPREAD, USUAL_SPREAD / (1 + total))


def _median(pairs: list[tuple[float, float]]) -> float:
    values, weights = zip(*sorted(pairs))
    middles = [total - weight / 2 for total, weight in zip(itertools.accumulate(weights), weights)]
    return float(np.interp(sum(weights) / 2, middles, values))
