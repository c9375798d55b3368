"""A moving thing that is no object, of no particular kind: a textured body with round lobes that look like balls."""

import cv2
import numpy as np

from fastobj_predictor.simulation.backdrop import random_backdrop, random_colour
from fastobj_predictor.support.arrays import Array, Image

SPRITE_PX = 256


class Puppet:
    """Stands in for whatever has a ball-like part that is attached to more: a head, a fist, a knee."""

    def __init__(self, rng: np.random.Generator, width: int, height: int) -> None:
        middle, outline = SPRITE_PX // 2, np.zeros((SPRITE_PX, SPRITE_PX), np.uint8)
        self._skin = cv2.GaussianBlur(random_backdrop(rng, SPRITE_PX, SPRITE_PX), (0, 0), rng.uniform(0.5, 2.5))
        long, short = int(rng.uniform(50, 88)), int(rng.uniform(11, 38))
        cv2.ellipse(outline, (middle, middle), (long, short), 0, 0, 360, (255,), -1, cv2.LINE_AA)
        lobes = []
        for angle in (0.0, *rng.uniform(0, 7, rng.integers(3))):
            radius, way = int(rng.uniform(9, 21)), np.array([np.cos(angle), np.sin(angle)])
            root = middle + way * [long, short]
            centre = (root + way * radius * rng.uniform(0, 1) + bool(angle) * rng.normal(0, 14, 2)).astype(int).tolist()
            neck = max(2, int(radius * rng.uniform(0.5, 1.8)))
            cv2.line(outline, centre, ((root + middle) / 2).astype(int).tolist(), (255,), neck, cv2.LINE_AA)
            cv2.circle(outline, centre, radius, (255,), -1, cv2.LINE_AA)
            if rng.random() < 0.4:
                cv2.circle(self._skin, centre, radius + 1, random_colour(rng).tolist(), -1)
            lobes.append((*centre, radius))
        self._outline, self._lobes = outline.astype(np.float32) / 255, np.array(lobes, float)
        self._scale = np.exp(rng.uniform(-1.5, 0.6))
        self._home = np.append(rng.uniform(0.15, 0.85, 2) * [width, height], rng.uniform(0, 7))
        self._reach = rng.normal(0, 1, 3) * [40 * self._scale, 25 * self._scale, 0.15] * rng.choice([0.15, 0.5, 1.5])
        self._rates, self._phases = rng.uniform(0.5, 1, 3) * rng.choice([2, 5, 14]), rng.uniform(0, 7, 3)

    def _pose(self, t: float) -> Array:
        """The affine map from the sprite to the image, which keeps the first lobe near home."""
        x, y, angle = self._home + self._reach * np.sin(self._rates * t + self._phases)
        pose = cv2.getRotationMatrix2D(tuple(self._lobes[0, :2]), np.degrees(angle), self._scale)
        pose[:, 2] += (x, y) - self._lobes[0, :2]
        return np.asarray(pose)

    def paint(self, image: Image, t: float, exposure: float) -> None:
        """Draw it as an exposure around time t shows it, blurred by the motion of its first lobe."""
        pose, size = self._pose(t), image.shape[1::-1]
        move = (self.decoys(t + exposure / 2) - self.decoys(t - exposure / 2))[0, :2]
        reach = int(np.abs(move).max() / 2 + 0.5)
        smear, tip = np.zeros((2 * reach + 1,) * 2, np.float32), np.rint(move / 2).astype(int)
        cv2.line(smear, (reach - tip).tolist(), (reach + tip).tolist(), (1,))
        cover, skin = (
            cv2.filter2D(cv2.warpAffine(layer, pose, size), -1, smear / smear.sum())
            for layer in (self._outline, self._skin)
        )
        image[:] = cv2.blendLinear(skin, image, cover, 1 - cover)

    def cast_shadow(self, shade: Image, t: float) -> None:
        """It has none."""

    def decoys(self, t: float) -> Array:
        """Rows of x, y and radius: its parts that look most like a ball."""
        pose = self._pose(t)
        return np.column_stack([self._lobes[:, :2] @ pose[:, :2].T + pose[:, 2], self._scale * self._lobes[:, 2]])
