"""Which way an IMU points, from its gyroscope and accelerometer: a complementary filter."""

import math

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array

# Speed is bounded, so over this long an accelerometer's mean, in a frame that does not turn, is gravity.
GRAVITY_MEMORY_S = 3.0
RESTING_RATE = math.radians(2)  # rad/s; what a gyroscope reads while it stays below this is its bias
RESTING_S, BIAS_MEMORY_S = 0.5, 3.0


def turn_of(vector: Array) -> Array:
    """The matrix of a rotation vector."""
    return cv2.Rodrigues(vector)[0]


class Attitude:
    """`rotation` is from the IMU's frame to one with z up. Nothing holds that frame's heading, so it drifts."""

    def __init__(self, rate: Array, force: Array) -> None:
        """From a first sample: rad/s, and the specific force in m/s², which at rest points up (REP 145)."""
        self.rotation, self._read, self._bias = np.eye(3), rate, np.zeros(3)
        self.gravity = 0.0  # m/s², as measured
        self._samples, self._rested, self._rest_s, self._resting_rate = 0, 0, 0.0, np.zeros(3)
        self._level(force, 0.0)

    @property
    def rate(self) -> Array:
        """The last angular velocity, without the bias."""
        return self._read - self._bias

    def advance(self, rate: Array, force: Array, seconds: float) -> None:
        """Take the next sample."""
        self._learn_bias(rate, seconds)
        self.rotation = self.rotation @ turn_of(((self._read + rate) / 2 - self._bias) * seconds)
        self._read = rate
        self._level(force, seconds)

    def _learn_bias(self, rate: Array, seconds: float) -> None:
        if rate @ rate > RESTING_RATE**2:
            self._rested, self._rest_s = 0, 0.0
            return
        self._rested, self._rest_s = self._rested + 1, self._rest_s + seconds
        self._resting_rate += max(1 / self._rested, seconds / BIAS_MEMORY_S) * (rate - self._resting_rate)
        if self._rest_s > RESTING_S:
            self._bias = self._resting_rate.copy()

    def _level(self, force: Array, seconds: float) -> None:
        """Add to the mean force, which so far points along z, and tilt the frame until it does again."""
        self._samples += 1
        share = max(1 / self._samples, seconds / GRAVITY_MEMORY_S)
        x, y, z = (share * (self.rotation @ force) + (0.0, 0.0, (1 - share) * self.gravity)).tolist()
        aside, self.gravity = math.hypot(x, y), math.hypot(x, y, z)
        axis = np.array([y, -x, 0.0]) / aside if aside else np.array([1.0, 0.0, 0.0])
        self.rotation = turn_of(axis * math.atan2(aside, z)) @ self.rotation
