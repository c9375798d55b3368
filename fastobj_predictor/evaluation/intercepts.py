"""Holds each flight's intercepts against where and when it really crossed, by the time that was left."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import null_space

from fastobj_predictor.evaluation.crossings import Crossing, path_crossing
from fastobj_predictor.evaluation.forecasts import NEAREST, Reference
from fastobj_predictor.evaluation.statistics import in_90, quantile, share
from fastobj_predictor.result import Event, TrackedObject
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array

LEADS_S = tuple(step / 20 for step in range(1, 13))
CAUGHT_CM = 10.0  # the radius of a small basket
_HIDDEN_S = 2.0  # out of view for longer, a flight is over
_PAUSE_S = 0.25  # an object that has crossed, and comes back after this long, is on a new flight
_LONGEST_S = 60.0  # bounds the memory for an object that never leaves


class _Outcome(NamedTuple):
    """Of one intercept. A missing one has infinite errors, and no uncertainty to check."""

    cm: float = math.inf
    ms: float = math.inf
    place_inside: bool | None = None
    time_inside: bool | None = None


@dataclass
class _Flight:
    began: float
    visible: float
    report_id: int | None = None
    path: list[tuple[float, ...]] = field(default_factory=list)
    intercepts: list[tuple[float, Event | None]] = field(default_factory=list)  # of each frame in which one is owed


class InterceptErrors:
    """A flight counts once, at its first crossing after it came into view. Only outcomes outlast it."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._period, self._crossed = settings, 0.0, 0
        self._flights: dict[int, _Flight] = {}
        self._outcomes: dict[float, list[_Outcome]] = {lead: [] for lead in LEADS_S}

    def forget(self) -> None:
        """End every flight, after a jump in time."""
        for identity in list(self._flights):
            self._close(identity)

    def add(
        self,
        seconds: float,
        period: float,
        references: Iterable[Reference],
        positions: Mapping[int, Array],
        objects: Iterable[TrackedObject],
    ) -> None:
        """Take one frame. `positions` are the true ones by id, also of objects that are out of view."""
        visible, self._period = {reference.id: reference for reference in references}, period
        for identity, flight in list(self._flights.items()):
            hidden = seconds - flight.visible
            crossing = self._crossing(flight) if identity in visible and hidden > _PAUSE_S + period else None
            if (crossing and crossing.time < seconds) or hidden > _HIDDEN_S or seconds - flight.began > _LONGEST_S:
                self._close(identity)
        for identity, reference in visible.items():
            flight = self._flights.setdefault(identity, _Flight(seconds, seconds))
            flight.visible, flight.report_id = seconds, reference.report.id if reference.report else flight.report_id
        intercepts: dict[int | None, Event | None] = {found.id: found.intercept for found in objects}
        for identity, flight in self._flights.items():
            if identity in positions:
                flight.path.append((seconds + self._settings.stamp_offset, *positions[identity]))
            if flight.intercepts or (identity in visible and visible[identity].scored):
                flight.intercepts.append((seconds, intercepts.get(flight.report_id)))

    def summary(self) -> list[dict[str, Any]]:
        """A row for each time left, or none if no flight crossed. It ends the flights that are under way."""
        self.forget()
        return [self._row(lead, outcomes) for lead, outcomes in self._outcomes.items() if self._crossed]

    def _crossing(self, flight: _Flight) -> Crossing | None:
        return path_crossing(np.array(flight.path), self._settings) if self._settings.plane else None

    def _close(self, identity: int) -> None:
        flight = self._flights.pop(identity)
        if not (truth := self._crossing(flight)):
            return
        self._crossed += 1
        for lead in LEADS_S if flight.intercepts else ():
            due = truth.time - self._settings.stamp_offset - lead
            seconds, event = min(flight.intercepts, key=lambda entry: abs(entry[0] - due))
            if due > flight.intercepts[0][0] - NEAREST * self._period and due < flight.intercepts[-1][0] + self._period:
                self._outcomes[lead].append(self._outcome(seconds, event, truth))

    def _outcome(self, seconds: float, event: Event | None, truth: Crossing) -> _Outcome:
        if event is None or event.position is None or event.position_cov is None:
            return _Outcome()
        off, late = event.position - truth.position, seconds + event.t - truth.time
        axes = null_space([self._settings.plane[:3]])  # both lie on the plane, so the error has two dimensions
        inside = in_90(off @ axes, axes.T @ event.position_cov @ axes), in_90([late], [[event.t_std**2]])
        return _Outcome(100 * float(np.linalg.norm(off)), 1000 * abs(late), *inside)

    def _row(self, lead: float, outcomes: list[_Outcome]) -> dict[str, Any]:
        cm, ms = [outcome.cm for outcome in outcomes], [outcome.ms for outcome in outcomes]
        return {
            "left_s": lead,
            "crossed": self._crossed,
            "count": len(outcomes),
            "missing": cm.count(math.inf),
            "median_cm": quantile(cm, 0.5),
            "p90_cm": quantile(cm, 0.9),
            "median_ms": quantile(ms, 0.5),
            "p90_ms": quantile(ms, 0.9),
            "caught": sum(error <= CAUGHT_CM for error in cm) / self._crossed,
            "place90": share([outcome.place_inside for outcome in outcomes if outcome.place_inside is not None]),
            "time90": share([outcome.time_inside for outcome in outcomes if outcome.time_inside is not None]),
        }
