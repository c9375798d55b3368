"""Optical flow from the background to a frame, on a coarse grid: pyramidal Lucas-Kanade, pooled where texture is weak.

Only the background's gradients pull, and an object is no part of the background, so the flow does not follow it.
"""

import cv2
import numpy as np

from fastobj_predictor.perception.carry import sources_of
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import f32, inlined, kernel

BLOCK = 16  # cells of the reduced image, on each side of a block of the grid
LEAST_SIDE = 20  # of the pyramid's smallest image
STEPS = (2, 1, 2)  # at half size, a quarter and an eighth; the reduced image's own size adds little
POOL_BLOCKS = 2  # to each side
PULL = 10.0  # what a block's neighbours count for, in pixels that have a full say
SMOOTHING = 0.5  # the share of a block's flow that gives way to its neighbours' before each step
HARSHNESS = 4.0  # towards a pixel that fits badly; less at coarse levels, where the flow is still far off
FAINT_LEVELS = 2.5  # per pixel: beyond the noise, a gradient needs this much to have half a say
# A block's normal equations, as sums over its pixels.
XX, XY, YY, PULL_X, PULL_Y = range(5)


def grid_for(shape: tuple[int, ...]) -> Array:
    """The middles of the blocks (rows, columns, xy) of a reduced image, in its cells."""
    ys, xs = ((np.arange(count := -(-side // BLOCK)) + 0.5) * side / count - 0.5 for side in shape)
    return np.dstack(np.meshgrid(xs, ys)).astype(np.float32)


def improve(flow: Array, reference: Array, image: Array, noise: float) -> None:
    """Make a guess of each block's shift from `reference` to `image` right, in place."""
    pyramid, equations = [(reference, image)], np.empty((*flow.shape[:2], 5), np.float32)
    while len(pyramid) <= len(STEPS) and (len(pyramid) == 1 or min(pyramid[-1][0].shape) >= 2 * LEAST_SIDE):
        pyramid.append((_halved(pyramid[-1][0]), _halved(pyramid[-1][1])))
    gain = cv2.mean(pyramid[-1][1])[0] / (cv2.mean(pyramid[-1][0])[0] + 1e-6)
    for level in range(len(pyramid) - 1, 0, -1):
        before, now = pyramid[level]
        for _ in range(STEPS[level - 1]):
            cv2.addWeighted(flow, 1 - SMOOTHING, cv2.blur(flow, (3, 3), None, (-1, -1), 1), SMOOTHING, 0, flow)
            moved = cv2.remap(before, sources_of(flow / 2**level, now.shape), None, cv2.INTER_LINEAR, None, 1)  # type: ignore[call-overload]
            gain = _equations(moved, now, flow, 2**level, gain, FAINT_LEVELS + noise / 2**level, equations)
            _step(flow, equations, 2**level)


def _halved(image: Array) -> Array:
    """Smoothed, so that a shift of a pixel or two is still linear."""
    return np.asarray(cv2.GaussianBlur(cv2.pyrDown(image), (3, 3), 0))


@kernel
def _equations(moved: Array, now: Array, flow: Array, scale: int, gain: float, faint: float, equations: Array) -> float:
    """Each pixel has at most one say, and less the worse it fits. What has come from beyond the edge has none.

    Returns a better gain, mostly by the plain parts.
    """
    (rows, columns), (down, across, _), u64 = now.shape, flow.shape, np.uint64
    sums, light, floor = np.empty((5, columns), f32), f32(gain), f32(faint**2)
    harshness = f32(HARSHNESS / scale**2)
    excess = level = f32(1e-6)
    for j in range(down):
        sums[:] = 0
        top, bottom = j * rows // down, (j + 1) * rows // down
        sinks, rises = max(flow[j, :, 1].max() / scale, 0), min(flow[j, :, 1].min() / scale, 0)
        for y in range(max(top, 1 + int(sinks + 0.5)), min(bottom, rows - 1 + int(rises - 0.5))):
            above, row, below, seen = moved[y - 1], moved[y], moved[y + 1], now[y]
            for x in range(u64(1), u64(columns - 1)):
                dx = f32(0.5) * light * (f32(row[x + u64(1)]) - f32(row[x - u64(1)]))
                dy, error = f32(0.5) * light * (f32(below[x]) - f32(above[x])), light * f32(row[x]) - f32(seen[x])
                steepness = floor + dx * dx + dy * dy
                say = steepness / (steepness + harshness * error * error) ** 2
                excess, level = excess + say * error, level + say * f32(row[x])
                sums[XX, x] += say * dx * dx
                sums[XY, x] += say * dx * dy
                sums[YY, x] += say * dy * dy
                sums[PULL_X, x] += say * dx * error
                sums[PULL_Y, x] += say * dy * error
        for i in range(across):
            left, right, shift = i * columns // across, (i + 1) * columns // across, flow[j, i, 0] / scale
            for k in range(5):
                total = f32(0)
                for x in range(max(left, int(shift + 1.5)), min(right, columns + int(shift - 1.5))):
                    total += sums[k, u64(x)]
                equations[j, i, k] = total
    return float(gain - excess / (level + f32(1)))


@kernel
def _step(flow: Array, equations: Array, scale: int) -> None:
    """Shift the whole image first, then each block's neighbourhood by what is left, and then the block itself."""
    down, across, _ = flow.shape
    totals = np.zeros((down + 1, across + 1, 5))  # an integral image
    for j in range(down):
        for i in range(across):
            for k in range(5):
                totals[j + 1, i + 1, k] = (
                    equations[j, i, k] + totals[j, i + 1, k] + totals[j + 1, i, k] - totals[j, i, k]
                )
    whole = _solved(totals, 0, down, 0, across, 0.0, 0.0)
    for j in range(down):
        for i in range(across):
            u, v = whole
            for reach in (POOL_BLOCKS, 0):
                top, left = max(j - reach, 0), max(i - reach, 0)
                u, v = _solved(totals, top, min(j + reach + 1, down), left, min(i + reach + 1, across), u, v)
            flow[j, i, 0] += scale * u
            flow[j, i, 1] += scale * v


@inlined
def _solved(totals: Array, top: int, bottom: int, left: int, right: int, u: float, v: float) -> tuple[float, float]:
    """The shift of those blocks together, which stays near (u, v) where they have no say."""
    a, b, c, d = totals[bottom, right], totals[top, right], totals[bottom, left], totals[top, left]
    xx, yy = a[XX] - b[XX] - c[XX] + d[XX] + PULL, a[YY] - b[YY] - c[YY] + d[YY] + PULL
    xy, pull_x = a[XY] - b[XY] - c[XY] + d[XY], a[PULL_X] - b[PULL_X] - c[PULL_X] + d[PULL_X] + PULL * u
    pull_y = a[PULL_Y] - b[PULL_Y] - c[PULL_Y] + d[PULL_Y] + PULL * v
    return (yy * pull_x - xy * pull_y) / (xx * yy - xy * xy), (xx * pull_y - xy * pull_x) / (xx * yy - xy * xy)
