"""Corrects the rotation of a camera's poses by its images: a complementary filter.

Poses are right in the long run, but jitter or lag. Landmarks are right from image to image, but drift. The
scenery's depth is not known, so of each one's move only the part across its epipolar line counts.
"""

import math

import cv2
import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.stabilization.stabilizer import Matches
from fastobj_predictor.support.algebra import invert, product
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

MEMORY_S = 0.5  # over longer times the poses are believed
IMAGE_STD_PX = 0.15  # of a turn between two images, as the landmarks show it
LANDMARK_STD_PX = 0.7  # of one's move; one that is further off is on something that moves
TURN_STD_RAD = 0.01  # the most that a turn between two poses is likely to err by
NEARNESS_STD = 0.5  # 1/m, of the scenery's inverse depth, which may be alike all over the image
STEPS = 4


class PoseRefinement:
    """Poses that agree with the images as well as those can tell are left as they are."""

    def __init__(self) -> None:
        self._last: Rigid | None = None
        self._correction, self._excess = np.zeros(3), 0.0  # a rotation vector in the world frame; a running mean NIS

    def refined(self, pose: Rigid, matches: Matches | None, camera: Camera, seconds: float) -> Array:
        """The rotation of the next image's pose. `matches` are those between it and the last image."""
        last, self._last, fading = self._last, pose, math.exp(-seconds / MEMORY_S)
        self._correction = fading * self._correction
        if last and matches:
            move = pose.inverse().after(last)
            starts, ends = (camera.undistort(pixels) - (camera.cx, camera.cy) for pixels in matches[:2])
            information, error = _turn_error(
                starts,
                ends,
                matches.tensors,
                np.array(move.rotation, order="C"),
                move.translation,
                camera.fx,
                camera.fy,
            )
            # What the errors are beyond the landmarks' own is the poses' noise, which sets the Kalman gain.
            self._excess += (1 - fading) * (float(error @ information @ error) - len(error) - self._excess)
            if self._excess > 0:
                prior = np.eye(3) * np.trace(information) / self._excess
                self._correction -= pose.rotation @ np.linalg.solve(information + prior, information @ error)
        return np.asarray(cv2.Rodrigues(self._correction)[0] @ pose.rotation)


@kernel
def _turn_error(
    starts: Array, ends: Array, tensors: Array, turn: Array, travel: Array, fx: float, fy: float
) -> tuple[Array, Array]:
    """The information and the mean of the small rotation that must follow p -> turn p + travel, to fit the matches."""
    error, rows, ray = np.zeros((3, 1)), np.empty((2, 3)), np.empty(3)
    for step in range(STEPS):
        matrix, vector, says = np.zeros((3, 3)), np.zeros((3, 1)), 1e-9
        for n in range(len(starts)):
            for i in range(3):
                ray[i] = turn[i, 0] * starts[n, 0] / fx + turn[i, 1] * starts[n, 1] / fy + turn[i, 2]
            x, y = ray[0] / ray[2], ray[1] / ray[2]
            ex, ey = mx, my = ends[n, 0] - fx * x, ends[n, 1] - fy * y
            for i, (u, v) in enumerate(((-x * y, -1 - y * y), (1 + x * x, x * y), (-y, x))):
                rows[0, i], rows[1, i] = fx * u, fy * v
                ex, ey = ex - rows[0, i] * error[i, 0], ey - rows[1, i] * error[i, 0]
            firm = max(tensors[n, 0], tensors[n, 2]) + 1e-9
            xx, xy, yy = tensors[n, 0] / firm, tensors[n, 1] / firm, tensors[n, 2] / firm
            # Sherman and Morrison's formula takes the parallax (px, py) out of the landmark's weights.
            px, py = fx * (travel[0] - x * travel[2]), fy * (travel[1] - y * travel[2])
            wx, wy = xx * px + xy * py, xy * px + yy * py
            free = 1 / ((IMAGE_STD_PX / NEARNESS_STD) ** 2 + wx * px + wy * py)
            xx, xy, yy = xx - free * wx * wx, xy - free * wx * wy, yy - free * wy * wy
            say = firm / (1 + (xx * ex * ex + 2 * xy * ex * ey + yy * ey * ey) * (step > 0) / LANDMARK_STD_PX**2) ** 2
            says += say
            for i in range(3):
                u, v = say * (xx * rows[0, i] + xy * rows[1, i]), say * (xy * rows[0, i] + yy * rows[1, i])
                vector[i, 0] += u * mx + v * my
                for j in range(3):
                    matrix[i, j] += u * rows[0, j] + v * rows[1, j]
        for i in range(3):
            matrix[i, i] += says * (IMAGE_STD_PX / TURN_STD_RAD) ** 2
        information = matrix / (says * IMAGE_STD_PX**2)
        if invert(matrix) < np.inf:
            error = product(matrix, vector)
    return information, error.reshape(3)
