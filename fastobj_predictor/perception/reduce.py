"""Shrinks an image by a whole factor, reading each pixel once."""

import numpy as np

from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import inlined, kernel


def reduction_for(width: int, height: int) -> int:
    """2 for VGA, 3 for 720p, 4 for 1080p, 7 for 4K: a ball of radius 2 px must keep some contrast."""
    return max(1, round((np.sqrt(width * height) / 200) ** 0.72))


def read_only(image: Image) -> Image:
    """Messages give read-only images. numba compiles for those separately, so every image is made one."""
    view = image.view()
    view.flags.writeable = False
    return view


@kernel
def shrink(image: Image, factor: int, planes: Array) -> None:
    """Fill `planes` (3, rows, columns) with the means of factor x factor blocks of a BGR image."""
    # A factor that is known when compiling turns strided loads into shuffles.
    if factor == 1:
        _shrink(image, 1, planes)
    elif factor == 2:
        _shrink(image, 2, planes)
    elif factor == 3:
        _shrink(image, 3, planes)
    elif factor == 4:
        _shrink(image, 4, planes)
    elif factor == 5:
        _shrink(image, 5, planes)
    elif factor == 7:
        _shrink(image, 7, planes)
    else:
        _shrink(image, factor, planes)


@inlined
def _shrink(image: Image, factor: int, planes: Array) -> None:
    rows = image.reshape(image.shape[0], -1)
    columns = planes.shape[2]
    length = 3 * factor * columns
    tall, wide = np.zeros(length + 3 * factor, np.uint16), np.empty(length, np.uint8)
    half, scale = np.uint16(factor * factor // 2), np.uint32(65536 // (factor * factor))
    for y in range(planes.shape[1]):
        row = rows[y * factor]
        for i in range(length):
            tall[i] = row[i]
        for line in range(1, factor):
            row = rows[y * factor + line]
            for i in range(length):
                tall[i] += row[i]
        for i in range(length):
            total = half
            for j in range(factor):
                total = np.uint16(total + tall[i + 3 * j])
            wide[i] = np.uint32(np.uint32(total) * scale) >> np.uint32(16)
        blue, green, red = planes[0, y], planes[1, y], planes[2, y]
        step = np.uint64(3 * factor)
        for x in range(columns):
            at = np.uint64(x) * step
            blue[x], green[x], red[x] = wide[at], wide[at + np.uint64(1)], wide[at + np.uint64(2)]
