"""Which object before a gap is which object after it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastobj_predictor.gaps.recorder import Association, Moment
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction import update
from fastobj_predictor.prediction.state import World
from fastobj_predictor.result import Status
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.tracking import association
from fastobj_predictor.tracking.tracker import NEW_STREAK_LOG_DENSITY

BEFORE = 2  # detections; the last one is read again, as what follows may show that the object turned in it
AFTER = 3  # detections; later ones say little about the gap, and may hold the next bounce
ONE_OBJECT = 6.0  # the log odds, beforehand, against one object going and another coming in the same gap
BOTH_REPORTED = 6.0  # what it adds that each is known to be an object, and would otherwise be drawn alone
SAME_TRACK = 3.0  # what it adds that the tracker took them for one

Runs = dict[object, list[Association]]


class Link(NamedTuple):
    """One object's detections next to a gap. One side is empty if it came or went in the gap."""

    before: Sequence[Association]
    after: Sequence[Association]

    @property
    def detections(self) -> list[Association]:
        return [*self.before, *self.after]

    @property
    def id(self) -> int:
        """As the pipeline reports it; 0 if it never has."""
        return next((detection.trail.id for detection in self.detections if detection.trail.id), 0)


def by_object(moments: Sequence[Moment]) -> Runs:
    """The detections in some frames, in order."""
    found: Runs = {}
    for moment in moments:
        for detection in moment.detections:
            found.setdefault(detection.trail.key, []).append(detection)
    return found


def links(before: Sequence[Moment], after: Sequence[Moment], area: float) -> list[Link]:
    """The likeliest pairs; then the objects that went or came, each alone."""
    ends = {key: detections[-BEFORE:] for key, detections in by_object(before).items()}
    starts = {key: detections[:AFTER] for key, detections in by_object(after[:AFTER]).items()}
    going, coming, found = by_object(before[-1:]), by_object(after[:1]), []
    if after[0].result.status is not Status.RESET:
        found = _paired(ends, starts, lambda link: _odds(link, area))

        def second_chance(link: Link) -> float:
            last, first = link.before[-1].trail, link.after[0].trail
            return _odds(link, area) + BOTH_REPORTED if last.id in going and first.id in coming else -math.inf

        found += _paired(ends, starts, second_chance)
    alone = [Link(detections, []) for key, detections in ends.items() if key in going]
    alone += [Link([], detections) for key, detections in starts.items() if key in coming]
    return [link for link in found + alone if link.id and len(link.detections) > 1]


def _paired(ends: Runs, starts: Runs, odds: Callable[[Link], float]) -> list[Link]:
    """Take out the pairs whose log odds are above zero, the best first."""
    if not (ends and starts):
        return []
    table = np.array([[odds(Link(end, start)) for start in starts.values()] for end in ends.values()])
    keys, chosen = list(starts), association.match(table)
    return [Link(ends.pop(key), starts.pop(keys[k])) for key, k in zip(list(ends), chosen) if k >= 0]


def estimates_at(detection: Association, following: Association, world: World) -> Array:
    """Of each kind, at the end of a detection's exposure, on the recording's clock."""
    if detection.estimates is not None:
        estimates, born = detection.estimates.copy(), detection.born
    else:
        seconds, born = following.time - detection.time, detection.time
        estimates = update.begin(detection.trail.priors, detection.streak, following.streak, seconds, world)
    estimates[:, x.METADATA, [x.CLOCK, x.IMPACT_TIME]] += born
    return estimates


def _odds(link: Link, area: float) -> float:
    """The log odds that both sides are one object, against the later being new."""
    last, first = link.before[-1], link.after[0]
    if not link.id or first.time <= last.time:
        return -math.inf
    estimates, until = estimates_at(last, first, first.world), first.time + first.world.half_exposure
    likelihood = update.update(estimates, last.best, first.streak, until, first.world)[2]
    odds = likelihood + math.log(area) - NEW_STREAK_LOG_DENSITY + association.likeness(last.streak, first.streak)
    # The tracker's own link stands unless a better one takes its place.
    return max(odds + ONE_OBJECT, 0.0) + SAME_TRACK if last.trail.key == first.trail.key else odds + ONE_OBJECT
