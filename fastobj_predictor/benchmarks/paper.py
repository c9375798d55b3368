"""The first paper's experiments, on any model that continues two-frame clips."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.imagery.future import Future
from fastobj_predictor.io.model_folder import read_arrays
from fastobj_predictor.papers.future_errors import future_errors, image_errors, position_errors
from fastobj_predictor.papers.paper_balls import DATA_SETS, FDB, SUB_STEPS, Room, ball_clips
from fastobj_predictor.support.arrays import Array, Image

Continue = Callable[[Image, int], Future]
Clips = Mapping[str, Array]
BLURS = {"Strong": 1.0, "Moderate": 0.75, "Weak": 0.5, "Sharp": 0.01}  # the paper names them but gives no shutters


@dataclass(frozen=True)
class Run:
    """One model on one data set."""

    errors: dict[str, Array]  # pe, sse and ssim, with the time step on the last axis
    ms: float | None  # for each predicted frame
    first: Image  # the first clip's predicted frames


def run(model: Continue, clips: Clips, room: Room) -> Run:
    """Two frames in, and the rest of each clip out."""
    frames, truth = clips["frames"], clips["frames"][:, 2:]
    model(frames[:1, :2], 1)  # compiling is not timed
    started = time.process_time()
    future = model(frames[:, :2], truth.shape[1])
    ms = 1e3 * (time.process_time() - started) / (truth.shape[0] * truth.shape[1])
    return Run(future_errors(*future, truth, clips["positions"][:, :, 2:], room), ms, future.frames[0].copy())


def black(clips: Clips) -> Run:
    """The forecast that nothing is there."""
    nothing = np.zeros_like(clips["frames"][:, 2:])
    return Run(image_errors(nothing, clips["frames"][:, 2:]), None, nothing[0])


def path_errors(model: Continue, count: int, shutter: float | None = None) -> tuple[Array, float]:
    """On FDB1: each clip's position error, and the mean squared error of the velocity per axis, in (px a frame)²."""
    clips = ball_clips("fdb1", count, shutter=shutter)
    truth = clips["positions"][:, :, 2:]
    positions = model(clips["frames"][:, :2], truth.shape[2]).positions
    velocities = (np.diff(np.nan_to_num(path[:, 0]), axis=2) * SUB_STEPS for path in (positions, truth))
    return position_errors(positions, truth, FDB).mean(1), float(np.mean(np.subtract(*velocities) ** 2))


def read_clips(folder: Path, name: str, count: int) -> Clips:
    """The first clips of a data set that lies in a folder."""
    path, data = folder / f"{name}.npz", DATA_SETS[name]
    arrays, room = read_arrays(path), data.room
    frames, positions = (arrays.get(key, np.empty(0)) for key in ("frames", "positions"))
    shapes = (room.frames, room.height, room.width, 3), (len(frames), data.balls, room.frames, SUB_STEPS, 2)
    if (frames.shape[1:], positions.shape) != shapes or frames.dtype != np.uint8 or not len(frames):
        raise InputError(f"{path} does not hold frames and positions as `fastobj simulate paper --data {name}` writes")
    return {"frames": frames[:count], "positions": positions[:count]}
