"""Carries an estimate forward in time, through whatever surfaces it meets."""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.contact import bounce, bounce_chance, plane_variance, variance_along
from fastobj_predictor.prediction.motion import UNSUPPORTED, dot, learned_for, propagate
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

LONGEST_STEP_S = 0.045
SHORTEST_STEP_S = 0.002
ROLLING_SPEED = 0.25  # m/s towards a surface, below which a ball rolls on it
MOST_BOUNCES = 3  # in one step; a corner takes two
UNSEEN_FLOOR_M = 1.0  # until one is known, a floor is expected about this far below where balls have flown
SURE = 0.85  # a chance beyond this is left out of a 90 % region

THROUGH, BOUNCING, FORECASTING = 0, 1, 2  # ignore the surfaces; meet them; also widen for the outcomes not taken


@kernel
def advance(estimate: Array, until: float, world: World, mode: int, event: Array) -> None:
    """Move an estimate to the time `until`. The first bounce is written into `event`, unless that holds one."""
    metadata, state = estimate[x.METADATA], estimate[x.MEAN]
    surfaces = world.surfaces[: 0 if mode == THROUGH or metadata[x.KIND] == x.SWING else len(world.surfaces)]
    learned, bounces, rewinds = learned_for(estimate, world.correction), 0, 0
    while until - metadata[x.CLOCK] > 1e-9:
        speed = np.sqrt(dot(state[x.VELOCITY :], state[x.VELOCITY :]))
        stiffness = 2.5 * np.sqrt(state[x.SPRING]) + 4 * state[x.DRAG] * speed + 1 / LONGEST_STEP_S / 4
        left, longest = until - metadata[x.CLOCK], min(max(1 / stiffness, SHORTEST_STEP_S), LONGEST_STEP_S)
        step = left / max(np.ceil(left / longest - 1e-6), 1.0)
        met, soonest = -1, step
        support = UNSUPPORTED
        for i in range(len(surfaces) if bounces < MOST_BOUNCES else 0):
            when, rolling = _meeting(estimate, surfaces[i])
            if when < soonest:
                chance = bounce_chance(surfaces[i], state)
                if mode == FORECASTING and when >= 0 and not rolling:
                    _widen(estimate, surfaces[i], 1.0, max(min(chance, 1 - chance) - (1 - SURE), 0.0))
                if chance > 0.5 and rolling:
                    support = surfaces[i, 0], surfaces[i, 1], surfaces[i, 2]
                    sinking = dot(surfaces[i], state[x.VELOCITY :])
                    for c in range(3):
                        state[x.VELOCITY + c] -= sinking * surfaces[i, c]
                elif chance > 0.5:
                    # Going back to a bounce that has just happened must end, or a ball behind a corner never arrives.
                    met, soonest = i, when if rewinds < MOST_BOUNCES else max(when, 0.0)
        propagate(estimate, soonest, learned, support)
        bounces, rewinds = bounces + 1 if met >= 0 else 0, rewinds + (soonest < 0)
        if met >= 0:
            variance = plane_variance(surfaces[met], state)
            if np.isnan(event[x.TIME]):
                record(estimate, surfaces[met], variance, event)
            bounce(
                estimate, surfaces[met], np.sqrt(variance) / max(-dot(surfaces[met], state[x.VELOCITY :]), 0.3), True
            )
        elif mode == FORECASTING and metadata[x.KIND] != x.SWING:
            _widen_for_floor(estimate, world.lowest, soonest)


@kernel
def _meeting(estimate: Array, surface: Array) -> tuple[float, bool]:
    """In how long the object reaches a surface (slightly negative if it just has), and whether it rolls on it."""
    state = estimate[x.MEAN]
    height = dot(surface, state) - surface[x.OFFSET]
    rise, pull = dot(surface, state[x.VELOCITY :]), dot(surface, state[x.GRAVITY :])
    if height < 0.03:
        margin = 2.5 * np.sqrt(variance_along(estimate, surface) + plane_variance(surface, state))
        if height < -margin - 0.005:
            return np.inf, False
        if abs(rise) < ROLLING_SPEED and pull < 0 and height < ROLLING_SPEED**2 / -pull:
            return 0.0, True
        if height <= 0:
            return (max(height / -rise, -0.02), False) if rise < 0 else (np.inf, False)
    root = rise * rise - 2 * pull * height
    return (2 * height / (np.sqrt(root) - rise), False) if root > 0 and np.sqrt(root) > rise else (np.inf, False)


@kernel
def _widen(estimate: Array, normal: Array, scale: float, chance: float) -> None:
    """Allow for a bounce that the mean does not take, or the reverse."""
    change = 1.75 * scale * dot(normal, estimate[x.MEAN, x.VELOCITY :])
    for i in range(3):
        for j in range(3):
            estimate[x.VELOCITY + i, x.VELOCITY + j] += chance * change**2 * scale**2 * normal[i] * normal[j]


@kernel
def _widen_for_floor(estimate: Array, lowest: float, seconds: float) -> None:
    state = estimate[x.MEAN]
    gravity = state[x.GRAVITY :]
    scale = 1 / (np.sqrt(dot(gravity, gravity)) + 1e-6)
    if scale * dot(gravity, state) > lowest:
        descent = scale * dot(gravity, state[x.VELOCITY :]) * seconds
        _widen(estimate, gravity, scale, min(max(descent, 0.0) / UNSEEN_FLOOR_M, 1.0))


@kernel
def record(estimate: Array, plane: Array, plane_variance: float, event: Array) -> None:
    """Describe the crossing of a plane that happens now."""
    state = estimate[x.MEAN]
    v = state[x.VELOCITY :]
    through = dot(plane, v)
    through = np.copysign(max(abs(through), 1e-3), through)
    variance = variance_along(estimate, plane) + plane_variance
    event[x.TIME], event[x.TIME_STD] = estimate[x.METADATA, x.CLOCK], np.sqrt(variance) / abs(through)
    for i in range(3):
        event[x.PLACE + i], event[x.ARRIVAL + i] = state[x.POSITION + i], v[i]
        for j in range(3):
            # An error along the path changes when the plane is reached, not where.
            along = (v[i] * dot(estimate[j], plane) + v[j] * dot(estimate[i], plane)) / through
            event[x.PLACE_COV + 3 * i + j] = estimate[i, j] - along + v[i] * v[j] * variance / through**2
