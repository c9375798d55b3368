"""Smooth motion: gravity, drag, spin and a string, carried forward with their uncertainty."""

import numpy as np

from fastobj_predictor.prediction import correction
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.covariance import combine
from fastobj_predictor.prediction.swing import swinging
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import inlined, kernel

Vector = tuple[float, float, float]
UNSUPPORTED = (0.0, 0.0, 0.0)
LIFT = 2.0  # Magnus acceleration over drag x (spin x velocity); near 2 for table-tennis and tennis balls alike

# How far each kind of motion strays in a second, as standard deviations.
_PROCESS_NOISE = np.array(
    [
        # m/s, share of speed, m/s² of gravity, share of the acceleration, spin or sway, share of the spring
        [0.03, 0.006, 0.0, 0.0, 0.25, 0.0],
        [0.15, 0.06, 0.7, 0.15, 0.0, 0.0],
        [0.2, 0.12, 1.0, 0.08, 6.0, 0.3],
    ]
)
AIR_NOISE = 0.04  # √s: the air's force is less even than the model's


@inlined
def dot(a: Array, b: Array) -> float:
    """Of the first three entries."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def acceleration(state: Array, metadata: Array, learned: Array, jacobian: Array) -> tuple[float, float, float]:
    """Also fills `jacobian` (3, STATES) with its derivatives. `learned` are the prediction network's outputs."""
    if metadata[x.KIND] == x.SWING:
        return swinging(state, metadata, 0.0, jacobian)
    spin, drag = (state[x.SPIN], state[x.SPIN + 1], state[x.SPIN + 2]), state[x.DRAG]
    v = (_airspeed(state, metadata, 0), _airspeed(state, metadata, 1), _airspeed(state, metadata, 2))
    speed = np.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) + 1e-9
    slowing, lift = 1 + learned[correction.DRAG_GAIN], LIFT * (1 + learned[correction.LIFT_GAIN])
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        for c in range(3):
            jacobian[i, x.VELOCITY + c] = -drag * slowing * (v[i] * v[c] / speed + speed * (i == c))
        jacobian[i, x.VELOCITY + k] += drag * lift * spin[j]
        jacobian[i, x.VELOCITY + j] -= drag * lift * spin[k]
        jacobian[i, x.SPIN + j], jacobian[i, x.SPIN + k] = drag * lift * v[k], -drag * lift * v[j]
        jacobian[i, x.DRAG] = lift * (spin[j] * v[k] - spin[k] * v[j]) - slowing * speed * v[i]
        jacobian[i, x.GRAVITY + i] = 1
    return _total(state, learned, jacobian, 0), _total(state, learned, jacobian, 1), _total(state, learned, jacobian, 2)


@inlined
def _airspeed(state: Array, metadata: Array, i: int) -> float:
    return state[x.VELOCITY + i] - metadata[x.WIND + i]


@inlined
def _total(state: Array, learned: Array, jacobian: Array, i: int) -> float:
    return state[x.GRAVITY + i] + state[x.DRAG] * jacobian[i, x.DRAG] + learned[correction.ACCELERATION + i]


@kernel
def learned_for(estimate: Array, weights: Array) -> Array:
    """The prediction network's outputs. It knows free flight only."""
    if estimate[x.METADATA, x.KIND] == x.FLIGHT:
        return correction.correct(weights, estimate[x.MEAN])
    return np.zeros(correction.WIDTH)


@kernel
def propagate(estimate: Array, seconds: float, learned: Array, support: Vector) -> None:
    """One midpoint step. `support` is the normal of a surface that the object rolls on, or UNSUPPORTED."""
    state, metadata, h = estimate[x.MEAN], estimate[x.METADATA], seconds
    work = np.empty((13, x.STATES))  # in one piece, since an allocation is dear beside these sums
    jacobian, middle = work[:3], work[3]
    jacobian[:] = 0
    a = acceleration(state, metadata, learned, jacobian)
    for i in range(x.STATES):
        middle[i] = state[i]
    for i in range(3):
        middle[x.POSITION + i] += state[x.VELOCITY + i] * h / 2
        middle[x.VELOCITY + i] += a[i] * h / 2
    a = acceleration(middle, metadata, learned, jacobian)
    held = a[0] * support[0] + a[1] * support[1] + a[2] * support[2]
    for i in range(3):
        accel = a[i] - held * support[i]
        state[x.POSITION + i] += (state[x.VELOCITY + i] + accel * h / 2) * h
        state[x.VELOCITY + i] += accel * h
        for c in range(3):
            jacobian[i, x.VELOCITY + c] += jacobian[i, x.POSITION + c] * h / 2
        for j in range(x.STATES):
            jacobian[i, j] *= 1 - support[i] ** 2
    _carry(estimate, jacobian, h, work[4:7], work[7:])
    _add_process_noise(estimate, abs(h), a[0] ** 2 + a[1] ** 2 + a[2] ** 2)
    metadata[x.CLOCK] += h


@inlined
def _carry(estimate: Array, jacobian: Array, h: float, accel_cov: Array, moved: Array) -> None:
    """covariance = F covariance F', for a step of `h` seconds in which the acceleration has these `jacobian`."""
    combine(jacobian, estimate, x.DELTA_V, accel_cov)
    for i in range(3):
        for j in range(x.STATES):
            moved[i, j] = estimate[x.POSITION + i, j] + h * (estimate[x.VELOCITY + i, j] + accel_cov[i, j] * h / 2)
            moved[3 + i, j] = estimate[x.VELOCITY + i, j] + h * accel_cov[i, j]
    for i in range(6):
        for c in range(3):
            accel = 0.0
            for k in range(x.DELTA_V):
                accel += moved[i, k] * jacobian[c, k]
            estimate[i, x.POSITION + c] = moved[i, x.POSITION + c] + h * (moved[i, x.VELOCITY + c] + accel * h / 2)
            estimate[i, x.VELOCITY + c] = moved[i, x.VELOCITY + c] + h * accel
        for j in range(i):
            estimate[j, i] = estimate[i, j]
        for j in range(6, x.STATES):
            estimate[i, j] = estimate[j, i] = moved[i, j]


@inlined
def _add_process_noise(estimate: Array, h: float, acceleration_squared: float) -> None:
    kind, state = int(estimate[x.METADATA, x.KIND]), estimate[x.MEAN]
    process_noise, v = _PROCESS_NOISE[kind], state[x.VELOCITY :]
    air = AIR_NOISE * state[x.DRAG] * dot(v, v)
    for i in range(3):
        share = h * (estimate[x.METADATA, x.DEPTH_NOISE] ** 2 if i == 2 else 1.0)
        wobble = share * (process_noise[0] ** 2 + process_noise[1] ** 2 * dot(v, v) + air**2)
        estimate[x.POSITION + i, x.POSITION + i] += wobble * h * h / 3
        estimate[x.POSITION + i, x.VELOCITY + i] += wobble * h / 2
        estimate[x.VELOCITY + i, x.POSITION + i] += wobble * h / 2
        estimate[x.VELOCITY + i, x.VELOCITY + i] += wobble
        estimate[x.GRAVITY + i, x.GRAVITY + i] += share * (
            process_noise[2] ** 2 + process_noise[3] ** 2 * acceleration_squared
        )
        estimate[x.SPIN + i, x.SPIN + i] += h * process_noise[4] ** 2
    estimate[x.SIZE, x.SIZE] += h * estimate[x.METADATA, x.SIZE_NOISE] ** 2
    estimate[x.SPRING, x.SPRING] += h * (process_noise[5] * state[x.SPRING]) ** 2
