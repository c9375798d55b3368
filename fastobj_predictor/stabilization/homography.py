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
) -> tuple[Array, float]:
    """From (N, 2) points to others, all measured from the image's middle; and the share that agree within `tolerance`.

    `tensors` (N, 3) are the xx, xy and yy weights of each one's error, which are also what it counts for in that share.
    """
    count, terms = len(starts), np.zeros((8, 1))
    # The x and y of each term's flow at each point, and then those of its move; and the same times its tensor.
    flows, weighted, says = np.empty((2, 9, count)), np.empty((2, 9, count)), np.empty(count)
    for i in range(count):
        x, y = starts[i, 0] / half_width, starts[i, 1] / half_width
        u, v = ends[i, 0] / half_width, ends[i, 1] / half_width
        move = (u - x) * half_width, (v - y) * half_width
        each = ((1.0, 0.0), (0.0, 1.0), (-y, x), (x, y), (x, -y), (y, x), (u * x, v * x), (u * y, v * y), move)
        for k, (dx, dy) in enumerate(each):
            flows[0, k, i], weighted[0, k, i] = dx, tensors[i, 0] * dx + tensors[i, 1] * dy
            flows[1, k, i], weighted[1, k, i] = dy, tensors[i, 1] * dx + tensors[i, 2] * dy
    for c in range(2):
        terms[c, 0] = flows[c, 8, best_first(flows[c, 8])[count // 2]]
    agreeing = everyone = 1e-9
    for step in range(STEPS + 1):
        scale, errors = tolerance * max(WIDEST * 0.6**step, 0.5), flows[:, 8].copy()
        for c in range(2):
            for k in range(8):
                for i in range(count):
                    errors[c, i] -= terms[k, 0] * flows[c, k, i]
        for i in range(count):
            ex, ey, xx, xy, yy = errors[0, i], errors[1, i], tensors[i, 0], tensors[i, 1], tensors[i, 2]
            square = (xx * ex * ex + 2 * xy * ex * ey + yy * ey * ey) / (max(xx, yy) + 1e-9)
            says[i] = 1 / (1 + square / scale**2) ** 2
            if step == STEPS:
                agreeing, everyone = agreeing + (xx + yy) * (square < tolerance**2), everyone + xx + yy
        matrix, vector = np.empty((8, 8)), np.empty((8, 1))
        for a in range(8):
            for b in range(a, 9):
                total = (scale / tolerance / _USUAL[a]) ** 2 * (a == b)
                for i in range(count):
                    total += says[i] * (weighted[0, a, i] * flows[0, b, i] + weighted[1, a, i] * flows[1, b, i])
                if b < 8:
                    matrix[a, b] = matrix[b, a] = total
                vector[a, 0] = total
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
    return homography, agreeing / everyone
