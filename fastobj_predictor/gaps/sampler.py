"""Samples of one object's path across a gap, the likeliest first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastobj_predictor.gaps.hypotheses import Hypothesis, weigh
from fastobj_predictor.gaps.links import Link, estimates_at
from fastobj_predictor.gaps.path import Path
from fastobj_predictor.gaps.recorder import Association
from fastobj_predictor.gaps.smoother import Smoother
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction import update
from fastobj_predictor.prediction.forecast import present
from fastobj_predictor.prediction.physics import THROUGH
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array

MODES = DIRECT, BOUNCE, HIT = "direct", "bounce", "hit"
WORTH_SHOWING = 0.02  # a mode that is this likely gets a sample, if there are enough
OTHER_KIND, UNLIKELY_KIND = -1.5, -8.0  # the most and least log prior of a kind of motion that has not fitted best
MOST_KNOTS = 24
UNKNOWN = (1.0, 1.0, 1.0, 10.0, 10.0, 0.0)  # m and m/s, of a new object; the venue knows how fast things approach


class Sample(NamedTuple):
    path: Path
    mode: str  # one of MODES
    probability: float  # of that mode


def sample_paths(
    link: Link,
    span: tuple[float, float],
    period: float,
    count: int,
    rng: np.random.Generator,
    worlds: Sequence[World] = (),
) -> list[Sample]:
    """`count` paths through the time `span`, or none if the filter breaks down.

    Each mode's first sample is its likeliest path, and the others are drawn at random.
    `worlds` are equally likely alternatives to the one that the pipeline knew at the last detection.
    """
    worlds = worlds or [link.detections[-1].world]
    until = max(link.detections[-1].time, span[1]) + max(world.half_exposure for world in worlds)
    if link.before:
        first, *detections = link.detections
        beginnings = [hypothesis for world in worlds for hypothesis in _beginnings(first, detections[0], world)]
        hypotheses = weigh(beginnings, detections, until, period)
    else:
        detections, hypotheses = link.detections, _arrival(link.after, span[0], period)
    if not hypotheses:
        return []
    hypotheses.sort(key=lambda hypothesis: -hypothesis.log_weight)
    weights = np.exp([hypothesis.log_weight - hypotheses[0].log_weight for hypothesis in hypotheses])
    modes = np.array([_mode(hypothesis, span) for hypothesis in hypotheses])
    shares = {mode: float(weights[modes == mode].sum() / weights.sum()) for mode in MODES}
    step = max(period, (span[1] - span[0]) / MOST_KNOTS)
    smoothers: dict[int, Smoother] = {}
    samples = []
    for mode, number in _allotted(shares, count).items():
        members = np.flatnonzero(modes == mode)
        for draw, index in enumerate([members[0], *members[_spread(weights[members], number - 1)]]):
            if index not in smoothers:
                smoothers[index] = Smoother(hypotheses[index], detections, until, span[1], step)
            if not smoothers[index].finite:
                return []
            samples.append(Sample(smoothers[index].path(rng if draw else None), mode, shares[mode]))
    return samples


def _beginnings(first: Association, following: Association, world: World) -> list[Hypothesis]:
    """One for each kind of motion that is in the running. Loose motion always is: an object may be caught."""
    estimates = estimates_at(first, following, world)
    priors = np.minimum(estimates[:, x.METADATA, x.SCORE] - estimates[first.best, x.METADATA, x.SCORE], 0) + OTHER_KIND
    priors[x.SWING] += 2 * OTHER_KIND
    priors[x.LOOSE], priors[first.best] = max(priors[x.LOOSE], UNLIKELY_KIND), 0
    kinds = (kind for kind in np.argsort(-priors) if priors[kind] >= UNLIKELY_KIND)
    return [Hypothesis(estimates[kind], world, priors[kind]) for kind in kinds]


def _arrival(after: Sequence[Association], start: float, period: float) -> list[Hypothesis]:
    """An object that was first seen after the gap has one hypothesis: it came straight from where it seems to."""
    known = after[1]
    estimate = estimates_at(known, known, known.world)[known.best]
    estimate[x.METADATA, x.IMPACT_TIME] = -np.inf
    now = estimate[x.METADATA, x.CLOCK]
    for time in np.linspace(now, start, int((now - start) / period) + 2)[1:]:
        estimate = present(estimate, time, known.world)
    # The detections will be taken in again, so what they have taught is forgotten.
    estimate[: x.STATES] = known.trail.priors[known.best, : x.STATES]
    estimate[range(x.GRAVITY), range(x.GRAVITY)] += np.square(UNKNOWN)
    return [Hypothesis(estimate, known.world, 0.0, THROUGH)]


def _mode(hypothesis: Hypothesis, span: tuple[float, float]) -> str:
    kinds = [kind for time, kind in hypothesis.turns if span[0] < time < span[1]]
    return HIT if update.HIT in kinds else BOUNCE if kinds else DIRECT


def _allotted(shares: dict[str, float], count: int) -> dict[str, int]:
    """How many samples each mode gets, the likeliest mode first."""
    shown = sorted((mode for mode in shares if shares[mode] >= WORTH_SHOWING), key=lambda mode: -shares[mode])[:count]
    more = np.bincount(_spread(np.array([shares[mode] for mode in shown]), count - len(shown)), minlength=len(shown))
    return dict(zip(shown, (1 + more).tolist()))


def _spread(weights: Array, count: int) -> Array:
    """`count` indices in rising order, each as often as its weight deserves."""
    return np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(count) + 0.5) / max(count, 1))
