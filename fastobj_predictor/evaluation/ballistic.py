"""A parabola through raw detections by robust least squares, which owes nothing to the tracker's filter.

A detection gives a bearing, and a depth in units of the object's own radius. So the fit is in radii, and metres come
only with a stated size or with gravity.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.gaps.recorder import Association
from fastobj_predictor.support.arrays import Array

LONGEST_ARC = 240  # detections; this bounds the cost of a fit
_ITERATIONS = 5
_CENTRE_PX, _SIZE = 0.3, 0.03  # the least standard deviations of a centre and, as a share, of a radius
_OUTLIER_STDS = 2.4  # Cauchy's usual scale
_BROKEN_RADII = 0.5  # two detections in a row that miss by this, and by three standard deviations more, end an arc


class Bearing(NamedTuple):
    """One detection, on the plane at unit depth of the stabilized camera."""

    time: float
    x: float
    y: float
    radius: float
    std: float  # of x and y
    size_std: float  # of the radius's logarithm

    @classmethod
    def of(cls, detection: Association, camera: Camera) -> "Bearing":
        streak = detection.streak
        x, y = (streak.x - camera.cx) / camera.fx, (streak.y - camera.cy) / camera.fy
        std = math.sqrt(_CENTRE_PX**2 + (streak.along_std**2 + streak.across_std**2) / 2) / camera.fx
        size_std = math.hypot(_SIZE, streak.radius_std / streak.radius)
        return cls(detection.time, x, y, streak.radius / camera.fx, std, size_std)


@dataclass(frozen=True)
class Arc:
    """A flight at constant acceleration."""

    mean: Array  # (3, 3) rows of position, velocity and acceleration, at time 0
    covariance: Array  # (9, 9)
    cost: float = 0.0  # Cauchy's: the sum of squared normalised residuals, where those are small
    broken: bool = False  # whether the last two detections have left it, as after a bounce


def powers(times: Array | float) -> Array:
    """(..., 3) the weights of an arc's rows in its position at these times."""
    return np.asarray(np.asarray(times)[..., None] ** np.arange(3) * (1, 1, 0.5))


def fit(bearings: Sequence[Bearing], now: float, acceleration: Array, information: Array) -> Arc:
    """Gauss-Newton, in radii, with time 0 at `now`. The last two are the prior of the acceleration."""
    time, x, y, radius, std, size_std = np.array(bearings).T
    basis, weights = powers(time - now), np.column_stack([1 / std, 1 / std, 1 / size_std])
    measured = np.column_stack([x, y, -np.log(radius)])
    points = np.column_stack([x, y, np.ones_like(x)]) / radius[:, None]
    prior = np.zeros((9, 9))
    prior[6:, 6:] = information
    residuals = np.zeros_like(points)
    for _ in range(_ITERATIONS):
        # The Jacobian of x/z, y/z and log z. Its product with the point itself is 0, 0, 1.
        jacobian = np.eye(3) / points[:, 2, None, None]
        jacobian[:, :2, 2] = -points[:, :2] / points[:, 2:] ** 2
        robust = weights / np.hypot(1, residuals * weights / _OUTLIER_STDS)
        design = np.einsum("ni,nk,nij->nikj", robust, basis, jacobian).reshape(-1, 9)
        covariance = np.linalg.pinv(design.T @ design + prior, 1e-15, hermitian=True)
        wanted = design.T @ (robust * (residuals + np.array([0, 0, 1]))).ravel() + prior[:, 6:] @ acceleration
        mean = (covariance @ wanted).reshape(3, 3)
        points = basis @ mean
        points[:, 2] = np.maximum(points[:, 2], 1.0)  # nearer than its radius, it would hold the camera
        residuals = measured - np.column_stack([points[:, :2] / points[:, 2:], np.log(points[:, 2])])
    off = np.hypot(residuals[:, 0], residuals[:, 1]) > _BROKEN_RADII * radius + 3 * std
    scatter = float(np.square(robust * residuals).sum()) / max(residuals.size - 6, 1)
    cost = _OUTLIER_STDS**2 * float(np.log1p(np.square(residuals * weights / _OUTLIER_STDS)).sum())
    return Arc(mean, covariance * max(scatter, 1.0), cost, len(off) > 3 and bool(off[-2:].all()))
