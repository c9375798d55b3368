"""The background of a camera that moves: the last frame, carried along the optical flow, less what was new in it.

Parallax soon outdates anything older. At full size it is the present image itself, except where something is examined,
so only those places are ever warped.
"""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.perception.candidates import AXIS_X, AXIS_Y, HALF_LENGTH, HALF_WIDTH, X, Y, contains
from fastobj_predictor.perception.mask import EXPLAINED, STRENGTH
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import f32, inlined, kernel

KEPT_FRAMES = 3  # for how long what is new, but no object, is kept out of the background
KEPT_STRENGTH = 6  # it must differ this clearly, since what is warped again and again blurs and so stays new
HALO_CELLS = 2  # around a box, where a streak may go on too faintly to show
EXACT_CELLS = 6  # under a box of a larger half width, the nearest pixel will do
MISREGISTRATION = 0.25  # a cell's variance, over its squared gradient
UNSTEADY_VARIANCE = 8.0  # and what a moving camera's blur and compression add anywhere, in levels squared
_AGE_STEP = 16  # per frame; under an object it is 1


class Carried(NamedTuple):
    """The last full-size background, and the way from it to the present one."""

    old: Image
    sources: Array  # (rows, columns, xy): each cell's place in it, in cells
    gain: Array
    uncovered: Array  # which cells have been warped already


def sources_of(flow: Array, shape: tuple[int, ...]) -> Array:
    """For each pixel of an image of this shape, where a coarse flow has brought it from."""
    return np.asarray(cv2.subtract(_places(shape), cv2.resize(flow, shape[::-1])))


@functools.lru_cache(16)
def _places(shape: tuple[int, ...]) -> Array:
    return np.dstack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0]))).astype(np.float32)


def carry_cells(sources: Array, small: Array, gain: Array, mean: Array, ages: Array, before: Array) -> None:
    """Move the reduced background, its cells' ages and the last reduced frame to the present point of view."""
    moved = cv2.remap(cv2.merge([*mean, ages]), sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    cv2.split(moved, [*mean, ages])
    _complete(sources, small, gain, mean, ages, before)


@kernel
def _complete(sources: Array, small: Array, gain: Array, mean: Array, ages: Array, before: Array) -> None:
    """What has just come into view is background. The last frame differs from it only where that was kept back."""
    (rows, columns), last = ages.shape, before.copy()
    flat, usual = before.reshape(-1), mean.reshape(-1)
    for i in range(len(flat)):
        flat[i] = usual[i]
    for y in range(rows):
        for x, inward in ((0, 1), (columns - 1, -1)):
            while 0 <= x < columns and not (0 <= sources[y, x, 0] <= columns - 1 and 0 <= sources[y, x, 1] <= rows - 1):
                for c in range(3):
                    mean[c, y, x] = before[c, y, x] = min(small[c, y, x] / gain[c] + 0.5, 255)
                ages[y, x], x = 0, x + inward
        for x in range(columns if ages[y].max() else 0):
            if ages[y, x]:
                u, v = min(max(sources[y, x, 0], 0), columns - 1), min(max(sources[y, x, 1], 0), rows - 1)
                for c in range(3):
                    before[c, y, x] = last[c, np.uint64(v + 0.5), np.uint64(u + 0.5)]


@kernel
def expect_misregistration(green: Array, variance: Array) -> None:
    """A cell may be off by more, the steeper the background is there."""
    (rows, columns), u64 = green.shape, np.uint64
    for y in range(rows):
        above, row, below = green[max(y - 1, 0)], green[y], green[min(y + 1, rows - 1)]
        for x in range(u64(1), u64(columns - 1)):
            level = f32(row[x])
            steps = abs(f32(row[x - u64(1)]) - level) + abs(f32(row[x + u64(1)]) - level)
            steps += abs(f32(above[x]) - level) + abs(f32(below[x]) - level)
            variance[y, x] = f32(MISREGISTRATION / 4) * steps * steps + f32(UNSTEADY_VARIANCE)
        variance[y, 0], variance[y, columns - 1] = variance[y, 1], variance[y, columns - 2]


@kernel
def uncover(boxes: Array, carried: Carried, background: Image) -> None:
    """Warp the old background into this one, under those boxes."""
    (rows, columns), box = carried.uncovered.shape, np.empty(boxes.shape[1])
    k = len(background) // rows
    for i in range(len(boxes)):
        box[:], exact = boxes[i], boxes[i, HALF_WIDTH] < EXACT_CELLS * k
        box[HALF_LENGTH : HALF_WIDTH + 1] += HALO_CELLS * k + 0.5 * box[HALF_WIDTH]
        wide = abs(box[AXIS_X]) * box[HALF_LENGTH] + abs(box[AXIS_Y]) * box[HALF_WIDTH]
        tall = abs(box[AXIS_Y]) * box[HALF_LENGTH] + abs(box[AXIS_X]) * box[HALF_WIDTH]
        for y in range(max(int((box[Y] - tall) / k), 0), min(int((box[Y] + tall) / k) + 1, rows)):
            for x in range(max(int((box[X] - wide) / k), 0), min(int((box[X] + wide) / k) + 1, columns)):
                if not carried.uncovered[y, x] and contains(box, (x + 0.5) * k, (y + 0.5) * k, 1.0):
                    _warp_cell(carried.old, carried.sources, carried.gain, x, y, k, exact, background)
                    carried.uncovered[y, x] = 1


@inlined
def _warp_cell(old: Image, sources: Array, gain: Array, x: int, y: int, k: int, exact: bool, background: Image) -> None:
    (height, width, _), u64 = old.shape, np.uint64
    u, v = sources[y, x, 0] * k, sources[y, x, 1] * k
    inside = 0 <= u < width - k and 0 <= v < height - k
    for row in range(u64(k if inside and not exact else 0)):
        for column in range(u64(k)):
            for c in range(3):
                level = f32(old[u64(v + 0.5) + row, u64(u + 0.5) + column, c]) * gain[c]
                background[u64(y * k) + row, u64(x * k) + column, c] = np.int32(min(level + f32(0.5), f32(255)))
    if inside and exact:
        left, top, right, down = u64(u), u64(v), f32(u - int(u)), f32(v - int(v))
        for row in range(u64(k)):
            for column in range(u64(k)):
                i, j = top + row, left + column
                for c in range(3):
                    upper, lower = f32(old[i, j, c]), f32(old[i + u64(1), j, c])
                    upper += right * (f32(old[i, j + u64(1), c]) - upper)
                    lower += right * (f32(old[i + u64(1), j + u64(1), c]) - lower)
                    level = min((upper + down * (lower - upper)) * gain[c] + f32(0.5), f32(255))
                    background[u64(y * k) + row, u64(x * k) + column, c] = np.int32(level)


@kernel
def renew(
    image: Image, small: Array, mask: Array, carried: Carried, ages: Array, mean: Array, background: Image
) -> None:
    """Take the frame for the background, but not its objects, nor what has been new for only a short while."""
    (rows, columns), u8, u64, (old, sources, gain, uncovered) = ages.shape, np.uint8, np.uint64, carried
    k, now, usual, line = image.shape[0] // rows, image.reshape(-1), background.reshape(-1), 3 * image.shape[1]
    for y in range(rows):
        wrong = u8(0)
        for x in range(columns):
            cell = mask[y, x]
            age = u8(ages[y, x] + (1 if cell & EXPLAINED else _AGE_STEP))
            kept = (cell & (EXPLAINED | STRENGTH) >= KEPT_STRENGTH) & (age <= KEPT_FRAMES * _AGE_STEP)
            ages[y, x], wrong = age if kept else u8(0), u8(wrong | (u8(kept) ^ uncovered[y, x]))
        for c in range(3):
            for x in range(columns):
                level, seen = mean[c, y, x], small[c, y, x]
                mean[c, y, x] = level if ages[y, x] else seen
        for x in range(columns if wrong else 0):
            if ages[y, x] and not uncovered[y, x]:
                _warp_cell(old, sources, gain, x, y, k, True, background)
            elif uncovered[y, x] and not ages[y, x]:
                for row in range(y * k, y * k + k):
                    for at in range(u64(row * line + 3 * k * x), u64(row * line + 3 * k * (x + 1))):
                        usual[at] = now[at]
