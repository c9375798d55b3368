"""When a track teaches the venue, and what. Each function returns whether the venue has changed."""

import math
from collections.abc import Sequence

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.tracking.online_calibration import OnlineCalibration
from fastobj_predictor.tracking.track import Track
from fastobj_predictor.venue.surface import Surface
from fastobj_predictor.venue.venue import Venue

# A track teaches once: when it ends with at least the first many detections, or has flown freely for the second.
LEAST_DETECTIONS, AMPLE_DETECTIONS = 6, 45
LEAST_FREE_SHARE = 0.3  # of a track's detections; with fewer, the venue's gravity does not describe it
BEYOND_OFFSETS, BEYOND_DEPTHS = 0.06, 0.02  # how far past a surface a ball must be, to have gone through it


def learn_passages(venue: Venue, track: Track, planes: Sequence[tuple[Surface, list[float]]]) -> bool:
    """Notice a ball that has gone through a surface, which comes with its normal and offset."""
    px, py, pz = point = track.estimate[x.MEAN, :3].tolist()
    passed = False
    for surface, (nx, ny, nz, offset) in planes:
        height = nx * px + ny * py + nz * pz - offset
        if height > 0:
            track.above.add(surface)
        elif surface in track.above and height < -BEYOND_OFFSETS * abs(offset) - BEYOND_DEPTHS * pz:
            track.above.remove(surface)
            venue.learn_passage(surface, point - height * np.array([nx, ny, nz]))
            passed = True
    return passed


def learn_flight(venue: Venue, calibration: OnlineCalibration, track: Track, ended: bool) -> bool:
    """Its size, gravity, drag and spin, if the time has come."""
    flight = track.flight
    if track.learned_from or track.length < LEAST_DETECTIONS or not (ended or flight.detections >= AMPLE_DETECTIONS):
        return False
    track.learned_from = True
    if track.tumbling:  # its size and its drag are its own
        return False
    if math.isfinite(flight.size.variance) and venue.learn_size(flight.size, flight.ranged):
        return True
    if flight.detections < LEAST_FREE_SHARE * track.length and track.best == x.LOOSE:
        venue.learn_misfit(track.estimates[x.LOOSE])
    elif flown := track.flown():
        venue.learn_flight(flown, flight.ranged)
        calibration.learn_edge(flight.edge)
    return True
