"""Things that move and are not objects: jointed people with hands, shoes and bats, and shadows."""

import cmath
from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.simulation import limbs
from fastobj_predictor.simulation.backdrop import random_colour
from fastobj_predictor.support.arrays import Array, Image

_SUBPIXEL_BITS = 3
_SKIN, _SHIRT, _TROUSERS, _SLEEVE, _SHIN, _SHOE, _HAIR, _BAT = _MATERIALS = range(8)


class _Bone(NamedTuple):
    """Lengths are in body heights, and angles in radians from the parent."""

    parent: int
    length: float
    thickness: float  # at its root
    taper: float  # its thickness at the tip over that
    rest: float
    swing: float
    material: int


def _side(sign: int, first: int) -> list[_Bone]:
    """A leg and an arm, whose bones are numbered from `first`."""
    bones = [
        _Bone(-1, 0.24, 0.1, 0.7, 1.57 + 0.2 * sign, 0.6, _TROUSERS),
        _Bone(first, 0.23, 0.07, 0.6, 0.1, 0.5, _SHIN),
        _Bone(first + 1, 0.06, 0.05, 0.8, -1.3 * sign, 0.4, _SHOE),
        _Bone(0, 0.19, 0.065, 0.8, 2.2 * sign, 1.2, _SHIRT),
        _Bone(first + 3, 0.16, 0.052, 0.62, 0.0, 1.1, _SLEEVE),
        _Bone(first + 4, 0.035, 0.036, 1.4, 0.0, 0.5, _SKIN),
    ]
    return bones + [_Bone(first + 5, 0.065, 0.022, 0.55, spread, 0.15, _SKIN) for spread in (-1.2, -0.35, 0, 0.3, 0.6)]


_BONES = (
    _Bone(-1, 0.28, 0.16, 1.2, -1.57, 0.15, _SHIRT),
    _Bone(0, 0.1, 0.06, 0.9, 0.0, 0.2, _SKIN),
    _Bone(1, 0.04, 0.09, 1.25, 0.0, 0.1, _SKIN),
    _Bone(2, 0.015, 0.105, 0.85, 0.0, 1.5, _HAIR),
    *_side(-1, 4),
    *_side(1, 15),
    _Bone(20, 0.2, 0.016, 0.6, 0.3, 1.0, _BAT),
    _Bone(26, 0.03, 0.08, 1.0, 0.0, 0.0, _BAT),
)
THROWING_ARM = 18  # the upper arm, which the forearm, the palm and the fingers follow
UNARMED = len(_BONES) - 2  # the bones without the bat
_RATES = (2, 5, 12, 20)  # of a joint's swing, in rad/s
_PALMS = (9, 20)
_ROUND_PARTS = (2, 2, 6, 17, *_PALMS, _PALMS[1], 27)  # the head, shoes, hands and the blade of the bat


class Person:
    """A figure that walks to and fro and waves its limbs. A large one is so near that little but an arm shows."""

    def __init__(
        self, rng: np.random.Generator, width: int, height: int, tall_px: float, blend: Array, wild: bool
    ) -> None:
        """Its clothes may `blend` with that colour. A `wild` one may flail as fast as in a smash."""
        self._tall = tall_px
        self._bones = _BONES[: len(_BONES) - rng.choice([0, 0, 1, 2, 2])]
        self._strings = rng.uniform(0.05, 0.5) if len(self._bones) == len(_BONES) and rng.random() < 0.6 else 0.0
        count = len(self._bones)
        self._lengths = tall_px * np.array([bone.length for bone in self._bones])
        for palm in _PALMS:  # from a fist to an open hand
            self._lengths[palm + 1 : palm + 6] *= rng.choice([0.35, 0.6, 1]) * rng.uniform(0.8, 1.1, 5)
        self._lengths[_PALMS[1] + 6 : _PALMS[1] + 7] *= 1 if self._strings else rng.choice([0.35, 1])
        self._rates, self._phases = (
            rng.uniform(0.3, 1, count) * rng.choice(_RATES if wild else _RATES[:-1]),
            rng.uniform(0, 7, count),
        )
        self._vigour = rng.choice([0.05, 0.3, 1, 1])
        self._stride = rng.normal(0, 1, 2) * [0.6, 0.08] * min(tall_px, width / 2) * rng.choice([0.03, 0.3, 1])
        self._cloths, self._frame = self._dress(rng, blend), random_colour(rng)
        grain = cv2.GaussianBlur(rng.standard_normal((limbs.PATTERN_SIDE,) * 2), (0, 0), rng.uniform(1, 3))
        self._pattern = np.clip(0.5 + (grain / grain.std() - rng.uniform(0, 1)) * rng.choice([0.3, 0.3, 3]), 0, 1)
        self._lamp = cmath.rect(rng.uniform(0.05, 0.8), rng.normal(-1.6, 1))
        self._home = 0j
        shown = self._joints(0.0)[_PALMS[1] if tall_px > height else 0, 1]
        self._home = complex(*rng.uniform(0.1, 0.9, 2) * [width, height]) - shown
        self._shadow = complex(*rng.normal(0, 0.15, 2)) * tall_px if rng.random() < 0.5 else None
        self._on_floor = rng.random() < 0.4

    def _dress(self, rng: np.random.Generator, blend: Array) -> Array:
        """Each bone's cloth. Some nearly match the wall, which leaves a head or a hand as a lone moving blob."""
        materials = np.zeros((len(_MATERIALS), limbs.COLUMNS))
        for cloth in materials:
            colour = blend + rng.normal(0, 9, 3) if rng.random() < 0.25 else random_colour(rng)
            second = random_colour(rng) if rng.random() < 0.4 else colour * rng.uniform(0.4, 0.8)
            cloth[: limbs.RADII] = *colour, *second
            cloth[limbs.PATTERNED :] = rng.choice([0, 0.4, 1]), *np.exp(rng.uniform(3.5, 6, 2)) / self._tall
        if rng.random() < 0.85:  # the rest wear gloves and a hood
            skin = np.array([120, 150, 205]) * rng.uniform(0.35, 1.2) + rng.normal(0, 10, 3)
            materials[_SKIN, : limbs.RADII] = *skin, *skin * [0.6, 0.6, 0.75]
            materials[_HAIR, : limbs.RADII] = materials[_SKIN, : limbs.RADII] * rng.choice([0.15, 0.3, 1])
        materials[_SLEEVE] = materials[rng.choice([_SKIN, _SHIRT])]
        materials[_SHIN] = materials[rng.choice([_SKIN, _TROUSERS, _SHIN])]
        cloths = materials[[bone.material for bone in self._bones]].clip(0)
        girths = self._tall * rng.uniform(0.75, 1.4) * rng.uniform(0.85, 1.15, (len(cloths), 1))
        cloths[:, limbs.RADII : limbs.RADII + 2] = girths * [
            (b.thickness / 2, b.thickness * b.taper / 2) for b in self._bones
        ]
        return cloths

    def _joints(self, t: float) -> Array:
        """(bones, start and end), as x + iy."""
        swings = np.sin(self._rates * t * min(1, self._vigour + 0.5) + self._phases) * self._vigour
        swings += (1 - self._vigour) * np.sin(3 * self._phases)
        root = self._home + complex(*self._stride) * np.sin(1.3 * t + self._phases[0])
        joints: list[tuple[complex, complex]] = []
        angles: list[float] = []
        for bone, length, share in zip(self._bones, self._lengths.tolist(), swings.tolist()):
            start, angle = (root, 0.0) if bone.parent < 0 else (joints[bone.parent][1], angles[bone.parent])
            angles.append(angle + bone.rest + bone.swing * share)
            joints.append((start, start + cmath.rect(length, angles[-1])))
        return np.array(joints)

    def paint(self, image: Image, t: float, exposure: float) -> None:
        """Draw the figure as an exposure around time t shows it."""
        opening, closing = self._joints(t - exposure / 2), self._joints(t + exposure / 2)
        if self._strings:
            self._paint_racket(image, opening[-1], closing[-1])
        cloths = self._cloths[: -1 if self._strings else None]
        limbs.paint_limbs(image, opening, closing, cloths, self._pattern, self._lamp)

    def _paint_racket(self, image: Image, opening: Array, closing: Array) -> None:
        """A thin frame around a face that can be seen through."""
        shares = np.linspace(0.1, 0.9, 5)[:, None]
        for start, end in opening + shares * (closing - opening):
            face, size = image.copy(), (0.15 * self._tall, 0.11 * self._tall)
            outline = (end.real, end.imag), size, np.degrees(cmath.phase(end - start))
            cv2.ellipse(face, outline, (230, 230, 230), -1, cv2.LINE_AA)
            cv2.ellipse(face, outline, self._frame.tolist(), max(1, round(0.01 * self._tall)), cv2.LINE_AA)
            cv2.addWeighted(face, self._strings / len(shares), image, 1 - self._strings / len(shares), 0, dst=image)

    def cast_shadow(self, shade: Image, t: float) -> None:
        """Draw its silhouette on the wall or the floor, if it has one, into a mask."""
        if self._shadow is None:
            return
        joints = self._joints(t)
        if self._on_floor:  # squashed towards the feet
            joints.imag += 0.85 * (joints.imag.max() - joints.imag)
        joints += self._shadow * (0.2 if self._on_floor else 1)
        points = (joints.view(float) * 2**_SUBPIXEL_BITS).astype(int).reshape(-1, 2, 2).tolist()
        for (start, end), bone in zip(points, self._bones):
            cv2.line(shade, start, end, (255,), max(1, round(self._tall * bone.thickness)), cv2.LINE_8, _SUBPIXEL_BITS)

    def decoys(self, t: float) -> Array:
        """Rows of x, y and radius: its parts that look most like a ball."""
        bones = [i for i in _ROUND_PARTS if i < len(self._bones)]
        middles = self._joints(t)[bones] @ [0.3, 0.7]
        radii = 1.15 * self._cloths[bones, limbs.RADII : limbs.RADII + 2].max(1)
        return np.column_stack([middles.real, middles.imag, radii])
