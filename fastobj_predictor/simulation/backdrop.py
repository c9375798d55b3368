"""Still backgrounds, drawn at random: plain walls, furniture-like shapes, lines, fences, lettering and foliage."""

import string

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array, Image


def random_colour(rng: np.random.Generator) -> Array:
    """BGR, 0 to 255. Greys and muted colours are as common as in real rooms."""
    grey, vivid = rng.uniform(8, 250), rng.uniform(0, 255, 3)
    return np.asarray(grey + (vivid - grey) * rng.choice([0.0, 0.12, 0.4, 1.0]))


def random_backdrop(rng: np.random.Generator, width: int, height: int) -> Image:
    """An image that is anything from a bare wall to a crowded hall."""
    image = np.full((height, width, 3), random_colour(rng), np.uint8)
    size = np.array([width, height])
    for _ in range(rng.choice([0, 2, 5, 15, 60])):
        _draw_something(image, rng, size)
    for x, y, radius in rng.random((rng.choice([0, 3, 12]), 3)) * [width, height, 6]:
        cv2.circle(image, (int(x), int(y)), 1 + int(radius), random_colour(rng).tolist(), -1, cv2.LINE_AA)
    shaded = image * (1 + rng.uniform(0, 0.2) * blotches(rng, size, width // 2, 1))
    rough = blotches(rng, size, width // 3, 1) > rng.choice([-9, 0, 0.7])
    strength = rng.choice([0.5, 1.5, 4, 12])
    for cell in (2, 4, 10, 30):
        shaded += rough * strength * rng.random() * (blotches(rng, size, cell, 1) + 0.3 * blotches(rng, size, cell, 3))
    return np.asarray(np.clip(shaded * rng.choice([0.3, 0.6, 1, 1, 1]), 0, 255), np.uint8)


def blotches(rng: np.random.Generator, size: Array, cell_px: int, channels: int) -> Array:
    """Smooth noise, of about unit spread, for an image of this width and height."""
    columns, rows = size // max(cell_px, 1) + 2
    coarse = rng.standard_normal((rows, columns, channels), np.float32)
    return cv2.resize(coarse, tuple(size), interpolation=cv2.INTER_CUBIC).reshape(size[1], size[0], channels)


def _draw_something(image: Image, rng: np.random.Generator, size: Array) -> None:
    colour, at = random_colour(rng).tolist(), rng.random(2) * size
    extent = size[0] * np.exp(rng.uniform(-4, 0, 2))
    angle = rng.choice([0, 90, rng.uniform(0, 180)]) + rng.normal(0, 3)
    along = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    kind = rng.integers(7)
    if kind < 3:
        corners = cv2.boxPoints((tuple(at), tuple(extent), angle))
        cv2.fillConvexPoly(image, corners.astype(np.int32), colour, cv2.LINE_AA)
    elif kind == 3:
        cv2.ellipse(image, (tuple(at), tuple(extent / 3), angle), colour, int(rng.choice([-1, -1, 2])), cv2.LINE_AA)
    elif kind == 4:
        text = "".join(rng.choice(list(string.ascii_letters), 7))
        cv2.putText(image, text, at.astype(int).tolist(), 0, rng.uniform(0.3, 1.5), colour, 2, cv2.LINE_AA)
    else:
        thickness, gap = int(rng.choice([1, 1, 2, 4, 9])), rng.uniform(5, 30) * along[::-1] * [1, -1]
        for bar in range(rng.choice([1, 1, 3, 14])):
            start, end = ((at + bar * gap + side * along * extent.max()).astype(int).tolist() for side in (-1, 1))
            cv2.line(image, start, end, colour, thickness, cv2.LINE_AA)
