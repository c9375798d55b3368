"""What may have happened to an object between its detections, and how well each hypothesis explains them.

A hypothesis is one kind of motion, with the bounces that the venue predicts or without them, and with at most one turn
that nothing predicted: a bounce or a hit. The turns, their priors and the measurement model are the tracker's. The
tracker keeps only the best hypothesis at each detection; here all are kept, and weighed by later detections too.
"""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastobj_predictor.gaps.recorder import Association
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction import update
from fastobj_predictor.prediction.measurement import compare, correct, noise_of
from fastobj_predictor.prediction.physics import BOUNCING, THROUGH, advance
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array

TURNS_PER_FRAME, MOST_TURNS = 3, 36  # times at which a turn is tried
PRUNED_AT = 20.0  # a hypothesis whose log weight is this far below another's at the same detection is dropped
CLUTTER_LOG_DENSITY = -30.0  # of a streak that is something else altogether


@dataclass(frozen=True)
class Hypothesis:
    """Enough to run the filter on it again."""

    estimate: Array  # at its start
    world: World
    log_weight: float  # its prior, plus the detections' log likelihood once it has been weighed
    contacts: int = BOUNCING  # or THROUGH the surfaces, until its turn
    turn: tuple[float, int, float] | None = None  # the time, update.BOUNCED or update.HIT, and the time's std
    turns: tuple[tuple[float, int], ...] = ()  # once weighed: the time and the kind of each, predicted or not


class Filter:
    """Carries a hypothesis's estimate forward, through the detections."""

    def __init__(self, hypothesis: Hypothesis, detections: Sequence[Association]) -> None:
        self.estimate, self.world, self._detections = hypothesis.estimate.copy(), hypothesis.world, detections
        self.log_weight, self._contacts = hypothesis.log_weight, hypothesis.contacts
        self.turns: tuple[tuple[float, int], ...] = ()

    def run(self, until: float, best: dict[int, float] | None = None) -> bool:
        """Go on to a time. With `best`, the highest log weights so far at each detection, stop if far below them."""
        while self._detections and (end := self._detections[0].time + self.world.half_exposure) <= until:
            self._predict(end)
            self._update(self._detections[0].streak)
            self._detections = self._detections[1:]
            if best is not None:
                left = len(self._detections)
                best[left] = max(best.get(left, -math.inf), self.log_weight)
                if self.log_weight < best[left] - PRUNED_AT:
                    return False
        self._predict(until)
        return True

    def turn(self, time: float, kind: int, time_std: float) -> None:
        """Bounce or be hit, having run to `time`."""
        self.log_weight += self._apply(lambda estimate: update.begin_hypothesis(estimate, kind, time_std, self.world))
        self.turns, self._contacts = (*self.turns, (time, kind)), BOUNCING

    def branch(self) -> "Filter":
        """A copy that runs on by itself."""
        other = copy.copy(self)
        other.estimate = self.estimate.copy()
        return other

    def _apply(self, change: Callable[[Array], float]) -> float:
        return change(self.estimate)

    def _advance(self, estimate: Array, until: float) -> float:
        """Returns the time of the first bounce until then, or NaN."""
        event = np.full(x.EVENT_COLUMNS, np.nan)
        advance(estimate, until, self.world, self._contacts, event)
        return float(event[x.TIME])

    def _predict(self, until: float) -> None:
        if not math.isnan(time := self._apply(lambda estimate: self._advance(estimate, until))):
            self.turns = (*self.turns, (time, update.BOUNCED))

    def _update(self, streak: Detection) -> None:
        noise = plain = noise_of(streak, self.world)
        likelihood, nis, *innovation = compare(self.estimate, streak, noise, self.world)
        for inflation, prior in update.MISREADINGS if nis > update.NIS_GATE else ():
            loose = update.loosened(plain, streak, inflation)
            if (other := compare(self.estimate, streak, loose, self.world))[0] + prior > likelihood:
                likelihood, innovation, noise = other[0] + prior, list(other[2:]), loose
        # Each of the seven numbers is spread over more pixels for a larger object.
        clutter = CLUTTER_LOG_DENSITY - 3 * math.log(streak.radius / 5 + 1)
        self.log_weight += max(likelihood, clutter)
        if likelihood > clutter:
            self._correct(streak, noise, *innovation)

    def _correct(self, streak: Detection, noise: Array, innovation: Array, inverse: Array, jacobian: Array) -> None:
        correct(self.estimate, innovation, inverse, jacobian)


def weigh(
    beginnings: Sequence[Hypothesis], detections: Sequence[Association], until: float, period: float
) -> list[Hypothesis]:
    """Every hypothesis with one of these beginnings that survives pruning, up to the time `until`."""
    best: dict[int, float] = {}
    weighed = [_ended(hypothesis, Filter(hypothesis, detections), until, best) for hypothesis in beginnings]
    for hypothesis in beginnings:
        weighed += _variations(hypothesis, detections, until, period, best)
    return [hypothesis for hypothesis in weighed if hypothesis]


def _variations(
    hypothesis: Hypothesis, detections: Sequence[Association], until: float, period: float, best: dict[int, float]
) -> Iterator[Hypothesis | None]:
    start, first_bounce = hypothesis.estimate[x.METADATA, x.CLOCK], math.inf
    count = min(max(round(TURNS_PER_FRAME * (until - start) / period), 1), MOST_TURNS)
    times, step = np.linspace(start, until, count, endpoint=False, retstep=True)
    through = replace(hypothesis, contacts=THROUGH, log_weight=hypothesis.log_weight + update.THROUGH_LOG_CHANCE)
    for trunk in (hypothesis, through):
        stem = Filter(trunk, detections)
        for time in times.tolist():
            if not stem.run(time, best):
                break
            # Until the first bounce that the venue predicts, going through its surfaces is no other hypothesis.
            for kind in (update.BOUNCED, update.HIT) if trunk is hypothesis or time > first_bounce else ():
                turn, leaf = (time, kind, update.TIMING * float(step)), stem.branch()
                leaf.turn(*turn)
                yield _ended(replace(trunk, turn=turn), leaf, until, best)
        else:
            ended = _ended(trunk, stem, until, best)
            yield ended if trunk is through else None
        if not stem.turns:
            return
        first_bounce = stem.turns[0][0]


def _ended(hypothesis: Hypothesis, own: Filter, until: float, best: dict[int, float]) -> Hypothesis | None:
    whole = own.log_weight > -math.inf and own.run(until, best) and np.isfinite(own.estimate[x.MEAN]).all()
    return replace(hypothesis, log_weight=own.log_weight, turns=own.turns) if whole else None
