"""Sudden changes of motion: a bounce off a surface, and a hit by something unknown."""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.covariance import scatter, transform
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.prediction.scratch import scratch
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

HOLLOW = 1.5  # a hollow ball's rim gains this much speed for each unit that its centre loses to friction
MARK_REACH_M = 0.4  # how far around it a bounce, or a pass through, speaks for a surface


@kernel
def bounce(belief: Array, surface: Array, time_std: float, timed_by_plane: bool) -> None:
    """Bounce now. If `timed_by_plane`, the moment depends on the height above the surface, and errs with it."""
    state, n = belief[x.MEAN], surface[x.NORMAL :]
    restitution, friction, bite = surface[x.RESTITUTION], surface[x.FRICTION], surface[x.BITE]
    twist = HOLLOW * min(max(bite / (friction + 1e-6), 0.0), 1.0)
    jump, kick = scratch(x.STATES), scratch(1)[0]
    for i in range(x.KICK):
        jump[i, i] = 1
    for i in range(3):
        j, k, row = (i + 1) % 3, (i + 2) % 3, jump[x.KICK + i]
        for c in range(3):
            row[x.VELOCITY + c] = -(1 + restitution - friction) * n[i] * n[c] - friction * (i == c)
        row[x.SPIN + j], row[x.SPIN + k] = bite * n[k], -bite * n[j]
        for c in range(x.KICK):
            kick[i] += row[c] * state[c]
    approach, speed = min(dot(n, state[x.VELOCITY :]), -1e-3), np.sqrt(dot(state[x.VELOCITY :], state[x.VELOCITY :]))
    for i in range(3 if timed_by_plane else 0):
        # Starting higher, it lands later: behind the mean path, and faster.
        faster = dot(jump[x.KICK + i, x.VELOCITY :], state[x.GRAVITY :])
        for c in range(3):
            jump[x.POSITION + i, x.POSITION + c] += kick[i] * n[c] / approach
            jump[x.KICK + i, x.POSITION + c] = -faster * n[c] / approach
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        for c in range(x.KICK):
            jump[x.VELOCITY + i, c] += jump[x.KICK + i, c]
            jump[x.SPIN + i, c] -= twist * (n[j] * jump[x.KICK + k, c] - n[k] * jump[x.KICK + j, c])
        state[x.VELOCITY + i] += kick[i]
        state[x.SPIN + i] -= twist * (n[j] * kick[k] - n[k] * kick[j])
        state[x.KICK + i] = kick[i]
    transform(belief, jump)
    scatter(belief, kick, time_std**2)
    sliding = surface[x.FRICTION_STD] * np.sqrt(max(speed * speed - approach * approach, 0.0))
    for i in range(3):
        for j in range(3):
            aside = (
                sliding**2 * (0.15 + 0.85 * state[x.VELOCITY + i] ** 2 / (speed**2 + 1e-9)) + (0.02 * speed) ** 2
            ) * (i == j)
            _unsettle(belief, i, j, aside + (surface[x.RESTITUTION_STD] * approach) ** 2 * n[i] * n[j])
        belief[x.SPIN + i, x.SPIN + i] += (0.5 * friction * speed) ** 2 + sliding**2
    belief[x.NOTES, x.KICK_TIME] = belief[x.NOTES, x.CLOCK]


@kernel
def hit(belief: Array, time_std: float) -> None:
    """Let the velocity change now, in any direction, by about as much as it is."""
    state = belief[x.MEAN]
    size = 1.2 * np.sqrt(dot(state[x.VELOCITY :], state[x.VELOCITY :])) + 0.5
    for i in range(3):
        state[x.KICK + i] = 0
        for j in range(x.STATES):
            belief[x.KICK + i, j] = belief[j, x.KICK + i] = 0
    for i in range(3):
        variance = (size * (0.15 if i == 2 else 1.0)) ** 2
        _unsettle(belief, i, i, variance)
        belief[x.POSITION + i, x.POSITION + i] += variance * time_std**2
        if belief[x.NOTES, x.KIND] == x.FLIGHT:
            belief[x.SPIN + i, x.SPIN + i] += (0.1 * size) ** 2
    belief[x.NOTES, x.KICK_TIME] = belief[x.NOTES, x.CLOCK]


@kernel
def _unsettle(belief: Array, i: int, j: int, covariance: float) -> None:
    """Uncertainty in a kick is the same uncertainty in the velocity after it."""
    for a in (x.VELOCITY, x.KICK):
        for b in (x.VELOCITY, x.KICK):
            belief[a + i, b + j] += covariance


@kernel
def plane_variance(surface: Array, point: Array) -> float:
    """Of the surface's height at a point."""
    q, total = (point[0], point[1], point[2], -1.0), 0.0
    for i in range(4):
        for j in range(4):
            total += q[i] * surface[x.PLANE_COV + 4 * i + j] * q[j]
    return max(total, 0.0)


@kernel
def variance_along(belief: Array, normal: Array) -> float:
    """Of the position, along a direction."""
    return normal[0] * dot(belief[0], normal) + normal[1] * dot(belief[1], normal) + normal[2] * dot(belief[2], normal)


@kernel
def bounce_chance(surface: Array, point: Array) -> float:
    """Whether the surface is there at this point, from what happened near it: a table has edges."""
    bounced, total = 0.02 * surface[x.TRUST], 0.02
    for mark in range(x.MARKS, x.SURFACE_COLUMNS, 4):
        squared = (
            (point[0] - surface[mark]) ** 2 + (point[1] - surface[mark + 1]) ** 2 + (point[2] - surface[mark + 2]) ** 2
        )
        weight = surface[mark + 3] / (1 + squared / MARK_REACH_M**2) ** 2
        bounced, total = bounced + max(weight, 0.0), total + abs(weight)
    return bounced / total
