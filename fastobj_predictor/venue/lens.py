"""A venue's lens: fx, fy and the principal point's offset in image widths, and the object's radius in metres."""

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.support.arrays import Array

PINHOLE, RADIUS = slice(4), 4
GUESSED_LENS = (0.87, 0.87, 0.0, 0.0, 0.033)  # a 60 degree lens and a tennis ball


def pinhole_of(camera: Camera, size: tuple[int, int]) -> Array:
    """The first four numbers, for images of this width and height."""
    return np.asarray((np.array([camera.fx, camera.fy, camera.cx, camera.cy]) - _middle(size)) / max(size))


def in_pixels(lens: Array, size: tuple[int, int]) -> Array:
    """fx, fy, cx and cy in an image of this width and height, and the object's radius."""
    return np.append(lens[PINHOLE] * max(size) + _middle(size), lens[RADIUS])


def change_of_lens(old: Array, new: Array) -> Array:
    """The map of space under which an object looks the same with the new lens as it did with the old."""
    before, after = (np.array([[k[0], 0, k[2]], [0, k[1], k[3]], [0, 0, 1]]) / (k[0] * k[RADIUS]) for k in (old, new))
    return np.linalg.solve(after, before)


def _middle(size: tuple[int, int]) -> Array:
    return np.array([0, 0, (size[0] - 1) / 2, (size[1] - 1) / 2])
