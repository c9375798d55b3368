"""What may have happened to an object between its detections, and how well each hypothesis explains them.

A hypothesis is one kind of motion, with the bounces that the venue predicts or without them, and with at most one turn
that nothing predicted: a bounce or a hit. The pipeline's filter follows each hypothesis through the detections.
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

MOMENTS_PER_FRAME, MOST_MOMENTS = 3, 36  # at which a turn is tried
HOPELESS = 20.0  # a hypothesis whose log chance is this far behind another's at the same detection is not followed on
UNRELATED = -30.0  # the log density of a streak that is something else altogether


@dataclass(frozen=True)
class Hypothesis:
    """Enough to follow it again."""

    estimate: Array  # at its start
    world: World
    chance: float  # a logarithm: beforehand, or with the detections once it has been weighed
    mode: int = BOUNCING  # or THROUGH the surfaces, until its turn
    turn: tuple[float, int, float] | None = None  # the time, update.BOUNCED or update.HIT, and the time's std
    turns: tuple[tuple[float, int], ...] = ()  # once weighed: the time and the kind of each, predicted or not


class Walker:
    """Carries a hypothesis's estimate forward, through the detections."""

    def __init__(self, hypothesis: Hypothesis, detections: Sequence[Association]) -> None:
        self.estimate, self.world, self.chance, self.mode = (
            hypothesis.estimate.copy(),
            hypothesis.world,
            hypothesis.chance,
            hypothesis.mode,
        )
        self.turns: tuple[tuple[float, int], ...] = ()
        self._detections = detections

    def walk(self, until: float, records: dict[int, float] | None = None) -> bool:
        """Go on to a time. With `records`, the best chances so far at each detection, give up when far behind them."""
        while self._detections and (end := self._detections[0].time + self.world.half_exposure) <= until:
            self._move(end)
            self._see(self._detections[0].streak)
            self._detections = self._detections[1:]
            if records is not None:
                left = len(self._detections)
                records[left] = max(records.get(left, -math.inf), self.chance)
                if self.chance < records[left] - HOPELESS:
                    return False
        self._move(until)
        return True

    def turn(self, time: float, kind: int, time_std: float) -> None:
        """Bounce or be hit, having walked to `time`."""
        self.chance += self._apply(lambda estimate: update.begin_hypothesis(estimate, kind, time_std, self.world))
        self.turns, self.mode = (*self.turns, (time, kind)), BOUNCING

    def branch(self) -> "Walker":
        """One that goes its own way from here."""
        other = copy.copy(self)
        other.estimate = self.estimate.copy()
        return other

    def _apply(self, change: Callable[[Array], float]) -> float:
        return change(self.estimate)

    def _advance(self, estimate: Array, until: float) -> float:
        """Returns the time of the first bounce on the way, or NaN."""
        event = np.full(x.EVENT_COLUMNS, np.nan)
        advance(estimate, until, self.world, self.mode, event)
        return float(event[x.TIME])

    def _move(self, until: float) -> None:
        if not math.isnan(time := self._apply(lambda estimate: self._advance(estimate, until))):
            self.turns = (*self.turns, (time, update.BOUNCED))

    def _see(self, streak: Detection) -> None:
        noise = noise_of(streak, self.world)
        outcome = compare(self.estimate, streak, noise, self.world)
        likelihood = outcome[0]
        plain = noise
        for inflation, chance in update.MISREADINGS if outcome[1] > update.NIS_GATE else ():
            loose = update.loosened(plain, streak, inflation)
            if (other := compare(self.estimate, streak, loose, self.world))[0] + chance > likelihood:
                likelihood, outcome, noise = other[0] + chance, other, loose
        # Each of the seven numbers is spread over more pixels for a larger object.
        unrelated = UNRELATED - 3 * math.log(streak.radius / 5 + 1)
        self.chance += max(likelihood, unrelated)
        if likelihood > unrelated:
            self._correct(streak, noise, *outcome[2:])

    def _correct(self, streak: Detection, noise: Array, innovation: Array, inverse: Array, jacobian: Array) -> None:
        correct(self.estimate, innovation, inverse, jacobian)


def weigh(
    beginnings: Sequence[Hypothesis], detections: Sequence[Association], until: float, period: float
) -> list[Hypothesis]:
    """Every hypothesis that is worth telling of these beginnings, up to the time `until`."""
    records: dict[int, float] = {}
    told = [_ended(hypothesis, Walker(hypothesis, detections), until, records) for hypothesis in beginnings]
    for hypothesis in beginnings:
        told += _variations(hypothesis, detections, until, period, records)
    return [hypothesis for hypothesis in told if hypothesis]


def _variations(
    hypothesis: Hypothesis, detections: Sequence[Association], until: float, period: float, records: dict[int, float]
) -> Iterator[Hypothesis | None]:
    start = hypothesis.estimate[x.METADATA, x.CLOCK]
    count = min(max(round(MOMENTS_PER_FRAME * (until - start) / period), 1), MOST_MOMENTS)
    moments, step = np.linspace(start, until, count, endpoint=False, retstep=True)
    predicted = math.inf
    for trunk in (hypothesis, replace(hypothesis, mode=THROUGH, chance=hypothesis.chance + update.THROUGH_LOG_CHANCE)):
        walker = Walker(trunk, detections)
        for time in moments.tolist():
            if not walker.walk(time, records):
                break
            # Until the first bounce that the venue predicts, going through its surfaces is no other hypothesis.
            for kind in (update.BOUNCED, update.HIT) if trunk is hypothesis or time > predicted else ():
                turn, leaf = (time, kind, update.TIMING * float(step)), walker.branch()
                leaf.turn(*turn)
                yield _ended(replace(trunk, turn=turn), leaf, until, records)
        else:
            ended = _ended(trunk, walker, until, records)
            yield None if trunk is hypothesis else ended
        if not walker.turns:
            return
        predicted = walker.turns[0][0]


def _ended(hypothesis: Hypothesis, walker: Walker, until: float, records: dict[int, float]) -> Hypothesis | None:
    whole = walker.chance > -math.inf and walker.walk(until, records) and np.isfinite(walker.estimate[x.MEAN]).all()
    return replace(hypothesis, chance=walker.chance, turns=walker.turns) if whole else None
