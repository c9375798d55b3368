"""Refinement: a few Gauss-Newton steps of the decoder against the pixels, starting from the encoder's answer."""

import numpy as np

from fastobj_predictor.algebra import assign, invert, product, sandwich
from fastobj_predictor.arrays import Array
from fastobj_predictor.compiled import f32, i64, kernel
from fastobj_predictor.perception import decoder, samples
from fastobj_predictor.perception import streak as s
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.normal_equations import SIZE, normal_equations

MOST_STEPS = 7
SETTLED_PX = 0.06  # a step this small ends the fit
SETTLED_SQUARE = 3.0  # and so does one that is well within the error bars of its twelve numbers
ENCODER_DOUBT = 2.0  # the encoder saw the same pixels, so as a prior its error bars are widened
NOISE_CELL = 4.0  # compression makes about this many samples share their noise
MISFIT_PATCHES = 30.0  # what the model leaves unexplained varies in about this many independent patches
BENT = 0.12  # of the radius: with more bend than this, other shapes are tried


def _kinked(at: float) -> Array:
    """Two straight legs that meet at the time `at`."""
    return np.array([[tau, 1, tau, 1.6 * (abs(tau - at) + at * tau - (1 + at * at) / 2)] for tau in (-1, at, 1)])


def _readouts(shape: Array) -> Array:
    """The matrix from a shape's coefficients to the mean, slope, bend and middle of its path."""
    path = np.column_stack([np.interp(np.linspace(-1, 1, 201), shape[:, 0], weights) for weights in shape[:, 1:].T])
    return np.vstack([s.legendre(path), path[100]])


# Every fit starts with the first. An arc is a curving flight; a kink is a bounce inside the exposure.
_SHAPES = (_kinked(0.0), decoder.ARC, _kinked(-0.45), _kinked(0.45))
_READOUTS = np.array([_readouts(shape) for shape in _SHAPES])


@kernel
def refine(view: View, streak: Array, others: Array, steps: int, outline: int = 0) -> None:
    """Fit a streak in place, with `others` drawn behind it. With no steps, only its colour and misfit are read.

    With `outline`, it is fitted to its silhouette, and its colour and misfit mean nothing.
    """
    sheet, start = np.empty(SIZE, np.float32), streak.copy()
    numbers = streak[: s.FITTED].copy()
    for _ in range(3):
        (count, stride), before = samples.gather(view, streak, others, sheet), streak.copy()
        if count < 12:
            streak[s.GAIN] = 0
            return
        if outline:
            samples.flatten(sheet, count, view.noise)
        outlier = _read_colour(sheet, count, numbers, streak[s.BEHIND :])
        scales = np.array([outlier, 2 * (view.noise + 0.5) ** 2])
        cost, covariance, figures = _fit(sheet, count, _SHAPES[0], numbers, start, scales, steps, i64(1))
        best = 0
        if steps and np.hypot(numbers[s.BEND], numbers[s.BEND + 1]) > BENT * numbers[s.RADIUS] + 0.5:
            first = numbers.copy()
            for shape in range(1, len(_SHAPES)):
                trial = first.copy()
                outcome = _fit(sheet, count, _SHAPES[shape], trial, start, scales, i64(1), i64(0))
                if outcome[0] < cost:
                    best, numbers, cost = shape, trial, outcome[0]
            if best:
                _, covariance, figures = _fit(sheet, count, _SHAPES[best], numbers, start, scales, i64(3), i64(0))
        _write(streak, numbers, covariance, _READOUTS[best], steps > 0)
        streak[s.MISFIT], streak[s.GAIN] = figures[0], figures[1] * stride**2
        moved = abs(streak[s.RADIUS] - before[s.RADIUS])
        for k in (s.MEAN, s.SLOPE):
            moved += np.hypot(streak[k] - before[k], streak[k + 1] - before[k + 1])
        if moved < samples.margin_of(before):  # otherwise it has outgrown its samples
            break
    streak[s.SPILL] = _spill(sheet, count) if streak[s.MISFIT] > s.PLAIN_MISFIT else 0.0
    _mind_border(streak, view.image.shape[1], view.image.shape[0])


@kernel
def _spill(sheet: Array, count: int) -> float:
    """A pattern misfits inside the outline. A piece of something larger goes on beyond it."""
    inside = outside = covered = bare = f32(1e-6)
    for i in range(count):
        cover, square = sheet[decoder.COVERAGE + i], samples.change_square(sheet, i)
        beyond = f32(1) if cover < 0.01 else f32(0)
        inside, covered, outside, bare = (
            inside + cover * square,
            covered + cover,
            outside + beyond * square,
            bare + beyond,
        )
    return float(outside / bare / (inside / covered))


@kernel
def _mind_border(streak: Array, width: int, height: int) -> None:
    """A streak that reaches the picture's edge may go on beyond it."""
    room = np.inf
    for c, size in enumerate((width, height)):
        middle, reach = streak[s.MEAN + c], abs(streak[s.SLOPE + c])
        room = min(room, middle - reach, size - 1 - middle - reach)
    cut = min(max(1 - room / streak[s.RADIUS], 0.0), 1.0)
    s.doubt_length(streak, cut * (s.axis_of(streak)[2] + 0.2 * streak[s.RADIUS]))
    for k in (1, 3, 6):
        streak[s.STD + k] = np.hypot(streak[s.STD + k], 0.2 * cut**2 * streak[s.RADIUS])


@kernel
def _read_colour(sheet: Array, count: int, numbers: Array, behind: Array) -> float:
    """Solve for the colour, in which the model is linear. Returns the squared error beyond which a pixel is foreign."""
    decoder.sweep(sheet, count, _SHAPES[0], numbers)
    squares, covered = 0.0, 1e-6
    for i in range(count):
        covered += sheet[decoder.COVERAGE + i]
    for c in range(3):
        weight = moment = energy = hidden = f32(0)
        for i in range(count):
            cover, levels = sheet[decoder.COVERAGE + i], sheet[samples.WEIGHT + c * decoder.SHEET + i]
            change = sheet[samples.CHANGE + c * decoder.SHEET + i]
            weight += (cover * levels) ** 2
            moment += cover * levels * levels * (change + cover * sheet[samples.BEHIND + c * decoder.SHEET + i])
            hidden += cover * sheet[samples.BEHIND + c * decoder.SHEET + i]
            energy += cover * (change * levels) ** 2
        numbers[s.COLOUR + c] = min(max(moment / (weight + 1e-6), 0.0), 1.5)
        squares, behind[c] = squares + energy, hidden / covered
    return 0.25 * squares / covered + 60


@kernel
def _fit(
    sheet: Array, count: int, shape: Array, numbers: Array, start: Array, scales: Array, steps: int, swept: int
) -> tuple[float, Array, tuple[float, float]]:
    """Improve `numbers` in place. Returns the cost to be expected there, the covariance, and the misfit and gain.

    If `swept`, the sheet holds their coverage already.
    """
    outlier, noise = scales[0], scales[1]
    usual, precision = _prior(start)
    matrix, vector = np.empty((s.FITTED, s.FITTED)), np.empty(s.FITTED)
    for step in range(max(steps, 1)):
        if step or not swept:
            decoder.sweep(sheet, count, shape, numbers)
        cost, left, whole = normal_equations(sheet, count, numbers, outlier, matrix, vector)
        even = min(cost / count, noise)
        variance = (NOISE_CELL * even + (cost - even * count) / MISFIT_PATCHES) / 2 + 0.1
        for i in range(s.FITTED):
            vector[i] /= variance
            for j in range(s.FITTED):
                matrix[i, j] = matrix[i, j] / variance + precision[i, j]
                vector[i] += precision[i, j] * (usual[j] - numbers[j])
        if invert(matrix) == np.inf:
            return np.inf, matrix, (1.0, 0.0)
        change, largest = product(matrix, vector.reshape(-1, 1)), 0.0
        for i in range(s.COLOUR):
            largest = max(largest, abs(change[i, 0]) / (1 if i < s.SLOPE or i >= s.RADIUS else 3))
        share = min(1.0, (0.5 * numbers[s.RADIUS] + 0.5) / (largest + 1e-9)) if step < steps else 0.0
        promise = 0.0  # the step's squared length, in standard deviations
        for i in range(s.FITTED):
            numbers[i] += share * change[i, 0]
            promise += vector[i] * change[i, 0]
        cost -= variance * promise * share * (2 - share)
        numbers[s.RADIUS] = min(max(numbers[s.RADIUS], 0.4 * start[s.RADIUS], 0.8), 2.5 * start[s.RADIUS])
        numbers[s.SOFTNESS] = min(max(numbers[s.SOFTNESS], 0.4), 0.6 * numbers[s.RADIUS] + 0.2)
        if largest < SETTLED_PX * max(1.0, numbers[s.RADIUS] / 10) or promise < SETTLED_SQUARE:
            break
    return cost, matrix, (min(left / (whole + 1e-6), 1.0), whole - left)


@kernel
def _prior(start: Array) -> tuple[Array, Array]:
    """What is believed before the fit: about what the encoder said, little bend, a sharp edge and a real colour."""
    usual, precision = start[: s.FITTED].copy(), np.zeros((s.FITTED, s.FITTED))
    x, y, length = s.axis_of(start)
    for k in (s.MEAN, s.SLOPE, s.BEND):
        along, across = ENCODER_DOUBT * start[s.STD + k] + 0.3, ENCODER_DOUBT * start[s.STD + k + 1] + 0.3
        if k == s.BEND:
            along, across = 0.1 * length + 0.2, 0.2 * length + 0.2
        along, across = 1 / along**2, 1 / across**2
        precision[k, k], precision[k + 1, k + 1] = along * x * x + across * y * y, along * y * y + across * x * x
        precision[k, k + 1] = precision[k + 1, k] = (along - across) * x * y
    precision[s.RADIUS, s.RADIUS] = (ENCODER_DOUBT * start[s.STD + 6]) ** -2
    usual[s.SOFTNESS], precision[s.SOFTNESS, s.SOFTNESS] = s.SHARP_EDGE_PX, (0.3 + 0.03 * start[s.RADIUS]) ** -2
    usual[s.SHADING], precision[s.SHADING, s.SHADING] = 0.0, 0.15**-2
    for c in range(s.COLOUR, s.SHADING):
        usual[c], precision[c, c] = 0.4, 0.4**-2
    return usual, precision


@kernel
def _write(streak: Array, numbers: Array, covariance: Array, readouts: Array, fitted: bool) -> None:
    assign(streak[s.RADIUS : s.FITTED], numbers[s.RADIUS :])
    if not fitted:
        return
    terms = product(readouts, numbers[: s.RADIUS].reshape(3, 2))
    assign(streak[: s.RADIUS], terms[:3])
    assign(streak[s.CENTRE : s.CENTRE + 2], terms[3])
    x, y, _ = s.axis_of(streak)
    turn = np.zeros((7, s.FITTED))
    for k in (s.MEAN, s.SLOPE, s.BEND):
        turn[k, k], turn[k, k + 1], turn[k + 1, k], turn[k + 1, k + 1] = x, y, -y, x
    turn[6, s.RADIUS] = 1
    turned = sandwich(turn, covariance)
    for k in range(7):
        streak[s.STD + k] = np.sqrt(turned[k, k])
