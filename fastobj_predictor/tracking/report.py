"""Turns tracks into what users get: states and forecasts in the real image, with metres only where they are known."""

import functools
import math

import numpy as np

from fastobj_predictor.perception.detection import GAMMA, colour_of
from fastobj_predictor.prediction import forecast as f
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.projection import NEAREST_M, pixels_of
from fastobj_predictor.prediction.state import World
from fastobj_predictor.result import Event, Forecast, SurfacePatch, TrackedObject
from fastobj_predictor.settings import Settings
from fastobj_predictor.stabilization.optics import Optics
from fastobj_predictor.stabilization.reprojection import as_seen, output_frame
from fastobj_predictor.stabilization.rigid import IDENTITY, Rigid
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel
from fastobj_predictor.tracking.streaks import LAST
from fastobj_predictor.tracking.track import Track
from fastobj_predictor.tracking.tracker import Tracker
from fastobj_predictor.venue.size import KNOWN_SIZE_STD

MOST_POINTS = 1000  # in a forecast; only a horizon of more frames than this has steps longer than a frame
PATCH_MARGIN_M = 0.3  # a surface is drawn this far beyond the bounces on it
# A light that is misjudged moves the centre that is read: by so many radii, and so many more while it is unknown.
CENTRE_BIAS = (0.003, 0.05)
POSE_STD_M, POSE_STD_RAD = 0.003, 0.001  # of a moving camera's pose, as good odometry or an arm's encoders give it
CAMERA_ACCELERATION_STD = 1.5  # m/s², of a base or an arm
RANGE_BIAS = 0.002  # of the depth, by a further camera or a depth image
_NO_PLANE = np.empty(0)
_CROSSINGS = {"any": 0.0, "along": 1.0, "against": -1.0}


def report(tracker: Tracker, optics: Optics, now: float, period: float, late: float = 0.0) -> tuple[TrackedObject, ...]:
    """Every credible track at the image's time `now`. Forecasts count from its stamp, which is `late` after that."""
    tracks = [track for track in tracker.tracks if track.id and track.credible]
    if not tracks:
        return ()
    settings = tracker.settings
    if len(tracks) > settings.max_objects:
        tracks = sorted(tracks, key=lambda track: track.misses)[: settings.max_objects]
    times = _times(settings.horizon, period)
    frame = output_frame(optics, tracker.venue.pose)
    plane = _target(settings, frame) if settings.plane and tracker.venue.metric else _NO_PLANE
    objects = [found for track in tracks if (found := _describe(tracker, track, now, now + late, times, plane))]
    return tuple(as_seen(found, optics, frame) for found in objects)


@functools.lru_cache(4)
def _times(horizon: float, period: float) -> Array:
    step = max(period, horizon / MOST_POINTS)
    return step * np.arange(1, math.ceil(horizon / step - 1e-6) + 1)


@functools.lru_cache(1)
def _target(settings: Settings, frame: Rigid | None) -> Array:
    """What `forecast.roll_out` takes for its plane, in the tracker's frame."""
    back, (*centre, radius) = (frame or IDENTITY).inverse(), settings.reach or (0.0, 0.0, 0.0, math.inf)
    plane = back.plane(np.array(settings.plane) / math.hypot(*settings.plane[:3]))
    return np.array([*plane, _CROSSINGS[settings.crossing], *back.points(np.array(centre)), radius])


def _describe(
    tracker: Tracker, track: Track, exposed: float, stamp: float, times: Array, plane: Array
) -> TrackedObject | None:
    world, estimate, venue = tracker.world, track.estimate, tracker.venue
    # Until the venue knows the size, only an object's own fall or range gives it metres.
    fallen = track.flight.free and estimate.item(x.SIZE, x.SIZE) < KNOWN_SIZE_STD**2
    metric = venue.metric and (fallen or track.flight.ranged or (track.sized and venue.sized and not track.tumbling))
    middle = tracker.row_time(
        track.streak.y if tracker.settings.readout else 0.0, exposed + tracker.settings.stamp_offset
    )
    now, point, streak = f.describe(estimate, middle - track.born, world)
    path, events = f.roll_out(
        estimate, stamp - track.born, times, plane, tracker.calibration.widening[track.best], world
    )
    if not len(path):  # the filter has lost it
        return None
    if not track.misses:
        checked = min(round(f.CHECKED_AT_S / times.item(0)) or 1, len(times)) - 1
        track.pending_forecasts.append((stamp + times.item(checked), track.best, path[checked].copy()))
    if tracker.travelled:
        _follow_camera(path, times, world)
    px, py, radius, vx, vy = point.tolist()
    positions, spreads = (
        (path[:, f.PLACE : f.PLACE_COV], path[:, f.PLACE_COV :].reshape(-1, 3, 3)) if metric else (None, None)
    )
    return TrackedObject(
        id=track.id,
        x=px,
        y=py,
        vx=vx,
        vy=vy,
        radius=radius,
        confidence=math.exp(-2 * max(middle - track.seen_at, 0) * bool(track.misses)) / (1 + math.exp(-track.log_odds)),
        seen=not track.misses,
        streak=streak,
        colour=_levels(track.rows),
        position=now[x.MEAN, :3] if metric else None,
        velocity=now[x.MEAN, 3:6] if metric else None,
        covariance=now[:6, :6] + _bias_covariance(tracker, track, now, radius) if metric else None,
        future=Forecast(
            times.copy(), path[:, : f.RADIUS], path[:, f.PIXEL_COV : f.PLACE], path[:, f.RADIUS], positions, spreads
        ),
        intercept=_event(events[f.INTERCEPT], world.lens, metric) if len(plane) and metric else None,
        bounce=_event(events[f.BOUNCE], world.lens, metric),
        free=track.flight.free,
    )


def _follow_camera(path: Array, times: Array, world: World) -> None:
    """Make a path's pixels those of a camera that travels on as it does now."""
    places = path[:, f.PLACE : f.PLACE_COV] - np.outer(times, world.velocity)
    strayed = CAMERA_ACCELERATION_STD * times**2 / 2 * world.lens[0] / np.maximum(places[:, 2], NEAREST_M)
    path[:, : f.RADIUS] = pixels_of(places, world.lens)
    path[:, f.PIXEL_COV : f.PLACE : 2] += strayed[:, None] ** 2


def _bias_covariance(tracker: Tracker, track: Track, now: Array, radius: float) -> Array:
    """Of the errors in its position that no number of images averages out."""
    depth, spread = now.item(x.MEAN, 2), float(track.rows["shading_spread"][LAST])
    centre = (CENTRE_BIAS[0] + CENTRE_BIAS[1] * spread) * radius * depth / tracker.lens.item(0)
    variance = centre**2 + (POSE_STD_M**2 + (POSE_STD_RAD * depth) ** 2) * tracker.travelled
    return np.diag([variance, variance, variance + (RANGE_BIAS * depth) ** 2 * track.flight.ranged, 0, 0, 0])


@kernel
def _levels(rows: Array) -> Array:
    levels = np.array(colour_of(rows[LAST]))
    for c in range(3):
        levels[c] = 255 * min(max(levels[c], 0.0), 1.0) ** (1 / GAMMA)
    return levels


def _event(row: Array, lens: Array, metric: bool) -> Event | None:
    time, time_std = row.item(x.TIME), row.item(x.TIME_STD)
    if not time >= 0:
        return None
    place = row[x.PLACE : x.ARRIVAL]
    px, py = pixels_of(place, lens).tolist()
    if not metric:
        return Event(time, time_std, px, py, None, None, None)
    return Event(time, time_std, px, py, place, row[x.ARRIVAL : x.PLACE_COV], row[x.PLACE_COV :].reshape(3, 3))


def patches(tracker: Tracker, optics: Optics) -> list[SurfacePatch]:
    """A rectangle of each surface that forecasts use, around the places where balls have met it."""
    found, frame, venue = [], output_frame(optics, tracker.venue.pose) or IDENTITY, tracker.venue
    for surface in tracker.surfaces:
        plane = surface.plane()[0]
        normal, hits = plane[:3], surface.marks[surface.marks[:, 3] > 0, :3]
        first = np.cross(normal, (0, 0, 1) if abs(normal[2]) < 0.9 else (0, 1, 0))
        axes = np.array([first, np.cross(normal, first)]) / np.linalg.norm(first)
        spots = (hits if len(hits) else np.array([[-1, -1, 2], [1, 1, 4]])) @ axes.T
        (left, near), (right, far) = spots.min(0) - PATCH_MARGIN_M, spots.max(0) + PATCH_MARGIN_M
        corners = np.array([[left, near], [right, near], [right, far], [left, far]]) @ axes
        corners += (plane[3] - venue.radius) * normal
        metres = frame.points(corners) if venue.sized else None
        found.append(SurfacePatch(optics.to_frame(pixels_of(corners, tracker.lens)), metres, surface.restitution))
    return found
