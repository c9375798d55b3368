"""Paints a shaded, patterned, spinning object by adding up sharp sub-frames in linear light.

It shares nothing with the motion decoder on purpose: the decoder is tested against it.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from fastobj_predictor.simulation.backdrop import random_colour
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import inlined, kernel

GAMMA = 2.2
SPORT_COLOURS = ((245, 245, 245), (50, 225, 210), (30, 130, 245), (230, 90, 40), (50, 40, 220), (110, 240, 150))
_LUMA = (0.114, 0.587, 0.299)
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 28)] * 3, indexing="ij"), -1)
_NORMALS = _GRID / np.linalg.norm(_GRID, axis=-1, keepdims=True)


@dataclass(frozen=True)
class Paint:
    """What an object looks like when it is sharp."""

    colour: Array  # BGR, 0 to 255
    marking: Array  # the colour of its stripes or panels
    marked: float = 0.0  # the share of its surface that they cover, roughly
    stripes: float = 3.0  # radians of the stripe pattern per radius
    shading: float = 0.2  # 0 is flat, 1 is black on the unlit side
    light: float = -1.6  # the direction towards the lamp in the image, radians
    elongation: float = 1.0  # long axis over short axis
    taper: float = 0.0  # 0 is an ellipse, more is a cone such as a shuttlecock
    spin: float = 0.0  # radians per second
    softness_px: float = 1.0  # the width of its edge
    panels: Array = field(default_factory=lambda: np.zeros((1, 1, 1), np.uint8))
    """Which colour its surface has in each direction, as a cube: 0 plain, 1 the marking, 2 the accent."""
    accent: Array = field(default_factory=lambda: np.zeros(3))
    tumble: float = 0.0  # radians per second about an axis that lies in the image
    gloss: float = 0.0  # the light of its highlight; 1 is white


def sport_paint(rng: np.random.Generator) -> Paint:
    """An ordinary bright ball."""
    colour = np.array(SPORT_COLOURS[rng.integers(len(SPORT_COLOURS))], float)
    return Paint(colour, 0.75 * colour, marked=0.1, spin=rng.normal(0, 20))


def random_paint(rng: np.random.Generator) -> Paint:
    """Anything that might be thrown."""
    colour = sport_paint(rng).colour * rng.uniform(0.6, 1.25) if rng.random() < 0.55 else random_colour(rng)
    if rng.random() < 0.2:  # dark, as many balls are against a white wall
        colour = rng.uniform(0, 130, 3) * rng.uniform(0.4, 1)
    odd, panelled = rng.random() < 0.18, rng.random() < 0.3
    look = Paint(
        colour=colour,
        marking=colour * rng.uniform(0.4, 1.1) if rng.random() < 0.6 else random_colour(rng),
        marked=rng.choice([0, 0, 0.1, 0.25, 0.5]),
        stripes=rng.uniform(1.5, 7),
        shading=rng.uniform(0, 0.9) * rng.random() ** 0.5,
        light=rng.normal(-1.6, 1),
        elongation=rng.uniform(1, 2) if odd else 1.0,
        taper=rng.uniform(0, 0.6) if odd else 0.0,
        spin=rng.normal(0, 25),
        softness_px=rng.choice([1, 1, 1, 1.5, 2.5]),
        gloss=rng.choice([0, 0, 0.3, 1.5]),
    )
    if not panelled:
        return look
    marking, accent = (rng.uniform(0, 255, 3) if rng.random() < 0.5 else random_colour(rng) for _ in range(2))
    tumble = rng.normal(0, rng.choice([5, 30]))
    return replace(look, marking=marking, marked=0.0, accent=accent, panels=_random_panels(rng), tumble=tumble)


def as_bright_as(look: Paint, background: Array) -> Paint:
    """The look in a light that leaves it about as bright as a colour, so that it shows in its hue alone."""
    lit = (look.colour / 255) ** GAMMA @ _LUMA * (1 - 0.5 * look.shading) + 1e-3
    scale = min(((background / 255) ** GAMMA @ _LUMA / lit) ** (1 / GAMMA), 3.0)
    return replace(look, colour=look.colour * scale, marking=look.marking * scale, accent=look.accent * scale)


def _random_panels(rng: np.random.Generator) -> Array:
    """As on a volleyball, a beach ball, or a football or a ball with holes."""
    normals, kind = _NORMALS @ np.linalg.qr(rng.standard_normal((3, 3)))[0], rng.integers(3)
    if kind == 0:
        across = np.take_along_axis(normals, (np.abs(normals).argmax(-1)[..., None] + 1) % 3, -1)[..., 0]
        panels = np.floor(across * rng.uniform(1.2, 2.5) + 0.5) % 3
    elif kind == 1:
        panels = np.floor(np.arctan2(normals[..., 0], normals[..., 1]) / np.pi * rng.integers(1, 4)) % 3
    else:
        spots = rng.standard_normal((3, rng.integers(4, 26)))
        nearness = (normals @ (spots / np.linalg.norm(spots, axis=0))).max(-1)
        panels = nearness > 1 - rng.uniform(0.3, 1) / spots.shape[1]
    return np.asarray(panels, np.uint8)


def paint(image: Image, look: Paint, discs: Array, times: Array, mono: bool = False) -> float:
    """Blend the object in at `discs` (sub-frames, x y radius). Returns its typical change to a pixel, in levels.

    That is the largest change of a channel or, for a `mono` camera, the change of the brightness.
    """
    shape = (look.marked, look.stripes, look.shading, look.light, look.elongation, look.taper, look.softness_px)
    colours = (np.array([look.colour, look.marking, look.accent, [255] * 3]) / 255) ** GAMMA
    colours[3] *= look.gloss
    turns = np.outer(times, [look.spin, look.tumble])
    return _paint(image, discs, turns, colours, np.array(shape, float), look.panels, mono)


@kernel
def _paint(image: Image, discs: Array, turns: Array, colours: Array, shape: Array, panels: Array, mono: bool) -> float:
    marked, stripes, shading, light, elongation, taper, softness = shape
    reach = discs[:, 2].max() * np.sqrt(elongation) * (1 + taper) + softness
    left, top = max(0, int(discs[:, 0].min() - reach)), max(0, int(discs[:, 1].min() - reach))
    right = min(image.shape[1], int(discs[:, 0].max() + reach) + 2)
    bottom = min(image.shape[0], int(discs[:, 1].max() + reach) + 2)
    if right <= left or bottom <= top:
        return 0.0
    sums = np.zeros((bottom - top, right - left, 5))  # coverage, then the light of each colour
    lamp_x, lamp_y, stretch = 0.7 * np.cos(light), 0.7 * np.sin(light), np.sqrt(elongation)
    for step in range(len(discs)):
        cx, cy, radius = discs[step]
        cos, sin = np.cos(turns[step, 0]), np.sin(turns[step, 0])
        near, far, half = np.cos(turns[step, 1]), np.sin(turns[step, 1]), 0.499 * len(panels)
        for y in range(max(top, int(cy - reach)), min(bottom, int(cy + reach) + 2)):
            for x in range(max(left, int(cx - reach)), min(right, int(cx + reach) + 2)):
                dx, dy = (x - cx) / radius, (y - cy) / radius
                u = (dx * cos + dy * sin) / stretch
                v = (dy * cos - dx * sin) * stretch / max(1 + taper * u, 0.2)
                cover = min((1 - np.sqrt(u * u + v * v)) * radius / softness + 0.5, 1.0)
                if cover > 0:
                    w = np.sqrt(max(1 - u * u - v * v, 0.0))
                    facing = dx * lamp_x + dy * lamp_y + 0.7 * w
                    stripe = ((u + 0.4 * v * v) * stripes / 6.28 + 7.1) % 1 < marked
                    i, j, k = _cell(u * near + w * far, half), _cell(v, half), _cell(w * near - u * far, half)
                    lit = cover * (1 - shading * (1 - max(facing, 0.0)))
                    sums[y - top, x - left, 0] += cover
                    sums[y - top, x - left, 1 + max(int(stripe), int(panels[i, j, k]))] += lit
                    sums[y - top, x - left, 4] += cover * min(max(facing - 0.93, 0.0) / 0.06, 1.0)
    sums /= len(discs)
    change, covered = 0.0, 1e-9
    for y in range(top, bottom):
        for x in range(left, right):
            cover, largest, grey = sums[y - top, x - left, 0], 0.0, 0.0
            for c in range(3 if cover > 0 else 0):
                before = image[y, x, c]
                linear = (1 - cover) * (before / 255) ** GAMMA
                for k in range(len(colours)):
                    linear += sums[y - top, x - left, 1 + k] * colours[k, c]
                after = min(255 * max(linear, 0.0) ** (1 / GAMMA), 255.0)
                image[y, x, c] = int(after + 0.5)
                largest, grey = max(largest, abs(after - before)), grey + _LUMA[c] * (after - before)
            change, covered = change + cover * (abs(grey) if mono else largest), covered + cover
    return change / covered


@inlined
def _cell(coordinate: float, half: float) -> int:
    return int(half * (1 + min(max(coordinate, -1.0), 1.0)))
