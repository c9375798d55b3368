"""Chooses a room, and flights that cross a camera's view of it."""

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.simulation import flight
from fastobj_predictor.support.arrays import Array

LONGEST_FLIGHT_S = 2.0
NEAREST_M = 0.4  # a flight ends here, before it fills the image
THROWN_S = {"thrower": (0.7, 0.9), "pitcher": (0.4, 0.55)}  # how long a lob and a head-on pitch are in the air
UNFREE = ("swing", "wander")
WANDER_PACES = ((-2.0, 0.7), (-1.0, 3.6), (1.0, 3.6))  # logs of radii per frame: at an apex or head-on, any, and fast
TOSS_SPEEDS, TOSS_S = (1.0, 3.0, 6.0, 15.0), (0.3, 0.9)  # m/s on each axis, from a juggler's to a smash
MOTIONS = ("throw", "catch", "toss", *UNFREE, *THROWN_S)


def level_axes(down: Array) -> Array:
    """Rows: right, down and forward, for a level observer at the camera."""
    right = np.cross(down, [0, 0, 1])
    right /= np.linalg.norm(right)
    return np.array([right, down, np.cross(right, down)])


def random_room(rng: np.random.Generator, wall: bool, looking_up: bool = False, **ball: object) -> flight.Room:
    """A camera about a metre above the floor, tilted down a little or up, perhaps with a wall on its right."""
    down = np.array([rng.normal(0, 0.03), 1, rng.uniform(*(-0.3, -0.2) if looking_up else (0.08, 0.2))])
    right, down, _ = level_axes(down / np.linalg.norm(down))
    planes = [[*-down, -rng.uniform(0.85, 1.1)], [*-right, -1.0]]
    return flight.Room(down, np.array(planes[: 1 + wall]), **ball)  # type: ignore[arg-type]


def camera_pose(room: flight.Room) -> Array:
    """The 4 x 4 transform from the optical frame to one on the floor under the camera: x forward, y left, z up."""
    right, down, forward = level_axes(room.down)
    return np.array([[*forward, 0], [*-right, 0], [*-down, room.radius - room.planes[0, 3]], [0, 0, 0, 1]])


def project(camera: Camera, positions: Array, radius: float) -> Array:
    """Rows of x, y and radius in pixels."""
    scaled = np.column_stack([positions[:, :2], np.full(len(positions), radius)]) / positions[:, 2:3]
    return np.asarray(scaled * [camera.fx, camera.fy, camera.fx] + [camera.cx, camera.cy, 0])


def random_spin(rng: np.random.Generator, room: flight.Room, heading: Array, spread: float, topspin: float) -> Array:
    """In rad/s, for a ball that is thrown along `heading`."""
    axle = np.cross(heading, room.down)
    return np.asarray(rng.normal(0, spread, 3) + topspin * axle / np.linalg.norm(axle))


def _toss(rng: np.random.Generator, room: flight.Room, through: Array) -> Array:
    """A piece of any free flight, which passes `through` half-way. One in six has a camera that is not upright."""
    down = room.down if rng.random() > 1 / 6 else rng.normal(0, 1, 3)
    fall, seconds = flight.GRAVITY * down / np.linalg.norm(down), rng.uniform(*TOSS_S)
    velocity, t = (
        rng.normal(0, rng.choice(TOSS_SPEEDS), 3),
        np.arange(-seconds / 2, seconds / 2, flight.STEP_S)[:, None],
    )
    path = through + velocity * t + fall * t * t / 2
    path = path[(path[:, 2] > through[2] / 2) & (np.abs(path[:, :2]).max(1) < path[:, 2])]
    return np.column_stack([path, np.zeros(len(path))])


def random_path(
    rng: np.random.Generator, motion: str, room: flight.Room, camera: Camera, spin: float, fps: float, topspin: float
) -> Array:
    """Rows of x, y, z and bounces, every flight.STEP_S, until the object has left the view for good."""
    axes, depth = level_axes(room.down), rng.uniform(2.2, 3.2)
    half_view = depth * camera.width / camera.fx / 2
    if motion == "swing":
        return flight.swing(rng, np.array([0, 0, depth / 2]), half_view * rng.uniform(0.15, 0.3), LONGEST_FLIGHT_S)
    if motion in ("wander", "toss"):
        radius_px = min(1.3 + 55 * rng.random() ** 4.5 + 4 * rng.random(), camera.height / 5)
        depth = camera.fx * room.radius / radius_px
        through = np.append(rng.uniform(-0.4, 0.4, 2) * [camera.width, camera.height] / camera.fx, 1) * depth
        if motion == "toss":
            return _toss(rng, room, through)
        radii_per_frame = min(np.exp(rng.uniform(*rng.choice(WANDER_PACES))), 0.55 * camera.width / radius_px)
        seconds = np.clip(camera.width / radius_px / radii_per_frame, 5, 14) / fps
        return flight.wander(rng, through, radii_per_frame * room.radius * fps, 1 / fps, seconds)
    if motion == "catch":
        start, seconds = np.array([rng.uniform(-1, 1), rng.uniform(-0.3, 0.3), 5]) @ axes, rng.uniform(0.5, 0.7)
        target = np.array([*rng.uniform(-0.2, 0.2, 2), 1])
        velocity = (target - start) / seconds - room.down * flight.GRAVITY * seconds / 2
    else:
        side = -1 if len(room.planes) > 1 else rng.choice([-1, 1])
        start = np.array([1.05 * side * half_view, rng.uniform(-0.4, 0.5), depth]) @ axes
        velocity = np.array([-side * rng.uniform(3, 7), rng.uniform(-2.5, 1.5), rng.normal(0, 0.5)]) @ axes
    path = flight.fly(room, start, velocity, random_spin(rng, room, velocity, spin, topspin), LONGEST_FLIGHT_S)
    path = path[np.minimum.accumulate(path[:, 2]) > NEAREST_M]
    x, y, radius = project(camera, path, room.radius).T
    inside = np.flatnonzero((np.abs(x - camera.cx) < camera.width / 2 + radius) & (y < camera.height + radius))
    return path[: inside.max(initial=0) + 60]
