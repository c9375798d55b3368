"""Where the object was all through a story, given the detections before and after: a fixed-point Kalman smoother.

It remembers the state at some knots, with their covariance against the present state. Later detections then correct
the remembered states too.
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from fastobj_predictor.gaps.hypotheses import Story, Walker
from fastobj_predictor.gaps.path import KEPT, Path
from fastobj_predictor.gaps.recorder import Association
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.measurement import NEAREST_M, compare
from fastobj_predictor.support.arrays import Array

PROBE = 1e-6  # the change of the state by which derivatives are taken
ITERATIONS = 2
MARGIN = 0.05  # of a step, between a foreseen bounce and the knot on each side of it


class Smoother(Walker):
    """The paths that one story allows."""

    def __init__(
        self, story: Story, detections: Sequence[Association], until: float, needed: float, step: float
    ) -> None:
        """Detections up to `until` count. Knots are at most `step` apart, and reach the time `needed`."""
        super().__init__(story, detections)
        self._step, self._needed = step, needed
        self._times: list[float] = []
        self._firsts: list[int] = []
        self._mean, self._covariance, self._shared = np.empty(0), np.empty((0, 0)), np.empty((0, x.STATES))
        self._remember()
        if story.turn:
            self.walk(story.turn[0])
            self.turn(*story.turn)
            self._remember(turned=True)
        self.walk(until)

    @property
    def finite(self) -> bool:
        """Whether the filter has held up."""
        return bool(np.isfinite(self._mean).all() and np.isfinite(self._covariance).all())

    def path(self, rng: np.random.Generator | None = None) -> Path:
        """A random one, or without `rng` the likeliest."""
        knots = self._mean if rng is None else self._mean + self._root @ rng.standard_normal(len(self._mean))
        return Path(np.array(self._times), knots.reshape(-1, len(KEPT)), self._firsts, self.world, self._step)

    @functools.cached_property
    def _root(self) -> Array:
        variances, axes = np.linalg.eigh(self._covariance)
        return np.asarray(axes * np.sqrt(variances.clip(0)))

    def _remember(self, turned: bool = False) -> None:
        if self._times and self._times[-1] > self._needed:
            return
        if turned:
            self._firsts.append(len(self._times))
        self._times.append(float(self.belief[x.NOTES, x.CLOCK]))
        own, shared = self.belief[KEPT], self._shared[:, KEPT]
        self._mean = np.append(self._mean, self.belief[x.MEAN, KEPT])
        self._covariance = np.vstack([np.hstack([self._covariance, shared]), np.hstack([shared.T, own[:, KEPT]])])
        self._shared = np.vstack([self._shared, own])

    def _move(self, until: float) -> None:
        margin = MARGIN * self._step
        while (now := float(self.belief[x.NOTES, x.CLOCK])) < until - 1e-9:
            stop, turns = until if until < now + 1.2 * self._step else now + self._step, len(self.turns)
            if not math.isnan(bounce := self._advance(self.belief.copy(), stop)):
                stop = bounce - margin if bounce > now + 2 * margin else min(max(bounce, now) + margin, until)
            super()._move(stop)
            self._remember(len(self.turns) > turns)

    def _apply(self, change: Callable[[Array], float]) -> float:
        """The physics tells neither its derivatives nor its noise, so both are probed."""
        covariance, probes = self.belief[: x.STATES].copy(), np.repeat(self.belief[None], x.STATES + 1, 0)
        probes[:-1, x.MEAN] += PROBE * np.eye(x.STATES)
        probes[-1, : x.STATES] = 0
        for probe in probes:
            change(probe)
        outcome = change(self.belief)
        slopes = (probes[:-1, x.MEAN] - self.belief[x.MEAN]) / PROBE
        self.belief[: x.STATES] = slopes.T @ covariance @ slopes + probes[-1, : x.STATES]
        self._shared = self._shared @ slopes
        return outcome

    def _correct(self, streak: Detection, noise: Array, innovation: Array, inverse: Array, slopes: Array) -> None:
        """Kalman's update of the knots and the state as one. It is iterated: after a gap the forecast is far off."""
        state, trial, count = self.belief[x.MEAN], self.belief.copy(), len(self._mean)
        for _ in range(ITERATIONS):
            trial[x.MEAN] = _bounded(state + self.belief[: x.STATES] @ slopes.T @ inverse @ innovation)
            innovation, inverse, slopes = compare(trial, streak, noise, self.world)[2:]
            innovation = innovation + slopes @ (trial[x.MEAN] - state)
        shared = np.vstack([self._shared, self.belief[: x.STATES]]) @ slopes.T
        shift, learned = shared @ inverse @ innovation, shared @ inverse @ shared.T
        learned = (learned + learned.T) / 2
        self._mean += shift[:count]
        self._covariance -= learned[:count, :count]
        self._shared -= learned[:count, count:]
        self.belief[: x.STATES] -= learned[count:, count:]
        state[:] = _bounded(state + shift[count:])


def _bounded(state: Array) -> Array:
    bounded = [x.DRAG, x.SPRING, x.POSITION + 2]
    state[bounded] = np.maximum(state[bounded], (0, 0, NEAREST_M))
    return state
