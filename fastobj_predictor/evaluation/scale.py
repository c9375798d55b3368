"""Checks the object's size against gravity: a ball that falls at 300 radii/s² has a radius of 33 mm."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fastobj_predictor.evaluation.ballistic import LONGEST_ARC, Arc, Bearing, fit
from fastobj_predictor.gaps.recorder import Trail
from fastobj_predictor.prediction.state import STANDARD_GRAVITY
from fastobj_predictor.support.arrays import Array

FEWEST_ARCS = 3
AGREEMENT = 0.15  # an arc agrees with the median within this share; one that is less sure than that is not used
_TRIMMED = 2  # detections at each end of an arc, which may belong to a hand or a bounce
_SHORTEST = 6  # detections between those
_MOST_COST = 3.5  # per detection; three residuals that are as large as stated cost 2.5
_CUTS = 16  # that are tried in a run
_ENDED_S = 2.0  # after a track's last detection
# Standard deviations in 1/m, of acceleration over speed squared: light balls have much drag, and spun ones lift.
_DRAG, _LIFT = 0.08, 0.01
_GATE = 13.8  # a squared distance that two Gaussian numbers pass once in a thousand times
_MOST_ROLL = 0.35  # the sine of 20 degrees: an upright camera is that level, and that far from facing down or up
_DOWN_STD = 0.1  # radians, of gravity's direction


class ScaleCheck:
    """Cuts each track into parabolas of any acceleration. It uses neither the stated size nor the filter."""

    def __init__(self) -> None:
        self._open: dict[Trail, list[Bearing]] = {}
        self._rotation: Array = np.eye(3)
        self._falls: list[tuple[Array, Array]] = []  # each arc's acceleration in radii/s², and its covariance

    def add(self, seconds: float, bearings: Mapping[Trail, Bearing], rotation: Array) -> None:
        """Take one frame's detections. `rotation` turns the camera's frame into that in which `down` will be given."""
        if not np.array_equal(rotation, self._rotation):
            self._close_all()
            self._rotation = rotation
        for trail in [trail for trail, own in self._open.items() if abs(seconds - own[-1].time) > _ENDED_S]:
            self._close(trail, self._open.pop(trail))
        for trail, bearing in bearings.items():
            own = self._open.setdefault(trail, [])
            own.append(bearing)
            if len(own) == LONGEST_ARC:
                self._close(trail, self._open.pop(trail))

    def summary(self, radius_m: float, down: Array | None) -> dict[str, Any]:
        """`radius_m` is the stated one, or 0. Without `down`, the camera is taken to be upright, at any tilt.

        There is a radius only if most arcs agree on it: what is carried or swung accelerates at any rate.
        """
        self._close_all()
        directions = (mean / np.linalg.norm(mean) for mean, _ in self._falls)
        upright = [unit for unit in directions if abs(unit[0]) < _MOST_ROLL and unit[1] > _MOST_ROLL]
        down = np.median(upright, axis=0) if down is None and upright else down
        rates = [rate for fall in self._falls if down is not None and (rate := _rate(*fall, down))]
        median = float(np.median(rates)) if rates else 0.0
        agreeing = sum(abs(rate - median) < AGREEMENT * median for rate in rates)
        known = agreeing >= FEWEST_ARCS and 2 * agreeing > len(rates)
        return {
            "arcs": len(rates),
            "agreeing": agreeing,
            "stated_radius_m": radius_m or None,
            "fitting_radius_m": STANDARD_GRAVITY / median if known else None,
            "gravity_m_s2": median * radius_m if known and radius_m else None,
        }

    def _close_all(self) -> None:
        while self._open:
            self._close(*self._open.popitem())

    def _close(self, trail: Trail, bearings: list[Bearing]) -> None:
        turn = self._rotation
        arcs = _arcs(bearings) if trail.id else ()
        self._falls += [(turn @ arc.mean[2], turn @ _with_air(arc) @ turn.T) for arc in arcs if arc.mean[2].any()]


def _arcs(bearings: list[Bearing]) -> Iterator[Arc]:
    """Binary segmentation: a run that no parabola fits is cut where two fit best, which is at a release or a bounce."""
    if len(inner := bearings[_TRIMMED:-_TRIMMED]) < _SHORTEST:
        return
    if (arc := _free_fit(inner)).cost < _MOST_COST * len(inner):
        yield arc
        return
    cuts = np.unique(np.linspace(4, len(bearings) - 4, _CUTS).astype(int))
    cut = min(cuts, key=lambda cut: _free_fit(bearings[:cut]).cost + _free_fit(bearings[cut:]).cost)
    yield from _arcs(bearings[:cut])
    yield from _arcs(bearings[cut:])


def _free_fit(bearings: list[Bearing]) -> Arc:
    return fit(bearings, (bearings[0].time + bearings[-1].time) / 2, np.zeros(3), 1e-12 * np.eye(3))


def _with_air(arc: Arc) -> Array:
    """The covariance of the acceleration about gravity: drag acts along the path, and spin in any direction."""
    _, velocity, acceleration = arc.mean
    metres = STANDARD_GRAVITY / np.linalg.norm(acceleration)  # per radius, if this is a free fall
    air = _DRAG**2 * np.outer(velocity, velocity) + _LIFT**2 * (velocity @ velocity) * np.eye(3)
    return np.asarray(arc.covariance[6:, 6:] + metres**2 * (velocity @ velocity) * air)


def _rate(acceleration: Array, covariance: Array, down: Array) -> float | None:
    """The acceleration downwards by generalised least squares, if it is well known and points nowhere else."""
    down = down / np.linalg.norm(down)
    aside = _DOWN_STD**2 * (acceleration @ acceleration) * (np.eye(3) - np.outer(down, down))
    information = np.linalg.inv(covariance + aside)
    precision = down @ information @ down
    rate = float(down @ information @ acceleration / precision)
    rest = acceleration - rate * down
    return rate if rate * np.sqrt(abs(precision)) > 1 / AGREEMENT and rest @ information @ rest < _GATE else None
