"""Joint refinement: Gauss-Newton steps of the physics and the decoder against the pixels of both frames."""

from typing import NamedTuple

import numpy as np

from fastobj_predictor.imagery.blur import ROUND, load_points, patterns
from fastobj_predictor.papers.two_frames.flight import PIXEL, RADIUS, START, TIME, TURN, Air, fold, trace
from fastobj_predictor.perception import decoder
from fastobj_predictor.perception.decoder import CAPACITY, GRADIENT
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.support.algebra import invert, product
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

PATTERNS = 4  # the decoder's first: even, a dome and two tilts. A room's model stores these.
SETTLED_PX = 0.04  # a step this small ends the fit
LONGEST_STEP, LONGEST_SHUTTER_STEP = 0.8, 0.15  # in radii and frames; the derivatives hold no further
LEAST_SHUTTER = 0.02  # of the frame time
DAMPING = 1e-4  # keeps the equations solvable when two flights are one


class Evidence(NamedTuple):
    """The pixels that are looked at: those of the first frame, then those of the second."""

    x: Array
    y: Array
    first: int  # how many are the first frame's
    background: Array  # (N, 3) in linear light
    weight: Array  # (N, 3) levels per unit of light
    softness: float  # px


@kernel
def fit(
    air: Air,
    seen: Evidence,
    change: Array,
    launches: Array,
    appearances: Array,
    shutter: float,
    steps: int,
    outlier: float,
) -> tuple[float, float, Array]:
    """Improve `launches` in place, and the shutter that they share, so that they explain `change` (N, 3, in levels).

    Returns the cost, in which errors far above `outlier` lose their pull; the shutter; and what is left unexplained.
    """
    size, settled = 4 * len(launches) + 1, False
    for step in range(steps + 1):
        last = step == steps or settled
        left, jacobian = change.copy(), np.zeros((len(launches), 0 if last else len(change), 5), np.float32)
        for k in range(len(launches)):
            _explain(air, seen, launches[k], appearances[k], shutter, left, jacobian[k])
        if last:
            break
        matrix, vector = _normal_equations(seen, appearances, left, jacobian, outlier)
        if invert(matrix) == np.inf:
            break
        move, largest = product(matrix, vector), 1e-9  # in radii
        for i in range(size - 1):
            largest = max(largest, abs(move[i, 0]) / air.world.lens[4])
        share = min(1.0, LONGEST_STEP / largest)
        for k in range(len(launches)):
            for i in range(4):
                launches[k, i + i // 2] += share * move[4 * k + i, 0]
            fold(launches[k], air.world.surfaces, np.sqrt(dot(launches[k, 3:], launches[k, 3:])))
        shutter += min(max(share * move[-1, 0], -LONGEST_SHUTTER_STEP), LONGEST_SHUTTER_STEP)
        shutter = min(max(shutter, LEAST_SHUTTER), 1.0)
        settled = largest * air.world.lens[4] * air.world.lens[0] < SETTLED_PX * launches[0, 2]
    cost = 0.0
    for n in range(len(left)):
        error = left[n, 0] ** 2 + left[n, 1] ** 2 + left[n, 2] ** 2
        cost += error * outlier / (error + outlier)
    return cost, shutter, left


@kernel
def _normal_equations(
    seen: Evidence, appearances: Array, left: Array, jacobian: Array, outlier: float
) -> tuple[Array, Array]:
    """The unknowns are x, y and their speeds for each object, then the shutter."""
    size = 4 * len(appearances) + 1
    matrix, vector = np.zeros((size, size)), np.zeros((size, 1))
    row, places = np.empty(size), np.empty(size, np.int64)
    for n in range(len(left)):
        for c in range(3):
            count, by_shutter = 0, 0.0
            for k in range(len(appearances)):
                if jacobian[k, n, 0] != 0 or jacobian[k, n, 1] != 0:
                    contrast = seen.weight[n, c] * (appearances[k, 0, c] - seen.background[n, c])
                    for i in range(4):
                        row[count + i], places[count + i] = contrast * jacobian[k, n, i], 4 * k + i
                    count, by_shutter = count + 4, by_shutter + contrast * jacobian[k, n, 4]
            if count == 0:
                break
            trust = outlier / (outlier + left[n, 0] ** 2 + left[n, 1] ** 2 + left[n, 2] ** 2)
            row[count], places[count] = by_shutter, size - 1
            for i in range(count + 1):
                vector[places[i], 0] += trust * row[i] * left[n, c]
                for j in range(i + 1):
                    matrix[places[i], places[j]] += trust * row[i] * row[j]
    for i in range(size):
        matrix[i, i] += DAMPING * matrix[i, i] + outlier
        for j in range(i):
            matrix[j, i] = matrix[i, j]
    return matrix, vector


@kernel
def _explain(
    air: Air, seen: Evidence, launch: Array, appearance: Array, shutter: float, left: Array, jacobian: Array
) -> None:
    """Take one object's two streaks out of `left`, and fill in the derivatives of their coverage, if asked."""
    half = shutter / 2
    corners = trace(air, launch, np.array([-half, 0.0, half, 1 - half, 1.0, 1 + half]))
    for frame in range(2):
        path, count, radius = np.empty((len(corners), corners.shape[1])), 0, 1.0
        low_x = low_y = np.inf
        high_x = high_y = -np.inf
        for k in range(len(corners)):
            if abs(corners[k, TIME] - frame) < half + 1e-9:
                for i in range(corners.shape[1]):
                    path[count, i] = corners[k, i]
                px, py, radius = corners[k, PIXEL], corners[k, PIXEL + 1], corners[k, RADIUS]
                low_x, high_x, low_y, high_y = min(low_x, px), max(high_x, px), min(low_y, py), max(high_y, py)
                path[count, TIME], count = (corners[k, TIME] - frame) / half, count + 1
        softness, path = min(seen.softness, radius / 2), path[:count]
        near, count, reach = np.empty((3, len(left)), np.int64), 0, radius + softness
        for n in range(frame * seen.first, len(left) if frame else seen.first):
            if low_x - reach < seen.x[n] < high_x + reach and low_y - reach < seen.y[n] < high_y + reach:
                near[0, count], near[1, count], near[2, count], count = seen.x[n], seen.y[n], n, count + 1
        x, y, index = near[0, :count], near[1, :count], near[2, :count]
        blurred = patterns(x, y, path, radius, softness, ROUND)
        for i in range(count):
            for c in range(3):
                light = -blurred[0, i] * seen.background[index[i], c]
                for k in range(PATTERNS):
                    light += blurred[k, i] * appearance[k, c]
                left[index[i], c] -= light * seen.weight[index[i], c]
        if len(jacobian):
            _add_jacobian(x, y, index, path, frame - START, half, radius, softness, jacobian)


@kernel
def _add_jacobian(
    x: Array, y: Array, index: Array, path: Array, age: float, half: float, radius: float, soft: float, jacobian: Array
) -> None:
    """Leg by leg, as a bounce turns them: the decoder gives the derivatives by both ends of a leg."""
    buffer = np.empty(decoder.BUFFER_SIZE, np.float32)
    for first in range(0, len(x), CAPACITY):
        count = load_points(buffer, x, y, first)
        for leg in range(len(path) - 1):
            a, b = path[leg], path[leg + 1]
            if b[TIME] - a[TIME] < 1e-4:
                continue
            # The first coefficient shifts the leg, and the second stretches it in proportion to the time.
            vx, vy = (b[PIXEL] - a[PIXEL]) / (b[TIME] - a[TIME]), (b[PIXEL + 1] - a[PIXEL + 1]) / (b[TIME] - a[TIME])
            shape = np.array([a[TIME], 1.0, a[TIME], 0.0, b[TIME], 1.0, b[TIME], 0.0]).reshape(2, 4)
            middle_x, middle_y = a[PIXEL] - vx * a[TIME], a[PIXEL + 1] - vy * a[TIME]
            decoder.sweep(buffer, count, shape, np.array([middle_x, middle_y, vx, vy, 0.0, 0.0, radius, soft]))
            for i in range(count):
                n, shift_x, shift_y = index[first + i], buffer[GRADIENT + i], buffer[GRADIENT + CAPACITY + i]
                stretch_x, stretch_y = buffer[GRADIENT + 2 * CAPACITY + i], buffer[GRADIENT + 3 * CAPACITY + i]
                for c in range(2):
                    shift = shift_x * a[TURN + c] + shift_y * a[TURN + 2 + c]
                    jacobian[n, c] += shift
                    jacobian[n, 2 + c] += age * shift + half * (stretch_x * a[TURN + c] + stretch_y * a[TURN + 2 + c])
                jacobian[n, 4] += (stretch_x * vx + stretch_y * vy) / (2 * half)
