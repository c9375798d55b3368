"""What a model that was fitted to one room knows of its images."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import ModelFolder
from fastobj_predictor.papers.two_frames.fit import PATTERNS
from fastobj_predictor.support.arrays import Array, Image

PART = "room"
_SHAPES = {
    "look": (PATTERNS, 3),  # the file's name for the appearance
    "radius": (),
    "softness": (),
    "offset": (2,),
    "fps": (),
    "speeds": (2,),
    "shutter": (),
}
_POSITIVE = ("radius", "softness", "fps", "shutter")


@dataclass(frozen=True)
class RoomModel:
    """An empty room, and the one kind of ball that flies in it. Its walls and gravity are in the model's venue."""

    background: Image  # BGR
    appearance: Array  # an Appearance's weights
    radius: float  # px
    softness: float  # px
    offset: Array  # px from the point that the room's labels give to the ball's centre
    fps: float  # the rate that the venue's seconds assume
    speeds: Array  # the least and the most at the start of a clip, in px a frame
    shutter: float  # the usual exposure, as a share of the frame time

    def save(self, folder: Path) -> None:
        arrays = {"look" if name == "appearance" else name: array for name, array in vars(self).items()}
        np.savez_compressed(folder / f"{PART}.npz", **arrays)


def load_room_model(folder: ModelFolder) -> RoomModel | None:
    """None for a model that is not of one room."""
    if PART not in folder.parts:
        return None
    arrays = folder.weights(PART)
    background = arrays.pop("background", np.empty(0))
    whole = {name: array.shape for name, array in arrays.items()} == _SHAPES and background.shape[2:] == (3,)
    if not whole or background.dtype != np.uint8 or min(arrays[name].min() for name in _POSITIVE) <= 0:
        raise InputError(f"{PART}.npz in {folder.path} is damaged: an array is missing, misshapen or not above 0")
    appearance, radius, softness, offset, fps, speeds, shutter = (arrays[name].astype(float) for name in _SHAPES)
    return RoomModel(background, appearance, float(radius), float(softness), offset, float(fps), speeds, float(shutter))
