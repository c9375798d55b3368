"""Paints a shaded, patterned, spinning object by adding up sharp sub-frames in linear light.

It shares nothing with the motion decoder on purpose: the decoder is tested against it.
"""

from dataclasses import dataclass

import numpy as np

from fastobj_predictor.arrays import Array, Image
from fastobj_predictor.compiled import kernel
from fastobj_predictor.simulation.backdrop import random_colour

GAMMA = 2.2
SPORT_COLOURS = ((245, 245, 245), (50, 225, 210), (30, 130, 245), (230, 90, 40), (50, 40, 220), (110, 240, 150))


@dataclass(frozen=True)
class Look:
    """What an object looks like when it is sharp."""

    colour: Array  # BGR, 0 to 255
    marking: Array  # the colour of its stripes or panels
    marked: float = 0.0  # the share of its surface that they cover, roughly
    stripes: float = 3.0  # radians of the stripe pattern per radius
    shading: float = 0.2  # 0 is flat, 1 is black on the unlit side
    light: float = -1.6  # the direction towards the lamp in the picture, radians
    elongation: float = 1.0  # long axis over short axis
    taper: float = 0.0  # 0 is an ellipse, more is a cone such as a shuttlecock
    spin: float = 0.0  # radians per second
    softness_px: float = 1.0  # the width of its edge


def sport_look(rng: np.random.Generator) -> Look:
    """An ordinary bright ball."""
    colour = np.array(SPORT_COLOURS[rng.integers(len(SPORT_COLOURS))], float)
    return Look(colour, 0.75 * colour, marked=0.1, spin=rng.normal(0, 20))


def random_look(rng: np.random.Generator) -> Look:
    """Anything that might be thrown."""
    colour = sport_look(rng).colour * rng.uniform(0.6, 1.25) if rng.random() < 0.55 else random_colour(rng)
    if rng.random() < 0.2:  # dark, as many balls are against a white wall
        colour = rng.uniform(0, 130, 3) * rng.uniform(0.4, 1)
    odd = rng.random() < 0.15
    return Look(
        colour=colour,
        marking=colour * rng.uniform(0.4, 1.1) if rng.random() < 0.6 else random_colour(rng),
        marked=rng.choice([0, 0.1, 0.25, 0.5]),
        stripes=rng.uniform(1.5, 7),
        shading=rng.uniform(0, 0.9) * rng.random() ** 0.5,
        light=rng.normal(-1.6, 1),
        elongation=rng.uniform(1, 1.8) if odd else 1.0,
        taper=rng.uniform(0, 0.6) if odd else 0.0,
        spin=rng.normal(0, 25),
        softness_px=rng.choice([1, 1, 1, 1.5, 2.5]),
    )


def paint(picture: Image, look: Look, discs: Array, times: Array) -> float:
    """Blend the object in at `discs` (sub-frames, x y radius). Returns its typical change to a pixel, in levels."""
    shape = (look.marked, look.stripes, look.shading, look.light, look.elongation, look.taper, look.softness_px)
    colours = (np.array([look.colour, look.marking]) / 255) ** GAMMA
    return _paint(picture, discs, look.spin * times, colours, np.array(shape, float))


@kernel
def _paint(picture: Image, discs: Array, turns: Array, colours: Array, shape: Array) -> float:
    marked, stripes, shading, light, elongation, taper, softness = shape
    reach = discs[:, 2].max() * np.sqrt(elongation) * (1 + taper) + softness
    left, top = max(0, int(discs[:, 0].min() - reach)), max(0, int(discs[:, 1].min() - reach))
    right = min(picture.shape[1], int(discs[:, 0].max() + reach) + 2)
    bottom = min(picture.shape[0], int(discs[:, 1].max() + reach) + 2)
    if right <= left or bottom <= top:
        return 0.0
    sums = np.zeros((bottom - top, right - left, 3))  # coverage, plain light, marked light
    lamp_x, lamp_y, stretch = 0.7 * np.cos(light), 0.7 * np.sin(light), np.sqrt(elongation)
    for step in range(len(discs)):
        cx, cy, radius = discs[step]
        cos, sin = np.cos(turns[step]), np.sin(turns[step])
        for y in range(max(top, int(cy - reach)), min(bottom, int(cy + reach) + 2)):
            for x in range(max(left, int(cx - reach)), min(right, int(cx + reach) + 2)):
                dx, dy = (x - cx) / radius, (y - cy) / radius
                u = (dx * cos + dy * sin) / stretch
                v = (dy * cos - dx * sin) * stretch / max(1 + taper * u, 0.2)
                cover = min((1 - np.sqrt(u * u + v * v)) * radius / softness + 0.5, 1.0)
                if cover > 0:
                    facing = dx * lamp_x + dy * lamp_y + 0.7 * np.sqrt(max(1 - u * u - v * v, 0.0))
                    stripe = ((u + 0.4 * v * v) * stripes / 6.28 + 7.1) % 1 < marked
                    sums[y - top, x - left, 0] += cover
                    sums[y - top, x - left, 1 + stripe] += cover * (1 - shading * (1 - max(facing, 0.0)))
    sums /= len(discs)
    change, covered = 0.0, 1e-9
    for y in range(top, bottom):
        for x in range(left, right):
            cover, plain, stripy = sums[y - top, x - left]
            largest = 0.0
            for c in range(3 if cover > 0 else 0):
                before = picture[y, x, c]
                linear = (1 - cover) * (before / 255) ** GAMMA + plain * colours[0, c] + stripy * colours[1, c]
                after = min(255 * max(linear, 0.0) ** (1 / GAMMA), 255.0)
                picture[y, x, c] = int(after + 0.5)
                largest = max(largest, abs(after - before))
            change, covered = change + cover * largest, covered + cover
    return change / covered
