"""Between the real image and that of a stabilized pinhole camera, in which tracks are kept."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.perception.detection import GEOMETRY, Detection
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

DRIFT_MEMORY_S = 1.0
_PROBES = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])


class Drift:
    """How the image of a turning camera has been moving, and so how it will: a first-order autoregression."""

    def __init__(self) -> None:
        self.velocity = np.zeros(2)  # px/s
        self.moving = False
        self._place: Array | None = None
        self._power = self._kept = 0.0  # running means of velocity², and of its product with the one before

    def follow(self, optics: "Optics", middle: Array, seconds: float) -> None:
        """Note how far the scenery that was at the last frame's middle has moved."""
        if optics.anchor is None and not self.moving:
            self._place = optics.to_stabilized(middle) if self._place is None else self._place
            return
        place = optics.to_stabilized(middle)
        velocity = self.velocity if self._place is None else (optics.to_frame(self._place) - middle) / seconds
        rate = min(seconds / DRIFT_MEMORY_S, 0.5)
        self._power += rate * (float(velocity @ velocity + self.velocity @ self.velocity) / 2 - self._power)
        self._kept += rate * (float(velocity @ self.velocity) - self._kept)
        self._place, self.velocity, self._seconds, self.moving = place, velocity, seconds, self._power > 1

    def rebase(self) -> None:
        """The stabilized image is now the present one."""
        self._place = None

    def ahead(self, times: Array) -> tuple[Array, Array]:
        """The image's shifts (N, 2) at these times from now, and their variance on each axis."""
        # A hand's shake is smooth from frame to frame and still turns back soon, so little of it is trusted to last.
        fading = math.sqrt(max(1 - self._kept / self._power, 1e-6) * 2) / self._seconds
        return _drifted(times, self.velocity, self._power, fading)


@kernel
def _drifted(times: Array, velocity: Array, power: float, fading: float) -> tuple[Array, Array]:
    shifts, variances = np.empty((len(times), 2)), np.empty(len(times))
    for i, t in enumerate(times):
        lasting = (1 - np.exp(-fading * t)) / fading
        shifts[i, 0], shifts[i, 1] = lasting * velocity[0], lasting * velocity[1]
        variances[i] = power / 2 * (t**2 - lasting**2) / (1 + fading * t / 2)
    return shifts, variances


@dataclass(frozen=True)
class Optics:
    """The lens's distortion, and how far the camera has turned."""

    camera: Camera | None = None
    anchor: Array | None = None  # the homography from the stabilized image to this frame's
    drift: Drift | None = None

    @property
    def plain(self) -> bool:
        """Whether the two images are the same."""
        turned = self.anchor is not None or (self.drift and self.drift.moving)
        return not (turned or (self.camera and self.camera.distorted))

    def to_stabilized(self, pixels: Array) -> Array:
        """From this frame's image."""
        pixels = self.camera.undistort(pixels) if self.camera else pixels
        return pixels if self.anchor is None else _mapped(pixels, cv2.invert(self.anchor)[1])

    def to_frame(self, pixels: Array) -> Array:
        pixels = pixels if self.anchor is None else _mapped(pixels, self.anchor)
        return self.camera.distort(pixels) if self.camera else pixels

    def rotation(self) -> Array | None:
        """From the stabilized optical frame to this frame's, if the camera has turned."""
        if self.camera is None or self.anchor is None:
            return None
        u, _, vt = np.linalg.svd(np.linalg.solve(self.camera.matrix, self.anchor @ self.camera.matrix))
        return np.asarray(u @ vt)

    def turned(self, rotation: Array) -> "Optics":
        """With that `rotation`, as a pose tells it. The images alone take the parallax of a far wall for a turn."""
        assert self.camera
        return replace(self, anchor=self.camera.matrix @ rotation @ np.linalg.inv(self.camera.matrix))

    def carry(self, detections: list[Detection], stabilized: bool) -> list[Detection]:
        """Detections taken into the stabilized image, or out of it into this frame's."""
        steps: list[tuple[Callable[[Array], Array], float]] = []
        if self.camera and self.camera.distorted:
            steps.append((self.camera.undistort if stabilized else self.camera.distort, 0.0))
        if self.anchor is not None:
            # A turn changes the area of a sphere's ellipse by the cube of what it does to its radius.
            homography = cv2.invert(self.anchor)[1] if stabilized else self.anchor
            steps.append((partial(_mapped, homography=homography), 1 / 3 if self.camera else 1 / 2))
        for mapping, power in steps[:: 1 if stabilized else -1] if detections else ():
            pixels, jacobians, _ = linearised(mapping, np.array([detection[:2] for detection in detections]))
            detections = [_carried(*each, power) for each in zip(detections, pixels.tolist(), jacobians.tolist())]
        return detections


def linearised(mapping: Callable[[Array], Array], pixels: Array) -> tuple[Array, Array, Array]:
    """Where (N, 2) pixels go, the (N, 2, 2) derivatives there, and by how much a radius grows."""
    return _differences(mapping(pixels[:, None] + _PROBES))


@kernel
def _differences(probes: Array) -> tuple[Array, Array, Array]:
    pixels, jacobian, scales = np.empty((len(probes), 2)), np.empty((len(probes), 2, 2)), np.empty(len(probes))
    for i in range(len(probes)):
        for c in range(2):
            pixels[i, c] = at = probes[i, 0, c]
            jacobian[i, c, 0], jacobian[i, c, 1] = probes[i, 1, c] - at, probes[i, 2, c] - at
        scales[i] = np.sqrt(abs(jacobian[i, 0, 0] * jacobian[i, 1, 1] - jacobian[i, 0, 1] * jacobian[i, 1, 0]))
    return pixels, jacobian, scales


def _carried(old: Detection, place: list[float], jacobian: list[list[float]], power: float) -> Detection:
    """Its radius grows by that power of its area; with 0, as its width across the radial direction does."""
    (x, y), ((a, b), (c, d)), dx, dy = place, jacobian, old.centre_x - old.x, old.centre_y - old.y
    slope = a * old.slope_x + b * old.slope_y, c * old.slope_x + d * old.slope_y
    bend = a * old.bend_x + b * old.bend_y, c * old.bend_x + d * old.bend_y
    across = math.hypot(b * old.radial_x - a * old.radial_y, d * old.radial_x - c * old.radial_y)
    scale = abs(a * d - b * c) ** power if power else across
    new = Detection._make((x, y, *slope, *bend, scale * old.radius, *old[GEOMETRY:]))
    return new._replace(centre_x=x + a * dx + b * dy, centre_y=y + c * dx + d * dy)


def _mapped(pixels: Array, homography: Array) -> Array:
    return cv2.perspectiveTransform(pixels.reshape(1, -1, 2), homography).reshape(pixels.shape)
