"""An object's shadow: a grey dimming of a steady scene, of about its size, that keeps up with it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.imagery.pixels import box_near
from fastobj_predictor.imagery.scenes import median_of
from fastobj_predictor.perception.surroundings import COMPANION_RADII
from fastobj_predictor.support.arrays import Array, Image

SAMPLES = 3  # to a radius, at which it is sought
BLACK = 20.0  # levels that are added before a ratio is taken, or the noise of a dark scene would rule it
FAINTEST, LEAST_MEAN, DARKEST = 0.04, 0.06, 0.6  # the share of the levels that a shadow takes
AREAS = (0.4, 8.0)  # of the streak's
MOST_STRAY = 0.35  # of a shadow's dimming: its tint, and how far the scenes differ there among themselves
KEEPING_UP = 0.7  # of its object's step: how far it may have moved against that


class Shadow(NamedTuple):
    """One detection of it."""

    dimming: Array  # the share of the levels that it takes, in a box
    corner: Array  # px from its object to the box's first pixel
    offset: Array  # px from its object to its own middle
    velocity: Array | None = None  # of that offset in px/s, once it has kept up

    def draw(self, image: Image, centre: Array, strength: float) -> None:
        """Beside an object at `centre`. A strength of -1 takes it out."""
        corner = centre + self.corner
        rows, columns = box_near(np.array([corner, corner + self.dimming.shape[::-1]]), 0, image)
        if (part := image[rows, columns]).size:
            move = np.column_stack([np.eye(2), corner - (columns.start, rows.start)])
            left = 1 - abs(strength) * cv2.warpAffine(self.dimming, move, part.shape[1::-1])[..., None]
            part[:] = ((part + np.float32(BLACK)) * left ** math.copysign(1, strength) - BLACK + 0.5).clip(0, 255)

    def moved(self, shift: Array) -> "Shadow":
        """Against its object."""
        return self._replace(corner=self.corner + shift, offset=self.offset + shift)

    def later(self, seconds: float) -> "Shadow":
        return self if self.velocity is None else self.moved(seconds * self.velocity)

    def following(self, last: "Shadow | None", travel: float, seconds: float) -> "Shadow":
        """With its velocity, if it has kept up with an object that has moved by `travel` px since the last one."""
        if last and seconds > 0 and math.dist(self.offset, last.offset) < KEEPING_UP * travel:
            return self._replace(velocity=(self.offset - last.offset) / seconds)
        return self


def find_shadow(scene: Image, earlier: Sequence[Image], path: Array, radius: float) -> Shadow | None:
    """The strongest in a scene from which the object has been taken out, against the three scenes before."""
    (rows, columns), step = box_near(path, COMPANION_RADII * radius, scene), max(round(radius / SAMPLES), 1)
    if len(earlier) < 3 or not scene[rows, columns].size:
        return None
    images = [one[rows, columns] for one in (scene, *earlier[:3])]
    dimming, stray = _dimming(*(one[::step, ::step] for one in images))
    count, blobs, boxes, _ = cv2.connectedComponentsWithStats((dimming > FAINTEST).astype(np.uint8))
    totals, strays = (np.bincount(blobs.ravel(), one.ravel(), count) for one in (dimming, stray))
    areas = boxes[:, cv2.CC_STAT_AREA]
    sizes = areas * step**2 / (math.pi * radius**2 + 2 * radius * math.dist(path[0], path[-1]))
    likely = (AREAS[0] < sizes) & (sizes < AREAS[1]) & (strays < MOST_STRAY * totals) & (totals > LEAST_MEAN * areas)
    if not likely[1:].any():
        return None
    own = cv2.dilate((blobs == 1 + (totals * likely)[1:].argmax()).astype(np.uint8), np.ones((5, 5), np.uint8))
    left, top, width, height = cv2.boundingRect(own)
    box = np.s_[top * step : (top + height) * step, left * step : (left + width) * step]
    dimming = _dimming(*(one[box] for one in images))[0].clip(0, DARKEST)
    dimming *= cv2.resize(own[top : top + height, left : left + width], dimming.shape[::-1])
    corner, moments = step * np.array([left, top]) + (columns.start, rows.start) - path.mean(0), cv2.moments(dimming)
    return Shadow(dimming, corner, corner + np.array([moments["m10"], moments["m01"]]) / (moments["m00"] + 1e-9))


def _dimming(*images: Image) -> tuple[Array, Array]:
    """Of the first against the other three, and by how much that is not what a shadow on a steady scene does."""
    now, a, b, c = map(np.ascontiguousarray, images)
    usual, brightest = median_of(a, b, c), np.maximum(np.maximum(a, b), c)  # its earlier shadows are in the darkest
    now, usual, brightest = (cv2.blur(one.astype(np.float32), (3, 3)) + BLACK for one in (now, usual, brightest))
    shares, mean = 1 - now / usual, np.full((1, 3), 1 / 3)
    dimming = cv2.transform(shares, mean)
    return dimming, cv2.transform(np.abs(shares - dimming[..., None]) + brightest / usual - 1, mean)
