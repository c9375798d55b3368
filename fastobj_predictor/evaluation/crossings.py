"""Where a path crosses the user's plane, in the direction and within the reach that the settings ask for."""

from typing import NamedTuple

import numpy as np

from fastobj_predictor.evaluation.ballistic import powers
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array

BEYOND_S = 0.15  # a path is continued this far past its end, since a ball often leaves the image just before it crosses
_FEWEST_POINTS = 5  # from which it is continued


class Crossing(NamedTuple):
    time: float
    position: Array


def arc_crossing(arc: Array, until: float, settings: Settings) -> Crossing | None:
    """The first that counts from time 0 to `until`. `arc` has rows of position, velocity and acceleration."""
    height, rate, acceleration = arc @ settings.plane[:3]
    roots = np.roots([acceleration / 2, rate, height - settings.plane[3]])
    for time in sorted(root.real for root in roots if not root.imag and 0 <= root.real <= until):
        position, direction = powers(time) @ arc, "along" if rate + acceleration * time > 0 else "against"
        within = not settings.reach or np.linalg.norm(position - settings.reach[:3]) <= settings.reach[3]
        if within and settings.crossing in ("any", direction):
            return Crossing(float(time), position)
    return None


def path_crossing(path: Array, settings: Settings) -> Crossing | None:
    """The first that counts, on rows of time, x, y and z."""
    if len(path) < _FEWEST_POINTS:
        return None
    times, sides = path[:, 0], path[:, 1:] @ settings.plane[:3] > settings.plane[3]
    # Each piece has the points of a parabola, and the times between which it stands for the path.
    pieces = [(path[max(i - 1, 0) :][:3], times[i], times[i + 1]) for i in np.flatnonzero(sides[:-1] != sides[1:])]
    last = max(int((times > times[-1] - BEYOND_S).sum()), _FEWEST_POINTS)
    for points, start, stop in [*pieces, (path[-last:], times[-1], times[-1] + BEYOND_S)]:
        start -= 1e-6  # a point may lie on the plane itself
        arc = np.linalg.lstsq(powers(points[:, 0] - start), points[:, 1:], rcond=None)[0]
        if crossing := arc_crossing(arc, stop - start + 1e-6, settings):
            return Crossing(start + crossing.time, crossing.position)
    return None
