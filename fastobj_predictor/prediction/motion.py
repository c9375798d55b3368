"""Smooth motion: gravity, drag, spin and a string, carried forward with their uncertainty."""

import numpy as np

from fastobj_predictor.prediction import correction
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.covariance import combine
from fastobj_predictor.prediction.scratch import scratch
from fastobj_predictor.prediction.swing import swinging
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import inlined, kernel

LIFT = 2.0  # Magnus acceleration over drag x (spin x velocity); near 2 for table-tennis and tennis balls alike

# How far each kind of motion strays in a second, as standard deviations. Depth is held more firmly.
_STRAY = np.array(
    [
        # m/s, share of speed, m/s² of gravity, share of the acceleration, spin or sway, size, share of the spring
        [0.03, 0.006, 0.0, 0.0, 0.25, 0.0, 0.0],
        [0.15, 0.06, 0.7, 0.15, 0.0, 0.3, 0.0],
        [0.2, 0.12, 1.0, 0.08, 6.0, 0.2, 0.3],
    ]
)
AIR_STRAY = 0.04  # √s: the air's push is less even than the model's
_DEPTH_STRAY = (1.0, 0.15, 0.1)


@inlined
def dot(a: Array, b: Array) -> float:
    """Of the first three entries."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def acceleration(state: Array, notes: Array, learned: Array, slopes: Array) -> tuple[float, float, float]:
    """Also fills `slopes` (3, STATES) with its derivatives. `learned` are the prediction network's outputs."""
    if notes[x.KIND] == x.SWING:
        return swinging(state, notes, 0.0, slopes)
    spin, drag = (state[x.SPIN], state[x.SPIN + 1], state[x.SPIN + 2]), state[x.DRAG]
    v = (_airspeed(state, notes, 0), _airspeed(state, notes, 1), _airspeed(state, notes, 2))
    speed = np.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) + 1e-9
    slowing, lift = 1 + learned[correction.DRAG_GAIN], LIFT * (1 + learned[correction.LIFT_GAIN])
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        for c in range(3):
            slopes[i, x.VELOCITY + c] = -drag * slowing * (v[i] * v[c] / speed + speed * (i == c))
        slopes[i, x.VELOCITY + k] += drag * lift * spin[j]
        slopes[i, x.VELOCITY + j] -= drag * lift * spin[k]
        slopes[i, x.SPIN + j], slopes[i, x.SPIN + k] = drag * lift * v[k], -drag * lift * v[j]
        slopes[i, x.DRAG] = lift * (spin[j] * v[k] - spin[k] * v[j]) - slowing * speed * v[i]
        slopes[i, x.GRAVITY + i] = 1
    return _total(state, learned, slopes, 0), _total(state, learned, slopes, 1), _total(state, learned, slopes, 2)


@inlined
def _airspeed(state: Array, notes: Array, i: int) -> float:
    return state[x.VELOCITY + i] - notes[x.WIND + i]


@inlined
def _total(state: Array, learned: Array, slopes: Array, i: int) -> float:
    return state[x.GRAVITY + i] + state[x.DRAG] * slopes[i, x.DRAG] + learned[correction.PUSH + i]


@kernel
def learned_for(belief: Array, weights: Array) -> Array:
    """The prediction network's outputs. It knows free flight only."""
    if belief[x.NOTES, x.KIND] == x.FLIGHT:
        return correction.correct(weights, belief[x.MEAN])
    return np.zeros(correction.WIDTH)


@kernel
def glide(belief: Array, seconds: float, learned: Array, support: Array) -> None:
    """One midpoint step. `support` is the normal of a surface that the object rolls on, or zero."""
    state, notes, h = belief[x.MEAN], belief[x.NOTES], seconds
    slopes, middle = scratch(3), scratch(1)[0]
    a = acceleration(state, notes, learned, slopes)
    for i in range(x.STATES):
        middle[i] = state[i]
    for i in range(3):
        middle[x.POSITION + i] += state[x.VELOCITY + i] * h / 2
        middle[x.VELOCITY + i] += a[i] * h / 2
    a = acceleration(middle, notes, learned, slopes)
    held = a[0] * support[0] + a[1] * support[1] + a[2] * support[2]
    for i in range(3):
        push = a[i] - held * support[i]
        state[x.POSITION + i] += (state[x.VELOCITY + i] + push * h / 2) * h
        state[x.VELOCITY + i] += push * h
        for c in range(3):
            slopes[i, x.VELOCITY + c] += slopes[i, x.POSITION + c] * h / 2
        for j in range(x.STATES):
            slopes[i, j] *= 1 - support[i] ** 2
    _carry(belief, slopes, h)
    _stray(belief, abs(h), a[0] ** 2 + a[1] ** 2 + a[2] ** 2)
    notes[x.CLOCK] += h


@inlined
def _carry(belief: Array, slopes: Array, h: float) -> None:
    """covariance = F covariance F', for a step of `h` seconds in which the acceleration has these `slopes`."""
    pushed, moved = scratch(3), scratch(6)
    combine(slopes, belief, x.KICK, pushed)
    for i in range(3):
        for j in range(x.STATES):
            moved[i, j] = belief[x.POSITION + i, j] + h * (belief[x.VELOCITY + i, j] + pushed[i, j] * h / 2)
            moved[3 + i, j] = belief[x.VELOCITY + i, j] + h * pushed[i, j]
    for i in range(6):
        for c in range(3):
            push = 0.0
            for k in range(x.KICK):
                push += moved[i, k] * slopes[c, k]
            belief[i, x.POSITION + c] = moved[i, x.POSITION + c] + h * (moved[i, x.VELOCITY + c] + push * h / 2)
            belief[i, x.VELOCITY + c] = moved[i, x.VELOCITY + c] + h * push
        for j in range(i):
            belief[j, i] = belief[i, j]
        for j in range(6, x.STATES):
            belief[i, j] = belief[j, i] = moved[i, j]


@inlined
def _stray(belief: Array, h: float, acceleration_squared: float) -> None:
    kind, state = int(belief[x.NOTES, x.KIND]), belief[x.MEAN]
    stray, v = _STRAY[kind], state[x.VELOCITY :]
    air = AIR_STRAY * state[x.DRAG] * dot(v, v)
    for i in range(3):
        share = h * (_DEPTH_STRAY[kind] ** 2 if i == 2 else 1.0)
        wobble = share * (stray[0] ** 2 + stray[1] ** 2 * dot(v, v) + air**2)
        belief[x.POSITION + i, x.POSITION + i] += wobble * h * h / 3
        belief[x.POSITION + i, x.VELOCITY + i] += wobble * h / 2
        belief[x.VELOCITY + i, x.POSITION + i] += wobble * h / 2
        belief[x.VELOCITY + i, x.VELOCITY + i] += wobble
        belief[x.GRAVITY + i, x.GRAVITY + i] += share * (stray[2] ** 2 + stray[3] ** 2 * acceleration_squared)
        belief[x.SPIN + i, x.SPIN + i] += h * stray[4] ** 2
    belief[x.SIZE, x.SIZE] += h * stray[5] ** 2
    belief[x.SPRING, x.SPRING] += h * (stray[6] * state[x.SPRING]) ** 2
