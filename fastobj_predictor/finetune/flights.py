"""Tells recorded streaks to a fresh tracker: for the venue that they teach, and for the arcs between their bounces."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fastobj_predictor.arrays import Array
from fastobj_predictor.finetune.recording import Moment, Sighting
from fastobj_predictor.perception import streak as s
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.state import World
from fastobj_predictor.prediction.track import Track
from fastobj_predictor.prediction.tracker import Tracker
from fastobj_predictor.prediction.venue import Venue
from fastobj_predictor.settings import Settings

LEAST_STEPS = 5  # a shorter track is too often a hand or a shadow


class Step(NamedTuple):
    """One sighting of an object, and what was then believed of it."""

    sighting: Sighting
    belief: Array  # of free flight, the only kind that the prediction network acts on
    world: World
    turned_at: float  # when it last bounced or was hit

    @property
    def clock(self) -> float:
        """The end of its exposure, in seconds since the track began."""
        return float(self.belief[x.NOTES, x.CLOCK])


def follow(
    moments: Sequence[Moment], settings: Settings, venue: Venue, correction: Array
) -> tuple[Venue, dict[Track, list[Step]]]:
    """The venue at the end, and the steps of each track that was reported."""
    tracker, steps = Tracker(), defaultdict(list)
    tracker.settings, tracker.correction = settings, correction
    tracker.forget(copy.deepcopy(venue))
    for moment in moments:
        moment.tell(tracker)
        places = {tuple(sighting.steady[: s.SLOPE]): sighting for sighting in moment.sightings}
        for track in tracker.tracks:
            if not track.misses and (sighting := places.get(tuple(track.streak[: s.SLOPE]))):
                turned_at = track.belief[x.NOTES, x.KICK_TIME]
                steps[track].append(Step(sighting, track.beliefs[x.FLIGHT].copy(), tracker.world, turned_at))
    return tracker.venue, {track: own for track, own in steps.items() if track.id and len(own) >= LEAST_STEPS}


def free_arcs(moments: Sequence[Moment], settings: Settings, venue: Venue, correction: Array) -> list[list[Step]]:
    """The stretches without a bounce or a hit, as they are seen once the venue is known."""
    _, tracks = follow(moments, replace(settings, learn_venue=False), venue, correction)
    flights = (steps[1:] for track, steps in tracks.items() if track.best != x.SWING)  # one sighting gives no belief
    arcs = (list(arc) for steps in flights for _, arc in itertools.groupby(steps, lambda step: step.turned_at))
    return [arc for arc in arcs if len(arc) > 1]
