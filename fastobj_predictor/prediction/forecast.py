"""Rolls an estimate out into a path with covariances, its next bounce and its crossing of the user's plane."""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.correction import WIDTH
from fastobj_predictor.prediction.covariance import scatter, shear
from fastobj_predictor.prediction.motion import UNSUPPORTED, acceleration, dot, learned_for, propagate
from fastobj_predictor.prediction.physics import BOUNCING, FORECASTING, advance, record
from fastobj_predictor.prediction.projection import project, radius_at
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.algebra import assign
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import i64, kernel

# A point of a path is a row.
PIXEL, RADIUS, PIXEL_COV, PLACE, PLACE_COV, COLUMNS = 0, 2, 3, 6, 9, 18
BOUNCE, INTERCEPT = 0, 1
# A target is a plane's unit normal and offset; 1 or -1 if only crossings along or against that normal count, else 0;
# and the centre and radius of the region in which they must lie.
CROSSING, REACH, REACH_RADIUS = 4, 5, 8
STREAK_POINTS = 5
INTERCEPT_REACH_S = 2.0  # a crossing is sought this far ahead, also beyond the horizon
CHECKED_AT_S = 0.3  # the lead at which forecasts are held against later detections, and their width is set


@kernel
def present(estimate: Array, time: float, world: World) -> Array:
    """A copy of the estimate at a time, which may lie a little in its past."""
    moved, state = estimate.copy(), estimate[x.MEAN]
    back = time - estimate[x.METADATA, x.CLOCK]
    if back >= 0:
        advance(moved, time, world, i64(BOUNCING), np.full(x.EVENT_COLUMNS, np.nan))
        return moved
    propagate(moved, back, learned_for(estimate, world.correction), UNSUPPORTED)
    before_impact = estimate[x.METADATA, x.IMPACT_TIME] - time
    if before_impact > 0:
        for i in range(3):
            moved[x.MEAN, x.POSITION + i] += state[x.DELTA_V + i] * before_impact
            moved[x.MEAN, x.VELOCITY + i] -= state[x.DELTA_V + i]
            undo = np.zeros(x.STATES)
            undo[x.POSITION + i], undo[x.VELOCITY + i] = before_impact, -1
            shear(moved, undo, x.DELTA_V + i)
    return moved


@kernel
def roll_out(
    estimate: Array, now: float, times: Array, plane: Array, widening: float, world: World
) -> tuple[Array, Array]:
    """The path at `now + times`, and the two events, whose time is NaN if they do not happen.

    The path is empty if the estimate has broken down.
    `plane` is empty, or a target. `widening` scales the covariance at CHECKED_AT_S and beyond.
    """
    path, events = np.empty((len(times), COLUMNS)), np.full((2, x.EVENT_COLUMNS), np.nan)
    moving, earlier = np.zeros((x.ESTIMATE_ROWS, x.STATES)), np.zeros((x.ESTIMATE_ROWS, x.STATES))
    assign(moving, estimate)
    step, last = 0, now + times[-1]
    while step < len(times) or (len(plane) and np.isnan(events[INTERCEPT, x.TIME]) and last < now + INTERCEPT_REACH_S):
        last = now + times[step] if step < len(times) else last + 0.04
        if len(plane):
            assign(earlier, moving)
        advance(moving, last, world, i64(FORECASTING), events[BOUNCE])
        if len(plane) and np.isnan(events[INTERCEPT, x.TIME]):
            _find_crossing(earlier, moving, plane, world, events[INTERCEPT])
        if step < len(times):
            shown = moving if last >= estimate[x.METADATA, x.CLOCK] else present(estimate, last, world)
            fill_point(shown, world.lens, _scale(widening, last - estimate[x.METADATA, x.CLOCK]), path[step])
        step += 1
    for event in events:
        scale = _scale(widening, event[x.TIME] - estimate[x.METADATA, x.CLOCK])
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
    if (before * after < 0 or (after == 0 and before != 0)) and before * plane[CROSSING] <= 0:
        start, stop = earlier[x.METADATA, x.CLOCK], later[x.METADATA, x.CLOCK]
        advance(earlier, start + (stop - start) * before / (before - after), world, i64(FORECASTING), event.copy())
        # One Newton step puts the point on the plane.
        state = earlier[x.MEAN]
        rest = (plane[3] - dot(plane, state)) / dot(plane, state[x.VELOCITY :])
        if abs(rest) < stop - start:
            propagate(earlier, rest, learned_for(earlier, world.correction), UNSUPPORTED)
        away = (state[0] - plane[REACH]) ** 2 + (state[1] - plane[REACH + 1]) ** 2 + (state[2] - plane[REACH + 2]) ** 2
        if away <= plane[REACH_RADIUS] ** 2:
            record(earlier, plane, 0.0, event)


@kernel
def fill_point(estimate: Array, lens: Array, scale: float, point: Array) -> None:
    """Fill one row of a path."""
    state = estimate[x.MEAN]
    (point[PIXEL], a, b), (point[PIXEL + 1], c, d) = project(lens, state, 0), project(lens, state, 1)
    point[RADIUS], along = radius_at(lens, state[2]) * np.exp(state[x.SIZE]), estimate[2, 2]
    point[PIXEL_COV] = scale * (a * a * estimate[0, 0] + 2 * a * b * estimate[0, 2] + b * b * along)
    point[PIXEL_COV + 1] = scale * (
        c * (a * estimate[0, 1] + b * estimate[1, 2]) + d * (a * estimate[0, 2] + b * along)
    )
    point[PIXEL_COV + 2] = scale * (c * c * estimate[1, 1] + 2 * c * d * estimate[1, 2] + d * d * along)
    for i in range(3):
        point[PLACE + i] = state[i]
        for j in range(3):
            point[PLACE_COV + 3 * i + j] = scale * estimate[i, j]


@kernel
def describe(estimate: Array, time: float, world: World) -> tuple[Array, Array, Array]:
    """At mid-exposure: the estimate; x, y, radius, vx and vy in pixels; and the streak's path."""
    middle, point, streak = present(estimate, time, world), np.empty(COLUMNS), np.empty((STREAK_POINTS, 2))
    state, impact = middle[x.MEAN], max(estimate[x.METADATA, x.IMPACT_TIME], middle[x.METADATA, x.IMPACT_TIME]) - time
    accel = acceleration(state, middle[x.METADATA], np.zeros(WIDTH), np.zeros((3, x.STATES)))
    for i in range(STREAK_POINTS):
        lead = world.half_exposure * (2 * i / (STREAK_POINTS - 1) - 1)
        past_impact = max(lead - impact if impact > 0 else impact - lead, 0.0)  # how far on its other side
        for c in range(3):
            point[c] = (
                state[c] + (state[x.VELOCITY + c] + accel[c] * lead / 2) * lead + state[x.DELTA_V + c] * past_impact
            )
        for c in range(2):
            streak[i, c] = project(world.lens, point, c)[0]
    if estimate[x.METADATA, x.IMPACT_TIME] > time - world.half_exposure:  # just when it turned is not known
        scatter(
            middle,
            np.concatenate((estimate[x.MEAN, x.DELTA_V :], np.zeros(x.DELTA_V))),
            (0.2 * world.half_exposure) ** 2,
        )
    fill_point(middle, world.lens, 1.0, point)
    for i in range(2):
        _, scale, by_depth = project(world.lens, state, i)
        point[3 + i] = scale * state[x.VELOCITY + i] + by_depth * state[x.VELOCITY + 2]
    return middle, point[:5], streak
