"""How a robot moves its camera, and what its odometry and its IMU say of that."""

import numpy as np
from scipy.spatial.transform import Rotation

from fastobj_predictor.simulation.flight import GRAVITY
from fastobj_predictor.support.arrays import Array

# Swings along the world's x, y and z in metres and about them in degrees, and their angular frequencies in rad/s.
MOUNTS = {
    "fixed": ((0, 0, 0, 0, 0, 0), (0, 0, 0, 0, 0, 0)),
    "pan": ((0, 0, 0, 1, 4, 12), (0, 0, 0, 2.3, 1.9, 1.5)),
    "drive": ((0.6, 0.35, 0.002, 0.15, 0.15, 8), (1.3, 1.7, 31, 23, 19, 1.1)),
    "wrist": ((0.12, 0.2, 0.15, 6, 7, 10), (3.1, 3.7, 4.3, 2.9, 3.3, 2.5)),
}
START_S = 0.4  # it has stood still until this long before time 0, and then gathers speed
POSE_ERROR = np.array([0.002] * 3 + [0.05] * 3)  # of good odometry or an arm's encoders, in the units of a swing
_ERROR_RATES = np.array([1.1, 2.3, 0.8, 3.1, 1.9, 2.7])
GYRO_NOISE, GYRO_BIAS, FORCE_NOISE, FORCE_BIAS = 0.002, 0.004, 0.03, 0.03  # rad/s and m/s², of a camera's own IMU
_STEP_S = 1e-3


class Mount:
    """Poses are (N, 4, 4), from the optical frame to the world's."""

    def __init__(self, name: str, rest: Array) -> None:
        (self._swings, self._rates), self._rest = np.array(MOUNTS[name], float), rest
        self.moves = bool(self._swings.any())

    def poses(self, times: Array, error: float = 0.0) -> Array:
        """The true ones, or as they are reported with so many times POSE_ERROR."""
        t = np.reshape(times, (-1, 1))
        started = np.clip(t / START_S + 1, 0, 1)
        moved = self._swings * np.sin(self._rates * t) * started**3 * (10 - 15 * started + 6 * started**2)
        moved += error * self.moves * POSE_ERROR * np.sqrt(2) * np.sin(_ERROR_RATES * t + np.arange(6))
        poses = np.tile(self._rest, (len(t), 1, 1))
        poses[:, :3, :3] = Rotation.from_rotvec(moved[:, 3:], degrees=True).as_matrix() @ self._rest[:3, :3]
        poses[:, :3, 3] += moved[:, :3]
        return poses

    def imu(self, times: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Angular velocities and specific forces (N, 3) in the optical frame, with noise and a constant bias."""
        before, now, after = (self.poses(times + step) for step in (-_STEP_S, 0, _STEP_S))
        turns = Rotation.from_matrix(before[:, :3, :3].transpose(0, 2, 1) @ after[:, :3, :3]).as_rotvec()
        force = (before - 2 * now + after)[:, :3, 3] / _STEP_S**2 + (0, 0, GRAVITY)
        felt = np.einsum("ni,nij->nj", force, now[:, :3, :3])
        return (
            turns / (2 * _STEP_S) + rng.normal(0, GYRO_BIAS, 3) + rng.normal(0, GYRO_NOISE, turns.shape),
            felt + rng.normal(0, FORCE_BIAS, 3) + rng.normal(0, FORCE_NOISE, felt.shape),
        )
