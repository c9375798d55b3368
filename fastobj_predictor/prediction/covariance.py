"""Products with an estimate's covariance. The loops over STATES are written so that they vectorise."""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import inlined, kernel


@inlined
def combine(weights: Array, rows: Array, count: int, result: Array) -> None:
    """result = weights @ rows, over the first `count` of the rows, which are STATES long."""
    for i in range(len(result)):
        for j in range(x.STATES):
            total = 0.0
            for k in range(count):
                total += weights[i, k] * rows[k, j]
            result[i, j] = total


@kernel
def transform(estimate: Array, matrix: Array) -> None:
    """Carry the covariance through a linear map of the state."""
    half = np.zeros((x.STATES, x.STATES))
    combine(matrix, estimate, x.STATES, half)
    for i in range(x.STATES):
        for j in range(i):
            half[i, j], half[j, i] = half[j, i], half[i, j]
    combine(matrix, half, x.STATES, estimate[: x.STATES])


@kernel
def shear(estimate: Array, direction: Array, source: int) -> None:
    """Carry it through the map that adds `direction`, times the state's entry `source`, to the state."""
    work = np.zeros((2, x.STATES))
    for j in range(x.STATES):
        work[0, j], work[1, j] = direction[j], estimate[source, j] + estimate[source, source] * direction[j] / 2
    for i in range(x.STATES):
        for j in range(x.STATES):
            estimate[i, j] += work[0, i] * work[1, j] + work[1, i] * work[0, j]


@kernel
def scatter(estimate: Array, direction: Array, variance: float) -> None:
    """Add uncertainty along one direction of the state."""
    for i in range(x.STATES):
        if direction[i] != 0:
            for j in range(x.STATES):
                estimate[i, j] += variance * direction[i] * direction[j]


@inlined
def measure(
    gaussian: Array, size: int, row: Array, value: float, variance: float, most_nis: float, shared: Array
) -> float:
    """The Kalman update by row . mean = value, of `size` rows of covariance and then the mean. Returns its NIS.

    An innovation's pull stops growing at `most_nis`. `shared` is a row to work in.
    """
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += gaussian[i, j] * row[j]
        shared[i] = total
    innovation, spread = value, variance
    for j in range(size):
        innovation, spread = innovation - row[j] * gaussian[size, j], spread + row[j] * shared[j]
    nis = innovation * innovation / spread
    weight = 1 / (spread * max(nis / most_nis, 1.0))
    for i in range(size + 1):
        gain = weight * (shared[i] if i < size else -innovation)
        for j in range(size):
            gaussian[i, j] -= gain * shared[j]
    return nis
