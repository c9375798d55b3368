"""A calibrated camera: a pinhole, and the lens that bends its image."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array

COEFFICIENTS = {"plumb_bob": 8, "rational_polynomial": 8, "equidistant": 4}  # the most that each model takes
_RAYS = np.linspace(0.0, math.radians(87), 4096)  # angles off the axis; interpolating them costs under 0.001 px
_LEAST_SPREAD = 0.05  # of the slope on the axis: below it, a fitted polynomial is about to fold back
_REACH = 1.25  # of the corner's radius: further out, a calibration has seen nothing
_INVERSE_STEPS = 4  # each shrinks the tangential error about fiftyfold
_SAME_PX = 0.1  # below what a detection's centre is measured to
_PROBES = np.stack(np.meshgrid(*[np.linspace(0.0, 1.0, 5)] * 2), -1).reshape(-1, 2)  # in widths and heights
# Other names of the models, in lower case and letters only. RealSense's library projects all of its Brown-Conrady
# models forwards, and its ROS driver calls them plumb_bob.
_SYNONYMS = dict.fromkeys(("plumbbob", "radtan", "radialtangential", "brownconrady"), "plumb_bob")
_SYNONYMS |= dict.fromkeys(("modifiedbrownconrady", "inversebrownconrady"), "plumb_bob")
_SYNONYMS |= dict.fromkeys(("equidistant", "equi", "fisheye", "kannalabrandt"), "equidistant")


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels of the image as delivered, with pixel centres at integers."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        numbers = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not all(map(math.isfinite, numbers)) or min(self.width, self.height, self.fx, self.fy) <= 0:
            raise InputError(f"a calibration needs finite numbers, and a size and focal lengths above 0: {self}")
        if self.model not in COEFFICIENTS:
            raise InputError(f"distortion model {self.model!r} is not one of {', '.join(COEFFICIENTS)}")
        if any(self.distortion[COEFFICIENTS[self.model] :]):
            raise InputError(f"{self.model} takes at most {COEFFICIENTS[self.model]} distortion coefficients")

    @classmethod
    def from_info(cls, info: Any, rectified: bool = False) -> "Camera | None":
        """From anything with the fields of ROS 2's CameraInfo. None if it says that it is uncalibrated."""
        if info.k[0] == 0 and info.p[0] == 0:
            return None
        rectified = rectified or info.k[0] == 0  # a stream that was never raw may state P alone
        if rectified and info.p[0] == 0:
            raise InputError("rectified is set, but the calibration has no projection matrix P")
        fx, fy, cx, cy = (
            (float(info.p[i]) for i in (0, 5, 2, 6)) if rectified else (float(info.k[i]) for i in (0, 4, 2, 5))
        )
        bin_x, bin_y = max(int(info.binning_x), 1), max(int(info.binning_y), 1)
        # A binned pixel's centre is the middle of the sensor pixels that it sums.
        cx = (cx - int(info.roi.x_offset) + 0.5) / bin_x - 0.5
        cy = (cy - int(info.roi.y_offset) + 0.5) / bin_y - 0.5
        size = int(info.roi.width or info.width) // bin_x, int(info.roi.height or info.height) // bin_y
        model = _SYNONYMS.get("".join(filter(str.isalpha, info.distortion_model.lower())), info.distortion_model)
        ideal = rectified or (model != "equidistant" and not any(info.d))
        model, distortion = ("plumb_bob", ()) if ideal else (model, tuple(map(float, info.d)))
        return cls(*size, fx / bin_x, fy / bin_y, cx, cy, model, distortion)

    def agrees_with(self, other: "Camera | None", within_px: float = _SAME_PX) -> bool:
        """Whether the other has the same size, and puts every ray at the same pixel, as far as can be measured."""
        if other is None or (self.width, self.height) != (other.width, other.height):
            return False
        if self == other:
            return True
        rays, pixels = self._probes
        return bool(np.linalg.norm(other.distort(other._in_pixels(rays)) - pixels, axis=1).max() <= within_px)

    @functools.cached_property
    def _probes(self) -> tuple[Array, Array]:
        """Rays all over the image, and their pixels."""
        ideal = self.undistort(_PROBES * (self.width - 1, self.height - 1))
        return self._normalised(ideal), self.distort(ideal)

    @functools.cached_property
    def matrix(self) -> Array:
        """K."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @functools.cached_property
    def distorted(self) -> bool:
        """Whether the lens differs from a pinhole. A fisheye does even with coefficients of 0."""
        return self.model == "equidistant" or any(self.distortion)

    def distort(self, pixels: Array) -> Array:
        """Where (..., 2) pixels of the ideal pinhole appear in the real image.

        Well outside the image the lens is continued at a constant scale, so that a path never folds back into view.
        """
        if not self.distorted:
            return np.asarray(pixels, float)
        ideal_radii, _, scales, _ = self._lens
        ideal = self._normalised(pixels)
        return self._in_pixels(ideal * np.interp(np.abs(ideal), ideal_radii, scales) + self._tangential(ideal))

    def undistort(self, pixels: Array) -> Array:
        """Where (..., 2) pixels of the real image appear in an ideal pinhole with the same fx, fy, cx and cy."""
        if not self.distorted:
            return np.asarray(pixels, float)
        _, real_radii, scales, decentring = self._lens
        real = self._normalised(pixels)
        ideal: Array = real / np.interp(np.abs(real), real_radii, scales)
        for _ in range(_INVERSE_STEPS if decentring else 0):
            radial = real - self._tangential(ideal)
            ideal = radial / np.interp(np.abs(radial), real_radii, scales)
        return self._in_pixels(ideal)

    @functools.cached_property
    def elongations(self) -> tuple[Array, Array]:
        """Distances from the axis, in focal lengths, and how much longer than wide a sphere's image is there."""
        ideal, real, scales, _ = self._lens
        # A small cone of rays spreads by d real / d angle away from the axis, and by real / sin(angle) around it.
        return real, np.gradient(real, ideal) * np.hypot(1, ideal) / scales

    @functools.cached_property
    def _lens(self) -> tuple[Array, Array, Array, complex]:
        """Ideal radii, real radii and their ratio, as far out as the model holds, and p2 + i p1."""
        d, ideal = (*self.distortion, *[0.0] * 8), np.tan(_RAYS)
        if self.model == "equidistant":
            scales = np.sinc(_RAYS / np.pi) ** -1 * np.cos(_RAYS) * polyval(_RAYS**2, (1, *d[:4]))
            decentring = 0j
        else:
            scales = polyval(ideal**2, (1, d[0], d[1], d[4])) / polyval(ideal**2, (1, *d[5:8]))
            decentring = complex(d[3], d[2])
        real = ideal * scales
        corner = np.abs(self._normalised(np.array([(x, y) for x in (0, self.width) for y in (0, self.height)]))).max()
        holds = (np.diff(real) > _LEAST_SPREAD * _RAYS[1]) & (real[:-1] < _REACH * corner)
        end = int(np.argmin(np.append(holds, False))) + 1
        return ideal[:end], real[:end], scales[:end], decentring

    def _tangential(self, ideal: Array) -> Array | complex:
        """Brown's decentring term, which in complex numbers is 2 |z|² q + z² q*."""
        radii, _, _, decentring = self._lens
        if not decentring:
            return 0j
        z = ideal / np.maximum(np.abs(ideal) / radii[-1], 1.0)
        return z * (z.conj() * (2 * decentring) + z * decentring.conjugate())

    def _normalised(self, pixels: Array) -> Array:
        """x + iy on the plane at unit depth."""
        return np.ascontiguousarray((np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy)).view(complex)

    def _in_pixels(self, points: Array) -> Array:
        return points.view(float) * (self.fx, self.fy) + (self.cx, self.cy)
