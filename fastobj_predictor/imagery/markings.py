"""A ball's markings and its spin: a map of the whole sphere, to which each new view is aligned and then added.

A view holds the levels that the lit sphere leaves unexplained, without the blur of its path but with that of its spin.
"""

import functools
import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from fastobj_predictor.imagery.blending import pulled
from fastobj_predictor.imagery.smear import CELLS, INSIDE, PLACES, SIDE
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

MEMORY = 0.3  # of a cell of the map, each time that it is seen head-on
UNKNOWN = 0.05  # the weight of "no markings" in each cell, in such views
MOST_TURN, COARSE_STEP, REFINEMENTS = 1.3, 0.26, 4  # the search for the turn between two views, in radians
# The share of a view that a turn must explain, if it is a radian from the expected one: at first, and with a spin.
FIRST_PENALTY, TURN_PENALTY = 0.02, 0.3
LOCKED = 0.4  # with this share of a view explained near the expected turn, no other is tried
SPIN_GAIN, SKILL_MEMORY = 0.5, 0.6  # per view

_NORMALS = np.column_stack([PLACES[INSIDE], np.sqrt(1 - (PLACES[INSIDE] ** 2).sum(1))])
_FACING = _NORMALS[:, 2:] ** 2  # how much a cell of a view counts
# The map is a cube of cells, of which a shell is used: it has no seams or poles, and a look-up is a rounding.
_CUBE = np.indices((SIDE,) * 3, np.float32).reshape(3, -1).T - CELLS
_SHELL = np.flatnonzero(np.abs(np.linalg.norm(_CUBE, axis=1) - CELLS) < math.sqrt(3) / 2)
_DIRECTIONS = _CUBE[_SHELL] / np.linalg.norm(_CUBE[_SHELL], axis=1, keepdims=True)


class Markings:
    """Views may come in the order of time, or against it."""

    def __init__(self) -> None:
        self.spin = np.zeros(3)
        """rad/s, about x to the right, y downwards and z towards the camera."""
        # Three colours, and how well they are known.
        self._sums, self._map = np.zeros((len(_SHELL), 4), np.float32), np.zeros((len(_CUBE), 4), np.float32)
        self._orientation, self._time, self._step = np.eye(3), math.nan, 0.0
        self._skill = np.zeros(2)  # the sums of a regression of each view on the one that was foreseen

    def learn(self, view: Array, time: float) -> None:
        """Take in a `Smear`'s view."""
        if abs(time - self._time) > 0:
            self._align(view, time - self._time)
        square, normals = np.zeros((SIDE, SIDE, 4), np.float32), _DIRECTIONS @ self._orientation.T.astype(np.float32)
        square[INSIDE, :3], square[..., 3], self._time = view, 1, time
        facing, seen = normals[:, 2:].clip(0) ** 2, pulled(square, CELLS * (normals[None, :, :2] + 1))[0]
        self._sums += facing * (seen - (1 - MEMORY) * self._sums)
        self._map[_SHELL] = self._sums / (self._sums[:, 3:] + UNKNOWN)

    def foreseen(self, time: float) -> Array:
        """A view with a fourth column for how well it is known, all scaled by how well views have been foreseen."""
        if not self._step:
            return np.zeros((len(_NORMALS), 4), np.float32)
        skill, seconds = np.clip(self._skill[0] / (self._skill[1] + 1e-9), 0, 1), time - self._time
        return np.asarray(self._seen(self._turned(seconds)) * skill ** abs(seconds / self._step))

    def _turned(self, seconds: float) -> Array:
        return np.asarray(cv2.Rodrigues(self.spin * seconds)[0] @ self._orientation)

    def _seen(self, orientation: Array) -> Array:
        return np.asarray(self._map[_cells(_NORMALS, orientation)])

    def _align(self, view: Array, seconds: float) -> None:
        """Find the orientation in which the map explains most of a view, and the spin that leads there."""
        expected, penalty = self._turned(seconds), TURN_PENALTY if self._step else FIRST_PENALTY

        def best(orientations: Array, every: int) -> tuple[float, Array]:
            squared_angles = 3 - np.einsum("kij,ij->k", orientations, expected)
            scores = _explained(self._map, orientations, _NORMALS[::every], view[::every]) - penalty * squared_angles
            return scores.max(), orientations[scores.argmax()]

        def refined(start: Array) -> tuple[float, Array]:
            for halvings in range(1, REFINEMENTS + 1):
                score, start = best(_turns(COARSE_STEP / 2**halvings, math.sqrt(3)) @ start, 2)
            return score, start

        (score, orientation), gain = refined(expected), SPIN_GAIN if self._step else 1.0
        if score < LOCKED or not self._step:  # a bounce changes the spin
            other = refined(best(_turns(COARSE_STEP, MOST_TURN / COARSE_STEP) @ self._orientation, 5)[1])
            orientation, gain = (other[1], 1.0) if other[0] > score else (orientation, gain)
        foreseen = self._seen(expected if self._step else orientation)[:, :3]
        self._skill = SKILL_MEMORY * self._skill + [(_FACING * foreseen * one).sum() for one in (view, foreseen)]
        turn = np.asarray(cv2.Rodrigues(orientation @ self._orientation.T)[0][:, 0], float)
        self.spin += gain * (turn / seconds - self.spin)
        self._orientation, self._step = orientation, seconds


def view_at(known: Sequence[Markings], time: float) -> Array:
    """Where several maps know a place, they share it."""
    total = np.sum([markings.foreseen(time) for markings in known], 0)
    return np.asarray(total[:, :3] / np.maximum(total[:, 3:], 1))


@functools.cache
def _turns(step: float, reach: float) -> Array:
    """The rotations on a grid of rotation vectors, up to `reach` steps from none."""
    grid = itertools.product(range(-int(reach), int(reach) + 1), repeat=3)
    return np.array([cv2.Rodrigues(step * np.array(point))[0] for point in grid if math.hypot(*point) < reach + 0.01])


@kernel
def _cells(normals: Array, orientation: Array) -> Array:
    """Of the map, which show at these normals."""
    cells = np.zeros(len(normals), np.int64)
    for axis in range(3):
        a, b, c = CELLS * orientation[0, axis], CELLS * orientation[1, axis], CELLS * orientation[2, axis]
        for i in range(len(normals)):
            cells[i] = SIDE * cells[i] + int(a * normals[i, 0] + b * normals[i, 1] + c * normals[i, 2] + CELLS + 0.5)
    return cells


@kernel
def _explained(colours: Array, orientations: Array, normals: Array, view: Array) -> Array:
    """For each orientation of the map, the share of a view's squared levels that it takes away."""
    shares = np.empty(len(orientations))
    for k in range(len(orientations)):
        cells, left, whole = _cells(normals, orientations[k]), 0.0, 1e-9
        for i in range(len(normals)):
            for c in range(3):
                left += (normals[i, 2] * (view[i, c] - colours[cells[i], c])) ** 2
                whole += (normals[i, 2] * view[i, c]) ** 2
        shares[k] = 1 - left / whole
    return shares
