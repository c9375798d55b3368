"""What an object looks like, how that is learned from its streaks, and how it is drawn along a path.

It is a sum of the decoder's first four patterns: even, a dome, and a tilt to the right and downwards. A ball's
markings turn with it and smear away, but its shading stays, and these hold that in each colour.
"""

from dataclasses import dataclass, field

import numpy as np

from fastobj_predictor.perception import decoder
from fastobj_predictor.perception.decoder import CAPACITY, LINEAR
from fastobj_predictor.perception.detection import GAMMA, SHARP_EDGE_PX
from fastobj_predictor.perception.samples import square_distance
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import kernel

PATTERNS = 4
MEMORY = 0.8  # per detection, so that the look follows the light
PLAINNESS = 0.02  # the pull towards an even colour, as a share of one detection's evidence
MOST_SAMPLES = 2000  # pixels of a detection that are learned from; twelve numbers need no more
FAR_PX = 1e5  # a path that goes further out than this is not in any image
_LIGHT_STEPS = 2**16 - 1  # fine enough for the darkest levels, where the gamma curve is steep
_LEVELS = np.rint(decoder.to_levels(np.arange(_LIGHT_STEPS + 1) / _LIGHT_STEPS)).astype(np.uint8)


@dataclass
class Appearance:
    """One object's appearance, at any size."""

    weights: Array  # (PATTERNS, 3) blue, green and red in linear light
    softness: float = SHARP_EDGE_PX  # half the width of its edge, in pixels
    _products: Array = field(default_factory=lambda: np.zeros((PATTERNS, PATTERNS + 3)), repr=False)

    @classmethod
    def plain(cls, colour: Array) -> "Appearance":
        """Of one colour: BGR, 0 to 255."""
        return cls(np.vstack([(np.asarray(colour) / 255) ** GAMMA, np.zeros((PATTERNS - 1, 3))]))

    def learn(self, image: Image, background: Image, path: Array, radius: float) -> None:
        """Take in a streak of a BGR image, of which `background` is the background."""
        x, y = samples_near(path, radius + self.softness, image)
        blurred = self.blurred(x, y, path, radius)
        own = LINEAR[image[y, x]] - (1 - blurred[0, :, None]) * LINEAR[background[y, x]]
        products = blurred @ np.hstack([blurred.T, own])
        if products[0, 0] > 1e-3:
            self._products = MEMORY * self._products + products / products[0, 0]
            pull = PLAINNESS * np.diag([0.0, 1, 1, 1])
            self.weights = np.linalg.solve(self._products[:, :PATTERNS] + pull, self._products[:, PATTERNS:])

    def draw(self, image: Image, path: Array, radius: float, opacity: float = 1.0) -> None:
        """Draw into a contiguous BGR image. `path` (N, 2) is the centre at equal steps through the exposure.

        One point draws the object sharp.
        """
        x, y = pixels_near(path, radius + self.softness, image)
        _blend(image, x, y, self.blurred(x, y, path, radius), self.weights, float(opacity), _LEVELS)

    def blurred(self, x: Array, y: Array, path: Array, radius: float) -> Array:
        """The patterns (PATTERNS, pixels) along a path. The first is the coverage."""
        corners = np.empty((max(len(path), 2), 3))
        corners[:, 0], corners[:, 1:] = np.arange(len(corners)) * (2 / (len(corners) - 1)) - 1, path
        return patterns(x, y, corners, float(radius), min(self.softness, radius / 2))


def pixels_near(path: Array, reach: float, image: Image) -> tuple[Array, Array]:
    """The columns and rows of the image's pixels that lie within `reach` of a path."""
    return _near(np.array(path, float), float(reach), image.shape[1], image.shape[0])


def samples_near(path: Array, reach: float, image: Image) -> tuple[Array, Array]:
    """As many of those pixels as a fit needs."""
    x, y = pixels_near(path, reach, image)
    step = len(x) // MOST_SAMPLES + 1
    return x[::step], y[::step]


@kernel
def _near(path: Array, reach: float, width: int, height: int) -> tuple[Array, Array]:
    left, top, right, bottom = _bounds(path, reach, width, height)
    mask, count = np.zeros((bottom - top, right - left), np.bool_), 0
    for leg in range(max(len(path) - 1, 1)):
        a, b = path[leg], path[min(leg + 1, len(path) - 1)]
        x0, y0, x1, y1 = _bounds(path[leg : leg + 2], reach, width, height)
        for y in range(max(y0, top), min(y1, bottom)):
            for x in range(max(x0, left), min(x1, right)):
                if (
                    not mask[y - top, x - left]
                    and square_distance(x - a[0], y - a[1], b[0] - a[0], b[1] - a[1]) < reach**2
                ):
                    mask[y - top, x - left], count = True, count + 1
    columns, rows, count = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for y in range(top, bottom):
        for x in range(left, right):
            if mask[y - top, x - left]:
                columns[count], rows[count], count = x, y, count + 1
    return columns, rows


@kernel
def _bounds(path: Array, reach: float, width: int, height: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom within the image; nothing for a path that has broken down."""
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    for i in range(len(path)):
        x, y = path[i, 0], path[i, 1]
        if not abs(x) + abs(y) + reach < FAR_PX:
            return 0, 0, 0, 0
        left, right = min(left, max(x - reach, 0.0)), max(right, min(x + reach + 1, width))
        top, bottom = min(top, max(y - reach, 0.0)), max(bottom, min(y + reach + 1, height))
    return int(left), int(top), int(max(left, right)), int(max(top, bottom))


@kernel
def patterns(x: Array, y: Array, corners: Array, radius: float, softness: float) -> Array:
    """The blurred patterns at some pixels. A row of `corners` is a time from -1 to 1, and the centre then."""
    # With the unit vectors for coefficients, a corner's weights are its position.
    shape, disc = np.zeros((len(corners), 4)), np.array([1, 0, 0, 1, 0, 0, radius, softness])
    for i in range(len(corners)):
        shape[i, 0], shape[i, 1], shape[i, 2] = corners[i, 0], corners[i, 1], corners[i, 2]
    buffer, blurred = np.empty(decoder.BUFFER_SIZE, np.float32), np.empty((PATTERNS, len(x)), np.float32)
    for first in range(0, len(x), CAPACITY):
        count = load_points(buffer, x, y, first)
        decoder.sweep(buffer, count, shape, disc)
        for k in range(PATTERNS):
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


@kernel
def _blend(image: Image, x: Array, y: Array, blurred: Array, weights: Array, opacity: float, levels: Array) -> None:
    for i in range(len(x)):
        cover = min(blurred[0, i], 1.0)
        for c in range(3 if cover > 1e-4 else 0):
            own = 0.0
            for k in range(PATTERNS):
                own += blurred[k, i] * weights[k, c]
            light = (1 - opacity * cover) * LINEAR[image[y[i], x[i], c]] + opacity * max(own, 0.0)
            image[y[i], x[i], c] = levels[int(min(light, 1.0) * _LIGHT_STEPS + 0.5)]
