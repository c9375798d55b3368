"""A flight through a clip, by the pipeline's physics. Times are in frames, from the first one's mid-exposure.

A launch is six numbers: the position in the venue's metres at the time START, and the velocity in metres a frame.
"""

from typing import Any, NamedTuple

import numpy as np

from fastobj_predictor.prediction import forecast
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.contact import bounce_chance
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.prediction.physics import BOUNCING, MOST_BOUNCES, advance
from fastobj_predictor.prediction.projection import NEAREST_M
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

START = -0.5  # no exposure opens earlier
# A corner of a path is a row. TURN is 2 x 2: how the leg that begins there moves, in px, with the launch's x and y.
TIME, PIXEL, RADIUS, TURN, COLUMNS = 0, 1, 3, 4, 8


class Air(NamedTuple):
    """What every flight in a clip shares."""

    world: World
    estimate: Array  # the venue's prior for free flight
    period: float  # seconds a frame


@kernel
def trace(air: Air, launch: Array, times: Array) -> Array:
    """The path's corners: one at each of the rising `times`, and one at each bounce before the last of them."""
    estimate, turn, point = air.estimate.copy(), np.eye(3), np.empty(forecast.COLUMNS)
    for i in range(3):
        estimate[x.MEAN, x.POSITION + i], estimate[x.MEAN, x.VELOCITY + i] = launch[i], launch[3 + i] / air.period
    corners, count = np.empty(((MOST_BOUNCES + 1) * len(times), COLUMNS)), 0
    mode: Any = np.int64(BOUNCING)  # a literal would be compiled for separately
    for time in times:
        for left in range(MOST_BOUNCES, -1, -1):
            before, event = estimate.copy(), np.full(x.EVENT_COLUMNS, np.nan)
            advance(estimate, (time - START) * air.period, air.world, mode, event)
            bounced = left > 0 and event[x.TIME] < estimate[x.METADATA, x.CLOCK] - 1e-7
            if bounced:
                estimate = before
                until = max(event[x.TIME], estimate[x.METADATA, x.CLOCK]) + 1e-7
                advance(estimate, until, air.world, mode, event)
                _deflect(turn, estimate[x.MEAN, x.DELTA_V :], event[x.ARRIVAL :])
            forecast.fill_point(estimate, air.world.lens, 1.0, point)
            row, scale = corners[count], air.world.lens[0] / max(estimate[x.MEAN, 2], NEAREST_M)
            row[TIME] = estimate[x.METADATA, x.CLOCK] / air.period + START if bounced else time
            row[PIXEL], row[PIXEL + 1], row[RADIUS] = point[0], point[1], point[forecast.RADIUS]
            for i in range(4):
                row[TURN + i] = scale * turn[i // 2, i % 2]
            count += 1
            if not bounced:
                break
    return corners[:count]


@kernel
def _deflect(turn: Array, delta_v: Array, arrival: Array) -> None:
    """After a bounce, a change of the launch shows mirrored, and scaled by the restitution."""
    through = min(dot(delta_v, arrival), -1e-12)
    for j in range(3):
        along = (delta_v[0] * turn[0, j] + delta_v[1] * turn[1, j] + delta_v[2] * turn[2, j]) / through
        for i in range(3):
            turn[i, j] += delta_v[i] * along


@kernel
def fold(launch: Array, surfaces: Array, depth: float) -> None:
    """Mirror a launch in each surface that it lies behind by less than `depth`."""
    for k in range(len(surfaces)):
        if -depth < dot(surfaces[k], launch) - surfaces[k, x.OFFSET] < 0 and bounce_chance(surfaces[k], launch) > 0.5:
            mirror(launch, surfaces[k])


@kernel
def mirror(launch: Array, surface: Array) -> None:
    """In place."""
    height, rise = dot(surface, launch) - surface[x.OFFSET], dot(surface, launch[3:])
    for i in range(3):
        launch[i] -= 2 * height * surface[i]
        launch[3 + i] -= 2 * rise * surface[i]


def place(pixels: Array, radius: Array, lens: Array) -> Array:
    """Where (N, 2) pixels are in space, for objects whose radius is (N,) pixels."""
    depth = lens[0] * lens[4] / radius[:, None]
    return np.hstack([(pixels - lens[2:4]) / lens[:2] * depth, depth])
