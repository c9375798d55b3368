"""What streak an estimate expects, and how a real streak corrects it.

An estimate is corrected at the end of the exposure, looking back over it, so that a bounce inside it is read from the
streak's slope and bend. The seven measured numbers are the streak's mean, slope, bend and the log of its radius.
"""

import numpy as np

from fastobj_predictor.perception.detection import (
    GAMMA,
    LUMA,
    PLAIN_RESIDUAL,
    Detection,
    axis_of,
    background_of,
    colour_of,
    geometry_of,
    stds_of,
)
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.covariance import combine, shear
from fastobj_predictor.prediction.motion import acceleration, learned_for
from fastobj_predictor.prediction.projection import NEAREST_M, project, radius_at
from fastobj_predictor.prediction.state import World
from fastobj_predictor.prediction.swing import swinging
from fastobj_predictor.support.algebra import invert
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import i64, kernel

MEAN, SLOPE, BEND, LOG_RADIUS, MEASURED = 0, 2, 4, 6, 7  # x and y of the first three
CLEAN_RESIDUAL = 0.03  # noise and compression leave this much of a plain ball's streak unexplained
MISLEADING = 0.8  # the error in radii, for each share that is unexplained beyond that
MEAN_INFLATION = 1.7  # a centre's error lasts for several images, since it follows the background and the light
TONE_BLUR_SHARE = 0.6  # of a camera's blur: demosaicing, scaling and compression, which come after its tone curve
EDGED_PX = 5.0  # a smaller ball is all edge, and such blur then changes its colour more than its radius


@kernel
def expect(estimate: Array, world: World) -> tuple[Array, Array]:
    """The seven numbers, and their derivatives by the state."""
    state, metadata, h = estimate[x.MEAN], estimate[x.METADATA], world.half_exposure
    jacobian, terms, by_state = np.zeros((3, x.STATES)), np.zeros(9), np.zeros((9, x.STATES))
    if metadata[x.KIND] == x.SWING:
        a = swinging(state, metadata, h, jacobian)
    else:
        a = acceleration(state, metadata, learned_for(estimate, world.correction), jacobian)
    # Legendre's coefficients of a parabola, and of a ramp that lasts for w of the exposure's two halves.
    w = min(max(2 - (metadata[x.CLOCK] - metadata[x.IMPACT_TIME]) / h, 0.0), 2.0)
    by_delta_v = (h * w * w / 4, h * w * w * (w - 3) / 4, h * 5 / 16 * (w * (w - 2)) ** 2)
    # A string turns the ball appreciably within one exposure, which the next two terms of the series account for.
    turn = state[x.SPRING] * h * h
    by_position, by_velocity = (1.0, 0.0, 0.0), (h * (turn / 3 - 1), h * (1 - 0.6 * turn), h * turn / 3)
    by_accel = (h * h * (2 / 3 - turn * 2 / 15), h * h * (turn * 4 / 15 - 1), h * h * (1 / 3 - turn * 4 / 21))
    for k in range(3):
        for i in range(3):
            row, terms[3 * k + i] = by_state[3 * k + i], by_accel[k] * a[i]
            for j in range(x.STATES):
                row[j] = by_accel[k] * jacobian[i, j]
            for part, factor in (
                (x.POSITION, by_position[k]),
                (x.VELOCITY, by_velocity[k]),
                (x.DELTA_V, by_delta_v[k]),
            ):
                row[part + i] += factor
                terms[3 * k + i] += factor * state[part + i]
    for i in range(3):
        terms[3 + i] -= h * world.velocity[i]
    depth = max(terms[2], NEAREST_M)
    values, by_terms = np.empty(MEASURED), np.zeros((MEASURED, 9))
    for i in range(2):
        pixel, scale, by_depth = project(world.lens, terms, i)
        for k in range(3):
            values[2 * k + i] = scale * terms[3 * k + i] + by_depth * terms[3 * k + 2]
            by_terms[2 * k + i, 3 * k + i], by_terms[2 * k + i, 3 * k + 2] = scale, by_depth
        values[i] = pixel
        by_terms[2 + i, i] = -scale * terms[5] / depth
        by_terms[2 + i, 2] = -(by_depth * terms[5] + values[2 + i]) / depth
    values[LOG_RADIUS], by_terms[LOG_RADIUS, 2] = np.log(radius_at(world.lens, depth)) + state[x.SIZE], -1 / depth
    by_all = np.empty((MEASURED, x.STATES))
    combine(by_terms, by_state, 9, by_all)
    by_all[6, x.SIZE] = 1
    return values, by_all


@kernel
def edge_of(streak: Detection, world: World) -> float:
    """How many pixels too large its radius was read.

    The decoder blurs in linear light. What a camera blurs after its tone curve darkens an edge, which then seems to
    lie further towards the bright side.
    """
    colour = background = 1e-3
    for c in range(3):
        colour += LUMA[c] * max(colour_of(streak)[c], 0.0)
        background += LUMA[c] * max(background_of(streak)[c], 0.0)
    colour, background = colour ** (1 / GAMMA), background ** (1 / GAMMA)
    # Halfway between those levels the object seems to cover 1/2 - (GAMMA - 1) contrast / 4, to first order.
    shift = (GAMMA - 1) / 2 * (colour - background) / (colour + background) * streak.softness
    resolved = min(streak.radius / EDGED_PX, 1.0) ** 3
    return float(min(world.edge - TONE_BLUR_SHARE * shift * resolved, streak.radius / 2))


@kernel
def noise_of(streak: Detection, world: World) -> Array:
    """The covariance of a streak's seven numbers: its fit's, and what the decoder cannot get right."""
    ex, ey, length = axis_of(streak)
    radius, std, noise = streak.radius, stds_of(streak), np.zeros((MEASURED, MEASURED))
    # A short streak's length and direction are easily confused with the object's shape and the lens's blur.
    stubby = 0.3 * radius / (1 + (2 * length / radius) ** 2)
    floors = (
        (0.05 + 0.008 * radius + 0.005 * length, 0.05 + 0.008 * radius),
        (0.1 + stubby + world.exposure_std * length, 0.08 + stubby + 0.003 * length),
        (0.5 + 0.1 * radius + 0.03 * length, 0.15 + stubby + 0.01 * length),
    )
    # What is unexplained is often a shadow, a hand or a second colour, which mislead the whole fit. But a pattern
    # within a clean outline does not.
    unexplained = max(streak.residual - CLEAN_RESIDUAL, 0.0)
    if streak.residual > PLAIN_RESIDUAL:
        unexplained = min(unexplained, 0.05 + 3 * streak.outside)
    for k in range(3):
        inflation = (world.jitter * (1.0 if k else MEAN_INFLATION)) ** 2
        along = inflation * (std[2 * k] ** 2 + floors[k][0] ** 2 + (MISLEADING * unexplained * radius) ** 2)
        across = inflation * (std[2 * k + 1] ** 2 + floors[k][1] ** 2 + (MISLEADING * unexplained * radius) ** 2)
        noise[2 * k, 2 * k] = along * ex * ex + across * ey * ey
        noise[2 * k + 1, 2 * k + 1] = along * ey * ey + across * ex * ex
        noise[2 * k, 2 * k + 1] = noise[2 * k + 1, 2 * k] = (along - across) * ex * ey
    # What a disc leaves unexplained is often a shadow or a second colour, which mislead its radius most.
    noise[6, 6] = (1.5 * std[6] / radius) ** 2 + (0.01 + 0.1 / radius) ** 2 + (MISLEADING * unexplained) ** 2
    return noise


@kernel
def compare(estimate: Array, streak: Detection, noise: Array, world: World) -> tuple[float, float, Array, Array, Array]:
    """The log likelihood of a streak, whichever way time runs along it, and its squared Mahalanobis distance.

    Then what `correct` needs: the innovation, its inverse covariance and the derivatives.
    """
    values, jacobian = expect(estimate, world)
    shared, inverse = np.zeros((MEASURED, x.STATES)), np.empty((MEASURED, MEASURED))
    combine(jacobian, estimate, x.STATES, shared)
    for i in range(MEASURED):
        for j in range(i + 1):
            total = noise[i, j]
            for k in range(x.STATES):
                total += shared[i, k] * jacobian[j, k]
            inverse[i, j] = inverse[j, i] = total
    for i in range(2):
        for j in range(2):
            inverse[i, j] += values[SLOPE + i] * values[SLOPE + j] * (world.time_std / world.half_exposure) ** 2
    log_determinant = invert(inverse)
    log_radius = np.log(streak.radius - edge_of(streak, world))
    innovations, distances = np.empty((2, MEASURED)), np.zeros(2)
    for way in range(2):
        for i in range(LOG_RADIUS):
            innovations[way, i] = geometry_of(streak)[i] * (-1 if way and SLOPE <= i < BEND else 1) - values[i]
        innovations[way, 6] = log_radius - values[6]
        for i in range(MEASURED):
            for j in range(MEASURED):
                distances[way] += innovations[way, i] * inverse[i, j] * innovations[way, j]
    way = int(distances[1] < distances[0])
    if not log_determinant + distances[way] < np.inf:
        return -np.inf, np.inf, innovations[way], inverse, jacobian
    return -(distances[way] + log_determinant) / 2, distances[way], innovations[way], inverse, jacobian


@kernel
def correct(estimate: Array, innovation: Array, inverse: Array, jacobian: Array) -> None:
    """The Kalman update."""
    state, before = estimate[x.MEAN], np.zeros(x.STATES)
    shared, gain, by_state, learned = (
        np.zeros((MEASURED, x.STATES)),
        np.zeros((MEASURED, x.STATES)),
        np.zeros((x.STATES, MEASURED)),
        np.zeros((x.STATES, x.STATES)),
    )
    combine(jacobian, estimate, x.STATES, shared)
    combine(inverse, shared, MEASURED, gain)
    for i in range(x.STATES):
        before[i] = state[i]
        for k in range(MEASURED):
            state[i] += gain[k, i] * innovation[k]
            by_state[i, k] = shared[k, i]
    combine(by_state, gain, MEASURED, learned)
    for i in range(x.STATES):
        for j in range(i + 1):
            estimate[i, j] = estimate[j, i] = estimate[i, j] - (learned[i, j] + learned[j, i]) / 2
    for k in (x.DRAG, x.SPRING):
        # Neither can be negative. Whatever made up for a negative one is taken back with it.
        excess = min(state[k], 0.0) / (estimate[k, k] + 1e-12)
        for i in range(x.STATES):
            state[i] -= excess * estimate[k, i]
    state[x.DRAG], state[x.SPRING] = max(state[x.DRAG], 0.0), max(state[x.SPRING], 0.0)
    state[x.POSITION + 2] = max(state[x.POSITION + 2], NEAREST_M)
    _keep_scale_unknown(estimate, before)


@kernel
def _keep_scale_unknown(estimate: Array, before: Array) -> None:
    """Turn the covariance to follow the mean, as if the filter worked in units of the object's apparent size.

    One camera cannot tell a flight from a larger copy further away. A plain extended Kalman filter, linearised at a new
    point each time, comes to believe that it can, and its depth drifts.
    """
    state, by_depth, by_size = estimate[x.MEAN], np.zeros(x.STATES), np.zeros(x.STATES)
    for i in range(3):
        for part in (x.POSITION, x.VELOCITY, x.DELTA_V):
            by_depth[part + i] = state[part + i] / state[2] - before[part + i] / before[2]
        for part in (x.GRAVITY, x.SPIN):
            by_size[part + i] = state[part + i] - before[part + i]
    by_size[x.DRAG] = before[x.DRAG] - state[x.DRAG]
    shear(estimate, by_depth, i64(x.POSITION + 2))
    shear(estimate, by_size, i64(x.SIZE))
