"""Where the object was all through a hypothesis, given the detections before and after: a fixed-point Kalman smoother.

It remembers the state at some knots, with their covariance against the present state. Later detections then correct
the remembered states too.
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from fastobj_predictor.gaps.hypotheses import Filter, Hypothesis
from fastobj_predictor.gaps.path import KEPT, Path
from fastobj_predictor.gaps.recorder import Association
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.measurement import compare
from fastobj_predictor.prediction.projection import NEAREST_M
from fastobj_predictor.support.arrays import Array

PROBE = 1e-6  # the change of the state by which derivatives are taken
ITERATIONS = 2
MARGIN = 0.05  # of a step, between a predicted bounce and the knot on each side of it


class Smoother(Filter):
    """The paths that one hypothesis allows."""

    def __init__(
        self, hypothesis: Hypothesis, detections: Sequence[Association], until: float, needed: float, step: float
    ) -> None:
        """Detections up to `until` count. Knots are at most `step` apart, and reach the time `needed`."""
        super().__init__(hypothesis, detections)
        self._step, self._needed = step, needed
        self._times: list[float] = []
        self._firsts: list[int] = []
        self._mean, self._covariance, self._shared = np.empty(0), np.empty((0, 0)), np.empty((0, x.STATES))
        self._remember()
        if hypothesis.turn:
            self.run(hypothesis.turn[0])
            self.turn(*hypothesis.turn)
            self._remember(turned=True)
        self.run(until)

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
        self._times.append(float(self.estimate[x.METADATA, x.CLOCK]))
        own, shared = self.estimate[KEPT], self._shared[:, KEPT]
        self._mean = np.append(self._mean, self.estimate[x.MEAN, KEPT])
        self._covariance = np.vstack([np.hstack([self._covariance, shared]), np.hstack([shared.T, own[:, KEPT]])])
        self._shared = np.vstack([self._shared, own])

    def _predict(self, until: float) -> None:
        margin = MARGIN * self._step
        while (now := float(self.estimate[x.METADATA, x.CLOCK])) < until - 1e-9:
            stop, turns = until if until < now + 1.2 * self._step else now + self._step, len(self.turns)
            if not math.isnan(bounce := self._advance(self.estimate.copy(), stop)):
                stop = bounce - margin if bounce > now + 2 * margin else min(max(bounce, now) + margin, until)
            super()._predict(stop)
            self._remember(len(self.turns) > turns)

    def _apply(self, change: Callable[[Array], float]) -> float:
        """The physics returns neither its Jacobian nor its process noise, so both are probed."""
        covariance, probes = self.estimate[: x.STATES].copy(), np.repeat(self.estimate[None], x.STATES + 1, 0)
        probes[:-1, x.MEAN] += PROBE * np.eye(x.STATES)
        probes[-1, : x.STATES] = 0
        for probe in probes:
            change(probe)
        outcome = change(self.estimate)
        jacobian = (probes[:-1, x.MEAN] - self.estimate[x.MEAN]) / PROBE
        self.estimate[: x.STATES] = jacobian.T @ covariance @ jacobian + probes[-1, : x.STATES]
        self._shared = self._shared @ jacobian
        return outcome

    def _correct(self, streak: Detection, noise: Array, innovation: Array, inverse: Array, jacobian: Array) -> None:
        """Kalman's update of the knots and the state as one. It is iterated: after a gap the forecast is far off."""
        state, trial, count = self.estimate[x.MEAN], self.estimate.copy(), len(self._mean)
        for _ in range(ITERATIONS):
            trial[x.MEAN] = _bounded(state + self.estimate[: x.STATES] @ jacobian.T @ inverse @ innovation)
            innovation, inverse, jacobian = compare(trial, streak, noise, self.world)[2:]
            innovation = innovation + jacobian @ (trial[x.MEAN] - state)
        shared = np.vstack([self._shared, self.estimate[: x.STATES]]) @ jacobian.T
        shift, learned = shared @ inverse @ innovation, shared @ inverse @ shared.T
        learned = (learned + learned.T) / 2
        self._mean += shift[:count]
        self._covariance -= learned[:count, :count]
        self._shared -= learned[:count, count:]
        self.estimate[: x.STATES] -= learned[count:, count:]
        state[:] = _bounded(state + shift[count:])


def _bounded(state: Array) -> Array:
    bounded = [x.DRAG, x.SPRING, x.POSITION + 2]
    state[bounded] = np.maximum(state[bounded], (0, 0, NEAREST_M))
    return state
