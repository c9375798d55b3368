"""Whether a track is in free flight, and the fit of its present arc."""

import math

import numpy as np

from fastobj_predictor.prediction import arc, update
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array

MOST_BEARINGS = 64
AFTER_BOUNCE = 10  # detections for which the filter, which knows the surface, does better than a new arc
RELEASE_LOG_CHANCE = -5.0  # of an object that was not flying being let go now
_CARRIED = slice(x.GRAVITY, x.SPRING)  # what outlasts a bounce or a hit
T = np.array([1.0, 0.5, 0.25, 0.03, 0.006, 3.0, 12.0, 0.02, 0.33])


class FreeFlight:
    """Keeps the track's estimate of free flight fitted to the detections since the last release, bounce or hit."""

    def __init__(self, prior: Array) -> None:
        self.free = False
        self.detections = 0  # for which it has been free
        self.size, self.size_std = 0.0, math.inf  # by gravity alone, from the arc that showed it best
        self.launch: Array | None = None  # the last free estimate of its first arc
        self.latest: Array | None = None  # and of any
        self._prior, self._first, self._edge = prior, True, 0.0
        self._bearings, self._count, self._needed = np.empty(MOST_BEARINGS, arc.BEARINGS), 0, arc.LEAST_DETECTIONS

    def add(self, streaks: Array, which: int, time: float, world: World) -> None:
        """Note a detection, at a time on the estimates' clock."""
        self._count = arc.add(self._bearings, self._count, streaks, which, time, world)

    def follow(self, estimates: Array, best: int, hypothesis: int, world: World) -> None:
        """Call it when the filters have taken the last detection. It may change the FLIGHT estimate and its score."""
        estimate, leading = estimates[x.FLIGHT], best == x.FLIGHT
        if self.free and leading and hypothesis in (update.BOUNCED, update.HIT):
            self._turn(estimate, hypothesis == update.BOUNCED)
        elif not leading:
            self.free, self._needed = False, arc.LEAST_DETECTIONS
        if self._count >= self._needed:
            fit = arc.refit(self._bearings[: self._count], estimate, self._prior, self._edge, leading, world, T)
            self.free, self._edge = leading and fit.falling, fit.edge
            if fit.detections and not leading:
                released = estimates.item(best, x.METADATA, x.SCORE) + RELEASE_LOG_CHANCE
                estimate[x.METADATA, x.SCORE] = max(estimate.item(x.METADATA, x.SCORE), released)
            if self.free and fit.size_std < self.size_std:
                self.size, self.size_std = fit.size, fit.size_std
        if self.free:
            self.detections, self.latest = self.detections + 1, estimate.copy()
            self.launch = self.latest if self._first else self.launch

    def _turn(self, estimate: Array, bounced: bool) -> None:
        """Begin a new arc, which starts from what the last one showed of gravity, drag, size and spin."""
        self._prior = self._prior.copy()
        self._prior[_CARRIED, _CARRIED], self._prior[x.MEAN, _CARRIED] = (
            estimate[_CARRIED, _CARRIED],
            estimate[x.MEAN, _CARRIED],
        )
        self._count, self._needed = 0, AFTER_BOUNCE if bounced else arc.LEAST_DETECTIONS
        self.free, self._first, self._edge = bounced, False, 0.0
