"""Corners of the background: whether they are still where they were, or where they have gone."""

import numpy as np

from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import f32, i64, kernel

GRID = (8, 6)  # one landmark in each cell, so that no person covers most of them
STILL_PX = 0.15  # less motion than this is left to the background's noise model
# The least that a landmark's weaker squared gradient is beyond the noise's, in levels per cell. Faint ones count, or in
# a bare room the people would hold them all.
LEAST_CORNER = 0.4
FIRM_EDGE = 400.0  # the sum of squared gradients at which a patch has half a say
LOST_SAY = 0.02  # of one that only the flow places
FOLLOWING_STEPS, SETTLED_PX, DAMPING = 8, 0.04, 0.1
CHANGE_LEVELS = 5.0
_SIDE = 9  # of the patch that is compared


@kernel
def find_landmarks(small: Array, mask: Array, noise: float) -> Array:
    """In each cell of a grid, the best corner among a few places where nothing moves."""
    across, down = GRID
    found, best = np.empty((across * down, 2), np.int64), np.zeros(across * down)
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
    return found[best > LEAST_CORNER + 0.3 * noise**2]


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
def _compare(image: Image, patch: Array, x: float, y: float) -> tuple[float, float, float, float, float, float]:
    """Lucas and Kanade's sums for a patch at this place: the pull in x and y, xx, xy, yy, and the squared error."""
    now, left, top = np.empty((_SIDE, _SIDE), f32), np.uint64(x - _SIDE // 2), np.uint64(y - _SIDE // 2)
    right, down, one = f32(x - int(x)), f32(y - int(y)), np.uint64(1)
    total = usual = f32(1e-3)
    for row in range(np.uint64(_SIDE)):
        for column in range(np.uint64(_SIDE)):
            i, j = top + row, left + column
            upper, lower = f32(image[i, j, 1]), f32(image[i + one, j, 1])
            upper += right * (f32(image[i, j + one, 1]) - upper)
            lower += right * (f32(image[i + one, j + one, 1]) - lower)
            now[row, column] = upper + down * (lower - upper)
            total, usual = total + now[row, column], usual + f32(patch[row + one, column + one])
    pull_x = pull_y = xx = xy = yy = squares = f32(0)
    for row in range(_SIDE):
        for column in range(_SIDE):
            dx = f32(0.5) * (f32(patch[row + 1, column + 2]) - f32(patch[row + 1, column]))
            dy = f32(0.5) * (f32(patch[row + 2, column + 1]) - f32(patch[row, column + 1]))
            change = f32(patch[row + 1, column + 1]) - now[row, column] * usual / total
            pull_x, pull_y, squares = pull_x + dx * change, pull_y + dy * change, squares + change * change
            xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    return pull_x, pull_y, xx, xy, yy, squares


@kernel
def mostly_moved(image: Image, patches: Array, places: Array, noise: float, share: float) -> bool:
    """Whether such a share of the landmarks has shifted, or looks different. It costs a still camera microseconds."""
    moved = 0
    for i in range(len(places)):
        if moved >= share * len(places) or i - moved > (1 - share) * len(places):
            break
        pull_x, pull_y, xx, _, yy, squares = _compare(image, patches[i], places[i, 0], places[i, 1])
        moved += np.hypot(pull_x, pull_y) > STILL_PX * (xx + yy) or squares > 2 * (xx + yy) + 200 * noise**2
    return moved >= share * len(places)


@kernel
def follow(image: Image, patches: Array, starts: Array, flow: Array, factor: int) -> tuple[Array, Array]:
    """Where landmarks are now, and the xx, xy and yy weights of each one's error: 1 across a firm edge.

    The flow brings each near its place. Its patch, which is not renewed, then says exactly, so errors do not add up.
    """
    ends, tensors, (height, width, _), (down, across, _) = (
        starts.copy(),
        np.zeros((len(starts), 3)),
        image.shape,
        flow.shape,
    )
    for i in range(len(starts)):
        row = min(max(int(starts[i, 1] * down / height), 0), down - 1)
        column = min(max(int(starts[i, 0] * across / width), 0), across - 1)
        x, y = starts[i, 0] + factor * flow[row, column, 0], starts[i, 1] + factor * flow[row, column, 1]
        ends[i, 0], ends[i, 1], tensors[i, 0], tensors[i, 2] = x, y, LOST_SAY, LOST_SAY
        for _ in range(FOLLOWING_STEPS):
            if not (_SIDE < x < width - _SIDE and _SIDE < y < height - _SIDE):
                break
            pull_x, pull_y, xx, xy, yy, squares = _compare(image, patches[i], x, y)
            # A sharp edge is steeper than its differences say, so the step is damped.
            a, b = xx + DAMPING * (xx + yy) + 1, yy + DAMPING * (xx + yy) + 1
            dx, dy = (b * pull_x - xy * pull_y) / (a * b - xy * xy), (a * pull_y - xy * pull_x) / (a * b - xy * xy)
            x, y = x + dx, y + dy
            if np.hypot(dx, dy) < SETTLED_PX:
                say = 1 / (max(xx, yy) + squares + FIRM_EDGE)
                ends[i, 0], ends[i, 1] = x, y
                tensors[i, 0], tensors[i, 1], tensors[i, 2] = say * xx, say * xy, say * yy
                break
    return ends, tensors


@kernel
def votes(reference: Array, small: Array, flow: Array, noise: float, disc: Array) -> tuple[int, int]:
    """In how many cells of the grid the reduced background fits `small` clearly better along a coarse flow than as it
    is, and in how many clearly worse. What lies in the `disc` (x, y, radius) has no vote.
    """
    (rows, columns), (across, down) = reference.shape, GRID
    mended, limit = np.zeros((down, across), np.int64), CHANGE_LEVELS + 2 * noise
    for row in range(8, rows - 8, 3):
        for column in range(8 + row % 5, columns - 8, 5):
            shift = flow[row * flow.shape[0] // rows, column * flow.shape[1] // columns]
            x, y, free = column + shift[0], row + shift[1], np.hypot(column - disc[0], row - disc[1]) >= disc[2]
            if 0 <= x < columns - 1 and 0 <= y < rows - 1 and free:
                i, j, level = int(y), int(x), 0.0
                for a in range(2):
                    for b in range(2):
                        level += small[i + a, j + b] * (1 - abs(y - i - a)) * (1 - abs(x - j - b))
                usual = f32(reference[row, column])
                change = i64(abs(small[row, column] - usual) > limit) - i64(abs(level - usual) > limit)
                mended[row * down // rows, column * across // columns] += change
    return int((mended > 1).sum()), int((mended < -1).sum())
