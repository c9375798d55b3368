"""Sudden changes of motion: a bounce off a surface, and a hit by something unknown."""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.covariance import scatter, transform
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

HOLLOW = 1.5  # a hollow ball's rim gains this much speed for each unit that its centre loses to friction
MARK_REACH_M = 0.4  # how far around it a bounce, or a pass through, speaks for a surface


@kernel
def bounce(estimate: Array, surface: Array, time_std: float, timed_by_plane: bool) -> None:
    """Bounce now. If `timed_by_plane`, the moment depends on the height above the surface, and errs with it."""
    state, n = estimate[x.MEAN], surface[x.NORMAL :]
    restitution, friction, spin_coupling = surface[x.RESTITUTION], surface[x.FRICTION], surface[x.SPIN_COUPLING]
    twist = HOLLOW * min(max(spin_coupling / (friction + 1e-6), 0.0), 1.0)
    jump, delta_v = np.zeros((x.STATES, x.STATES)), np.zeros(x.STATES)
    for i in range(x.DELTA_V):
        jump[i, i] = 1
    for i in range(3):
        j, k, row = (i + 1) % 3, (i + 2) % 3, jump[x.DELTA_V + i]
        for c in range(3):
            row[x.VELOCITY + c] = -(1 + restitution - friction) * n[i] * n[c] - friction * (i == c)
        row[x.SPIN + j], row[x.SPIN + k] = spin_coupling * n[k], -spin_coupling * n[j]
        for c in range(x.DELTA_V):
            delta_v[i] += row[c] * state[c]
    approach, speed = min(dot(n, state[x.VELOCITY :]), -1e-3), np.sqrt(dot(state[x.VELOCITY :], state[x.VELOCITY :]))
    for i in range(3 if timed_by_plane else 0):
        # Starting higher, it lands later: behind the mean path, and faster.
        faster = dot(jump[x.DELTA_V + i, x.VELOCITY :], state[x.GRAVITY :])
        for c in range(3):
            jump[x.POSITION + i, x.POSITION + c] += delta_v[i] * n[c] / approach
            jump[x.DELTA_V + i, x.POSITION + c] = -faster * n[c] / approach
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        for c in range(x.DELTA_V):
            jump[x.VELOCITY + i, c] += jump[x.DELTA_V + i, c]
            jump[x.SPIN + i, c] -= twist * (n[j] * jump[x.DELTA_V + k, c] - n[k] * jump[x.DELTA_V + j, c])
        state[x.VELOCITY + i] += delta_v[i]
        state[x.SPIN + i] -= twist * (n[j] * delta_v[k] - n[k] * delta_v[j])
        state[x.DELTA_V + i] = delta_v[i]
    transform(estimate, jump)
    scatter(estimate, delta_v, time_std**2)
    sliding = surface[x.FRICTION_STD] * np.sqrt(max(speed * speed - approach * approach, 0.0))
    for i in range(3):
        for j in range(3):
            aside = (
                sliding**2 * (0.15 + 0.85 * state[x.VELOCITY + i] ** 2 / (speed**2 + 1e-9)) + (0.02 * speed) ** 2
            ) * (i == j)
            _unsettle(estimate, i, j, aside + (surface[x.RESTITUTION_STD] * approach) ** 2 * n[i] * n[j])
        estimate[x.SPIN + i, x.SPIN + i] += (0.5 * friction * speed) ** 2 + sliding**2
    estimate[x.METADATA, x.IMPACT_TIME] = estimate[x.METADATA, x.CLOCK]


@kernel
def hit(estimate: Array, time_std: float) -> None:
    """Let the velocity change now, in any direction, by about as much as it is."""
    state = estimate[x.MEAN]
    size = 1.2 * np.sqrt(dot(state[x.VELOCITY :], state[x.VELOCITY :])) + 0.5
    for i in range(3):
        state[x.DELTA_V + i] = 0
        for j in range(x.STATES):
            estimate[x.DELTA_V + i, j] = estimate[j, x.DELTA_V + i] = 0
    for i in range(3):
        variance = (size * (0.15 if i == 2 else 1.0)) ** 2
        _unsettle(estimate, i, i, variance)
        estimate[x.POSITION + i, x.POSITION + i] += variance * time_std**2
        if estimate[x.METADATA, x.KIND] == x.FLIGHT:
            estimate[x.SPIN + i, x.SPIN + i] += (0.1 * size) ** 2
    estimate[x.METADATA, x.IMPACT_TIME] = estimate[x.METADATA, x.CLOCK]


@kernel
def _unsettle(estimate: Array, i: int, j: int, covariance: float) -> None:
    """Uncertainty in a velocity change is the same uncertainty in the velocity after it."""
    for a in (x.VELOCITY, x.DELTA_V):
        for b in (x.VELOCITY, x.DELTA_V):
            estimate[a + i, b + j] += covariance


@kernel
def plane_variance(surface: Array, point: Array) -> float:
    """Of the surface's height at a point."""
    q, total = (point[0], point[1], point[2], -1.0), 0.0
    for i in range(4):
        for j in range(4):
            total += q[i] * surface[x.PLANE_COV + 4 * i + j] * q[j]
    return max(total, 0.0)


@kernel
def variance_along(estimate: Array, normal: Array) -> float:
    """Of the position, along a direction."""
    return (
        normal[0] * dot(estimate[0], normal)
        + normal[1] * dot(estimate[1], normal)
        + normal[2] * dot(estimate[2], normal)
    )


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
