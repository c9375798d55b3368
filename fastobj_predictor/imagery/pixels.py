"""The pixels around a path."""

import numpy as np

from fastobj_predictor.perception.samples import square_distance
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import kernel

MOST_SAMPLES = 1000  # pixels of a detection that are learned from; two dozen numbers need no more
FAR_PX = 1e5  # a path that goes further out than this is not in any image


def pixels_near(path: Array, reach: float, image: Image) -> tuple[Array, Array]:
    """The columns and rows of the image's pixels that lie within `reach` of a path."""
    return _near(np.array(path, float), float(reach), image.shape[1], image.shape[0])


def samples_near(path: Array, reach: float, image: Image) -> tuple[Array, Array]:
    """As many of those pixels as a fit needs."""
    x, y = pixels_near(path, reach, image)
    step = len(x) // MOST_SAMPLES + 1
    return x[::step], y[::step]


@kernel
def _near(path: Array, reach: float, width: int, height: int) -> tuple[Array, Array]:
    left, top, right, bottom = _bounds(path, reach, width, height)
    mask, count = np.zeros((bottom - top, right - left), np.bool_), 0
    for leg in range(max(len(path) - 1, 1)):
        a, b = path[leg], path[min(leg + 1, len(path) - 1)]
        x0, y0, x1, y1 = _bounds(path[leg : leg + 2], reach, width, height)
        for y in range(max(y0, top), min(y1, bottom)):
            for x in range(max(x0, left), min(x1, right)):
                if (
                    not mask[y - top, x - left]
                    and square_distance(x - a[0], y - a[1], b[0] - a[0], b[1] - a[1]) < reach**2
                ):
                    mask[y - top, x - left], count = True, count + 1
    columns, rows, count = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for y in range(top, bottom):
        for x in range(left, right):
            if mask[y - top, x - left]:
                columns[count], rows[count], count = x, y, count + 1
    return columns, rows


@kernel
def _bounds(path: Array, reach: float, width: int, height: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom within the image; nothing for a path that has broken down."""
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    for i in range(len(path)):
        x, y = path[i, 0], path[i, 1]
        if not abs(x) + abs(y) + reach < FAR_PX:
            return 0, 0, 0, 0
        left, right = min(left, max(x - reach, 0.0)), max(right, min(x + reach + 1, width))
        top, bottom = min(top, max(y - reach, 0.0)), max(bottom, min(y + reach + 1, height))
    return int(left), int(top), int(max(left, right)), int(max(top, bottom))


def box_near(path: Array, reach: float, image: Image) -> tuple[slice, slice]:
    """The rows and columns of the box around those pixels."""
    left, top, right, bottom = _bounds(np.array(path, float), float(reach), image.shape[1], image.shape[0])
    return slice(top, bottom), slice(left, right)
