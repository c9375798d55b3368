"""Draws an object whose place is unsure as the image that errs least on average, while it still looks like a ball."""

import cv2
import numpy as np

from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.blur import COVER, blend
from fastobj_predictor.imagery.pixels import box_near, pixels_near
from fastobj_predictor.support.arrays import Array, Image

MOST_SPREAD = 0.5  # radii. The whole of a wide error would err less still, but turn the ball into a haze.
SPREAD_SHARE = 0.7  # of the error's standard deviation, since its tails are heavy and most errors are smaller
FRINGE = 2.5 * MOST_SPREAD  # radii beyond an object that its spread reaches
LEAST_OPACITY = 0.03


def draw_faded(
    image: Image, appearance: Appearance, path: Array, radius: float, error: Array, confidence: float, time: float
) -> None:
    """As `Appearance.draw`, but spread over the 2 x 2 covariance `error` of its place, and faded for the rest."""
    # Along its length, a streak is soft already.
    most = MOST_SPREAD * radius * np.sqrt(radius**2 / 4 / _extent(path, radius).diagonal())
    spread = np.minimum(SPREAD_SHARE * np.sqrt(np.abs(error.diagonal())), most)
    opacity = confidence * overlap(path, radius, np.diag(spread**2), error)
    if not opacity > LEAST_OPACITY:
        return
    rows, columns = box_near(path, appearance.shape.reach(radius) + FRINGE / MOST_SPREAD * spread.max() + 1, image)
    if (part := image[rows, columns]).size:
        path = path - (columns.start, rows.start)
        x, y = pixels_near(path, appearance.shape.reach(radius), part)
        layer, drawn = appearance.layer(x, y, path, radius, time), part.copy()
        cover = np.zeros(part.shape[:2], np.float32)
        blend(drawn, x, y, layer)
        cover[y, x] = layer[:, COVER]
        # Its own levels and its coverage are spread apart, or the background would be smeared with them.
        both = np.dstack([drawn - (1 - cover[..., None]) * part, cover])
        both = min(opacity, 1.0) * cv2.GaussianBlur(both, (0, 0), spread[0] + 1e-3, None, spread[1] + 1e-3)
        part[:] = (both[..., :3] + (1 - both[..., 3:]) * part + 0.5).clip(0, 255)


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
