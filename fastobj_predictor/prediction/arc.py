"""Fits a whole arc of free flight again at each detection, so that later images undo an early mistake.

A Kalman filter keeps what it concluded while it was linearised at the wrong depth. This is Gauss-Newton on all bearings
and radii of the arc. Its unknowns are the filter's own, at the present time, and its normal equations are built by
recursive least squares from the newest detection backwards. So each detection is held against all later ones, and a
CUSUM of those innovations finds where the arc began: at a release, a hit or a bounce.

Gravity turns bearings into range. The apparent size does too, with a bias that is estimated. The fit first leaves the
size free, and then takes the usual one unless gravity contradicts it.
"""

from typing import NamedTuple

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.bearing import ray_of
from fastobj_predictor.prediction.covariance import measure
from fastobj_predictor.prediction.motion import acceleration, dot, learned_for
from fastobj_predictor.prediction.physics import LONGEST_STEP_S
from fastobj_predictor.prediction.projection import NEAREST_M
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.algebra import assign
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import inlined, kernel

# The unknowns are the state's entries before SPRING, and two more.
EDGE = x.SPRING  # px that blur and sharpening add to every radius
RESIZE = EDGE + 1  # the log of how much larger this object is than the usual one
UNKNOWNS = RESIZE + 1
MEAN = UNKNOWNS  # the row after a covariance


LEAST_DETECTIONS = 4
MOST_ITERATIONS = 4
SETTLED = 0.03  # a step of this share of the depth, or of the speed, needs no other
OUTLIER_NIS = 7.0  # an innovation's pull stops growing here
RESIZE_NIS = 11.0  # passed once in a thousand times
RESIZED_STD, RESIZED_S, LARGEST_RESIZE = 0.1, 0.25, 2.0  # a hand can mimic another size's fall, but not for long
LEAST_DRAG = 0.004  # 1/m, about a golf ball's; without drag the model has no lift
FALLING_STD = 0.33  # a fall that gives the size this well is three standard deviations from none
FALLING_S = 0.07  # a range gives the size at once, but a fall takes time to show
CUSUM_ALLOWANCE, CUSUM_CAP = 3.0, 12.0  # a bearing speaks for the arc with an NIS below the first; the most against it
WOBBLE = (0.02, 0.006)  # m/s and share of the speed: how far what the model leaves out moves the velocity in a second
RADIUS_INFLATION, RADIUS_STD = 1.5, 0.02  # errors of successive radii are alike, so each counts for less
EDGE_STD = 0.12  # px, beyond what is known of the camera
DEPTH_SPEED_TAIL = 0.3


class Fit(NamedTuple):
    """What an arc has shown."""

    detections: int  # 0 if it is no free flight
    falling: bool  # gravity is plain to see in it
    edge: float


@kernel
def refit(bearings: Array, estimate: Array, prior: Array, edge: float, warm: bool, world: World) -> Fit:
    """Replace an estimate of free flight by the fit of its latest arc, if that is one.

    If `warm`, the fit starts from the estimate; otherwise from the last detections.
    """
    point, posterior = np.zeros(x.STATES), np.empty((UNKNOWNS + 1, UNKNOWNS))
    assign(point, estimate[x.MEAN] if warm else prior[x.MEAN])
    newest, failed = bearings[len(bearings) - 1], Fit(0, False, 0.0)
    if warm:
        point[x.SIZE] -= edge / newest.radius
    else:
        _guess(bearings, estimate[x.METADATA, x.CLOCK], world.lens[4], point)
    point[EDGE], learned, used, size, size_std = edge * warm, learned_for(estimate, world.correction), 0, 0.0, np.inf
    usual, resized, span = False, False, 0.0
    for iteration in range(MOST_ITERATIONS):
        _begin(prior, point, world.metric, posterior)
        used = _sweep(bearings, point, estimate[x.METADATA], learned, world, warm or iteration > 0, posterior)
        if used < LEAST_DETECTIONS:
            return failed
        # The fall is linear in the inverse of the scale, so that is what the linear step has measured.
        fall = max(1 - posterior[MEAN, x.SIZE] - posterior[MEAN, RESIZE], 1e-3)
        variance = posterior[x.SIZE, x.SIZE] + 2 * posterior[x.SIZE, RESIZE] + posterior[RESIZE, RESIZE]
        size, size_std = point[x.SIZE] - np.log(fall), np.sqrt(variance) / fall
        usual = posterior[MEAN, RESIZE] ** 2 < RESIZE_NIS * posterior[RESIZE, RESIZE]
        span, lasting = newest.time - bearings[len(bearings) - used].time, False
        for i in range(len(bearings) - used, len(bearings)):
            lasting |= span > RESIZED_S or bearings[i].ranging
        resized = lasting and size_std < RESIZED_STD and abs(size - prior[x.MEAN, x.SIZE]) < LARGEST_RESIZE
        if usual or not resized:
            _pin(posterior, RESIZE, 0.0, 1e-8)
        least = min(LEAST_DRAG, prior[x.MEAN, x.DRAG]) - point[x.DRAG]
        if posterior[MEAN, x.DRAG] < least:
            _pin(posterior, x.DRAG, least, 0.0, False)
        if _step(point, posterior[MEAN]) < SETTLED and (warm or iteration):
            break
    if not ((usual or resized) and np.isfinite(posterior.sum()) and point[x.POSITION + 2] > NEAREST_M):
        return failed
    _write(point, posterior, newest.radius, estimate)
    gravity, spread = point[x.GRAVITY :], 0.0
    for i in range(3):
        spread += gravity[i] * dot(posterior[x.GRAVITY + i, x.GRAVITY :], gravity)
    # Either its strength was known, and the fall gave the size; or the size was assumed, and the fall its strength.
    falling = dot(gravity, gravity) ** 2 > 9 * spread and (size_std < FALLING_STD or not world.metric)
    return Fit(used, falling and span > FALLING_S, point[EDGE])


@kernel
def _guess(bearings: Array, now: float, radius: float, point: Array) -> None:
    """Straight through two recent detections, both at the depth that the last ones' radii give."""
    last, log_angle, places = len(bearings) - 1, 0.0, np.empty((2, 3))
    first = last - 2
    for i in range(3):
        log_angle += bearings[last - i].log_angle / 3
    for k, one in enumerate((bearings[last], bearings[first])):
        ray_of(one, places[k])
        depth = radius * np.exp(point[x.SIZE] - log_angle)
        for i in range(3):
            places[k, i] = one.origin[i] + depth * places[k, i]
    for i in range(3):
        point[x.VELOCITY + i] = (places[0, i] - places[1, i]) / (bearings[last].time - bearings[first].time)
        point[x.POSITION + i] = places[0, i] + point[x.VELOCITY + i] * (now - bearings[last].time)


@kernel
def _begin(prior: Array, point: Array, metric: bool, posterior: Array) -> None:
    """The prior, as the covariance and the mean of a step from `point`."""
    posterior[:] = 0
    for i in range(x.GRAVITY, EDGE):
        posterior[MEAN, i] = prior[x.MEAN, i] - point[i]
        for j in range(x.GRAVITY, EDGE):
            posterior[i, j] = prior[i, j]
    square = dot(point[x.VELOCITY :], point[x.VELOCITY :])
    for i in range(3):
        posterior[x.POSITION + i, x.POSITION + i] = 4 * point[x.POSITION + 2] ** 2
        posterior[x.VELOCITY + i, x.VELOCITY + i] = 100 + 4 * square
        posterior[x.SPIN + i, x.SPIN + i] += prior[x.METADATA, x.SPIN_SHARE] ** 2 * square
    # Student's t, by reweighting: a throw at the camera is far from the usual speed in depth.
    depth = x.VELOCITY + 2
    posterior[depth, depth] = prior[depth, depth] + DEPTH_SPEED_TAIL * point[depth] ** 2
    posterior[MEAN, depth] = -point[depth]
    posterior[EDGE, EDGE], posterior[MEAN, EDGE] = EDGE_STD**2, -point[EDGE]
    posterior[RESIZE, RESIZE], posterior[MEAN, RESIZE] = 2.0, -posterior[MEAN, x.SIZE]
    if metric:
        work, strength = np.zeros((2, UNKNOWNS)), np.sqrt(dot(point[x.GRAVITY :], point[x.GRAVITY :]))
        for i in range(3):
            work[0, x.GRAVITY + i] = point[x.GRAVITY + i] / strength
        _measure(posterior, work[0], x.STANDARD_GRAVITY - strength, x.GRAVITY_STD**2, np.inf, work[1])


@kernel
def _sweep(
    bearings: Array, point: Array, metadata: Array, learned: Array, world: World, near: bool, result: Array
) -> int:
    """Take the detections in, newest first, for as long as they belong to one arc. Returns how many do.

    `near` says that `point` is near the answer, so that its residuals tell which of them were misread.
    """
    posterior, state, jacobian, work = result.copy(), point.copy(), np.zeros((3, x.STATES)), np.zeros((11, UNKNOWNS))
    by_unknowns, row, scratch, offset = work[:9], work[9], work[10], np.empty(3)  # of place, velocity, acceleration
    for i in range(6):
        by_unknowns[i, i] = 1
    wobble = WOBBLE[0] ** 2 + WOBBLE[1] ** 2 * dot(point[x.VELOCITY :], point[x.VELOCITY :])
    time, total, best, used = metadata[x.CLOCK], 0.0, -np.inf, 0
    for n in range(1, len(bearings) + 1):
        one = bearings[len(bearings) - n]
        steps = max(int(np.ceil((time - one.time) / LONGEST_STEP_S)), 1)
        for _ in range(steps):
            _go(state, metadata, learned, (one.time - time) / steps, jacobian, by_unknowns)
        for i in range(3):
            offset[i] = state[x.POSITION + i] - one.origin[i]
        time, depth = one.time, dot(one.axis, offset)
        if not depth > NEAREST_M:
            break
        drift = wobble * (metadata[x.CLOCK] - time) ** 3 / 3 / depth**2
        for k in range(2):
            normal = one.normals[k]
            miss = dot(normal, offset) / depth
            _row(by_unknowns, normal, one.axis, -miss, 1 / depth, row)
            variance = world.jitter**2 + drift * (dot(normal, normal) - dot(normal, one.axis) ** 2)
            variance += (world.time_std * dot(normal, state[x.VELOCITY :]) / depth) ** 2
            variance += miss * miss / OUTLIER_NIS * (near and n < LEAST_DETECTIONS)  # no later ones can judge these
            nis = _measure(posterior, row, -miss, variance, OUTLIER_NIS, scratch)
            total += CUSUM_ALLOWANCE - min(nis, CUSUM_CAP)
        _row(by_unknowns, one.axis, one.axis, 0.0, -1 / depth, row)
        row[x.SIZE] = row[RESIZE] = 1
        row[EDGE] = 1 / one.radius
        miss = one.log_angle - np.log(world.lens[4] / depth) - point[x.SIZE] - point[EDGE] / one.radius
        variance = RADIUS_INFLATION * one.log_variance + RADIUS_STD**2 + miss * miss / OUTLIER_NIS * near
        _measure(posterior, row, miss, variance, OUTLIER_NIS, scratch)
        if one.distance:
            distance = np.sqrt(dot(offset, offset))
            _row(by_unknowns, offset, offset, 0.0, 1 / distance, row)
            miss = one.distance - distance
            _measure(posterior, row, miss, one.distance_std**2 + miss * miss / OUTLIER_NIS * near, OUTLIER_NIS, scratch)
        if total > best:
            best, used = total, n
            assign(result, posterior)
        elif total < best - 4 * CUSUM_CAP:
            break
    return used


@inlined
def _go(state: Array, metadata: Array, learned: Array, h: float, jacobian: Array, by_unknowns: Array) -> None:
    """One midpoint step of the state, and of its derivatives by the unknowns."""
    v = state[x.VELOCITY], state[x.VELOCITY + 1], state[x.VELOCITY + 2]
    for i in range(3):  # the last step's acceleration is good enough to find the midpoint
        state[x.VELOCITY + i] += h / 2 * (state[x.GRAVITY + i] + state[x.DRAG] * jacobian[i, x.DRAG])
    a = acceleration(state, metadata, learned, jacobian)
    for i in range(3):
        state[x.POSITION + i] += (v[i] + a[i] * h / 2) * h
        state[x.VELOCITY + i] = v[i] + a[i] * h
        by_x, by_y, by_z = jacobian[i, x.VELOCITY], jacobian[i, x.VELOCITY + 1], jacobian[i, x.VELOCITY + 2]
        for j in range(UNKNOWNS):
            by_unknowns[6 + i, j] = by_x * by_unknowns[3, j] + by_y * by_unknowns[4, j] + by_z * by_unknowns[5, j]
        for j in range(x.GRAVITY, EDGE):
            by_unknowns[6 + i, j] += jacobian[i, j]
    for i in range(3):
        for j in range(UNKNOWNS):
            by_unknowns[i, j] += (by_unknowns[3 + i, j] + by_unknowns[6 + i, j] * h / 2) * h
            by_unknowns[3 + i, j] += by_unknowns[6 + i, j] * h


@inlined
def _row(by_unknowns: Array, a: Array, b: Array, share: float, scale: float, row: Array) -> None:
    """The derivatives of the place along scale x (a + share x b)."""
    u, v, w = scale * (a[0] + share * b[0]), scale * (a[1] + share * b[1]), scale * (a[2] + share * b[2])
    for j in range(UNKNOWNS):
        row[j] = u * by_unknowns[0, j] + v * by_unknowns[1, j] + w * by_unknowns[2, j]


@kernel
def _measure(posterior: Array, row: Array, value: float, variance: float, most_nis: float, shared: Array) -> float:
    return measure(posterior, UNKNOWNS, row, value, variance, most_nis, shared)


@inlined
def _pin(posterior: Array, unknown: int, value: float, variance: float, sure: bool = True) -> None:
    """Move one unknown to a value, and the others with it. Unless `sure`, the covariance stays."""
    shared = posterior[unknown].copy()
    for i in range(0 if sure else MEAN, UNKNOWNS + 1):
        gain = (shared[i] if i < MEAN else posterior[MEAN, unknown] - value) / (shared[unknown] + variance)
        for j in range(UNKNOWNS):
            posterior[i, j] -= gain * shared[j]


@kernel
def _step(point: Array, step: Array) -> float:
    """Take a step, whose change of scale is taken exactly. Returns its relative length."""
    linear = step[x.SIZE] + step[RESIZE]
    scale = 1 / (1 - min(max(linear, -1.0), 0.5))
    speed, pace = np.sqrt(dot(point[x.VELOCITY :], point[x.VELOCITY :])), step[x.VELOCITY :]
    length = max(abs(step[x.POSITION + 2]) / point[x.POSITION + 2], np.sqrt(dot(pace, pace)) / (speed + 1) / 3)
    for i in range(x.GRAVITY):
        point[i] = (point[i] * (1 - linear) + step[i]) * scale
    step[x.SIZE] = np.log(scale)
    for i in range(x.GRAVITY, RESIZE):
        point[i] += step[i]
    return float(length)


@kernel
def _write(point: Array, posterior: Array, radius: float, estimate: Array) -> None:
    """The filter has one size, which is all three together at the present radius."""
    for source, weight in ((EDGE, 1 / radius), (RESIZE, 1.0)):
        for j in range(UNKNOWNS):
            posterior[x.SIZE, j] += weight * posterior[source, j]
        for j in range(UNKNOWNS):
            posterior[j, x.SIZE] += weight * posterior[j, source]
    estimate[: x.METADATA] = 0
    for i in range(EDGE):
        estimate[x.MEAN, i] = point[i]
        for j in range(EDGE):
            estimate[i, j] = (posterior[i, j] + posterior[j, i]) / 2
    estimate[x.MEAN, x.SIZE] += point[EDGE] / radius
