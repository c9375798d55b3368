"""Measurements that place an object in depth: a further camera's bearing, and a depth image's range.

A track that began with the wrong size is too far off for a linear update. It is first scaled about the first camera,
which that camera cannot see, and then corrected.
"""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.bearing import ray_of
from fastobj_predictor.prediction.covariance import measure, scatter
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.prediction.projection import NEAREST_M
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

PAIR_LOG_ODDS = 7.0  # of a detection that is just where, and as large as, a track says
RAY_STD, RAY_STD_RADII = 0.003, 0.35  # by which two rays at one object miss each other: radians, and its radii
SIZE_STD = 0.15  # of the log of its size, between two cameras
OTHER_SIZE_LOG_ODDS = -3.0  # of an object being far from the usual size
LINEAR_SCALE = 0.03  # the log of a change of scale that a linear update can make
OUTLIER_NIS = 9.0


@kernel
def _place_at(estimate: Array, time: float) -> Array:
    state, lead, place = estimate[x.MEAN], time - estimate[x.METADATA, x.CLOCK], np.empty(3)
    for i in range(3):
        place[i] = state[x.POSITION + i] + (state[x.VELOCITY + i] + state[x.GRAVITY + i] * lead / 2) * lead
    return place


@kernel
def _triangulate(place: Array, bearings: Array, which: int) -> tuple[float, float, float]:
    """Where the rays come nearest: the multiple of `place`, the depth in the other camera, and the gap in metres."""
    ray, origin = np.empty(3), bearings[which].origin
    ray_of(bearings[which], ray)
    pp, pr, rr, po, ro = dot(place, place), dot(place, ray), dot(ray, ray), dot(place, origin), dot(ray, origin)
    scale, depth, square = (po * rr - ro * pr) / (pp * rr - pr * pr), (po * pr - ro * pp) / (pp * rr - pr * pr), 0.0
    for i in range(3):
        square += (scale * place[i] - origin[i] - depth * ray[i]) ** 2
    return scale, depth, np.sqrt(square)


@kernel
def pair_scores(estimate: Array, born: float, bearings: Array, ranged: bool, world: World) -> Array:
    """The log odds that each of a further camera's bearings is of this object. It is `ranged` if one has been."""
    scores, state = np.full(len(bearings), -np.inf), estimate[x.MEAN]
    for i in range(len(bearings)):
        place = _place_at(estimate, bearings[i].time - born)
        scale, depth, gap = _triangulate(place, bearings, i)
        if scale * place[2] > NEAREST_M and depth > NEAREST_M:
            radius = world.lens[4] * np.exp(state[x.SIZE]) * scale
            apart = gap**2 / ((RAY_STD * depth) ** 2 + (RAY_STD_RADII * radius) ** 2)
            unlike = (bearings[i].log_angle + np.log(depth / radius)) ** 2 / (SIZE_STD**2 + bearings[i].log_variance)
            deeper = np.log(scale) ** 2 / (estimate[2, 2] / state[2] ** 2 + 4 * LINEAR_SCALE**2)
            odds = -3 * np.log(1 + deeper / 5)
            scores[i] = PAIR_LOG_ODDS - (apart + unlike) / 2 + (odds if ranged else max(odds, OTHER_SIZE_LOG_ODDS))
    return scores


@kernel
def fuse_bearing(estimates: Array, born: float, bearings: Array, which: int, world: World) -> None:
    """Correct each of a track's estimates by a further camera's bearing."""
    bearing, work = bearings[which], np.zeros((2, x.STATES))
    for estimate in estimates:
        _rescale(estimate, _triangulate(_place_at(estimate, bearing.time - born), bearings, which)[0])
        lead = bearing.time - born - estimate[x.METADATA, x.CLOCK]
        for k in range(2):
            offset, normal = _place_at(estimate, bearing.time - born), bearing.normals[k]
            for i in range(3):
                offset[i] -= bearing.origin[i]
            depth = max(dot(bearing.axis, offset), NEAREST_M)
            miss = dot(normal, offset) / depth
            for i in range(3):
                work[0, x.POSITION + i] = (normal[i] - miss * bearing.axis[i]) / depth
                work[0, x.VELOCITY + i] = lead * work[0, x.POSITION + i]
            _correct(estimate, work, -miss, world.jitter**2)


@kernel
def fuse_range(estimates: Array, time: float, distance: float, std: float) -> None:
    """Correct each by the object's distance from the first camera."""
    work = np.zeros((2, x.STATES))
    for estimate in estimates:
        place = _place_at(estimate, time)
        if abs(distance - np.sqrt(dot(place, place))) > 3 * std:
            _rescale(estimate, distance / np.sqrt(dot(place, place)))
            place = _place_at(estimate, time)
        expected = np.sqrt(dot(place, place))
        for i in range(3):
            work[0, x.POSITION + i] = place[i] / expected
            work[0, x.VELOCITY + i] = (time - estimate[x.METADATA, x.CLOCK]) * place[i] / expected
        _correct(estimate, work, distance - expected, std**2)


@kernel
def _correct(estimate: Array, work: Array, innovation: float, variance: float) -> None:
    """The first row of `work` is the measurement's Jacobian."""
    value = innovation
    for i in range(x.GRAVITY):
        value += work[0, i] * estimate[x.MEAN, i]
    measure(estimate, x.STATES, work[0], value, variance, OUTLIER_NIS, work[1])
    estimate[x.MEAN, x.DRAG] = max(estimate[x.MEAN, x.DRAG], 0.0)
    estimate[x.MEAN, x.SPRING] = max(estimate[x.MEAN, x.SPRING], 0.0)


@kernel
def _rescale(estimate: Array, scale: float) -> None:
    """Make it that of a larger object further away, and as unsure of that as the change was large."""
    if not (0.1 < scale < 10 and abs(np.log(scale)) > 2 * LINEAR_SCALE):
        return
    factors, direction, metadata = np.ones(x.STATES), np.zeros(x.STATES), estimate[x.METADATA]
    for i in range(x.GRAVITY if metadata[x.KIND] == x.FLIGHT else x.DRAG):
        factors[i], direction[i] = scale, scale * estimate[x.MEAN, i]
    for i in range(x.MEAN + 1):
        for j in range(x.STATES):
            estimate[i, j] *= factors[j] * (factors[i] if i < x.MEAN else 1.0)
    for i in range(3):
        metadata[x.ANCHOR + i] *= scale
    estimate[x.MEAN, x.SIZE], direction[x.SIZE] = estimate[x.MEAN, x.SIZE] + np.log(scale), 1.0
    scatter(estimate, direction, min(np.log(scale) ** 2, 0.04))
