"""Figures of errors that may be infinite or absent. Each is None where it has no finite value."""

import math
from typing import Any

import numpy as np

_CHI2_90 = {1: 2.706, 2: 4.605, 3: 6.251}  # by dimension: the squared Mahalanobis radius that holds 90 % of a Gaussian


def quantile(values: Any, level: float) -> float | None:
    """Interpolated. NumPy's is NaN next to an infinite value."""
    ordered, place = np.sort(np.asarray(values, float)), level * (len(values) - 1)
    if not len(ordered) or not np.isfinite(high := ordered[math.ceil(place)]):
        return None
    return float(high + (ordered[math.floor(place)] - high) * (math.ceil(place) - place))


def share(flags: Any) -> float | None:
    """Of those that are true."""
    return float(np.mean(flags)) if len(flags) else None


def in_90(error: Any, covariance: Any) -> bool:
    """Whether an error lies in the 90 % interval, ellipse or ellipsoid. A covariance with no volume holds nothing."""
    if not (np.isfinite(covariance).all() and np.linalg.det(covariance) > 0):
        return False
    return bool(error @ np.linalg.solve(covariance, error) <= _CHI2_90[len(error)])
