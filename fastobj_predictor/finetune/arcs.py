"""An arc of free flight as a linear problem: how its forecasts' errors change with a learned acceleration.

That changes a forecast twice: it bends the path ahead, and it changes what the detections so far say of velocity and
spin. Without the second, the filter's own guess of spin would hide most of a wind from the network.
"""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastobj_predictor.finetune.flights import Step
from fastobj_predictor.prediction import correction
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.measurement import BEND, LOG_RADIUS, MEASURED, SLOPE, expect, noise_of
from fastobj_predictor.prediction.motion import UNSUPPORTED, acceleration, learned_for, propagate
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.timing.period import frame_period
from fastobj_predictor.venue.venue import Venue

POINTS = 14  # detections in one problem; a longer arc is cut into several
POINT_S = 1 / 30  # a faster camera's detections are thinned to about this interval
LEAST_POINTS = 4
FITS = 2  # Gauss-Newton steps, from the filter's own last state
WIND, AIR = 5, 8  # the venue's numbers that bend a flight: state.SHARED, then the wind
BOUNCE_SPIN_STD = 1.0  # m/s at the rim, beyond the filter's own variance, which rests on the air that it assumed
_BROKEN = 1e12  # no number of a sound fit comes near this
_SPIN = slice(x.SPIN, x.SPIN + 3)
_FREE = np.r_[: x.GRAVITY, _SPIN]  # what differs from one flight to the next
_PRIOR_STD = np.array([1, 1, 1, 10, 10, 0.5])  # m and m/s: detections say all but the speed in depth


class Arc(NamedTuple):
    """Padded to POINTS detections. A miss is a predicted streak's MEASURED numbers, less the seen one's."""

    seconds: Array  # (POINTS,), repeating the last
    radii: Array  # (POINTS,) px
    features: Array  # (POINTS, FEATURES), along the path that fits the whole arc
    accel: Array  # (POINTS, 3), which that path was drawn with
    misses: Array  # (POINTS x MEASURED,), of that path with the spin that was expected beforehand
    by_accel: Array  # (POINTS x MEASURED, POINTS x 3)
    by_state: Array  # (POINTS x MEASURED, 9)
    gains: Array  # (POINTS, 9, POINTS x MEASURED): the state that the misses up to each detection call for
    signs: Array  # (POINTS, MEASURED): -1 for a slope that was read against time, else 1
    squares: Array  # (AIR + 1, AIR + 1): the best path's weighted squared error, as a form in (change of the air, 1)


def _pieces(steps: Sequence[Step]) -> list[Sequence[Step]]:
    """An arc as problems of at most POINTS detections, which overlap by half."""
    stride = max(round(POINT_S / frame_period(step.clock for step in steps)), 1)
    steps = steps[::stride]
    starts = range(0, max(len(steps) - POINTS // 2, 1), POINTS // 2)
    return [steps[start : start + POINTS] for start in starts if len(steps) >= LEAST_POINTS]


def linearised(arcs: Sequence[Sequence[Step]], venue: Venue) -> list[tuple[Sequence[Step], Arc]]:
    """Every piece of these arcs with its problem, but for those whose fit breaks down."""
    problems = []
    for first, piece in ((arc[0], piece) for arc in arcs for piece in _pieces(arc)):
        with contextlib.suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            problems.append((piece, _problem(piece, first, venue)))
    return [(piece, arc) for piece, arc in problems if all(np.abs(array).max() < _BROKEN for array in arc)]


def _problem(steps: Sequence[Step], first: Step, venue: Venue) -> Arc:
    """About the path that fits these detections best. Their arc began with `first`."""
    count, last, bounced = len(steps), steps[-1].estimate.copy(), first.turned_at > -np.inf
    last[x.MEAN, x.SHARED], last[x.MEAN, x.DELTA_V :] = venue.mean, 0
    last[x.METADATA, x.WIND : x.WIND + 3], spin = venue.wind, bounced * first.estimate[x.MEAN, _SPIN]
    prior = np.diag(np.append(_PRIOR_STD**-2.0, np.zeros(3)))
    prior[-3:, -3:] = np.linalg.inv(first.estimate[_SPIN, _SPIN] + bounced * BOUNCE_SPIN_STD**2 * np.eye(3))
    weights = np.array([np.linalg.inv(noise_of(step.example.stabilized, step.world)) for step in steps])
    for _ in range(FITS):
        inputs, misses, signs, derivatives = _traced(steps, last)
        by_state, by_air, by_accel = np.split(derivatives, [len(_FREE), len(_FREE) + AIR], 2)
        misses = misses + by_state[..., -3:] @ (spin - last[x.MEAN, _SPIN])
        pulls = by_state.transpose(0, 2, 1) @ weights
        covariances = np.linalg.inv(prior + (pulls @ by_state).cumsum(0))
        last[x.MEAN, _SPIN] = spin
        last[x.MEAN, _FREE] -= covariances[-1] @ np.einsum("kij,kj->i", pulls, misses)
    both = np.concatenate([by_air, misses[..., None]], 2)
    absorbed = (pulls @ both).sum(0)
    squares = (both.transpose(0, 2, 1) @ weights @ both).sum(0) - absorbed.T @ covariances[-1] @ absorbed
    gains = -np.einsum("jab,kbm,jk->jakm", covariances, pulls, np.tri(count))
    spare, ends = POINTS - count, np.minimum(np.arange(POINTS), count - 1)
    return Arc(
        np.array([step.clock for step in steps])[ends],
        np.array([step.example.stabilized.radius for step in steps])[ends],
        inputs[ends, : correction.FEATURES],
        inputs[ends, correction.FEATURES :],
        misses[ends].ravel(),
        np.pad(by_accel[ends], ((0, 0), (0, 0), (0, 3 * spare))).reshape(POINTS * MEASURED, -1),
        by_state[ends].reshape(POINTS * MEASURED, -1),
        np.pad(gains[ends], ((0, 0), (0, 0), (0, spare), (0, 0))).reshape(POINTS, len(_FREE), -1),
        signs[ends],
        squares,
    )


def _traced(steps: Sequence[Step], last: Array) -> tuple[Array, Array, Array, Array]:
    """Back in time from the last estimate: the network's inputs and acceleration, the misses, signs and derivatives.

    Those are by the last _FREE numbers, then by the AIR, then by the acceleration that leads up to each detection.
    """
    count, estimate, free = len(steps), last.copy(), len(_FREE)
    inputs, (misses, signs) = np.empty((count, correction.FEATURES + 3)), np.ones((2, count, MEASURED))
    jacobian, moved = np.zeros((3, x.STATES)), np.zeros((x.STATES, free + AIR + 3 * count))
    moved[np.r_[_FREE, x.SHARED], range(free + WIND)] = 1
    derivatives = np.empty((count, MEASURED, moved.shape[1]))
    for k, step in reversed(list(enumerate(steps))):
        seconds, learned = step.clock - estimate[x.METADATA, x.CLOCK], learned_for(estimate, step.world.correction)
        acceleration(estimate[x.MEAN], estimate[x.METADATA], learned, jacobian)
        accel = jacobian @ moved + np.eye(3, moved.shape[1], free + AIR + 3 * (k + 1))
        accel[:, free + WIND : free + AIR] -= jacobian[:, x.VELOCITY : x.GRAVITY]
        moved[: x.VELOCITY] += (moved[x.VELOCITY : x.GRAVITY] + accel * seconds / 2) * seconds
        moved[x.VELOCITY : x.GRAVITY] += accel * seconds
        propagate(estimate, seconds, learned, UNSUPPORTED)
        inputs[k, :-3] = correction.features(estimate[x.MEAN])[: correction.FEATURES]
        inputs[k, -3:] = learned_for(estimate, step.world.correction)[correction.ACCELERATION : correction.OUTPUTS]
        (predicted, by_state), seen = expect(estimate, step.world), np.array(step.example.stabilized[:MEASURED])
        slope = slice(SLOPE, BEND)
        signs[k, slope] = -1 if predicted[slope] @ seen[slope] < 0 else 1
        misses[k] = predicted - signs[k] * np.append(seen[:LOG_RADIUS], np.log(seen[LOG_RADIUS]))
        derivatives[k] = by_state @ moved
    return inputs, misses, signs, derivatives
