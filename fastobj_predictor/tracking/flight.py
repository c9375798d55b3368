"""Whether a track is in free flight, the fit of its present arc, and what size its fall shows."""

import math

import numpy as np

from fastobj_predictor.prediction import arc, update
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.bearing import BEARINGS, FIRST_CAMERA, describe
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array, Row
from fastobj_predictor.venue.size import ANY_SIZE_STD, DIFFERENT_NIS, STATED_SIZE_STD, Size, usual_drag

MOST_BEARINGS = 64
AFTER_BOUNCE = 10  # detections for which the filter, which knows the surface, does better than a new arc
SETTLED_ARC = 8  # detections; what came before so long an arc is dropped, or the fit would bend to take it in
RELEASE_LOG_CHANCE = -3.0  # of an object that was not flying being let go now
SELDOM = 4  # detections between two fits that are not needed at once
LIFT_STD = 0.6  # as a share of the drag: no spin lifts a ball much more than the air slows it
# In pairs, since the rows of two cameras alternate.
_KEPT = np.array([i for i in range(MOST_BEARINGS) if i % 4 < 2 or i >= MOST_BEARINGS // 2])
_CARRIED = slice(x.GRAVITY, x.SPRING)  # what outlasts a bounce or a hit


class FreeFlight:
    """Keeps the track's estimate of free flight fitted to the detections since the last release, bounce or hit."""

    def __init__(self, prior: Array) -> None:
        self.free = False
        self.detections = 0  # for which it has been free
        self.launch: Array | None = None  # the last free estimate of its first arc
        self.latest: Array | None = None  # and of any
        self.edge = 0.0  # px by which its radii were too large, when it was last fitted free
        self.size = Size(0.0, math.inf)  # by gravity alone, from the arc that showed it best
        self._prior = self._first_prior = prior
        self._bearings, self._count, self._needed = np.empty(MOST_BEARINGS, BEARINGS), 0, arc.LEAST_DETECTIONS
        self._fit, self._frames = arc.Fit(0, False, 0.0), 0
        self.ranged = False  # by a further camera or by depth

    def add(self, streaks: Array, which: int, time: float, world: World) -> None:
        """Note a detection of the first camera, at a time on the estimates' clock."""
        describe(self._bearings, self._room(), streaks, which, time, world, FIRST_CAMERA)

    def add_bearing(self, bearing: Row, time: float) -> None:
        """Note a further camera's."""
        index = self._room()
        self._bearings[index] = bearing
        self._bearings["time"][index] = time

    def _room(self) -> int:
        """The index of a new row. When all are in use, the older half is thinned."""
        if self._count == MOST_BEARINGS:
            self._bearings[: len(_KEPT)], self._count = self._bearings[_KEPT], len(_KEPT)
        self._count += 1
        return self._count - 1

    def shift(self, step: Array) -> None:
        """Move all that it has seen."""
        self._bearings["origin"][: self._count] += step

    def follow(self, estimates: Array, best: int, hypothesis: int, world: World) -> None:
        """Call it when the filters have taken the last detection. It may change the FLIGHT estimate and its score."""
        estimate, leading = estimates[x.FLIGHT], best == x.FLIGHT
        self._frames += 1
        if world.metric and self._count > arc.LEAST_DETECTIONS and self._frames % SELDOM == 0:
            self._weigh(estimates[best], world)
        if self.free and leading and hypothesis in (update.BOUNCED, update.HIT):
            self._turn(estimate, hypothesis == update.BOUNCED)
        elif not leading:
            self.free, self._needed = False, arc.LEAST_DETECTIONS
        # What swings is seldom let go, so it is tried less often.
        if self._count >= self._needed and (best != x.SWING or self._frames % SELDOM == 0):
            warm = leading or self._fit.detections > 0
            if self.ranged and not warm:  # the best filter knows the depth better than the radii do
                estimate[x.MEAN], warm = _as_flight(estimates[best], self._prior), True
            fit = self._fit = arc.refit(
                self._bearings[: self._count], estimate, self._prior, self._fit.edge, warm, world
            )
            self.free = leading and fit.detections > 0 and (fit.falling or self.free)
            self.edge = fit.edge if self.free else self.edge
            if self.free and SETTLED_ARC <= fit.detections < self._count:
                self._bearings[: fit.detections] = self._bearings[self._count - fit.detections : self._count].copy()
                self._count = fit.detections
            if fit.detections and not leading:
                released = estimates.item(best, x.METADATA, x.SCORE) + RELEASE_LOG_CHANCE
                estimate[x.METADATA, x.SCORE] = max(estimate.item(x.METADATA, x.SCORE), released)
        if self.free:
            self.detections, self.latest = self.detections + 1, estimate.copy()
            self.launch = self.latest if self._prior is self._first_prior else self.launch

    def _turn(self, estimate: Array, bounced: bool) -> None:
        """Begin a new arc, which starts from what the last one showed of gravity, drag, size and spin."""
        prior = self._prior = self._prior.copy()
        prior[_CARRIED, _CARRIED], prior[x.MEAN, _CARRIED] = estimate[_CARRIED, _CARRIED], estimate[x.MEAN, _CARRIED]
        self._count, self._needed = 0, AFTER_BOUNCE if bounced else arc.LEAST_DETECTIONS
        self.free, self._fit = bounced, arc.Fit(0, False, 0.0)

    def _expect_drag(self, radius: float) -> None:
        """A ball's measured size says more of its drag than a venue does that knows none, or another ball's."""
        prior, (drag, std) = self._prior, usual_drag(radius)
        other = self.size.nis(Size(prior.item(x.MEAN, x.SIZE), STATED_SIZE_STD**2)) > DIFFERENT_NIS
        if prior[x.DRAG, x.DRAG] > std**2 or (other and prior[x.DRAG, x.DRAG] < (std / 2) ** 2):
            _set_drag(prior, drag, std)

    def _weigh(self, best: Array, world: World) -> None:
        """Fit the arc with any size and no spin, since backspin would explain away a size that is too small."""
        if self.ranged:
            first, self.size = (
                self.size.variance == math.inf,
                Size(best.item(x.MEAN, x.SIZE), best.item(x.SIZE, x.SIZE)),
            )
            if first:
                self._expect_drag(world.lens.item(4) * math.exp(self.size.mean))
            return
        plain, now = self._first_prior.copy(), best.item(x.METADATA, x.CLOCK)
        plain[x.SIZE, x.SIZE] += ANY_SIZE_STD**2
        _set_drag(plain, *usual_drag())  # the venue's has been learned with the size that is in question
        plain[x.SPIN : x.SPRING], plain[x.METADATA, x.SPIN_SHARE], plain[x.METADATA, x.CLOCK] = 0, 0, now
        bearings = self._bearings[: self._count]
        fit = arc.refit(bearings, plain, plain.copy(), 0.0, False, world)
        if fit.falling and now - bearings[-fit.detections]["time"] > arc.RESIZED_S:
            *velocity, _, _, _, drag, size = plain[x.MEAN, x.VELOCITY : x.SPIN].tolist()
            lift = LIFT_STD * drag * math.hypot(*velocity) ** 2 / x.STANDARD_GRAVITY
            shown = Size(size, plain.item(x.SIZE, x.SIZE), lift)
            self.size = min(self.size, shown, key=lambda one: one.whole_variance)


def _as_flight(estimate: Array, prior: Array) -> Array:
    """The prior's state, with another estimate's place, velocity and size."""
    state: Array = prior[x.MEAN].copy()
    state[: x.GRAVITY], state[x.SIZE] = estimate[x.MEAN, : x.GRAVITY], estimate[x.MEAN, x.SIZE]
    return state


def _set_drag(prior: Array, drag: float, std: float) -> None:
    prior[x.DRAG] = prior[: x.STATES, x.DRAG] = 0
    prior[x.MEAN, x.DRAG], prior[x.DRAG, x.DRAG] = drag, std**2
