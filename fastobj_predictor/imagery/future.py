"""What every model that continues two-frame clips takes and gives."""

from typing import NamedTuple

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array, Image

SUB_STEPS = 16  # positions in a frame, as in the first paper
SUB_STEP_TIMES = (np.arange(SUB_STEPS) + 0.5) / SUB_STEPS - 0.5  # in frames, from mid-exposure
MAX_FRAMES = 1000
MAX_OUTPUT_BYTES = 2**32


class Future(NamedTuple):
    """What `fastobj predict` writes to an .npz file."""

    frames: Image
    """(clips, N, H, W, RGB)."""
    positions: Array
    """(clips, objects, N, sub-steps, xy), NaN where a clip has fewer objects."""


def padded(paths: list[list[Array]], frames: int) -> Array:
    """`Future.positions`, from each clip's objects' (N, sub-steps, xy)."""
    positions = np.full((len(paths), max(1, *map(len, paths)), frames, SUB_STEPS, 2), np.nan, np.float32)
    for row, found in zip(positions, paths):
        row[: len(found)] = np.reshape(found, (-1, frames, SUB_STEPS, 2))
    return positions


def check_clips(clips: Image, frames: int) -> None:
    """Refuse what is not (clips, 2, H, W, RGB), or asks for too much."""
    if clips.dtype != np.uint8 or clips.ndim != 5 or (clips.shape[1], clips.shape[4]) != (2, 3) or not len(clips):
        raise InputError(f"frames must be uint8 and (clips, 2, H, W, 3), not {clips.dtype} and {clips.shape}")
    check_count(frames, clips[:, 0].size)


def check_count(frames: int, bytes_each: int = 0) -> None:
    """Refuse too few frames, or too many."""
    if not 1 <= frames <= MAX_FRAMES or bytes_each * frames > MAX_OUTPUT_BYTES:
        raise InputError(f"frames must be from 1 to {MAX_FRAMES} and fit {MAX_OUTPUT_BYTES >> 30} GiB, not {frames}")
