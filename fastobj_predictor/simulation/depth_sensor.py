"""What a stereo depth sensor makes of true depth: noise, holes, and often the wall in place of a fast ball."""

from collections.abc import Iterable

import cv2
import numpy as np

from fastobj_predictor.simulation.backdrop import blotches
from fastobj_predictor.support.arrays import Array

NOISE_PER_M, NOISE_CELL_PX = 0.004, 8  # times the depth squared, and alike over a matching window
EDGE_M = 0.4  # beside a larger step, one of the sensor's two views is hidden
LOST_SHARES = 0.15, 0.75  # of a ball's images: when it is sharp, and when it is much blurred
BLURRED_RADII = 8.0


def sensed(rng: np.random.Generator, room: Array, balls: Iterable[tuple[Array, Array, float]], focal: float) -> Array:
    """In millimetres, with 0 for none. A ball is its streak, its centre in the optical frame, and its radius."""
    depth = np.where(cv2.morphologyEx(room, cv2.MORPH_GRADIENT, np.ones((1, 5))) > EDGE_M, 0, room)
    rows, columns = np.ogrid[: len(room), : room.shape[1]]
    for streak, centre, radius in balls:
        (x, y), pixels = streak[len(streak) // 2], focal * radius / centre[2]
        off, luck = np.hypot(columns - x, rows - y) / pixels, rng.random()
        off[room < centre[2]] = np.inf
        lost = np.interp(np.linalg.norm(streak[-1] - streak[0]) / pixels, (0, BLURRED_RADII), LOST_SHARES)
        if luck > 0.7 * lost:  # else the wall shows through
            depth[off < 1.2] = 0
        if luck > lost:
            depth[off < 0.9] = centre[2] - radius * np.sqrt(1 - off[off < 0.9] ** 2)
    noise = blotches(rng, np.array(room.shape[::-1]), NOISE_CELL_PX, 1)[..., 0]
    return np.asarray(1000 * (depth + NOISE_PER_M * depth**2 * noise).clip(0), np.uint16)
