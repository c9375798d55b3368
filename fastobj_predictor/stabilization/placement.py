"""Where the camera stands in the world frame, for as long as it stands still."""

import math

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.support.arrays import Array

STILL_M, STILL_DEG = 0.01, 0.3  # above the wander of a resting robot's odometry
SETTLING_S = 0.5  # how long a camera must rest at a new place, and how long a pose may be missing


class Placement:
    """`pose` stays the same object while it holds. It is None while the camera moves or has no pose."""

    def __init__(self) -> None:
        self.pose: Rigid | None = None
        self.trouble = ""
        self._resting: Rigid | None = None
        self._since = self._told = -math.inf

    def follow(self, matrix: Array | None, now: float) -> None:
        """Take an image's pose."""
        if matrix is None:
            if not 0 <= now - self._told <= SETTLING_S:
                self.pose, self.trouble = None, "the camera has no pose in the world frame, so there are no metres"
            return
        if np.shape(matrix) != (4, 4):
            raise InputError(f"a pose must be a 4 x 4 matrix, not of shape {np.shape(matrix)}")
        if self._resting is None or not _near(self._resting, np.asarray(matrix)):
            self._resting, self._since = Rigid.from_matrix(matrix), now if self._resting else -math.inf
        self._told, self.pose = now, None if 0 <= now - self._since < SETTLING_S else self._resting
        self.trouble = "" if self.pose else "the camera is moving in the world frame: metres return when it rests"


def _near(pose: Rigid, matrix: Array) -> bool:
    cosine = ((pose.rotation * matrix[:3, :3]).sum() - 1) / 2
    return bool(cosine > math.cos(math.radians(STILL_DEG)) and math.dist(pose.translation, matrix[:3, 3]) < STILL_M)
