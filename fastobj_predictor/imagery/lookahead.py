"""Reads a forecast between its points."""

import numpy as np

from fastobj_predictor.result import TrackedObject
from fastobj_predictor.support.arrays import Array


def reaches(found: TrackedObject, t: float) -> bool:
    """Whether a forecast goes as far as `t` seconds, to within half of its step."""
    return bool(len(found.future.t)) and t <= found.future.t[-1] + found.future.t[0] / 2


def error_at(found: TrackedObject, t: float) -> Array:
    """The forecast's 2 x 2 covariance at `t` seconds."""
    xx, xy, yy = (np.interp(t, np.append(0, found.future.t), np.append(0, values)) for values in found.future.cov.T)
    return np.array([[xx, xy], [xy, yy]])


def forecast_at(found: TrackedObject, times: Array) -> Array:
    """Rows of x, y and radius at some seconds after the stamp: a parabola through the nearest three points."""
    future = found.future
    t = np.append(0.0, future.t)
    rows = np.vstack([(found.x, found.y, found.radius), np.column_stack([future.pixels, future.radius])])
    count = min(len(t), 3)
    nearest = np.clip(np.abs(times[:, None] - t).argmin(1) - 1, 0, len(t) - count)[:, None] + np.arange(count)
    powers = (t[nearest] - times[:, None])[..., None] ** np.arange(count)
    return np.asarray(np.linalg.solve(powers, rows[nearest])[:, 0])
