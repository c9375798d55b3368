"""Where the camera is in the world frame, and how fast it travels."""

import math

import numpy as np

from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.support.arrays import Array

RESTING_S = 0.5  # for how long a camera at rest may have no pose
VELOCITY_MEMORY_S = 0.03


class Placement:
    """`pose` stays the same object for as long as the camera is given the very same one."""

    def __init__(self) -> None:
        self.pose: Rigid | None = None
        self.velocity = np.zeros(3)  # m/s, in the world frame
        self._matrix: Array | None = None
        self._told = self._moved = -math.inf

    def follow(self, matrix: Array | None, now: float) -> None:
        """Take an image's pose."""
        if matrix is None:
            if not (0 <= now - self._told <= RESTING_S < self._told - self._moved):
                self.pose, self._matrix, self.velocity = None, None, np.zeros(3)
            return
        before, seconds = self.pose, now - self._told
        if self._matrix is None or not np.array_equal(matrix, self._matrix):
            self.pose, self._matrix = Rigid.from_matrix(matrix), np.array(matrix)
            self._moved = now if before else self._moved
        if before and self.pose and seconds > 0 and self._moved > -math.inf:
            step = (self.pose.translation - before.translation) / seconds
            self.velocity = self.velocity + min(seconds / VELOCITY_MEMORY_S, 1.0) * (step - self.velocity)
        self._told = now
