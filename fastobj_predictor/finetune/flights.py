"""Tracks recorded streaks again: for the venue that is learned from them, and for the arcs between their bounces."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fastobj_predictor.finetune.recording import Example, Record
from fastobj_predictor.gaps.recorder import Association, retrack
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.state import World
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.venue.venue import Venue

LEAST_STEPS = 5  # a shorter track is too often a hand or a shadow

Flight = list[tuple[Example, Association]]


class Step(NamedTuple):
    """One detection of an object, and the filter's state after it."""

    example: Example
    estimate: Array  # of free flight, the only kind that the prediction network acts on
    world: World
    turned_at: float  # when it last bounced or was hit

    @property
    def clock(self) -> float:
        """The end of its exposure, in seconds since the track began."""
        return float(self.estimate[x.METADATA, x.CLOCK])


def follow(
    records: Sequence[Record], settings: Settings, venue: Venue, correction: Array
) -> tuple[Venue, list[Flight]]:
    """The venue at the end, and the detections of each track that was reported."""
    records = [record for record in records if record.update]
    venue, found = retrack(filter(None, (record.update for record in records)), settings, venue, correction)
    flights = defaultdict(list)
    for record, detections in zip(records, found):
        examples = {example.stabilized[:2]: example for example in record.examples}
        for detection in detections:
            if example := examples.get(detection.streak[:2]):
                flights[detection.trail].append((example, detection))
    return venue, [flight for trail, flight in flights.items() if trail.id and len(flight) >= LEAST_STEPS]


def free_arcs(records: Sequence[Record], settings: Settings, venue: Venue, correction: Array) -> list[list[Step]]:
    """The stretches without a bounce or a hit, as they are seen once the venue is known."""
    _, flights = follow(records, replace(settings, learn_venue=False), venue, correction)
    free = (_steps(flight) for flight in flights if flight[-1][1].best != x.SWING)
    arcs = (list(arc) for steps in free for _, arc in itertools.groupby(steps, lambda step: step.turned_at))
    return [arc for arc in arcs if len(arc) > 1]


def _steps(flight: Flight) -> list[Step]:
    return [
        Step(example, one.estimates[x.FLIGHT].copy(), one.world, one.estimates[one.best, x.METADATA, x.IMPACT_TIME])
        for example, one in flight
        if one.estimates is not None
    ]
