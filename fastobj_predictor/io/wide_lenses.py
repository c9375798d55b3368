"""Kalibr's lens models that a CameraInfo cannot state, as the equidistant lens that is nearest."""

from collections.abc import Sequence

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array

PARAMETERS = {"pinhole": 0, "omni": 1, "eucm": 2, "ds": 2}  # of each projection, beside fx, fy, cx and cy
_COEFFICIENTS = {"none": 0, "fov": 1, "radtan": 4}
_WIDEST = np.radians(80)  # off the axis
_MOST_ERROR_PX = 1.0  # root mean square; about what a wide lens is calibrated to


def as_equidistant(
    size: Sequence[int], k: Sequence[float], projection: str, shape: Sequence[float], lens: str, d: Sequence[float]
) -> Camera:
    """A least-squares fit over the rays that the image holds. `k` is fx, fy, cx and cy."""
    if lens not in _COEFFICIENTS or (lens != "none" and len(d) != _COEFFICIENTS[lens]):
        raise InputError(f"a {projection} camera takes no distortion, fov with 1 coefficient or radtan with 4")
    angles, bearings = np.linspace(0.002, _WIDEST, 200), np.exp(2j * np.pi * np.arange(48) / 48)
    with np.errstate(all="ignore"):
        points = _distorted(np.outer(_radii(angles, projection, shape), bearings), lens, d)
        x, y = k[0] * points.real + k[2], k[1] * points.imag + k[3]
        rising = np.diff(np.abs(points), axis=0, prepend=0) > 0
        seen = np.logical_and.accumulate(rising & (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1]))
    if seen.sum() < len(angles):
        raise InputError(f"its {projection} model puts next to no rays into the image")
    terms = (bearings[:, None] * angles[:, None, None] ** np.arange(1, 10, 2))[seen]
    design = np.column_stack([terms, np.ones(len(terms)), np.full(len(terms), 1j)])
    fit = np.linalg.lstsq(np.vstack([design.real, design.imag]), np.r_[points[seen].real, points[seen].imag], None)[0]
    if (error := k[0] * np.sqrt(np.mean(np.abs(design @ fit - points[seen]) ** 2))) > _MOST_ERROR_PX:
        raise InputError(
            f"its {projection} model is {error:.1f} px from any equidistant lens; calibrate as pinhole-equi"
        )
    scale, *odd, dx, dy = map(float, fit)
    intrinsics = k[0] * scale, k[1] * scale, k[2] + k[0] * dx, k[3] + k[1] * dy
    return Camera(size[0], size[1], *intrinsics, "equidistant", tuple(term / scale for term in odd))


def _radii(angles: Array, projection: str, shape: Sequence[float]) -> Array:
    """Where unit rays meet the plane at unit depth (Usenko, Demmel and Cremers, The Double Sphere Camera Model)."""
    r, z = np.sin(angles), np.cos(angles)
    if projection == "eucm":
        z = shape[0] * np.sqrt(shape[1] * r**2 + z**2) + (1 - shape[0]) * z
    elif projection == "ds":
        z = shape[1] * np.hypot(r, z + shape[0]) + (1 - shape[1]) * (z + shape[0])
    elif projection == "omni":
        z = z + shape[0]
    return np.asarray(r / z)


def _distorted(points: Array, lens: str, d: Sequence[float]) -> Array:
    r, q = np.abs(points), complex(d[3], d[2]) if lens == "radtan" else 0j
    if lens == "radtan":
        points = points * (1 + d[0] * r**2 + d[1] * r**4) + 2 * r**2 * q + points**2 * q.conjugate()
    elif lens == "fov" and d[0]:
        points = points * np.arctan(2 * r * np.tan(d[0] / 2)) / (d[0] * r)
    return points
