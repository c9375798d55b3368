"""Where to start a fit: between the encoder's streaks, or between places that are still unexplained."""

from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.papers.two_frames.fit import LEAST_SHUTTER, PATTERNS
from fastobj_predictor.papers.two_frames.flight import Air, place
from fastobj_predictor.papers.two_frames.guesses import distinct, launches_between, proposal_scores
from fastobj_predictor.papers.two_frames.observation import Observation
from fastobj_predictor.papers.two_frames.room_model import RoomModel
from fastobj_predictor.perception.detection import Detection, axis_of, colour_of
from fastobj_predictor.support.arrays import Array

LIT = 0.4  # of the usual change in a streak, from which a place counts as wholly lit
NEARLY_BEST = 0.8  # of the best guess's score; guesses below it are not fitted
APART_RADII = 1.2  # guesses closer than this lead to the same fit
SLACK = np.array([0.95, 1.05])  # of a room's speeds, for the error of a fit
MOST_PLACES = 48  # in a frame


class Guesses(NamedTuple):
    """Flights that are worth a fit, best first."""

    launches: Array  # (N, 6)
    appearances: Array  # (N, PATTERNS, 3)
    shutters: Array


class Proposer:
    """For one clip."""

    def __init__(self, air: Air, seen: Observation, room: RoomModel | None) -> None:
        self._air, self._seen, self._room = air, seen, room
        self._speeds = room.speeds * SLACK * air.world.lens[4] / room.radius if room else np.array([0, np.inf])
        evidence = seen.evidence
        contrast = evidence.weight * (room.appearance[0] - evidence.background) if room else seen.change
        self._direction = contrast / ((np.linalg.norm(contrast, axis=1, keepdims=True) + 1e-6) * np.sqrt(seen.usual))
        self._places = (np.arange(len(contrast)) >= evidence.first).astype(int), evidence.y, evidence.x
        nothing = Guesses(np.empty((0, 6)), np.empty((0, PATTERNS, 3)), np.empty(0))
        pairs = [self._joining(first, second) for first in seen.streaks[0] for second in seen.streaks[1]]
        self._from_streaks = Guesses(*map(np.concatenate, zip(nothing, *pairs)))

    def allows(self, launch: Array) -> bool:
        """Whether the room knows such a speed."""
        return bool(self._speeds[0] ** 2 <= launch[3:] @ launch[3:] <= self._speeds[1] ** 2)

    def unexplained(self, left: Array) -> Array:
        """Both frames' change that is `left`, as a share of the usual, smoothed. Too much light is negative."""
        seen = self._seen
        planes = np.zeros((2, *seen.background.shape[:2]), np.float32)
        planes[self._places] = np.einsum("nc,nc->n", left, self._direction) * seen.stride**2
        side = seen.stride * (2 * int(self._room.radius / seen.stride if self._room else 1) + 1)
        return np.array([cv2.blur(plane, (side, side)) for plane in planes])

    def from_streaks(self, unexplained: Array, most: int) -> Guesses:
        """From each streak of the first frame to each of the second."""
        return self._best(self._from_streaks, unexplained, most)

    def from_light(self, unexplained: Array, shutter: float, most: int) -> Guesses:
        """From the middle of whatever is unexplained in the first frame to that in the second. For a known ball."""
        assert self._room
        radius, ends = self._room.radius, []
        for plane in unexplained:
            ridge = plane > np.maximum(0.85 * cv2.dilate(plane, np.ones((3, 3), np.uint8)), 0.25 * plane.max() + 1e-3)
            y, x = np.nonzero(ridge)
            order = np.argsort(-plane[y, x])
            cells = y[order] // radius * plane.shape[1] + x[order] // radius
            chosen = order[np.sort(np.unique(cells, return_index=True)[1])[:MOST_PLACES]]
            ends.append(place(np.column_stack([x, y])[chosen], np.full(len(chosen), radius), self._air.world.lens))
        launches = launches_between(self._air, ends[0], ends[1], self._speeds * SLACK)
        appearances = np.broadcast_to(self._room.appearance, (len(launches), PATTERNS, 3))
        return self._best(Guesses(launches, appearances, np.full(len(launches), shutter)), unexplained, most)

    def _joining(self, first: Detection, second: Detection) -> Guesses:
        lens, room, both = self._air.world.lens, self._room, (first, second)
        radius = room.radius if room else (first.radius + second.radius) / 2
        appearance = room.appearance if room else np.eye(PATTERNS, 1) * np.mean([colour_of(one) for one in both], 0)
        ends = place(np.array([(one.centre_x, one.centre_y) for one in both]), np.full(2, radius), lens)
        launches = launches_between(self._air, ends[:1], ends[1:], self._speeds * SLACK**2)
        travel = np.sqrt((launches[:, 3:] ** 2).sum(1)) * radius / lens[4] + 1e-6
        shutters = ((axis_of(first)[2] + axis_of(second)[2]) / travel).clip(LEAST_SHUTTER, 1)
        return Guesses(launches, appearance[None].repeat(len(launches), 0), shutters)

    def _best(self, guesses: Guesses, unexplained: Array, most: int) -> Guesses:
        launches = guesses.launches.copy()
        scores = proposal_scores(self._air, launches, guesses.shutters, np.minimum(unexplained / LIT, 1))
        order = np.argsort(-scores)[: np.count_nonzero(scores > NEARLY_BEST * scores.max(initial=0.1))]
        chosen = distinct(launches, order, APART_RADII * self._air.world.lens[4], most)
        return Guesses(launches[chosen], guesses.appearances[chosen], guesses.shutters[chosen])
