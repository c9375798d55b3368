"""Backgrounds that will not keep still: leaves or a crowd that sway, and a sign whose lettering runs."""

import cv2
import numpy as np

from fastobj_predictor.simulation.backdrop import blotches, random_backdrop
from fastobj_predictor.support.arrays import Image


class Stirring:
    """Moves parts of a backdrop."""

    def __init__(self, rng: np.random.Generator, width: int, height: int) -> None:
        size, cell = np.array([width, height]), int(rng.choice([6, 15, 50]))
        where = np.clip(2 * blotches(rng, size, int(rng.choice([20, 100])), 1) - rng.uniform(0, 3), 0, 1)
        self._sways = [where * rng.choice([0.5, 1.5, 4]) * blotches(rng, size, cell, 2) for _ in range(2)]
        self._places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
        self._rates = rng.uniform(2, 20, 2)
        rows = int(height * rng.uniform(0.03, 0.2)) * (rng.random() < 0.3)
        self._sign, self._top = random_backdrop(rng, width, height)[:rows], rng.integers(height - rows)
        self._running_px_s = rng.normal(0, 0.4 * width)

    def stir(self, backdrop: Image, t: float) -> Image:
        """The backdrop as it is at time t."""
        first, second = np.sin(self._rates * t + [0, 1]).tolist()
        sources = self._places + first * self._sways[0] + second * self._sways[1]
        image = cv2.remap(backdrop, sources.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)  # type: ignore[call-overload]
        image[self._top : self._top + len(self._sign)] = np.roll(self._sign, round(self._running_px_s * t), 1)
        return np.asarray(image)
