"""The paper's loop over whole flights: fit the best guess, mask it, and search what is left.

The first guesses join the encoder's streaks. Streaks that cross or fold back mislead it, so in a room whose ball is
known the search goes on: it adds flights while light is unexplained, and seeks again those that fit badly.
"""

import itertools
from typing import NamedTuple

import numpy as np

from fastobj_predictor.papers.two_frames.fit import PATTERNS, fit
from fastobj_predictor.papers.two_frames.flight import Air
from fastobj_predictor.papers.two_frames.observation import Observation
from fastobj_predictor.papers.two_frames.proposals import Guesses, Proposer
from fastobj_predictor.papers.two_frames.room_model import RoomModel
from fastobj_predictor.support.arrays import Array

GUESSES, FINALISTS = 8, 2  # so many guesses get one step of the fit, and so many of those get more
STEPS, JOINT_STEPS = 3, 8
LEAST_EXPLAINED = 0.3  # a flight must take away this share of the error that its own light would make
FLAW = 0.17  # of the usual change in a streak; the edges of pixels and of sub-steps leave less, once smoothed
HIDING = 1.4  # light that is missing is a flaw from so many times as much: a ball may hide another for a moment
BETTER = 0.97  # of the cost, for one explanation to replace another
SAME_RADII = 0.6  # fitted launches closer than this are one
MOST_REPAIRS = 7  # this bounds a clip's time


class Flights(NamedTuple):
    """An explanation of a clip."""

    launches: Array  # (K, 6)
    appearances: Array  # (K, PATTERNS, 3)
    shutter: float
    cost: float
    left: Array  # the change that it does not explain


class Search:
    """Over one clip."""

    def __init__(self, air: Air, seen: Observation, room: RoomModel | None, most: int) -> None:
        self._air, self._seen, self._room, self._most = air, seen, room, most
        self._usual_shutter = room.shutter if room else 2 * air.world.half_exposure / air.period
        self._proposer = Proposer(air, seen, room)

    def run(self) -> Flights:
        """The best explanation that is found."""
        best = self._joint(np.empty((0, 6)), np.empty((0, PATTERNS, 3)), self._usual_shutter, 0)
        while self._has_room(best):
            guesses = self._proposer.from_streaks(self._proposer.unexplained(best.left), GUESSES // 2)
            if (more := self._add(best, guesses, best.launches)) is None or not self._explains_more(best, more):
                break
            best = more
        return self._repair(self._fill(best, best.launches[:0])) if self._room else best

    def _repair(self, best: Flights) -> Flights:
        """While there is a flaw, take out the flights near it, one and then more, and explain their light afresh."""
        parts = self._suspects(best)
        for _ in range(MOST_REPAIRS):
            if not parts:
                break
            kept = np.ones(len(best.launches), bool)
            kept[parts.pop(0)] = False
            shutter = best.shutter if kept.any() else self._usual_shutter
            rest = self._joint(best.launches[kept], best.appearances[kept], shutter, 0)
            if (other := self._fill(rest, best.launches[~kept])).cost < BETTER * best.cost:
                best, parts = other, self._suspects(other)
        return best

    def _suspects(self, flights: Flights) -> list[list[int]]:
        """Groups of flights, those that fit worst first. None if the explanation has no flaw."""
        if len(flights.launches) == 1:
            return [[0]]  # a slower flight with a longer exposure can look much the same, and no other bears it out
        unexplained = self._proposer.unexplained(flights.left)
        if unexplained.min() > -HIDING * FLAW and unexplained.max() < FLAW:
            return []
        errors, nothing = (flights.left**2).sum(1), np.zeros_like(flights.left)
        lights = ((self._alone(nothing, *one, flights.shutter, 0).left ** 2).sum(1) for one in zip(*flights[:2]))
        worst = np.argsort([-(errors @ light) / (light.sum() + 1e-9) for light in lights])[:3].tolist()
        return [list(part) for size in (1, 2, 3) for part in itertools.combinations(worst, size)]

    def _fill(self, flights: Flights, barred: Array) -> Flights:
        """Add flights while a ball's worth of light is unexplained. The first may not be one of `barred`."""
        while self._has_room(flights):
            guesses = self._proposer.from_light(self._proposer.unexplained(flights.left), flights.shutter, GUESSES)
            if (more := self._add(flights, guesses, barred)) is None or more.cost > BETTER * flights.cost:
                break
            flights, barred = more, barred[:0]
        return flights

    def _has_room(self, flights: Flights) -> bool:
        """Whether there may be another object. A streak holds one ball's light at any speed, so that can be counted."""
        if not self._room:
            return len(flights.launches) < min(self._most, *map(len, self._seen.streaks))
        return len(flights.launches) < self._most and float(np.vdot(flights.left, self._seen.tally)) > 0.5

    def _add(self, flights: Flights, guesses: Guesses, barred: Array) -> Flights | None:
        """With the best of the guesses that does not end as one of the launches `barred`, all fitted together."""
        trials = sorted((self._alone(flights.left, *guess, 1) for guess in zip(*guesses)), key=lambda one: one.cost)
        finals: list[Flights] = []
        for trial in trials:
            if len(finals) < FINALISTS and self._is_new(trial, barred):
                final = self._alone(flights.left, trial.launches[0], trial.appearances[0], trial.shutter, STEPS)
                finals += [final] if self._is_new(final, barred) and self._proposer.allows(final.launches[0]) else []
                barred = np.vstack([barred, final.launches])
        if not finals:
            return None
        new, count = min(finals, key=lambda final: final.cost), len(flights.launches)
        shutter = (flights.shutter * count + new.shutter) / (count + 1)
        appearances = np.vstack([flights.appearances, new.appearances])
        return self._joint(np.vstack([flights.launches, new.launches]), appearances, shutter, JOINT_STEPS)

    def _is_new(self, trial: Flights, barred: Array) -> bool:
        return bool((np.abs(barred - trial.launches).max(1) > SAME_RADII * self._air.world.lens[4]).all())

    def _explains_more(self, before: Flights, after: Flights) -> bool:
        own, explained = before.left - after.left, (before.left**2 - after.left**2).sum()
        return bool(explained > LEAST_EXPLAINED * (own**2).sum() + self._seen.usual)

    def _alone(self, change: Array, launch: Array, appearance: Array, shutter: float, steps: int) -> Flights:
        """One flight, fitted with little regard for light that belongs to others."""
        return self._fit(change, launch[None].copy(), appearance[None].copy(), shutter, steps, self._seen.usual / 4)

    def _joint(self, launches: Array, appearances: Array, shutter: float, steps: int) -> Flights:
        return self._fit(self._seen.change, launches, appearances, shutter, steps, self._seen.usual)

    def _fit(self, change: Array, launches: Array, looks: Array, shutter: float, steps: int, outlier: float) -> Flights:
        cost, shutter, left = fit(self._air, self._seen.evidence, change, launches, looks, shutter, steps, outlier)
        return Flights(launches, looks, shutter, cost, left)
