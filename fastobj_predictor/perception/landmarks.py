"""Corners of the background, and a quick look at whether they are still where they were."""

import numpy as np

from fastobj_predictor.arrays import Array, Image
from fastobj_predictor.compiled import f32, kernel

GRID = (8, 6)  # one landmark in each cell, so that no person covers most of them
STILL_PX = 0.15  # less motion than this is left to the background's noise model
_SIDE = 9  # of the patch that is compared


@kernel
def find_landmarks(small: Array, mask: Array, least: float) -> Array:
    """In each cell of a grid, the best corner among a few places where nothing moves."""
    across, down = GRID
    found, count = np.empty((across * down, 2), np.float32), 0
    rows, columns = small.shape[0] - 12, small.shape[1] - 12
    for cell in range(across * down if min(rows, columns) > 24 else 0):
        left, top, best = 6 + cell % across * columns // across, 6 + cell // across * rows // down, least
        for y in range(top, top + rows // down, 4):
            for x in range(left, left + columns // across, 4):
                xx = xy = yy = 0
                for row in range(y - 2, y + 3, 1 if mask[y, x] == 0 else 9):
                    for column in range(x - 2, x + 3):
                        dx = np.int64(small[row, column + 1]) - np.int64(small[row, column - 1])
                        dy = np.int64(small[row + 1, column]) - np.int64(small[row - 1, column])
                        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
                corner = ((xx + yy) / 2 - np.sqrt((xx - yy) ** 2 / 4 + xy * xy)) / 100 + (xx + yy) / 2000
                if corner > best:
                    best, found[count, 0], found[count, 1] = corner, x, y
        count += best > least
    return found[:count]


@kernel
def cut_patches(behind: Image, places: Array) -> Array:
    """The green around each landmark, with a rim for its gradients."""
    patches = np.empty((len(places), _SIDE + 2, _SIDE + 2), np.uint8)
    for i in range(len(places)):
        for row in range(_SIDE + 2):
            for column in range(_SIDE + 2):
                patches[i, row, column] = behind[places[i, 1] + row - 5, places[i, 0] + column - 5, 1]
    return patches


@kernel
def mostly_moved(image: Image, patches: Array, places: Array, noise: float) -> bool:
    """Whether half of the landmarks have shifted, or no longer look the same. It costs a still camera microseconds."""
    moved, now = 0, np.empty((_SIDE, _SIDE), np.float32)
    for i in range(len(places)):
        if 2 * max(moved, i - moved - 1) >= len(places):
            break
        total = usual = f32(1e-3)
        for row in range(_SIDE):
            for column in range(_SIDE):
                now[row, column] = image[places[i, 1] + row - 4, places[i, 0] + column - 4, 1]
                total, usual = total + now[row, column], usual + f32(patches[i, row + 1, column + 1])
        pull_x = pull_y = steepness = squares = f32(0)
        for row in range(_SIDE):
            for column in range(_SIDE):
                dx = f32(0.5) * (f32(patches[i, row + 1, column + 2]) - f32(patches[i, row + 1, column]))
                dy = f32(0.5) * (f32(patches[i, row + 2, column + 1]) - f32(patches[i, row, column + 1]))
                change = now[row, column] * usual / total - f32(patches[i, row + 1, column + 1])
                pull_x, pull_y = pull_x + dx * change, pull_y + dy * change
                steepness, squares = steepness + dx * dx + dy * dy, squares + change * change
        moved += np.hypot(pull_x, pull_y) > STILL_PX * steepness or squares > 2 * steepness + 200 * noise**2
    return 2 * moved >= len(places)
