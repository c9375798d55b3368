"""Things that move and are not objects: jointed people with hands, shoes and bats, and shadows."""

import cmath

import cv2
import numpy as np

from fastobj_predictor.arrays import Array, Image
from fastobj_predictor.simulation.backdrop import random_colour

_SUBPIXEL_BITS = 3
# (parent bone, length, thickness, rest angle from the parent, swing, material); lengths in body heights.
_SKIN, _SHIRT, _TROUSERS, _SLEEVE, _SHOE, _HAIR, _BAT = range(7)
_BONES = (
    (-1, 0.28, 0.19, -1.57, 0.15, _SHIRT),
    (0, 0.08, 0.05, 0.0, 0.2, _SKIN),
    (1, 0.02, 0.12, 0.0, 0.1, _SKIN),
    (2, 0.01, 0.09, 0.0, 0.1, _HAIR),
    *(
        bone
        for side, first in ((-1, 4), (1, 12))
        for bone in (
            (-1, 0.24, 0.09, 1.57 + 0.2 * side, 0.6, _TROUSERS),
            (first, 0.23, 0.06, 0.1, 0.5, _SLEEVE),
            (first + 1, 0.05, 0.045, -1.3 * side, 0.4, _SHOE),
            (0, 0.19, 0.06, 2.2 * side, 1.2, _SHIRT),
            (first + 3, 0.16, 0.045, 0.0, 1.1, _SLEEVE),
            (first + 4, 0.04, 0.055, 0.0, 0.5, _SKIN),
            (first + 5, 0.04, 0.02, 0.5, 0.9, _SKIN),
            (first + 5, 0.035, 0.016, -0.9, 0.6, _SKIN),
        )
    ),
    (17, 0.2, 0.012, 0.3, 1.0, _BAT),
    (20, 0.04, 0.08, 0.0, 0.0, _BAT),
)
_HAND = 17
_ROUND_PARTS = (2, 2, 6, 9, 14, 17, 17, 21)  # the head, shoes, hands and the blade of the bat


class Person:
    """A figure that walks to and fro and waves its limbs. A large one is so near that little but an arm shows."""

    def __init__(self, rng: np.random.Generator, width: int, height: int, tall_px: float, blend: Array) -> None:
        self._tall = tall_px
        self._bones = _BONES[: len(_BONES) - rng.choice([0, 0, 1, 2, 2])]
        self._strings = rng.uniform(0.05, 0.5) if len(self._bones) == len(_BONES) and rng.random() < 0.6 else 0.0
        count = len(self._bones)
        self._girth = rng.uniform(0.75, 1.4) * rng.uniform(0.85, 1.15, count)
        self._rates, self._phases = rng.uniform(0.3, 1, count) * rng.choice([2, 5, 12]), rng.uniform(0, 7, count)
        self._vigour = rng.choice([0.05, 0.3, 1, 1])
        self._stride = rng.normal(0, 1, 2) * [0.6, 0.08] * min(tall_px, width / 2) * rng.choice([0.03, 0.3, 1])
        skin = np.array([120, 150, 205]) * rng.uniform(0.35, 1.2) + rng.normal(0, 8, 3)
        # Some clothes nearly match the wall, which leaves a head or a hand as a lone moving blob.
        colours = [blend + rng.normal(0, 9, 3) if rng.random() < 0.25 else random_colour(rng) for _ in range(7)]
        colours[_SKIN] = skin if rng.random() < 0.8 else colours[_SHIRT]
        colours[_SLEEVE] = colours[rng.choice([_SKIN, _SHIRT])]
        colours[_HAIR] = colours[_SKIN] * rng.choice([0.25, 1])
        check = self._frame = random_colour(rng)
        relief, strokes = rng.uniform(0, 0.3), []
        for i, (_, length, thickness, _, _, material) in enumerate(self._bones[: -1 if self._strings else None]):
            girth, colour = thickness * self._girth[i], colours[material]
            side = girth / length
            strokes.append((i, [0, 0, 1, 0], girth, colour * (1 - relief)))
            strokes.append((i, [0, 0.12 * side, 1, 0.12 * side], 0.6 * girth, colour))
            for mark in rng.uniform(-0.4, 0.4, (rng.choice([0, 0, 2, 6]), 4)) * [1, side, 1, side] + [0.5, 0, 0.5, 0]:
                strokes.append((i, mark.tolist(), girth / 7, 0.6 * colour if material == _SKIN else check))
        # Each stroke has a bone, and its two ends along and across that bone.
        self._owners = [stroke[0] for stroke in strokes]
        self._ends = np.array([stroke[1] for stroke in strokes], float).view(complex)
        self._pens = [(colour.tolist(), max(1, round(tall_px * girth))) for _, _, girth, colour in strokes]
        self._home = 0j
        shown = self._joints(0.0)[_HAND if tall_px > height else 0, 1]
        self._home = complex(*rng.uniform(0.1, 0.9, 2) * [width, height]) - shown
        self._shadow = complex(*rng.normal(0, 0.15, 2)) * tall_px if rng.random() < 0.5 else None
        self._on_floor = rng.random() < 0.4

    def _joints(self, t: float) -> Array:
        """(bones, start and end), as x + iy."""
        swings = np.sin(self._rates * t * min(1, self._vigour + 0.5) + self._phases) * self._vigour
        swings += (1 - self._vigour) * np.sin(3 * self._phases)
        root = self._home + complex(*self._stride) * np.sin(1.3 * t + self._phases[0])
        joints: list[tuple[complex, complex]] = []
        angles: list[float] = []
        for (parent, length, _, rest, swing, _), share in zip(self._bones, swings.tolist()):
            start, angle = (root, 0.0) if parent < 0 else (joints[parent][1], angles[parent])
            angles.append(angle + rest + swing * share)
            joints.append((start, start + cmath.rect(self._tall * length, angles[-1])))
        return np.array(joints)

    def paint(self, picture: Image, t: float) -> None:
        """Draw the sharp figure as it is at time t."""
        joints = self._joints(t)
        if self._strings:  # a racket: a thin frame around a face that can be seen through
            (start, end), face = joints[-1], picture.copy()
            outline = (
                (end.real, end.imag),
                (0.15 * self._tall, 0.11 * self._tall),
                np.degrees(cmath.phase(end - start)),
            )
            cv2.ellipse(face, outline, (230, 230, 230), -1, cv2.LINE_AA)
            cv2.ellipse(face, outline, self._frame.tolist(), max(1, round(0.01 * self._tall)), cv2.LINE_AA)
            cv2.addWeighted(face, self._strings, picture, 1 - self._strings, 0, dst=picture)
        bones = joints[self._owners]
        _draw(picture, bones[:, :1] + self._ends * np.diff(bones), self._pens)

    def cast_shadow(self, shade: Image, t: float) -> None:
        """Draw its silhouette on the wall or the floor, if it has one, into a mask."""
        if self._shadow is not None:
            pens = [([255.0], max(1, round(self._tall * bone[2]))) for bone in self._bones]
            joints = self._joints(t)
            if self._on_floor:  # squashed towards the feet
                joints.imag += 0.85 * (joints.imag.max() - joints.imag)
            _draw(shade, joints + self._shadow * (0.2 if self._on_floor else 1), pens)

    def decoys(self, t: float) -> Array:
        """Rows of x, y and radius: its parts that look most like a ball."""
        bones = [i for i in _ROUND_PARTS if i < len(self._bones)]
        middles = self._joints(t)[bones].mean(1)
        return np.column_stack([middles.real, middles.imag, [0.55 * self._tall * self._bones[i][2] for i in bones]])


def _draw(picture: Image, ends: Array, pens: list[tuple[list[float], int]]) -> None:
    points = (ends.view(float) * 2**_SUBPIXEL_BITS).astype(int).reshape(-1, 2, 2).tolist()
    for (start, end), (colour, thickness) in zip(points, pens):
        cv2.line(picture, start, end, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
