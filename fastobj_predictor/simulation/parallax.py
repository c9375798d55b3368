"""Any scenery as a camera that pans, walks or drives would see it, with near pillars and marked ground before it."""

import cv2
import numpy as np

from fastobj_predictor.simulation.backdrop import random_backdrop, random_colour
from fastobj_predictor.support.arrays import Array, Image

GROUND_PX = 384  # the side of its tile
INSTANTS = (-1 / 3, 0.0, 1 / 3)  # of the exposure
FAR = 0.04  # the scenery's inverse depth; the nearest ground's is 1


class Parallax:
    """Flat layers. Each moves by the camera's turn, and by its travel times the layer's inverse depth."""

    def __init__(self, rng: np.random.Generator, width: int, height: int, marked: bool) -> None:
        self._size, self._focus = (width, height), rng.uniform(0.3, 0.7, 2) * [width, height]
        vigour = np.exp(rng.uniform(-1, 1.5))
        self._pan = rng.normal(0, 1, 2) * [60, 15] * rng.choice([0, 0.3, 1, 3])  # px/s
        self._sway = rng.normal(0, vigour, 3) * [1.5, 1.5, 0.004]  # px and radians
        self._rates, self._phases = rng.uniform(2, 20, 3), rng.uniform(0, 7, 3)
        aside, ahead = rng.choice([(0, 0), (0, 1), (0, 1), (1, 0), (0.5, 0.5)])
        self._aside, self._ahead = aside * rng.normal(0, 400), ahead * rng.uniform(-1.5, 9)  # px/s and 1/s, at depth 1
        self._ground = self._random_ground(rng, marked) if aside or ahead else None
        self._skin = random_backdrop(rng, width, height)
        self._pillars = rng.uniform([0, 4, 0.08], [width, 50, 0.5], (rng.integers(4) * bool(aside), 3))
        self._tile_px = rng.uniform(60, 200)  # of the ground, for each unit of depth

    @staticmethod
    def _random_ground(rng: np.random.Generator, marked: bool) -> Image:
        """A floor or a road, with dashes, studs and specks if it is `marked`."""
        ground = random_backdrop(rng, GROUND_PX, GROUND_PX) * rng.uniform(0.05, 0.6) + random_colour(rng) * 0.4
        ground = ground.astype(np.uint8)
        for _ in range(rng.choice([3, 10, 30]) * marked):
            colour = np.full(3, rng.choice([20, rng.uniform(170, 255)])) if rng.random() < 0.8 else random_colour(rng)
            start = rng.integers(GROUND_PX, size=2)
            end = start + np.array([0, rng.choice([1, 4, 10, 40])])
            cv2.line(ground, start.tolist(), end.tolist(), colour.tolist(), int(rng.integers(2, 8)), cv2.LINE_AA)
        return np.asarray(cv2.GaussianBlur(ground, (0, 0), 0.8))

    def view(self, scenery: Image, t: float, exposure: float) -> Image:
        """As an exposure around time t shows it."""
        images = [self._instant(scenery, t + share * exposure) for share in INSTANTS]
        ends = cv2.addWeighted(images[0], 0.5, images[2], 0.5, 0)
        return np.asarray(cv2.addWeighted(ends, 2 / 3, images[1], 1 / 3, 0))

    def _instant(self, scenery: Image, t: float) -> Image:
        x, y, roll = self._sway * np.sin(self._rates * t + self._phases)
        turned = np.eye(3)
        turned[:2] = cv2.getRotationMatrix2D(self._focus.tolist(), np.degrees(roll), 1)
        turned[:2, 2] += self._pan * t + (x, y)
        far = turned @ self._layer(FAR, t)
        image = cv2.warpAffine(scenery, far[:2], self._size, borderMode=cv2.BORDER_REFLECT)
        if self._ground is not None:
            (fx, fy), drop, k = self._focus, self._size[1] - self._focus[1], self._tile_px
            # The inverse depth of the row y is (y - fy) / drop.
            near = np.array([0, 1, -fy]) / drop
            tile = np.array([[1, 0, -fx] - self._aside * t * near, [0, 0, k] + k * self._ahead * t * near, near])
            top = int(np.clip((turned @ (fx, fy + 0.12 * drop, 1))[1], 0, self._size[1] - 1))
            back = tile @ np.linalg.inv(turned) @ [[1, 0, 0], [0, 1, top], [0, 0, 1]]
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            size = self._size[0], self._size[1] - top
            image[top:] = cv2.warpPerspective(self._ground, back, size, flags=flags, borderMode=cv2.BORDER_WRAP)
        for left, wide, nearness in self._pillars:
            place = turned @ self._layer(nearness, t) @ [[1, 0, left], [0, 1, 0], [0, 0, 1]]
            cv2.warpAffine(self._skin[:, : int(wide)], place[:2], self._size, image, borderMode=cv2.BORDER_TRANSPARENT)
        return np.asarray(image)

    def _layer(self, nearness: float, t: float) -> Array:
        scale = np.exp(self._ahead * nearness * t * 0.5)
        x, y = (1 - scale) * self._focus
        return np.array([[scale, 0, x + self._aside * nearness * t], [0, scale, y], [0, 0, 1]])
