"""A detection as a ray from its camera, in a row that any camera's detections share."""

import numpy as np

from fastobj_predictor.perception.detection import axis_of
from fastobj_predictor.prediction.measurement import LOG_RADIUS, edge_of, noise_of
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array, Row
from fastobj_predictor.support.compiled import inlined, kernel

_VECTOR = (float, (3,))
BEARINGS = np.dtype(
    [
        ("time", float),  # of mid-exposure, on the estimates' clock
        ("origin", *_VECTOR),  # of its camera
        ("axis", *_VECTOR),  # that camera's
        # A place d from the origin misses the detection by (normal . d) / (axis . d) standard deviations,
        # as they are for a jitter of 1.
        ("normals", float, (2, 3)),
        ("radius", float),  # px
        ("log_angle", float),  # the log of the radius over the focal length
        ("log_variance", float),
        ("distance", float),  # m from the origin, by a depth image; 0 without
        ("distance_std", float),
        ("ranging", bool),  # it has a distance, or is a further camera's
    ],
    align=True,
)
FIRST_CAMERA = np.eye(4, 3)  # as a pose


@kernel
def describe(bearings: Array, index: int, streaks: Array, which: int, time: float, world: World, pose: Array) -> None:
    """Fill in a row from one of the streaks. `pose` is its camera's rotation, with its place as a last row."""
    streak, new, lens = streaks[which], bearings[index], world.lens
    noise, (u, v, _) = noise_of(streak, world), axis_of(streak)
    for k in range(2):  # along the streak, and across it
        std = np.sqrt(u * u * noise[0, 0] + 2 * u * v * noise[0, 1] + v * v * noise[1, 1]) / world.jitter
        a, b, c = u * lens[0], v * lens[1], u * (lens[2] - streak.x) + v * (lens[3] - streak.y)
        for i in range(3):
            new.normals[k, i] = (pose[i, 0] * a + pose[i, 1] * b + pose[i, 2] * c) / std
        u, v = -v, u
    new.time, new.radius, new.log_variance = time, streak.radius, noise[LOG_RADIUS, LOG_RADIUS]
    new.log_angle = np.log((streak.radius - edge_of(streak, world)) / lens[0])
    new.distance, new.distance_std = streak.distance, streak.distance_std
    new.ranging = streak.distance > 0 or dot(pose[3], pose[3]) > 0
    for i in range(3):
        new.origin[i], new.axis[i] = pose[3, i], pose[i, 2]


@inlined
def ray_of(bearing: Row, ray: Array) -> None:
    """Fill in the direction in which its camera saw the object, at unit depth."""
    for i in range(3):
        a, b = (i + 1) % 3, (i + 2) % 3
        ray[i] = bearing.normals[0, a] * bearing.normals[1, b] - bearing.normals[0, b] * bearing.normals[1, a]
    depth = dot(ray, bearing.axis)
    for i in range(3):
        ray[i] /= depth
