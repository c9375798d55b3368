"""Paints a lit, patterned, spinning object by adding up sharp sub-frames in linear light.

It shares nothing with the motion decoder on purpose: the decoder is tested against it.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.simulation.backdrop import random_colour
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import inlined, kernel

GAMMA = 2.2
SPORT_COLOURS = ((245, 245, 245), (50, 225, 210), (30, 130, 245), (230, 90, 40), (50, 40, 220), (110, 240, 150))
_LUMA = (0.114, 0.587, 0.299)
_SHININESS = 40  # the exponent of the Blinn-Phong highlight
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 28)] * 3, indexing="ij"), -1)
_NORMALS = _GRID / np.linalg.norm(_GRID, axis=-1, keepdims=True)
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Paint:
    """What an object looks like when it is sharp."""

    colour: Array  # BGR, 0 to 255
    marking: Array  # the colour of its stripes or panels
    marked: float = 0.0  # the share of its surface that they cover, roughly
    stripes: float = 3.0  # radians of the stripe pattern per radius
    shading: float = 0.2  # 0 is flat, 1 is black on the unlit side
    lamp: Vector = (0.7 * np.cos(-1.6), 0.7 * np.sin(-1.6), -0.7)  # towards the light, in the optical frame
    elongation: float = 1.0  # long axis over short axis
    taper: float = 0.0  # 0 is an ellipse, more is a cone such as a shuttlecock
    spin: float = 0.0  # radians per second
    softness_px: float = 1.0  # the width of its edge
    panels: Array = field(default_factory=lambda: np.zeros((1, 1, 1), np.uint8))
    """Which colour its surface has in each direction, as a cube: 0 plain, 1 the marking, 2 the accent."""
    accent: Array = field(default_factory=lambda: np.zeros(3))
    tumble: float = 0.0  # radians per second about an axis that lies in the image
    gloss: float = 0.0  # the light of its highlight; 1 is white
    seam: float = 0.0  # the half-width of a tennis ball's or baseball's seam, in radii; it has the marking's colour
    flat: bool = False  # elongated as a disc is from the side, and not as a rod
    squareness: float = 0.0  # 0 has an ellipse's outline, and 1 nearly a box's

    def size_at(self, t: float) -> float:
        """The root of its outline's area, over that from the side."""
        return float(np.sqrt(np.prod(_half_axes(self.elongation, self.flat, self.tumble * t))))


def sport_paint(rng: np.random.Generator) -> Paint:
    """An ordinary bright ball."""
    colour = np.array(SPORT_COLOURS[rng.integers(len(SPORT_COLOURS))], float)
    return Paint(colour, 0.75 * colour, marked=0.1, spin=rng.normal(0, 20))


def random_lamp(rng: np.random.Generator) -> Vector:
    """From any side but most often from above, and from the camera's place to a little behind the object."""
    front, angle = rng.uniform(-0.3, 1), rng.normal(-np.pi / 2, 1.5)
    side = np.sqrt(1 - front**2)
    return side * np.cos(angle), side * np.sin(angle), -front


def lit_paint(rng: np.random.Generator, lamp: Vector) -> Paint:
    """An ordinary bright ball under one lamp: seamed, glossy, and dark beyond the terminator."""
    plain, shading, gloss = sport_paint(rng), rng.uniform(0.7, 0.9), rng.uniform(0.1, 0.6)
    return replace(plain, marked=0.0, seam=0.08, shading=shading, lamp=lamp, gloss=gloss, tumble=rng.normal(0, 10))


def random_paint(rng: np.random.Generator) -> Paint:
    """Anything that might be thrown, in any light."""
    colour = sport_paint(rng).colour * rng.uniform(0.6, 1.25) if rng.random() < 0.55 else random_colour(rng)
    if rng.random() < 0.2:  # dark, as many balls are against a white wall
        colour = rng.uniform(0, 130, 3) * rng.uniform(0.4, 1)
    elif rng.random() < 0.15:  # fluorescent or in the sun, so that a channel or two are clipped
        colour = rng.permutation([rng.uniform(255, 400), rng.uniform(40, 300), rng.uniform(40, 170)])
    odd, panelled = rng.random() < 0.22, rng.random() < 0.25
    look = Paint(
        colour=colour,
        marking=colour * rng.uniform(0.4, 1.1) if rng.random() < 0.6 else random_colour(rng),
        marked=rng.choice([0, 0, 0, 0.1, 0.25, 0.5]),
        stripes=rng.uniform(1.5, 7),
        shading=rng.choice([rng.uniform(0, 0.6), rng.uniform(0.6, 0.97)]),
        lamp=random_lamp(rng),
        elongation=np.exp(rng.uniform(0, 1.6)) if odd else 1.0,
        taper=rng.choice([0, rng.uniform(0, 0.6)]) * odd,
        flat=rng.random() < 0.35,
        squareness=rng.choice([0, rng.random()]) * odd,
        spin=rng.normal(0, 25),
        softness_px=rng.choice([1, 1, 1, 1.5, 2.5]),
        tumble=rng.normal(0, rng.choice([5, 30])),
        gloss=rng.choice([0, 0, 0.3, 1.5]),
        seam=rng.choice([0, 0, 0.06, 0.12]),
    )
    if not panelled:
        return look
    marking, accent = (rng.uniform(0, 255, 3) if rng.random() < 0.5 else random_colour(rng) for _ in range(2))
    return replace(look, marking=marking, marked=0.0, seam=0.0, accent=accent, panels=_random_panels(rng))


def as_bright_as(look: Paint, background: Array) -> Paint:
    """The look in a light that leaves it about as bright as a colour, so that it shows in its hue alone."""
    facing = (1 - look.lamp[2]) ** 2 / 6  # about the mean of Lambert's cosine over the visible side
    lit = (look.colour / 255) ** GAMMA @ _LUMA * (1 - look.shading * (1 - facing)) + 1e-3
    scale = min(((background / 255) ** GAMMA @ _LUMA / lit) ** (1 / GAMMA), 3.0)
    return replace(look, colour=look.colour * scale, marking=look.marking * scale, accent=look.accent * scale)


def matching(look: Paint, background: Array, facing: float) -> Paint:
    """The look in a colour that hides one side against a background: the lit side for `facing` 1, the dark for 0."""
    colour = background / (1 - look.shading * (1 - facing)) ** (1 / GAMMA)
    return replace(look, colour=colour, marking=0.8 * colour)


def camouflaged(rng: np.random.Generator, look: Paint, background: Array) -> Paint:
    """Hard to see against a colour: as bright as it, or like it on one side, or flat and only a little unlike it."""
    kind = rng.random()
    if kind < 0.45:
        return as_bright_as(look, background)
    if kind < 0.65:
        return matching(look, background, rng.random())
    colour = (background + rng.normal(0, 35) + rng.normal(0, 25, 3)).clip(0, 255)
    return Paint(colour, colour, shading=rng.uniform(0, 0.25), lamp=look.lamp)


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


def paint(
    image: Image, look: Paint, discs: Array, times: Array, mono: bool = False, camera: Camera | None = None
) -> float:
    """Blend the object in at `discs` (sub-frames, x y radius). Returns its typical change to a pixel, in levels.

    That is the largest change of a channel or, for a `mono` camera, the change of the brightness. With a `camera` it
    is the sphere that `throws.project` gives these discs for, in true perspective; without, all rays are parallel.
    """
    lens = np.array([camera.cx, camera.cy, 1 / camera.fx] if camera else [0.0] * 3)
    # The tangents to a sphere of radius s, at unit depth and c off the axis, meet that depth this far from its centre.
    c, s = np.abs(discs[:, :2] - lens[:2]).max(1) * lens[2], discs[:, 2] * lens[2]
    reach = discs[:, 2] * (c * s + np.sqrt(1 + c * c - s * s)) / (1 - s * s)
    reach = reach.max() * np.sqrt(look.elongation) * (1 + look.taper + 0.2 * look.squareness) + look.softness_px
    left, top = np.maximum(discs[:, :2].min(0) - reach, 0).astype(int)
    right, bottom = np.minimum(discs[:, :2].max(0) + reach + 2, image.shape[1::-1]).astype(int)
    if right <= left or bottom <= top:
        return 0.0
    sums, corner = np.zeros((bottom - top, right - left, 5)), np.array([left, top, 0])
    shape = (look.marked, look.stripes, look.seam, look.shading, look.squareness, look.taper, look.softness_px, reach)
    axes = _half_axes(look.elongation, look.flat, look.tumble * times)
    poses = np.column_stack([discs - corner, np.outer(times, [look.spin, look.tumble]), *axes])
    _add_up(sums, poses, np.array(shape, float), np.array(look.lamp, float), lens - corner, look.panels)
    colours = (np.array([look.colour, look.marking, look.accent, [255] * 3]) / 255) ** GAMMA
    colours[3] *= look.gloss
    return _blend(image, left, top, sums / len(discs), colours, mono)


def _half_axes(elongation: float, flat: bool, tumbled: Any) -> tuple[Array, Array]:
    """Of the outline, in radii, at these angles: a rod shortens as it turns end-on, and a disc widens."""
    long, short, cos, sin = np.sqrt(elongation), 1 / np.sqrt(elongation), np.cos(tumbled), np.sin(tumbled)
    if flat:
        return long + 0 * cos, np.hypot(short * cos, long * sin)
    return np.hypot(long * cos, short * sin), short + 0 * cos


@kernel
def _add_up(sums: Array, poses: Array, shape: Array, lamp: Array, lens: Array, panels: Array) -> None:
    """Each sub-frame adds to a pixel's coverage, the light on each of the three colours, and the highlight."""
    marked, stripes, seam, shading, squareness, taper, softness, reach = shape
    half = 0.499 * len(panels)
    for cx, cy, radius, spin, tumble, long, short in poses:
        cos, sin, near, far = np.cos(spin), np.sin(spin), np.cos(tumble), np.sin(tumble)
        for y in range(max(0, int(cy - reach)), min(sums.shape[0], int(cy + reach) + 2)):
            for x in range(max(0, int(cx - reach)), min(sums.shape[1], int(cx + reach) + 2)):
                rx, ry = (x - lens[0]) * lens[2], (y - lens[1]) * lens[2]
                rz = 1 / np.sqrt(1 + rx * rx + ry * ry)
                rx, ry = rx * rz, ry * rz
                # d leads from the centre to the nearest point of the pixel's ray r, in radii.
                dx, dy = (x - cx) / radius, (y - cy) / radius
                along = dx * rx + dy * ry
                dx, dy, dz = dx - along * rx, dy - along * ry, -along * rz
                u = (dx * cos + dy * sin) / long
                v = (dy * cos - dx * sin) / short / max(1 + taper * u, 0.2)
                off_centre = u * u + v * v + dz * dz - squareness * 0.8 * min(u * u, v * v)
                cover = min((1 - np.sqrt(off_centre)) * radius / softness + 0.5, 1.0)
                if cover <= 0:
                    continue
                w = np.sqrt(max(1 - off_centre, 0.0))  # the normal is d - w r
                behind = rx * lamp[0] + ry * lamp[1] + rz * lamp[2]
                facing = dx * lamp[0] + dy * lamp[1] + dz * lamp[2] - w * behind
                a, b = u * near + w * far, w * near - u * far
                stripe = ((u + 0.4 * v * v) * stripes / 6.28 + 7.1) % 1 < marked or abs(b - a * a + v * v) < seam
                colour = max(int(stripe), int(panels[_cell(a, half), _cell(v, half), _cell(b, half)]))
                sums[y, x, 0] += cover
                sums[y, x, 1 + colour] += cover * (1 - shading * (1 - max(facing, 0.0)))
                if facing > 0:
                    sums[y, x, 4] += cover * min((facing + w) / np.sqrt(2 - 2 * behind), 1.0) ** _SHININESS


@kernel
def _blend(image: Image, left: int, top: int, sums: Array, colours: Array, mono: bool) -> float:
    change, covered = 0.0, 1e-9
    for y in range(top, top + sums.shape[0]):
        for x in range(left, left + sums.shape[1]):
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
