"""The venue from all flights at once. Unlike the tracker, which learns one flight at a time, this finds the wind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag, null_space

from fastobj_predictor.finetune.arcs import AIR, WIND, linearised
from fastobj_predictor.finetune.flights import Step, follow, free_arcs
from fastobj_predictor.finetune.recording import Record
from fastobj_predictor.prediction.measurement import MEASURED
from fastobj_predictor.prediction.state import GRAVITY_STD, STANDARD_GRAVITY
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.venue.shared import DRAG, FLIGHT_SPREAD, GRAVITY
from fastobj_predictor.venue.venue import Venue

# Drag and wind multiply, and arcs and bounces are found better as the air is known better.
LEAST_ROUNDS, MOST_ROUNDS, STEPS = 3, 8, 3
SETTLED_WIND = 0.2  # m/s; a round that changes it by less is the last
LEAST_ARCS = 8  # with fewer, one flight's spin passes for a wind
WIND_STD = 4.0  # m/s, of the prior
LEAST_BOUNCES, FLOOR_TILT = 6, 0.01  # that make a floor, and the radians by which it may slope
OVERLAP = 4.0  # detections count twice where pieces overlap, and neighbours share their errors


def fit_venue(records: Sequence[Record], settings: Settings, venue: Venue, correction: Array) -> Venue:
    """Go on from `venue`: fit the air to the arcs, and learn the surfaces again in that air."""
    venue, _ = follow(records, settings, venue, correction)
    for done in range(1, MOST_ROUNDS + 1):
        arcs, wind = free_arcs(records, settings, venue, correction), venue.wind
        if len(arcs) < LEAST_ARCS:
            break
        for _ in range(STEPS):
            venue = _better_air(arcs, settings, venue)
        venue, _ = follow(records, settings, replace(venue, surfaces=[]), correction)
        if done >= LEAST_ROUNDS and np.linalg.norm(venue.wind - wind) < SETTLED_WIND:
            break
    return venue


def _better_air(arcs: Sequence[Sequence[Step]], settings: Settings, venue: Venue) -> Venue:
    """One Gauss-Newton step."""
    usual, air = Venue(), np.append(venue.mean, venue.wind)
    usual.use_lens(venue.lens, venue.metric)
    usual.state(settings)
    matrix = np.linalg.inv(block_diag(usual.covariance, WIND_STD**2 * np.eye(3)))
    vector = matrix @ (air - np.pad(usual.mean, (0, AIR - WIND)))
    for axes, miss, covariance in _gravity_constraints(venue):
        pull = axes.T @ np.linalg.inv(covariance)
        matrix[:3, :3], vector[:3] = matrix[:3, :3] + pull @ axes, vector[:3] + pull @ miss
    for steps, arc in linearised(arcs, venue):
        # An arc that fits far worse than its error bars say was carried, rolled or misread.
        trust = 1 / OVERLAP / (1 + (arc.squares[AIR, AIR] / MEASURED / len(steps)) ** 2)
        matrix, vector = matrix + trust * arc.squares[:AIR, :AIR], vector + trust * arc.squares[:AIR, AIR]
    covariance = np.linalg.inv(matrix)
    air -= covariance @ vector
    air[DRAG] = max(air[DRAG], 0.0)
    variance = covariance[:WIND, :WIND] + np.diag(FLIGHT_SPREAD * [1, 1, 1, 1, venue.metric]) ** 2
    return replace(venue, mean=air[:WIND], covariance=variance, wind=air[WIND:], flights=len(arcs))


def _gravity_constraints(venue: Venue) -> Iterator[tuple[Array, Array, Array]]:
    """Axes, gravity's miss along them, and its covariance. In flight a wind looks much like a gravity that leans."""
    gravity, strength = venue.mean[GRAVITY], venue.gravity
    if venue.metric:
        yield venue.down[None], np.array([strength - STANDARD_GRAVITY]), np.array([[GRAVITY_STD**2]])
    floor = max((one for one in venue.surfaces if one.level), key=lambda one: one.bounces, default=None)
    if floor is not None and floor.bounces >= LEAST_BOUNCES:
        plane, covariance = replace(floor, tilt_std=1.0).plane()  # as its bounces alone place it
        axes = null_space(plane[None, :3]).T
        yield axes, axes @ gravity, strength**2 * (axes @ covariance[:3, :3] @ axes.T + FLOOR_TILT**2 * np.eye(2))
