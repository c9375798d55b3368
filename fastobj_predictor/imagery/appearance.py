"""What an object looks like, how that is learned from its streaks, and how it is drawn along a path.

It is the decoder's lit sphere, with each pattern's weight in each colour. That shading stays as the ball turns. What
the sphere leaves unexplained are its markings, which turn with it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from fastobj_predictor.imagery.blur import COVER, LAYER, MARKS, Shape, blend, levels_of, patterns_along
from fastobj_predictor.imagery.markings import Markings, view_at
from fastobj_predictor.imagery.pixels import box_near, pixels_near, samples_near
from fastobj_predictor.imagery.smear import Smear
from fastobj_predictor.perception.decoder import LINEAR, PATTERNS
from fastobj_predictor.perception.detection import GAMMA
from fastobj_predictor.perception.samples import LEVELS_PER_LIGHT
from fastobj_predictor.support.arrays import Array, Image

MEMORY = 0.8  # per detection, so that the look follows the light
PLAIN_LEVELS = 8.0  # a ball that the lit sphere has always fitted this well has no markings
PLAINNESS = 0.02  # the pull towards an even colour, as a share of one detection's evidence


@dataclass
class Appearance:
    """One object's appearance, at any size."""

    weights: Array  # (patterns, 3) blue, green and red in linear light, of the decoder's first patterns or all
    shape: Shape = field(default_factory=Shape)
    markings: Sequence[Markings] = ()  # as learned at different times
    _products: Array | float = field(default=0.0, repr=False)

    @property
    def learned(self) -> bool:
        return isinstance(self._products, np.ndarray)

    @classmethod
    def plain(cls, colour: Array) -> "Appearance":
        """Of one colour: BGR, 0 to 255."""
        return cls(np.eye(PATTERNS, 1) * (np.asarray(colour) / 255) ** GAMMA)

    def towards(self, other: "Appearance", share: float) -> "Appearance":
        """On the way from this one to another."""
        (stretch, softness), (their_stretch, their_softness) = self.shape, other.shape
        shape = Shape(stretch + share * (their_stretch - stretch), softness + share * (their_softness - softness))
        return Appearance(
            self.weights + share * (other.weights - self.weights), shape, (*self.markings, *other.markings)
        )

    def learn(self, image: Image, background: Image, path: Array, radius: float, time: float | None = None) -> None:
        """Take in a streak of a BGR image, of which `background` is the background; with its time, its markings too."""
        x, y = samples_near(path, self.shape.reach(radius), image)
        blurred, count = self.blurred(x, y, path, radius), len(self.weights)
        if not blurred[0] @ blurred[0] > 1e-3:
            return
        behind, pull = (1 - blurred[0, :, None]) * LINEAR[background[y, x]], PLAINNESS * np.diag(np.arange(count) > 0)
        normal = blurred @ blurred.T
        own = blurred.T @ np.linalg.solve(normal + pull * normal[0, 0], blurred @ (LINEAR[image[y, x]] - behind))
        # From that fit in light, one Gauss-Newton step to the fit in levels, in which white does not outweigh black.
        drawn = levels_of(behind + own)
        slope = LEVELS_PER_LIGHT[drawn]
        own += (image[y, x] - drawn.astype(np.float32)) / slope
        products = (blurred * slope.mean(1) ** 2) @ np.hstack([blurred.T, own])
        self._products = sums = MEMORY * self._products + products / products[0, 0]
        self.weights = np.linalg.solve(sums[:, :count] + pull, sums[:, count:])
        if time is not None and Smear.short(path, rounding := self.shape.rounding(radius)):
            box = rows, columns = box_near(path, self.shape.reach(radius), image)
            path, plain = path - (columns.start, rows.start), background[box].copy()
            self.draw(plain, path, radius)
            if self.markings or cv2.norm(image[box], plain) > PLAIN_LEVELS * radius * math.sqrt(3 * math.pi):
                self.markings = self.markings or [Markings()]
                self.markings[0].learn(Smear(path, rounding).view(image[box] - plain.astype(np.float32)), time)

    def draw(self, image: Image, path: Array, radius: float, opacity: float = 1.0, time: float | None = None) -> None:
        """Draw into a BGR image. `path` (N, 2) is the centre at equal steps through the exposure.

        One point draws the object sharp. With a time, it has its markings as they are turned then.
        """
        x, y = pixels_near(path, self.shape.reach(radius), image)
        blend(image, x, y, self.layer(x, y, path, radius, time) * np.float32(opacity))

    def layer(self, x: Array, y: Array, path: Array, radius: float, time: float | None = None) -> Array:
        """As `blur.blend` takes it."""
        blurred, layer = self.blurred(x, y, path, radius).T, np.zeros((len(x), LAYER), np.float32)
        layer[:, :COVER], layer[:, COVER] = blurred @ self.weights, blurred[:, 0]
        if time is not None and self.markings and len(x) and Smear.short(path, rounding := self.shape.rounding(radius)):
            layer[:, MARKS:] = Smear(path, rounding).streak(view_at(self.markings, time), x, y)
        return layer

    def blurred(self, x: Array, y: Array, path: Array, radius: float) -> Array:
        """Its patterns (patterns, pixels) along a path."""
        return patterns_along(x, y, path, radius, self.shape)[: len(self.weights)]
