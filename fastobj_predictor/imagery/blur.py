"""The decoder's blur at any pixels and along any path, and the blending of what it gives into an image."""

import math
from typing import NamedTuple

import numpy as np

from fastobj_predictor.perception import decoder
from fastobj_predictor.perception.decoder import CAPACITY, LINEAR
from fastobj_predictor.perception.detection import SHARP_EDGE_PX
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import kernel

Ellipse = tuple[float, float, float]  # the unit direction of its long axis, and that axis over the short one
LEAST_SOFTNESS_PX = 0.25  # a harder edge gives a fit no slope to follow
ROUND = (1.0, 0.0, 1.0)
# A row of a layer: an object's own light in blue, green and red, its coverage, and the levels that its markings add.
COVER, MARKS, LAYER = 3, 4, 7
_LIGHT_STEPS = 2**16 - 1  # fine enough for the darkest levels, where the gamma curve is steep
_LEVELS = np.rint(decoder.to_levels(np.arange(_LIGHT_STEPS + 1) / _LIGHT_STEPS)).astype(np.uint8)


class Shape(NamedTuple):
    """An object's outline, at any size. Its radius is that of the circle with its area."""

    stretch: complex = 0j  # the log of its long axis over its short one, at twice the long one's angle
    softness: float = SHARP_EDGE_PX  # half the width of its edge, in pixels

    @property
    def ellipse(self) -> Ellipse:
        angle = math.atan2(self.stretch.imag, self.stretch.real) / 2
        return math.cos(angle), math.sin(angle), math.exp(abs(self.stretch))

    def reach(self, radius: float) -> float:
        """How far from its centre it ends."""
        return (radius + min(self.softness, radius / 2)) * math.exp(abs(self.stretch) / 2)

    def rounding(self, radius: float) -> Array:
        """The linear map from it to the unit circle."""
        *axis, elongation = self.ellipse
        return np.asarray((np.eye(2) - (1 - 1 / elongation) * np.outer(axis, axis)) * math.sqrt(elongation) / radius)


def patterns_along(x: Array, y: Array, path: Array, radius: float, shape: Shape) -> Array:
    """The blurred patterns (patterns, pixels), of which the first is the coverage.

    `path` (N, 2) is the centre at equal steps through the exposure. With one point there is no blur.
    """
    corners, ellipse = np.empty((max(len(path), 2), 3)), shape.ellipse
    corners[:, 0], corners[:, 1:] = np.arange(len(corners)) * (2 / (len(corners) - 1)) - 1, path
    short = float(radius) / math.sqrt(ellipse[2])
    return patterns(x, y, corners, short, min(shape.softness, short / 2), ellipse)


@kernel
def patterns(x: Array, y: Array, corners: Array, radius: float, softness: float, ellipse: Ellipse) -> Array:
    """The blurred patterns at some pixels. A row of `corners` is a time from -1 to 1, and the centre then."""
    # With the unit vectors for coefficients, a corner's weights are its position.
    shape, disc = np.zeros((len(corners), 4)), np.zeros(decoder.ELONGATION + 1)
    disc[0] = disc[decoder.SLOPE + 1] = 1
    disc[decoder.RADIUS], disc[decoder.SOFTNESS] = radius, softness
    disc[decoder.RADIAL], disc[decoder.RADIAL + 1], disc[decoder.ELONGATION] = ellipse
    for i in range(len(corners)):
        shape[i, 0], shape[i, 1], shape[i, 2] = corners[i, 0], corners[i, 1], corners[i, 2]
    buffer, blurred = np.empty(decoder.BUFFER_SIZE, np.float32), np.empty((decoder.PATTERNS, len(x)), np.float32)
    for first in range(0, len(x), CAPACITY):
        count = load_points(buffer, x, y, first)
        decoder.sweep(buffer, count, shape, disc)
        for k in range(decoder.PATTERNS):
            for i in range(count):
                blurred[k, first + i] = buffer[decoder.COVERAGE + k * CAPACITY + i]
    return blurred


@kernel
def load_points(buffer: Array, x: Array, y: Array, first: int) -> int:
    """Put as many pixels as fit on the decoder's buffer, from `first` on. Returns their number."""
    count = min(CAPACITY, len(x) - first)
    for i in range(count):
        buffer[decoder.AT_X + i], buffer[decoder.AT_Y + i] = x[first + i], y[first + i]
    return count


def levels_of(light: Array) -> Image:
    """Linear light as bytes."""
    return np.asarray(_LEVELS[(light.clip(0, 1) * _LIGHT_STEPS + 0.5).astype(np.intp)])


def blend(image: Image, x: Array, y: Array, layer: Array) -> None:
    """Lay an object over some pixels of a BGR image."""
    _blend(image, x, y, layer, _LEVELS)


@kernel
def _blend(image: Image, x: Array, y: Array, layer: Array, levels: Array) -> None:
    for i in range(len(x)):
        cover = min(layer[i, COVER], 1.0)
        for c in range(3 if cover > 1e-4 else 0):
            light = (1 - cover) * LINEAR[image[y[i], x[i], c]] + max(layer[i, c], 0.0)
            level = levels[int(min(light, 1.0) * _LIGHT_STEPS + 0.5)] + layer[i, MARKS + c]
            image[y[i], x[i], c] = min(max(level + 0.5, 0.0), 255.0)
