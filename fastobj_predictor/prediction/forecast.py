"""Rolls a belief out into a path with covariances, its next bounce and its crossing of the user's plane."""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.correction import WIDTH
from fastobj_predictor.prediction.covariance import scatter, shear
from fastobj_predictor.prediction.measurement import NEAREST_M
from fastobj_predictor.prediction.motion import acceleration, dot, glide, learned_for
from fastobj_predictor.prediction.physics import BOUNCING, FORECASTING, advance, record
from fastobj_predictor.prediction.scratch import scratch
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.algebra import assign
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import i64, kernel

# A point of a path is a row.
PIXEL, RADIUS, PIXEL_COV, PLACE, PLACE_COV, COLUMNS = 0, 2, 3, 6, 9, 18
BOUNCE, INTERCEPT = 0, 1
STREAK_POINTS = 5
INTERCEPT_REACH_S = 2.0  # a crossing is sought this far ahead, also beyond the horizon
CHECKED_AT_S = 0.3  # the lead at which forecasts are held against later sightings, and their width is set


@kernel
def present(belief: Array, time: float, world: World) -> Array:
    """A copy of the belief at a time, which may lie a little in its past."""
    moved, state = belief.copy(), belief[x.MEAN]
    back = time - belief[x.NOTES, x.CLOCK]
    if back >= 0:
        advance(moved, time, world, i64(BOUNCING), np.full(x.EVENT_COLUMNS, np.nan))
        return moved
    glide(moved, back, learned_for(belief, world.correction), np.zeros(3))
    before_kick = belief[x.NOTES, x.KICK_TIME] - time
    if before_kick > 0:
        for i in range(3):
            moved[x.MEAN, x.POSITION + i] += state[x.KICK + i] * before_kick
            moved[x.MEAN, x.VELOCITY + i] -= state[x.KICK + i]
            undo = scratch(1)[0]
            undo[x.POSITION + i], undo[x.VELOCITY + i] = before_kick, -1
            shear(moved, undo, x.KICK + i)
    return moved


@kernel
def roll_out(
    belief: Array, now: float, times: Array, plane: Array, widening: float, world: World
) -> tuple[Array, Array]:
    """The path at `now + times`, and the two events, whose time is NaN if they do not happen.

    The path is empty if the belief has broken down.
    `plane` is empty, or a unit normal and an offset. `widening` scales the covariance at CHECKED_AT_S and beyond.
    """
    path, events = np.empty((len(times), COLUMNS)), np.full((2, x.EVENT_COLUMNS), np.nan)
    moving, earlier = scratch(x.BELIEF_ROWS), scratch(x.BELIEF_ROWS)
    assign(moving, belief)
    step, last = 0, now + times[-1]
    while step < len(times) or (len(plane) and np.isnan(events[INTERCEPT, x.TIME]) and last < now + INTERCEPT_REACH_S):
        last = now + times[step] if step < len(times) else last + 0.04
        if len(plane):
            assign(earlier, moving)
        advance(moving, last, world, i64(FORECASTING), events[BOUNCE])
        if len(plane) and np.isnan(events[INTERCEPT, x.TIME]):
            _find_crossing(earlier, moving, plane, world, events[INTERCEPT])
        if step < len(times):
            shown = moving if last >= belief[x.NOTES, x.CLOCK] else present(belief, last, world)
            project(shown, world.lens, _scale(widening, last - belief[x.NOTES, x.CLOCK]), path[step])
        step += 1
    for event in events:
        scale = _scale(widening, event[x.TIME] - belief[x.NOTES, x.CLOCK])
        event[x.TIME], event[x.TIME_STD] = event[x.TIME] - now, event[x.TIME_STD] * np.sqrt(scale)
        for i in range(x.PLACE_COV, x.EVENT_COLUMNS):
            event[i] *= scale
    return path[: len(path) if np.isfinite(path.sum()) else 0], events


@kernel
def _scale(widening: float, lead: float) -> float:
    return widening ** min(max(lead / CHECKED_AT_S, 0.0) ** 0.5, 1.0)


@kernel
def _find_crossing(earlier: Array, later: Array, plane: Array, world: World, event: Array) -> None:
    before, after = dot(plane, earlier[x.MEAN]) - plane[3], dot(plane, later[x.MEAN]) - plane[3]
    if before * after < 0 or (after == 0 and before != 0):
        start, stop = earlier[x.NOTES, x.CLOCK], later[x.NOTES, x.CLOCK]
        advance(earlier, start + (stop - start) * before / (before - after), world, i64(FORECASTING), event.copy())
        # One Newton step puts the point on the plane.
        state = earlier[x.MEAN]
        rest = (plane[3] - dot(plane, state)) / dot(plane, state[x.VELOCITY :])
        if abs(rest) < stop - start:
            glide(earlier, rest, learned_for(earlier, world.correction), np.zeros(3))
        record(earlier, plane, 0.0, event)


@kernel
def project(belief: Array, lens: Array, scale: float, point: Array) -> None:
    """Fill one row of a path."""
    state = belief[x.MEAN]
    depth = max(state[2], NEAREST_M)
    u, v, fx, fy = state[0] / depth, state[1] / depth, lens[0] / depth, lens[1] / depth
    point[PIXEL], point[PIXEL + 1] = lens[0] * u + lens[2], lens[1] * v + lens[3]
    point[RADIUS] = fx * lens[4] * np.exp(state[x.SIZE])
    point[PIXEL_COV] = scale * fx * fx * (belief[0, 0] - 2 * u * belief[0, 2] + u * u * belief[2, 2])
    point[PIXEL_COV + 1] = scale * fx * fy * (belief[0, 1] - u * belief[1, 2] - v * belief[0, 2] + u * v * belief[2, 2])
    point[PIXEL_COV + 2] = scale * fy * fy * (belief[1, 1] - 2 * v * belief[1, 2] + v * v * belief[2, 2])
    for i in range(3):
        point[PLACE + i] = state[i]
        for j in range(3):
            point[PLACE_COV + 3 * i + j] = scale * belief[i, j]


@kernel
def describe(belief: Array, time: float, world: World) -> tuple[Array, Array, Array]:
    """At mid-exposure: the belief; x, y, radius, vx and vy in pixels; and the streak's path."""
    middle, point, streak = present(belief, time, world), np.empty(COLUMNS), np.empty((STREAK_POINTS, 2))
    state, kicked = middle[x.MEAN], max(belief[x.NOTES, x.KICK_TIME], middle[x.NOTES, x.KICK_TIME]) - time
    push = acceleration(state, middle[x.NOTES], scratch(1, WIDTH)[0], scratch(3))
    for i in range(STREAK_POINTS):
        lead = world.half_exposure * (2 * i / (STREAK_POINTS - 1) - 1)
        past_kick = max(lead - kicked if kicked > 0 else kicked - lead, 0.0)  # how far on its other side
        for c in range(3):
            point[c] = state[c] + (state[x.VELOCITY + c] + push[c] * lead / 2) * lead + state[x.KICK + c] * past_kick
        for c in range(2):
            streak[i, c] = world.lens[c] * point[c] / max(point[2], NEAREST_M) + world.lens[2 + c]
    if belief[x.NOTES, x.KICK_TIME] > time - world.half_exposure:  # just when it turned is not known
        scatter(middle, np.concatenate((belief[x.MEAN, x.KICK :], np.zeros(x.KICK))), (0.2 * world.half_exposure) ** 2)
    project(middle, world.lens, 1.0, point)
    depth = max(state[2], NEAREST_M)
    for i in range(2):
        point[3 + i] = world.lens[i] / depth * (state[x.VELOCITY + i] - state[i] / depth * state[x.VELOCITY + 2])
    return middle, point[:5], streak
