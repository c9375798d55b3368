"""Refinement: a few Gauss-Newton steps of the decoder against the pixels, starting from the encoder's answer."""

import numpy as np

from fastobj_predictor.perception import decoder, samples
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.decoder import BEND, COLOUR, PARAMETERS, RADIUS, SHADING, SLOPE, SOFTNESS
from fastobj_predictor.perception.detection import (
    PLAIN_RESIDUAL,
    SHARP_EDGE_PX,
    Detection,
    axis_of,
    geometry_of,
    legendre,
    set_stds,
    stds_if_cut,
    stds_of,
)
from fastobj_predictor.perception.normal_equations import SIZE, normal_equations
from fastobj_predictor.support.algebra import invert, product, sandwich
from fastobj_predictor.support.arrays import Array, Row
from fastobj_predictor.support.compiled import f32, i64, kernel

MOST_STEPS = 7
SETTLED_PX = 0.06  # a step this small ends the fit
SETTLED_SQUARE = 3.0  # and so does one that is well within the error bars of its numbers
ENCODER_INFLATION = 2.0  # the encoder saw the same pixels, so as a prior its error bars are widened
NOISE_CELL = 4.0  # compression makes about this many samples share their noise
RESIDUAL_PATCHES = 30.0  # what the model leaves unexplained varies in about this many independent patches
SHADING_STDS = (0.15, 0.5, 0.28, 0.15, 0.15)  # of the shading's terms, about those of a light overhead, to either side
SHADING_TAIL = 0.3  # their prior is Student's t, so that a low sun is not read as a smaller ball
RESOLVED_PX = 6.0  # below this radius, shading is ever harder to tell from size and place
BENT = 0.12  # of the radius: with more bend than this, other shapes are tried


def _kinked(at: float) -> Array:
    """Two straight legs that meet at the time `at`."""
    return np.array([[tau, 1, tau, 1.6 * (abs(tau - at) + at * tau - (1 + at * at) / 2)] for tau in (-1, at, 1)])


def _readouts(shape: Array) -> Array:
    """The matrix from a shape's coefficients to the mean, slope, bend and middle of its path."""
    path = np.column_stack([np.interp(np.linspace(-1, 1, 201), shape[:, 0], weights) for weights in shape[:, 1:].T])
    return np.vstack([legendre(path), path[100]])


# Every fit starts with the first. An arc is a curving flight; a kink is a bounce inside the exposure.
_SHAPES = (_kinked(0.0), decoder.ARC, _kinked(-0.45), _kinked(0.45))
_READOUTS = np.array([_readouts(shape) for shape in _SHAPES])


@kernel
def refine(view: View, streaks: Array, which: int, steps: int, outline: int) -> None:
    """Fit one streak in place, with the others drawn behind it. With no steps, only its colour and residual are read.

    With `outline`, it is fitted to its silhouette, and its colour and residual mean nothing.
    """
    buffer, streak = np.empty(SIZE, np.float32), streaks[which]
    numbers, prior = decoder.parameters_of(streak), _prior(streak)
    for _ in range(3):
        count, stride = samples.gather(view, streaks, which, buffer)
        before, margin = geometry_of(streak), samples.margin_of(streak)
        if count < 12:
            streak.explained = 0
            return
        if outline:
            samples.flatten(buffer, count, view.noise)
        outlier = _read_colour(buffer, count, numbers, streak)
        scales = np.array([outlier, 2 * (view.noise + 0.5) ** 2])
        cost, covariance, figures = _fit(buffer, count, _SHAPES[0], numbers, prior, scales, steps, i64(1))
        best = 0
        if steps and np.hypot(numbers[BEND], numbers[BEND + 1]) > BENT * numbers[RADIUS] + 0.5:
            first = numbers.copy()
            for shape in range(1, len(_SHAPES)):
                trial = first.copy()
                outcome = _fit(buffer, count, _SHAPES[shape], trial, prior, scales, i64(1), i64(0))
                if outcome[0] < cost:
                    best, numbers, cost = shape, trial, outcome[0]
            if best:
                _, covariance, figures = _fit(buffer, count, _SHAPES[best], numbers, prior, scales, i64(3), i64(0))
        _write(streak, numbers, covariance, _READOUTS[best], steps > 0)
        streak.residual, streak.explained = figures[0], figures[1] * stride**2
        moved = abs(streak.radius - before[RADIUS]) + np.hypot(streak.x - before[0], streak.y - before[1])
        moved += np.hypot(streak.slope_x - before[SLOPE], streak.slope_y - before[SLOPE + 1])
        if moved < margin:  # otherwise it has outgrown its samples
            break
    streak.outside = _outside(buffer, count) if streak.residual > PLAIN_RESIDUAL else 0.0
    _mind_border(streak, view.image.shape[1], view.image.shape[0])


@kernel
def _outside(buffer: Array, count: int) -> float:
    """A pattern misfits inside the outline. A piece of something larger goes on beyond it."""
    inside = outside = covered = bare = f32(1e-6)
    for i in range(count):
        cover, square = buffer[decoder.COVERAGE + i], samples.change_square(buffer, i)
        beyond = f32(1) if cover < 0.01 else f32(0)
        inside, covered = inside + cover * square, covered + cover
        outside, bare = outside + beyond * square, bare + beyond
    return float(outside / bare / (inside / covered))


@kernel
def _mind_border(streak: Row, width: int, height: int) -> None:
    """A streak that reaches the image's edge may go on beyond it."""
    across, down = min(streak.x, width - 1 - streak.x), min(streak.y, height - 1 - streak.y)
    room = min(across - abs(streak.slope_x), down - abs(streak.slope_y))
    cut = min(max(1 - room / streak.radius, 0.0), 1.0)
    aside = 0.2 * cut**2 * streak.radius
    set_stds(streak, stds_if_cut(streak, cut * (axis_of(streak)[2] + 0.2 * streak.radius), aside, 0.0))
    streak.radius_std = np.hypot(streak.radius_std, aside)


@kernel
def _read_colour(buffer: Array, count: int, numbers: Array, streak: Row) -> float:
    """Solve for the colour, in which the model is linear. Returns the squared error beyond which a pixel is foreign."""
    decoder.sweep(buffer, count, _SHAPES[0], numbers)
    squares, covered, background, shading = 0.0, 1e-6, np.empty(3), decoder.shading_in(numbers)
    for i in range(count):
        covered += buffer[decoder.COVERAGE + i]
    for c in range(3):
        weight = moment = energy = hidden = f32(0)
        for i in range(count):
            cover, levels = buffer[decoder.COVERAGE + i], buffer[samples.WEIGHT + c * decoder.CAPACITY + i]
            lit = decoder.lit(buffer, i, shading)
            change = buffer[samples.CHANGE + c * decoder.CAPACITY + i]
            weight += (lit * levels) ** 2
            moment += lit * levels * levels * (change + cover * buffer[samples.BACKGROUND + c * decoder.CAPACITY + i])
            hidden += cover * buffer[samples.BACKGROUND + c * decoder.CAPACITY + i]
            energy += cover * (change * levels) ** 2
        numbers[COLOUR + c] = min(max(moment / (weight + 1e-6), 0.0), 1.5)
        squares, background[c] = squares + energy, hidden / covered
    streak.background_blue, streak.background_green, streak.background_red = background[0], background[1], background[2]
    return 0.25 * squares / covered + 60


@kernel
def _fit(
    buffer: Array,
    count: int,
    shape: Array,
    numbers: Array,
    prior: tuple[Array, Array],
    scales: Array,
    steps: int,
    swept: int,
) -> tuple[float, Array, tuple[float, float]]:
    """Improve `numbers` in place. Returns the expected cost there, the covariance, the residual and what is explained.

    If `swept`, the buffer holds their coverage already.
    """
    outlier, noise = scales[0], scales[1]
    usual, precision = prior
    matrix, vector = np.empty((PARAMETERS, PARAMETERS)), np.empty(PARAMETERS)
    for step in range(max(steps, 1)):
        if step or not swept:
            decoder.sweep(buffer, count, shape, numbers)
        cost, left, whole = normal_equations(buffer, count, numbers, outlier, matrix, vector)
        even = min(cost / count, noise)
        variance = (NOISE_CELL * even + (cost - even * count) / RESIDUAL_PATCHES) / 2 + 0.1
        for i in range(PARAMETERS):
            vector[i] /= variance
            held = 1 / (1 + SHADING_TAIL * (i >= SHADING) * precision[i, i] * (usual[i] - numbers[i]) ** 2)
            for j in range(PARAMETERS):
                matrix[i, j] = matrix[i, j] / variance + held * precision[i, j]
                vector[i] += held * precision[i, j] * (usual[j] - numbers[j])
        if invert(matrix) == np.inf:
            return np.inf, matrix, (1.0, 0.0)
        change, largest = product(matrix, vector.reshape(-1, 1)), 0.0
        for i in range(COLOUR):
            largest = max(largest, abs(change[i, 0]) / (1 if i < SLOPE or i >= RADIUS else 3))
        share = min(1.0, (0.5 * numbers[RADIUS] + 0.5) / (largest + 1e-9)) if step < steps else 0.0
        step_nis = 0.0  # the step's squared length, in standard deviations
        for i in range(PARAMETERS):
            numbers[i] += share * change[i, 0]
            step_nis += vector[i] * change[i, 0]
        cost -= variance * step_nis * share * (2 - share)
        numbers[RADIUS] = min(max(numbers[RADIUS], 0.4 * usual[RADIUS], 0.8), 2.5 * usual[RADIUS])
        numbers[SOFTNESS] = min(max(numbers[SOFTNESS], 0.4), 0.6 * numbers[RADIUS] + 0.2)
        if largest < SETTLED_PX * max(1.0, numbers[RADIUS] / 10) or step_nis < SETTLED_SQUARE:
            break
    return cost, matrix, (min(left / (whole + 1e-6), 1.0), whole - left)


@kernel
def _prior(start: Detection) -> tuple[Array, Array]:
    """What is expected before the fit: about what the encoder said, little bend, a sharp edge and a real colour."""
    usual, precision = decoder.parameters_of(start), np.zeros((PARAMETERS, PARAMETERS))
    (x, y, length), stds = axis_of(start), stds_of(start)
    for k in (0, SLOPE, BEND):
        along, across = ENCODER_INFLATION * stds[k] + 0.3, ENCODER_INFLATION * stds[k + 1] + 0.3
        if k == BEND:
            along, across = 0.1 * length + 0.2, 0.2 * length + 0.2
        along, across = 1 / along**2, 1 / across**2
        precision[k, k], precision[k + 1, k + 1] = along * x * x + across * y * y, along * y * y + across * x * x
        precision[k, k + 1] = precision[k + 1, k] = (along - across) * x * y
    precision[RADIUS, RADIUS] = (ENCODER_INFLATION * start.radius_std) ** -2
    usual[SOFTNESS], precision[SOFTNESS, SOFTNESS] = SHARP_EDGE_PX, (0.3 + 0.03 * start.radius) ** -2
    spread = start.shading_spread * min(start.radius / RESOLVED_PX, 1.0) ** 2
    for k, std in enumerate(SHADING_STDS):
        precision[SHADING + k, SHADING + k] = (spread * std) ** -2
    for c in range(COLOUR, SHADING):
        usual[c], precision[c, c] = 0.4, 0.4**-2
    return usual, precision


@kernel
def _write(streak: Row, numbers: Array, covariance: Array, readouts: Array, fitted: bool) -> None:
    streak.radius, streak.softness, streak.dome = numbers[RADIUS], numbers[SOFTNESS], numbers[SHADING]
    streak.tilt_x, streak.tilt_y = numbers[SHADING + 1], numbers[SHADING + 2]
    streak.saddle_x, streak.saddle_diagonal = numbers[SHADING + 3], numbers[SHADING + 4]
    streak.blue, streak.green, streak.red = numbers[COLOUR], numbers[COLOUR + 1], numbers[COLOUR + 2]
    if not fitted:
        return
    terms = product(readouts, numbers[:RADIUS].reshape(3, 2))
    streak.x, streak.y, streak.slope_x, streak.slope_y = terms[0, 0], terms[0, 1], terms[1, 0], terms[1, 1]
    streak.bend_x, streak.bend_y, streak.centre_x, streak.centre_y = terms[2, 0], terms[2, 1], terms[3, 0], terms[3, 1]
    x, y, _ = axis_of(streak)
    turn = np.zeros((7, PARAMETERS))
    for k in (0, SLOPE, BEND):
        turn[k, k], turn[k, k + 1], turn[k + 1, k], turn[k + 1, k + 1] = x, y, -y, x
    turn[6, RADIUS] = 1
    stds = np.sqrt(np.diag(sandwich(turn, covariance)))
    set_stds(streak, (stds[0], stds[1], stds[2], stds[3], stds[4], stds[5], stds[6]))
