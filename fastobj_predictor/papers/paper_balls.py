"""The first paper's data: fast-drifting balls (FDB) and a fast-thrown ball (FTB), blurred from 16 sharp frames."""

from dataclasses import dataclass

import numpy as np

from fastobj_predictor.imagery.future import SUB_STEPS
from fastobj_predictor.support.arrays import Array, Image

GAMMA = 2.2
SHUTTERS = (0.5, 1.0)  # share of the frame time
# A bluish ball lit from above, like that of the paper's images.
TINT = np.array([0.78, 0.86, 1.0], np.float32)  # RGB
CENTRE_LIGHT = 0.38  # linear, of white
SHADING = 0.84  # how much brighter the top is than the centre

Pair = tuple[float, float]


@dataclass(frozen=True)
class Room:
    """An image, and how balls move in it. Lengths are in pixels and times in sub-steps."""

    width: int
    height: int
    frames: int
    radius: float
    walls: tuple[Pair, Pair]
    """The least and the greatest x, y of a ball's centre."""
    start: tuple[Pair, Pair]
    speeds: Pair
    headings: Pair
    """Radians, clockwise from the right."""
    gravity: float = 0.0
    restitution: float = 1.0


_FDB_WALLS = ((4.52, 4.22), (58.95, 58.62))
FDB = Room(64, 64, 20, 2.45, _FDB_WALLS, _FDB_WALLS, (1.15, 1.56), (-np.pi, np.pi))
# The paper gives only FTB's size. This is a tennis-sized ball in a view 0.9 m wide, at 24 frames a second.
FTB = Room(160, 120, 10, 5.5, ((6, 6), (153, 113)), ((10, 40), (40, 80)), (1.3, 2.0), (-0.45, 0.1), 0.012, 0.7)
ROOMS = {"fdb": FDB, "ftb": FTB}


@dataclass(frozen=True)
class DataSet:
    """A column of the paper's table 1."""

    room: Room
    balls: int
    training_clips: int


DATA_SETS = {
    "fdb1": DataSet(FDB, 1, 900),
    "fdb2": DataSet(FDB, 2, 900),
    "fdb3": DataSet(FDB, 3, 2700),
    "ftb": DataSet(FTB, 1, 4700),
}


def ball_paths(room: Room, count: int, rng: np.random.Generator) -> Array:
    """(count, frames, sub-steps, xy)."""
    low, high = np.array(room.walls)
    position = rng.uniform(*room.start, (count, 2))
    heading = rng.uniform(*room.headings, count)
    velocity = rng.uniform(*room.speeds, (count, 1)) * np.stack([np.cos(heading), np.sin(heading)], axis=1)
    path = np.empty((count, room.frames * SUB_STEPS, 2), np.float32)
    for step in range(path.shape[1]):
        path[:, step] = position
        velocity[:, 1] += room.gravity
        position = position + velocity
        beyond = position - position.clip(low, high)
        position -= (1 + room.restitution) * beyond
        velocity[beyond != 0] *= -room.restitution
    return path.reshape(count, room.frames, SUB_STEPS, 2)


def exposed(shutter: Array) -> Array:
    """Which sub-steps the shutter is open for, on a new last axis: those around the middle, and at least two."""
    from_middle = np.abs(np.arange(SUB_STEPS) - (SUB_STEPS - 1) / 2)
    return from_middle <= np.maximum(shutter[..., None] * (SUB_STEPS - 1) / 2, 0.5)


def blurred_frames(room: Room, positions: Array, shutter: Array) -> Image:
    """RGB (clips, frames, H, W, 3), from positions (clips, balls, frames, sub-steps, xy), NaN for no ball."""
    clips, _, frames = positions.shape[:3]
    open_ = exposed(shutter)
    clip, ball, frame, step = np.nonzero(np.isfinite(positions[..., 0]) & open_[:, None, None])
    x, y = positions[clip, ball, frame, step].T[..., None, None]
    reach = int(room.radius + 1)
    around = np.arange(-reach, reach + 1, dtype=np.float32)
    columns, rows = np.rint(x) + around, np.rint(y) + around[:, None]
    coverage = np.clip(room.radius + 0.5 - np.sqrt((columns - x) ** 2 + (rows - y) ** 2), 0, 1)
    light = coverage * CENTRE_LIGHT * (1 - SHADING * np.clip((rows - y) / room.radius, -1, 1))
    light /= open_.sum(axis=1)[clip, None, None]
    # The walls keep a ball inside the image, so clipping only moves samples that carry no light.
    row = (clip * frames + frame)[:, None, None] * room.height + rows.clip(0, room.height - 1).astype(int)
    pixel = row * room.width + columns.clip(0, room.width - 1).astype(int)
    linear = np.bincount(pixel.ravel(), light.ravel(), clips * frames * room.height * room.width)
    lit = np.flatnonzero(linear > 0)
    images = np.zeros((len(linear), 3), np.uint8)
    images[lit] = np.rint(255 * TINT * np.minimum(linear[lit, None], 1) ** (1 / GAMMA))
    return images.reshape(clips, frames, room.height, room.width, 3)


def ball_clips(name: str, clips: int, seed: int = 0, shutter: float | None = None) -> dict[str, Array]:
    """`frames`, `positions` and `shutter` of a data set. A seed gives the same paths at any fixed shutter."""
    data, rng = DATA_SETS[name], np.random.default_rng(seed)
    positions = ball_paths(data.room, clips * data.balls, rng).reshape(clips, data.balls, -1, SUB_STEPS, 2)
    shutters = (rng.uniform(*SHUTTERS, clips) if shutter is None else np.full(clips, shutter)).astype(np.float32)
    frames = np.empty((clips, data.room.frames, data.room.height, data.room.width, 3), np.uint8)
    for clip in range(clips):
        frames[clip] = blurred_frames(data.room, positions[clip : clip + 1], shutters[clip : clip + 1])[0]
    return {"frames": frames, "positions": positions, "shutter": shutters}
