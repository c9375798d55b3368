"""The Gaussian over what all flights in a venue share, which is `state.SHARED`, and how measurements update it."""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.support.arrays import Array

GRAVITY, DRAG, SIZE = slice(3), x.DRAG - x.GRAVITY, x.SIZE - x.GRAVITY
FLIGHT_SPREAD = np.array([0.03, 0.03, 0.03, 0.002, 0.004])  # how they vary by flight
FLIGHT_ERROR = np.array([0.2, 0.15, 0.4, 0.01, 0.02])  # a linearised filter is surer of these than it should be
DRIFT = np.array([0.02, 0.02, 0.02, 0.001, 0.001])  # how far the venue's own may move between two flights
USUAL_NIS = 8.0  # a flight that is further out of line was probably misread, and is trusted less


def with_flight(mean: Array, covariance: Array, prior: Array, posterior: Array, error: Array) -> tuple[Array, Array]:
    """Kalman's update by a track's posterior, less the prior that it started from. `error` are further variances."""
    whiten = np.linalg.inv(np.linalg.cholesky(prior[x.SHARED, x.SHARED]))
    left, turn = np.linalg.eigh(whiten @ posterior[x.SHARED, x.SHARED] @ whiten.T)
    informed = (left > 0) & (left < 0.97)
    # Independent measurements along these axes turn the one estimate into the other.
    axes, left = turn.T[informed] @ whiten, left[informed]
    before, after = axes @ prior[x.MEAN, x.SHARED], axes @ posterior[x.MEAN, x.SHARED]
    innovation, cross = before + (after - before) / (1 - left) - axes @ mean, covariance @ axes.T
    inverse = np.linalg.inv(axes @ cross + (axes * error) @ axes.T + np.diag(left / (1 - left)))
    gain = cross @ inverse / max(innovation @ inverse @ innovation / USUAL_NIS, 1.0)
    mean, covariance = mean + gain @ innovation, covariance - gain @ cross.T
    mean[DRAG] = max(mean[DRAG], 0.0)
    return mean, (covariance + covariance.T) / 2


def with_standard_gravity(mean: Array, covariance: Array, down: Array) -> tuple[Array, Array]:
    """In metres its strength is known, which ties down depth too. That is a measurement along its direction."""
    cross = covariance[:, GRAVITY] @ down
    total = down @ cross[GRAVITY] + x.GRAVITY_STD**2 + (sideways_variance(covariance, down) / x.STANDARD_GRAVITY) ** 2
    innovation = x.STANDARD_GRAVITY - down @ mean[GRAVITY]
    return mean + cross * innovation / total, covariance - np.outer(cross, cross) / total


def sideways_variance(covariance: Array, down: Array) -> float:
    """Of gravity, across its direction."""
    return max(float(np.trace(covariance[GRAVITY, GRAVITY]) - down @ covariance[GRAVITY, GRAVITY] @ down), 0.0)
