"""The pinhole. A lens is fx, fy, cx and cy in pixels, and the object's radius in metres."""

import numpy as np

from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import inlined, kernel

NEAREST_M = 0.05  # the projection of anything nearer, or behind the camera, is taken at this depth


@inlined
def project(lens: Array, point: Array, axis: int) -> tuple[float, float, float]:
    """A point's pixel on one axis, and that pixel's derivatives by the point's place on the axis and by its depth."""
    depth = max(point[2], NEAREST_M)
    scale = lens[axis] / depth
    return scale * point[axis] + lens[2 + axis], scale, -scale * point[axis] / depth


@inlined
def radius_at(lens: Array, depth: float) -> float:
    """The object's, in pixels."""
    return float(lens[0] * lens[4] / max(depth, NEAREST_M))


def pixels_of(points: Array, lens: Array) -> Array:
    """Of (..., 3) places."""
    return _pixels_of(np.ascontiguousarray(points).reshape(-1, 3), lens).reshape(*points.shape[:-1], 2)


@kernel
def _pixels_of(points: Array, lens: Array) -> Array:
    pixels = np.empty((len(points), 2))
    for i in range(len(points)):
        for c in range(2):
            pixels[i, c] = project(lens, points[i], c)[0]
    return pixels
