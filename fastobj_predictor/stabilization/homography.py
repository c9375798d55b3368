"""The homography that most landmarks agree on. One that lies on an edge has a say only across that edge."""

import numpy as np

from fastobj_predictor.perception.candidates import best_first
from fastobj_predictor.support.algebra import invert, product
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

STEPS = 9
WIDEST = 12.0  # tolerances within which the first step heeds a landmark; each later step narrows that
# How far, in tolerances at the image's edge, a shift, a roll, a zoom, two shears and two tilts usually go.
_USUAL = np.array([100.0, 100.0, 10.0, 3.0, 1.5, 1.5, 3.0, 3.0])


@kernel
def fit_homography(
    starts: Array, ends: Array, tensors: Array, half_width: float, tolerance: float
) -> tuple[Array, int]:
    """From (N, 2) points to others, all measured from the image's middle; and how many agree within `tolerance`.

    `tensors` (N, 3) are the xx, xy and yy weights of each one's error: 1, 0, 1 for a corner, and 0 for a lost one.
    """
    terms, rows, agreeing = np.zeros((8, 1)), np.empty((2, 8)), 0
    for c in range(2):
        moves = np.array([ends[i, c] - starts[i, c] for i in range(len(starts))])
        terms[c, 0] = moves[best_first(moves)[len(moves) // 2]]
    for step in range(STEPS + 1):
        scale = tolerance * max(WIDEST * 0.6**step, 0.5)
        matrix, vector, agreeing = np.zeros((8, 8)), np.zeros((8, 1)), 0
        for k in range(8):
            matrix[k, k] = (scale / tolerance / _USUAL[k]) ** 2
        for i in range(len(starts)):
            x, y = starts[i, 0] / half_width, starts[i, 1] / half_width
            u, v = ends[i, 0] / half_width, ends[i, 1] / half_width
            flows = ((1.0, 0.0), (0.0, 1.0), (-y, x), (x, y), (x, -y), (y, x), (u * x, v * x), (u * y, v * y))
            for k, pair in enumerate(flows):
                rows[0, k], rows[1, k] = pair
            dx, dy = ex, ey = ends[i, 0] - starts[i, 0], ends[i, 1] - starts[i, 1]
            for k in range(8):
                ex, ey = ex - rows[0, k] * terms[k, 0], ey - rows[1, k] * terms[k, 0]
            xx, xy, yy = tensors[i, 0], tensors[i, 1], tensors[i, 2]
            square = xx * ex * ex + 2 * xy * ex * ey + yy * ey * ey
            weight, agreeing = 1 / (1 + square / scale**2) ** 2, agreeing + (square < tolerance**2 and xx + yy > 0)
            for a in range(8):
                px, py = weight * (xx * rows[0, a] + xy * rows[1, a]), weight * (xy * rows[0, a] + yy * rows[1, a])
                vector[a, 0] += px * dx + py * dy
                for b in range(8):
                    matrix[a, b] += px * rows[0, b] + py * rows[1, b]
        if step < STEPS and invert(matrix) < np.inf:
            terms = product(matrix, vector)
    right, down, roll, zoom, stretch, shear, pan, tilt = [terms[k, 0] / half_width for k in range(8)]
    homography = np.array(
        [
            [1 + zoom + stretch, shear - roll, right * half_width],
            [shear + roll, 1 + zoom - stretch, down * half_width],
            [-pan / half_width, -tilt / half_width, 1.0],
        ]
    )
    return homography, agreeing
