"""An object's range from an aligned depth image, which is noisy, has holes, and often shows the wall behind it."""

import math

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array

NOISE_M, NOISE_PER_M = 0.003, 0.005  # a stereo depth sensor's: constant, and times the depth squared
FRONT_RADII = 0.92  # by which the sampled part of a ball is nearer than its centre
LEAST_VALID = 5  # samples, inside the ball and around it
_TURNS = np.exp(2j * np.pi * np.arange(12) / 12)
_INSIDE, _AROUND = np.append(_TURNS * np.tile([0.3, 0.55], 6), 0), 2 * _TURNS  # in radii
_SAMPLES = np.append(_INSIDE, _AROUND).view(float).reshape(-1, 2)


def check_depth(depth: Array, shape: tuple[int, ...]) -> None:
    """Refuse what is no depth image for an image of this shape."""
    if getattr(depth, "dtype", None) not in (np.uint16, np.float32) or depth.shape != shape[:2]:
        raise InputError(f"depth must be a uint16 (mm) or float32 (m) array of the image's shape, {shape[:2]}")


def range_of(depth: Array, camera: Camera, x: float, y: float, radius: float) -> tuple[float, float]:
    """The distance to the centre of a ball at this pixel, and its standard deviation; 0 if it does not show."""
    columns, rows = np.clip(np.rint((x, y) + radius * _SAMPLES), 0, np.subtract(depth.shape[::-1], 1)).astype(int).T
    metres = (depth[rows, columns] * (1e-3 if depth.dtype == np.uint16 else 1.0)).tolist()
    inside, around = (
        sorted(z for z in part if 0 < z < math.inf) for part in (metres[: len(_INSIDE)], metres[len(_INSIDE) :])
    )
    if len(inside) < LEAST_VALID:
        return 0.0, 0.0
    front = inside[len(inside) // 2]
    std, centre = NOISE_M + NOISE_PER_M * front**2, front / (1 - min(FRONT_RADII * radius / camera.fx, 0.5))
    if len(around) >= LEAST_VALID and around[len(around) // 4] < centre + 4 * std:  # that is the wall, or a hand
        return 0.0, 0.0
    u, v = camera.undistort(np.array([x, y])).tolist()
    slant = math.hypot(1, (u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy)
    return slant * centre, slant * std
