"""Brings a track's estimates up to a new detection, by the likeliest hypothesis of what happened since the last one."""

import numpy as np

from fastobj_predictor.perception.detection import Detection, axis_of, geometry_of
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.contact import bounce, hit, plane_variance, variance_along
from fastobj_predictor.prediction.covariance import scatter, shear
from fastobj_predictor.prediction.measurement import BEND, LOG_RADIUS, MEAN, MEASURED, SLOPE, compare, correct, noise_of
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.prediction.physics import BOUNCING, THROUGH, advance
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.algebra import assign
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import i64, kernel

SMOOTH, BOUNCED, HIT, MISREAD, MISTIMED = range(5)
NIS_GATE = 20.0  # a squared distance that seven Gaussian numbers pass once in 200 times
ODD_SIZE = 6.0  # and one that the radius alone passes once in 70 times
MOMENTS = 6  # the times between two detections at which a bounce or a hit is tried
TIMING = 0.4  # the standard deviation of its time, in steps from one such time to the next
MEMORY = 0.88  # of an estimate's score, per detection
HOPELESS = 40.0  # an estimate whose score is this far behind the best is given one moment, to keep up

# The log of each hypothesis's chance beforehand.
THROUGH_LOG_CHANCE, _ON_SURFACE, _ON_NEW_FLOOR, _HIT, _MISREAD = -2.5, -2.5, -5.0, -6.5, -3.0
# A recorder that writes at a constant rate leaves no gap in the stamps where an image was lost.
_MISTIMED, MISTIMED_STEPS = -3.5, 0.8  # and the standard deviation of that error of time
MISREADINGS = ((3.0, _MISREAD), (12.0, -6.5))  # how much more a badly read streak errs, and the log chance of that
_USUAL_SURFACE = np.zeros(x.SURFACE_COLUMNS)
_USUAL_SURFACE[x.RESTITUTION : x.TRUST] = 0.75, 0.15, 0.05, 0.15, 0.15


@kernel
def update(estimates: Array, best: int, streak: Detection, until: float, world: World) -> tuple[int, float, float]:
    """Returns, for the estimate that is now the best: its hypothesis, the NIS and the log likelihood."""
    noise, hypotheses, all_nis = noise_of(streak, world), np.empty(x.KINDS, np.int64), np.empty(x.KINDS)
    likelihoods = np.empty(x.KINDS)
    leading = estimates[best, x.METADATA, x.SCORE]
    for kind in range(x.KINDS):
        estimate = estimates[kind]
        score = max(estimate[x.METADATA, x.SCORE] - leading, -HOPELESS)
        moments = 1 if score <= -HOPELESS else 2 if kind == x.SWING else MOMENTS
        likelihood, hypotheses[kind], all_nis[kind] = _update(estimate, streak, noise, until, moments, world)
        estimate[x.METADATA, x.SCORE], likelihoods[kind] = MEMORY * score + likelihood, score + likelihood
    _move_anchor(estimates[x.SWING])
    best = best_of(estimates)
    return hypotheses[best], all_nis[best], likelihoods[best]


@kernel
def best_of(estimates: Array) -> int:
    """The kind to forecast with. The simpler ones have a head start."""
    best, lead = 0, -np.inf
    for kind, start in enumerate((2.5, 0.0, -4.0)):
        if estimates[kind, x.METADATA, x.SCORE] + start > lead:
            best, lead = kind, estimates[kind, x.METADATA, x.SCORE] + start
    return best


@kernel
def _update(
    estimate: Array, streak: Detection, noise: Array, until: float, moments: int, world: World
) -> tuple[float, int, float]:
    before, trial, event = (
        np.zeros((x.ESTIMATE_ROWS, x.STATES)),
        np.zeros((x.ESTIMATE_ROWS, x.STATES)),
        np.zeros(x.EVENT_COLUMNS),
    )
    assign(before, estimate)
    event[x.TIME] = np.nan
    advance(estimate, until, world, i64(BOUNCING), event)
    best = compare(estimate, streak, noise, world)
    hypothesis, score = SMOOTH if np.isnan(event[x.TIME]) else BOUNCED, best[0]
    nis = best[1]
    expected, growth = hypothesis, best[2][LOG_RADIUS]
    if growth**2 * best[3][LOG_RADIUS, LOG_RADIUS] > ODD_SIZE:
        outcome = compare(estimate, streak, _missized(noise, streak, growth), world)
        if outcome[0] + _MISREAD > score:
            best, score, hypothesis = outcome, outcome[0] + _MISREAD, MISREAD if expected == SMOOTH else expected
    if nis > NIS_GATE or expected == BOUNCED:
        for inflation, chance in MISREADINGS:
            outcome = compare(estimate, streak, loosened(noise, streak, inflation), world)
            if outcome[0] + chance > score:
                best, score, hypothesis = outcome, outcome[0] + chance, MISREAD if expected == SMOOTH else expected
        span, kinked = until - before[x.METADATA, x.CLOCK], loosened(noise, streak, 1.5)
        if expected == SMOOTH and moments == MOMENTS:
            assign(trial, estimate)
            _slip_in_time(trial, MISTIMED_STEPS * span)
            outcome = compare(trial, streak, noise, world)
            if outcome[0] + _MISTIMED > score:
                best, score, hypothesis = outcome, outcome[0] + _MISTIMED, MISTIMED
                assign(estimate, trial)
        for moment in range(moments):
            # A kink late in the last exposure can have gone unnoticed, so the first moment is the very start.
            advance(before, until - span * (1 - moment / moments), world, i64(THROUGH), event)
            for other in range(SMOOTH if moment == 0 and expected == BOUNCED else BOUNCED, MISREAD):
                assign(trial, before)
                chance = begin_hypothesis(trial, other, TIMING * span / moments, world)
                if chance > -np.inf:
                    advance(trial, until, world, i64(THROUGH), event)
                    outcome = compare(trial, streak, noise if other == SMOOTH else kinked, world)
                    if outcome[0] + chance > score:
                        best, score, hypothesis = outcome, outcome[0] + chance, other
                        assign(estimate, trial)
    if score > -np.inf:
        correct(estimate, best[2], best[3], best[4])
    return max(score, -1e3), hypothesis, nis


@kernel
def _slip_in_time(estimate: Array, std: float) -> None:
    """Let the object be further along its path, or less far."""
    direction = np.zeros(x.STATES)
    for i in range(x.GRAVITY):
        direction[i] = estimate[x.MEAN, x.VELOCITY + i]
    scatter(estimate, direction, std**2)


@kernel
def begin_hypothesis(estimate: Array, hypothesis: int, time_std: float, world: World) -> float:
    """Make it happen now, and return the log of its chance. A bounce is off a surface nearby, or else a new floor."""
    if hypothesis == SMOOTH:
        return THROUGH_LOG_CHANCE
    if hypothesis == HIT:
        hit(estimate, time_std)
        return _HIT
    if estimate[x.METADATA, x.KIND] == x.SWING:
        return -np.inf
    state = estimate[x.MEAN]
    for k in range(len(world.surfaces)):
        surface = world.surfaces[k]
        approach = -dot(surface, state[x.VELOCITY :])
        inflation = variance_along(estimate, surface) + plane_variance(surface, state) + (approach * time_std) ** 2
        if approach > 0 and (dot(surface, state) - surface[x.OFFSET]) ** 2 < 16 * inflation:
            bounce(estimate, surface, time_std, False)
            return _ON_SURFACE
    floor, gravity = _USUAL_SURFACE.copy(), np.sqrt(dot(state[x.GRAVITY :], state[x.GRAVITY :])) + 1e-9
    for i in range(3):
        floor[x.NORMAL + i] = -state[x.GRAVITY + i] / gravity
    if dot(floor, state[x.VELOCITY :]) >= 0:
        return -np.inf
    bounce(estimate, floor, time_std, False)
    return _ON_NEW_FLOOR


@kernel
def loosened(noise: Array, streak: Detection, inflation: float) -> Array:
    """The noise of a streak that is partly hidden, or mixed with something else: it errs most along its length."""
    loose, (ex, ey, length) = noise.copy(), axis_of(streak)
    for i in range(MEASURED):
        for j in range(MEASURED):
            loose[i, j] *= inflation**2
    along = (0.03 * inflation * length) ** 2
    for k in (MEAN, SLOPE):
        for i, a in enumerate((ex, ey)):
            for j, b in enumerate((ex, ey)):
                loose[k + i, k + j] += along * a * b
    return loose


@kernel
def _missized(noise: Array, streak: Detection, growth: float) -> Array:
    """The noise of a disc that was fitted to part of the object, or took in its shadow: it has only one edge right."""
    loose, shift = noise.copy(), streak.radius * (1 - np.exp(-growth))
    for i in range(BEND):
        loose[i, i] += shift**2 / (2 if i < SLOPE else 8)  # in a direction that is not known
    loose[LOG_RADIUS, LOG_RADIUS] += growth**2
    return loose


@kernel
def _move_anchor(estimate: Array) -> None:
    """Let the anchor drift to the middle of the swing, so that a change of the spring leaves that middle in place."""
    state, metadata, shift = estimate[x.MEAN], estimate[x.METADATA], np.zeros(x.STATES)
    for i in range(3):
        step = 0.15 * (state[x.POSITION + i] - metadata[x.ANCHOR + i])
        metadata[x.ANCHOR + i] += step
        state[x.GRAVITY + i] -= state[x.SPRING] * step
        shift[x.GRAVITY + i] = -step
    shear(estimate, shift, i64(x.SPRING))


@kernel
def begin(priors: Array, first: Detection, second: Detection, seconds: float, world: World) -> Array:
    """The estimates after the first of two detections. The second only gives a velocity to linearise about."""
    estimates, lens, noise = priors.copy(), world.lens, noise_of(first, world)
    for kind in range(len(estimates)):
        estimate = estimates[kind]
        state = estimate[x.MEAN]
        depth = lens[0] * lens[4] * np.exp(state[x.SIZE]) / first.radius
        ray = np.zeros(x.STATES)
        ray[2], state[x.POSITION + 2] = 1, depth
        for i in range(2):
            ray[i] = (geometry_of(first)[i] - lens[2 + i]) / lens[i]
            state[x.VELOCITY + i] = (geometry_of(second)[i] - geometry_of(first)[i]) / seconds * depth / lens[i]
            state[x.POSITION + i] = ray[i] * depth + state[x.VELOCITY + i] * world.half_exposure
        speed = np.hypot(state[x.VELOCITY], state[x.VELOCITY + 1])
        for i in range(3):
            estimate[x.METADATA, x.ANCHOR + i] = state[x.POSITION + i]
            estimate[x.POSITION + i, x.POSITION + i] = depth**2
            estimate[x.VELOCITY + i, x.VELOCITY + i] += (3 + 2 * speed) ** 2 if i < 2 else (0.03 * speed) ** 2
        estimate[x.METADATA, x.CLOCK], estimate[x.METADATA, x.IMPACT_TIME] = world.half_exposure, -np.inf
        outcome = compare(estimate, first, noise, world)
        if outcome[0] > -np.inf:
            correct(estimate, outcome[2], outcome[3], outcome[4])
    return estimates
