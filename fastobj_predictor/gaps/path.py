"""A path through space with sharp turns, at any time."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.projection import NEAREST_M, pixels_of
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array

KEPT = [*range(x.GRAVITY), x.SIZE]  # of the state, at a knot: position, velocity and size
_STRAIGHT_S = 10.0  # beyond its knots a leg goes straight on


class Path:
    """Smooth legs, which hand over where they cross."""

    def __init__(self, times: Array, knots: Array, firsts: Sequence[int], world: World, slack: float) -> None:
        """`knots` are rows of KEPT, and `firsts` those that begin a new leg, which may take over `slack` s off them."""
        self.world, self._times, self._sizes = world, times, knots[:, -1]
        self._legs = [_leg(*part) for part in zip(np.split(times, firsts), np.split(knots, firsts))]
        self._turns = np.sort([_handover(times[i - 1 : i + 1], knots[i - 1 : i + 1], slack) for i in firsts])

    def at(self, times: Array, order: int = 0) -> Array:
        """Positions (..., 3) in the stabilized optical frame, or with `order` 1 velocities."""
        values, legs = self._legs[0](times, order), np.searchsorted(self._turns, times)
        for index, leg in enumerate(self._legs[1:], 1):
            values = np.where((legs == index)[..., None], leg(times, order), values)
        return np.asarray(values)

    def discs(self, times: Array) -> tuple[Array, Array]:
        """The centres (..., 2) and radii in the stabilized image."""
        places, lens = self.at(times), self.world.lens
        size = lens[0] * lens[4] * np.exp(np.interp(times, self._times, self._sizes))
        return pixels_of(places, lens), size / np.maximum(places[..., 2], NEAREST_M)


def _leg(times: Array, knots: Array) -> CubicHermiteSpline:
    padded = np.r_[0, : len(times), -1]
    beyond = np.r_[-_STRAIGHT_S, np.zeros(len(times)), _STRAIGHT_S]
    places, velocities = knots[padded, :3], knots[padded, 3:6]
    return CubicHermiteSpline(times[padded] + beyond, places + beyond[:, None] * velocities, velocities)


def _handover(times: Array, knots: Array, slack: float) -> float:
    """When the lines through two knots come closest, seen from the front: depth is known too poorly to count."""
    apart = knots[0, :2] + knots[0, 3:5] * (times[1] - times[0]) - knots[1, :2]
    delta_v = knots[1, 3:5] - knots[0, 3:5]
    return float(times[1] + np.clip(apart @ delta_v / (delta_v @ delta_v + 1e-9), -slack, slack))
