"""A venue from exactly labelled paths of balls that keep their distance from the camera.

Exact paths give it by differences. `finetune.venue_fit` has only noisy streaks, and must estimate each flight too.
"""

import numpy as np

from fastobj_predictor.papers.paper_balls import SUB_STEPS
from fastobj_predictor.papers.two_frames.flight import place
from fastobj_predictor.papers.two_frames.room_model import RoomModel
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.venue.surface import Surface
from fastobj_predictor.venue.venue import MOST_SURFACES, Venue

SMOOTH = 0.01  # a change of velocity below this share of the usual speed is not a bounce
LEAST_BOUNCES, LEAST_SHARE = 10, 0.05  # of the commonest; rarer directions are corners, where two walls act at once
DECIMALS = 2  # of gravity, drag, normals and restitution; below that there is only the labels' rounding
WEIGHTLESS = 1e-6  # m/s², along the line of sight: a venue's gravity must have a direction
LABEL_STD = 0.01  # the standard deviation that is stated for what labels have given


def venue_from_labels(paths: Array, room: RoomModel) -> Venue:
    """Gravity, drag and surfaces from (clips, sub-steps, xy), in the units of a venue's guessed lens."""
    height, width = room.background.shape[:2]
    lens, step = Venue().lens_in_pixels((width, height)), 1 / (room.fps * SUB_STEPS)
    pixels = paths.reshape(-1, 2)
    places = place(pixels, np.full(len(pixels), room.radius), lens).reshape(len(paths), -1, 3)
    velocity = np.diff(places, axis=1) / step
    accels, speed = np.diff(velocity, axis=1), np.linalg.norm(velocity[:, 1:], axis=2, keepdims=True)
    smooth = np.linalg.norm(accels - np.median(accels, axis=(0, 1)), axis=2) < SMOOTH * np.median(speed)
    air = (-speed * velocity[:, 1:])[smooth]
    causes = np.concatenate([np.broadcast_to(np.eye(3), (len(air), 3, 3)), air[..., None]], axis=2).reshape(-1, 4)
    effects = accels[smooth].ravel() / step
    misses = np.abs(effects - causes @ np.linalg.lstsq(causes, effects, rcond=None)[0])
    kept = misses <= 3 * misses.std()  # the rest are the faintest bounces
    right, down, _, drag = np.linalg.lstsq(causes[kept], effects[kept], rcond=None)[0].round(DECIMALS) + 0.0
    mean = np.array([right, down, WEIGHTLESS, max(drag, 0.0), 0.0])
    venue = Venue(flights=len(paths), mean=mean, depth_speed_std=LABEL_STD, spin_std=LABEL_STD)
    venue.covariance, venue.surfaces = LABEL_STD**2 * np.eye(5), _surfaces(places, velocity, smooth, mean[:3], step)
    return venue


def _surfaces(places: Array, velocity: Array, smooth: Array, gravity: Array, step: float) -> list[Surface]:
    """A bounce upsets one or two changes of velocity between smooth ones. Bounces in one direction are one surface.

    So these surfaces have no friction, and no two face the same way.
    """
    clip, at = np.nonzero(smooth[:, :-3] & ~smooth[:, 1:-2] & smooth[:, 3:])
    before, after = velocity[clip, at + 1] + gravity * step, velocity[clip, at + 3] - gravity * step
    normals, surfaces = (after - before) / (np.linalg.norm(after - before, axis=1, keepdims=True) + 1e-12), []
    directions, groups, counts = np.unique(normals.round(1) + 0.0, axis=0, return_inverse=True, return_counts=True)
    for group in np.argsort(-counts, kind="stable")[:MOST_SURFACES]:
        if counts[group] < max(LEAST_BOUNCES, LEAST_SHARE * counts.max()) or not directions[group].any():
            break
        mine = groups.ravel() == group
        normal = np.median(normals[mine], axis=0).round(DECIMALS) + 0.0
        normal /= np.linalg.norm(normal)
        down, up = -before[mine] @ normal, after[mine] @ normal
        # The turn is where the paths before and after it meet.
        early, late = places[clip[mine], at[mine] + 2], places[clip[mine], at[mine] + 3]
        points = early + before[mine] * (((early - late) @ normal + up * step) / (down + up))[:, None]
        surface = Surface(normal, points.mean(0), False, LABEL_STD / 10, LABEL_STD / 10, bounces=int(counts[group]))
        surface.restitution = min(round(float(np.median(up / down)), DECIMALS), 1.0)
        surface.friction = surface.spin_coupling = 0.0
        surface.restitution_std = surface.friction_std = LABEL_STD
        surfaces.append(surface)
    return surfaces
