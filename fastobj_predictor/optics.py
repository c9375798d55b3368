"""Between the real picture and that of a steady pinhole camera, in which tracks are kept."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.camera import Camera
from fastobj_predictor.perception import streak as s

_PROBES = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])


@dataclass(frozen=True)
class Optics:
    """The lens's distortion, and how far the camera has turned."""

    camera: Camera | None = None
    anchor: Array | None = None  # the homography from the steady picture to the background's
    view: Array | None = None  # and from the background's to this frame's

    @property
    def plain(self) -> bool:
        """Whether the two pictures are the same."""
        return self.anchor is None and self.view is None and not (self.camera and self.camera.distorted)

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
