"""Between the real picture and that of a steady pinhole camera, in which tracks are kept."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.camera import Camera
from fastobj_predictor.perception import streak as s

DRIFT_MEMORY_S = 1.0
_PROBES = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])


class Drift:
    """How the picture of a turning camera has been moving, and so how it will: a first-order autoregression."""

    def __init__(self) -> None:
        self.velocity = np.zeros(2)  # px/s
        self.moving = False
        self._place: Array | None = None
        self._power = self._kept = 0.0  # running means of velocity², and of its product with the one before

    def follow(self, optics: "Optics", middle: Array, seconds: float) -> None:
        """Note where the steady picture's middle is in this frame."""
        if optics.view is None and optics.anchor is None and not self.moving:
            self._place = optics.to_frame(middle) if self._place is None else self._place
            return
        place = optics.to_frame(middle)
        velocity = np.zeros(2) if self._place is None else (place - self._place) / seconds
        rate = min(seconds / DRIFT_MEMORY_S, 0.5)
        self._power += rate * (float(velocity @ velocity + self.velocity @ self.velocity) / 2 - self._power)
        self._kept += rate * (float(velocity @ self.velocity) - self._kept)
        self._place, self.velocity, self._seconds, self.moving = place, velocity, seconds, self._power > 1

    def ahead(self, times: Array) -> tuple[Array, Array]:
        """The picture's shifts (N, 2) at these times from now, and their variance on each axis."""
        # A hand's shake is smooth from frame to frame and still turns back soon, so little of it is trusted to last.
        fading = np.sqrt(max(1 - self._kept / self._power, 1e-6) * 2) / self._seconds
        lasting = (1 - np.exp(-fading * times)) / fading
        return lasting[:, None] * self.velocity, self._power / 2 * (times**2 - lasting**2) / (1 + fading * times / 2)


@dataclass(frozen=True)
class Optics:
    """The lens's distortion, and how far the camera has turned."""

    camera: Camera | None = None
    anchor: Array | None = None  # the homography from the steady picture to the background's
    view: Array | None = None  # and from the background's to this frame's
    drift: Drift | None = None

    @property
    def plain(self) -> bool:
        """Whether the two pictures are the same."""
        turned = self.anchor is not None or self.view is not None or (self.drift and self.drift.moving)
        return not (turned or (self.camera and self.camera.distorted))

    def to_steady(self, pixels: Array) -> Array:
        """From the background's picture."""
        pixels = self.camera.undistort(pixels) if self.camera else pixels
        return pixels if self.anchor is None else _mapped(pixels, np.linalg.inv(self.anchor))

    def to_background(self, pixels: Array) -> Array:
        pixels = pixels if self.anchor is None else _mapped(pixels, self.anchor)
        return self.camera.distort(pixels) if self.camera else pixels

    def to_frame(self, pixels: Array) -> Array:
        pixels = self.to_background(pixels)
        return pixels if self.view is None else _mapped(pixels, self.view)

    def rotation(self) -> Array | None:
        """From the steady optical frame to this frame's, if the camera has turned."""
        if self.camera is None or (self.anchor is None and self.view is None):
            return None
        camera, (view, anchor) = self.camera, (np.eye(3) if h is None else h for h in (self.view, self.anchor))
        matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
        u, _, vt = np.linalg.svd(np.linalg.solve(matrix, view @ anchor @ matrix))
        return np.asarray(u @ vt)

    def streaks(self, streaks: Array, steady: bool) -> Array:
        """Streaks taken into the steady picture, or out of it into the background's."""
        if self.plain or not len(streaks):
            return streaks
        moved, mapping = streaks.copy(), self.to_steady if steady else self.to_background
        moved[:, : s.SLOPE], slopes = linearised(mapping, streaks[:, : s.SLOPE])
        offsets = streaks[:, [[s.SLOPE, s.BEND, s.CENTRE], [s.SLOPE + 1, s.BEND + 1, s.CENTRE + 1]]]
        offsets[:, :, 2] -= streaks[:, : s.SLOPE]
        offsets = slopes @ offsets
        moved[:, s.SLOPE : s.BEND], moved[:, s.BEND : s.RADIUS] = offsets[:, :, 0], offsets[:, :, 1]
        moved[:, s.CENTRE : s.CENTRE + 2] = moved[:, : s.SLOPE] + offsets[:, :, 2]
        moved[:, s.RADIUS] *= np.sqrt(np.abs(np.linalg.det(slopes)))
        return moved


def linearised(mapping: Callable[[Array], Array], pixels: Array) -> tuple[Array, Array]:
    """Where (N, 2) pixels go, and the (N, 2, 2) derivatives there."""
    probes = mapping(pixels[:, None] + _PROBES)
    return probes[:, 0], (probes[:, 1:] - probes[:, :1]).transpose(0, 2, 1)


def _mapped(pixels: Array, homography: Array) -> Array:
    return cv2.perspectiveTransform(pixels.reshape(1, -1, 2), homography).reshape(pixels.shape)
