"""Draws an object whose place is unsure as the image that errs least on average, while it still looks like a ball."""

import cv2
import numpy as np

from fastobj_predictor.imagery.appearance import FAR_PX, Appearance
from fastobj_predictor.perception.decoder import window
from fastobj_predictor.support.arrays import Array, Image

MOST_SPREAD = 0.5  # radii. The whole of a wide error would err less still, but turn the ball into a haze.


def draw_faded(
    image: Image, appearance: Appearance, path: Array, radius: float, error: Array, confidence: float
) -> None:
    """As `Appearance.draw`, but spread over the 2 x 2 covariance `error` of its place, and faded for the rest."""
    # Along its length, a streak is soft already.
    most = MOST_SPREAD * radius * np.sqrt(radius**2 / 4 / _extent(path, radius).diagonal())
    spread = np.minimum(np.sqrt(np.abs(error.diagonal())), most)
    opacity = confidence * overlap(path, radius, np.diag(spread**2), error)
    if not (opacity > 1 / 255 and np.abs(path).max() < FAR_PX):
        return
    across, down = (np.sqrt(3) * spread).astype(int).tolist()  # half the sides of a box with that deviation
    left, top, width, height = window(path, radius + appearance.softness + max(across, down) + 1, image)
    part = image[top : top + height, left : left + width]
    if part.size:
        drawn = part.copy()
        appearance.draw(drawn, path - (left, top), radius)
        change = cv2.blur(drawn.astype(np.float32) - part, (2 * across + 1, 2 * down + 1))
        part[:] = cv2.addWeighted(part, 1, change, min(opacity, 1.0), 0, dtype=cv2.CV_8U)


def overlap(path: Array, radius: float, spread: Array, error: Array) -> float:
    """The share of the spread streak that is expected to lie on the true one: the opacity of least squared error.

    Both are taken as Gaussian blobs.
    """
    both = 2 * _extent(path, radius) + spread
    return float(np.sqrt(np.linalg.det(both + spread) / np.linalg.det(both + error)))


def _extent(path: Array, radius: float) -> Array:
    """The covariance of a streak's light."""
    ends = path[-1] - path[0]
    return np.asarray(radius**2 / 4 * np.eye(2) + np.outer(ends, ends) / 12)
