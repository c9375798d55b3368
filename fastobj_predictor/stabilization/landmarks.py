"""Corners of the background, and a quick look at whether they are still where they were."""

import numpy as np

from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import f32, i64, kernel

GRID = (8, 6)  # one landmark in each cell, so that no person covers most of them
STILL_PX = 0.15  # less motion than this is left to the background's noise model
# The weaker squared gradient around a landmark, in levels per cell: the least beyond the noise's, and what has a full
# say. Faint ones count, or in a bare room the people would hold them all.
LEAST_CORNER, FIRM_CORNER = 0.4, 6.0
CHANGE_LEVELS = 5.0
_SIDE = 9  # of the patch that is compared


@kernel
def find_landmarks(small: Array, mask: Array, noise: float) -> tuple[Array, Array]:
    """In each cell of a grid, the best corner among a few places where nothing moves; and its grip.

    A grip is the mean square of the gradient (xx, xy, yy), scaled so that a firm one has 1 in its steepest direction.
    """
    across, down = GRID
    found, tensors, best = (
        np.empty((across * down, 2), np.float32),
        np.empty((across * down, 3)),
        np.zeros(across * down),
    )
    rows, columns = small.shape[0] - 12, small.shape[1] - 12
    for cell in range(across * down if min(rows, columns) > 24 else 0):
        left, top = 6 + cell % across * columns // across, 6 + cell // across * rows // down
        for y in range(top, top + rows // down, 4):
            for x in range(left, left + columns // across, 4):
                xx = xy = yy = 0
                for row in range(y - 2, y + 3, 1 if mask[y, x] == 0 else 9):
                    for column in range(x - 2, x + 3):
                        dx = i64(small[row, column + 1]) - i64(small[row, column - 1])
                        dy = i64(small[row + 1, column]) - i64(small[row - 1, column])
                        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
                steepest = (xx + yy) / 2 + np.sqrt((xx - yy) ** 2 / 4 + xy * xy)
                corner = (xx + yy - steepest) / 100 + (xx + yy) / 2000
                if corner > best[cell]:
                    best[cell], found[cell, 0], found[cell, 1] = corner, x, y
                    say = min(corner / FIRM_CORNER, 1.0) / steepest
                    tensors[cell, 0], tensors[cell, 1], tensors[cell, 2] = say * xx, say * xy, say * yy
    kept = best > LEAST_CORNER + 0.3 * noise**2
    return found[kept], tensors[kept]


@kernel
def cut_patches(background: Image, places: Array) -> Array:
    """The green around each landmark, with a rim for its gradients."""
    patches = np.empty((len(places), _SIDE + 2, _SIDE + 2), np.uint8)
    for i in range(len(places)):
        for row in range(_SIDE + 2):
            for column in range(_SIDE + 2):
                patches[i, row, column] = background[places[i, 1] + row - 5, places[i, 0] + column - 5, 1]
    return patches


@kernel
def mostly_moved(image: Image, patches: Array, places: Array, noise: float, share: float) -> bool:
    """Whether such a share of the landmarks has shifted, or looks different. It costs a still camera microseconds."""
    moved, now = 0, np.empty((_SIDE, _SIDE), np.float32)
    for i in range(len(places)):
        if moved >= share * len(places) or i - moved > (1 - share) * len(places):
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
    return moved >= share * len(places)


@kernel
def votes(reference: Array, small: Array, view: Array, factor: int, noise: float, disc: Array) -> tuple[int, int]:
    """In how many cells of the grid the reduced background fits `small` clearly better through the homography `view`
    than as it is, and in how many clearly worse. What lies in the `disc` (x, y, radius) has no vote.
    """
    (rows, columns), (across, down), middle = reference.shape, GRID, (factor - 1) / 2
    mended, limit = np.zeros((down, across), np.int64), CHANGE_LEVELS + 2 * noise
    for row in range(8, rows - 8, 3):
        for column in range(8 + row % 5, columns - 8, 5):
            u, v = column * factor + middle, row * factor + middle
            scale = view[2, 0] * u + view[2, 1] * v + view[2, 2]
            x = ((view[0, 0] * u + view[0, 1] * v + view[0, 2]) / scale - middle) / factor
            y = ((view[1, 0] * u + view[1, 1] * v + view[1, 2]) / scale - middle) / factor
            if 0 <= x < columns - 1 and 0 <= y < rows - 1 and (u - disc[0]) ** 2 + (v - disc[1]) ** 2 >= disc[2] ** 2:
                i, j, level = int(y), int(x), 0.0
                for a in range(2):
                    for b in range(2):
                        level += small[i + a, j + b] * (1 - abs(y - i - a)) * (1 - abs(x - j - b))
                usual = f32(reference[row, column])
                change = i64(abs(small[row, column] - usual) > limit) - i64(abs(level - usual) > limit)
                mended[row * down // rows, column * across // columns] += change
    return int((mended > 1).sum()), int((mended < -1).sum())
