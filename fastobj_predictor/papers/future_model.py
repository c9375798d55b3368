"""The first paper's model at work: recognise, reconstruct and mask each object, then predict and decode."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fastobj_predictor.errors import InputError
from fastobj_predictor.imagery.future import Future, check_clips
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.papers.future_networks import FutureNetworks, State
from fastobj_predictor.papers.paper_balls import CENTRE_LIGHT, GAMMA, ROOMS, SHUTTERS, SUB_STEPS, TINT, Room
from fastobj_predictor.papers.tensors import load_weights, to_images, to_tensor
from fastobj_predictor.support.arrays import Array, Image

KIND = "paper"
MAX_OBJECTS = 3  # the most that the paper's data holds
MASK_LEVELS = (0.03, 0.08)  # the mask rises from 0 to 1 between these; a streak's middle is about 0.3
CLIPS_AT_ONCE = 128


def erase(image: Tensor, streak: Tensor) -> Tensor:
    """Mask a reconstructed object out of an image."""
    low, high = MASK_LEVELS
    return image * ((high - streak[..., 1:2, :, :]) / (high - low)).clamp(0, 1)


def count_objects(room: Room, clips: Image) -> Array:
    """The paper is told how many there are. A streak holds one ball's light at any speed and shutter, so count that."""
    light = ((clips[..., 1] / np.float32(255 * TINT[1])) ** GAMMA).sum(axis=(2, 3)).mean(axis=1)
    return np.rint(light / (np.pi * room.radius**2 * CENTRE_LIGHT)).clip(0, MAX_OBJECTS).astype(int)


@torch.no_grad()
def forecast(networks: FutureNetworks, clips: Image, frames: int, objects: Array, divided: bool = True) -> Future:
    """Predict from clips (clips, 2, H, W, RGB) that hold `objects` balls each."""
    previous, present = to_tensor(clips, next(networks.parameters()).device).unbind(1)
    images = previous.new_zeros((len(clips), frames, *previous.shape[1:]))
    positions = np.full((len(clips), max(objects.max(), 1), frames, SUB_STEPS, 2), np.nan, np.float32)
    for index in range(objects.max()):
        rows = np.flatnonzero(objects > index)
        reading = networks.encoder(previous[rows], present[rows])
        state = reading.state if divided else State(reading.state.position, reading.undivided)
        shutter = reading.shutter.clamp(*SHUTTERS)
        present[rows] = erase(present[rows], networks.decoder(state, shutter))
        for frame in range(frames):
            state = networks.predictor(state)
            positions[rows, index, frame] = state.path().cpu().numpy()
            images[rows, frame] = images[rows, frame].maximum(networks.decoder(state, shutter))
    return Future(to_images(images), positions)


class PaperModel:
    """A folder of the published model's weights, one part for each room."""

    def __init__(self, name: str | Path = "paper", divided: bool = True) -> None:
        """With `divided` false, velocity is read directly, not as direction times speed (the ablation)."""
        self.folder, self.divided = open_model(name, KIND), divided
        self.networks: dict[str, FutureNetworks] = {}
        for room in ROOMS.keys() & self.folder.parts.keys():
            self.networks[room] = FutureNetworks(ROOMS[room], bool(self.folder.parts[room].settings.get("ablation")))
            load_weights(self.networks[room].eval(), self.folder, room)

    def predict(self, clips: Image, frames: int, objects: int | None = None) -> Future:
        """The next frames after each of the clips (clips, 2, H, W, RGB). Objects are counted unless given."""
        check_clips(clips, frames)
        if objects is not None and not 1 <= objects <= MAX_OBJECTS:
            raise InputError(f"objects must be from 1 to {MAX_OBJECTS}, not {objects}")
        networks = self.networks_for(clips.shape[3], clips.shape[2])
        if not self.divided and networks.encoder.undivided is None:
            raise InputError(f"the model {self.folder.path.name} was trained without the ablation for this size")
        counts = count_objects(networks.room, clips) if objects is None else np.full(len(clips), objects)
        future = Future(
            np.empty((len(clips), frames, *clips.shape[2:]), np.uint8),
            np.full((len(clips), max(counts.max(), 1), frames, SUB_STEPS, 2), np.nan, np.float32),
        )
        at_once = -(-CLIPS_AT_ONCE * networks.room.frames // max(frames, networks.room.frames))
        for first in range(0, len(clips), at_once):
            rows = slice(first, first + at_once)
            future.frames[rows], positions = forecast(networks, clips[rows], frames, counts[rows], self.divided)
            future.positions[rows, : positions.shape[1]] = positions
        return future

    def networks_for(self, width: int, height: int) -> FutureNetworks:
        """The dense layers fit one size of image only."""
        by_size = {(networks.room.width, networks.room.height): networks for networks in self.networks.values()}
        if (width, height) not in by_size:
            sizes = " or ".join(f"{w}x{h}" for w, h in sorted(by_size)) or "no"
            raise InputError(f"the model {self.folder.path.name} takes {sizes} images, not {width}x{height}")
        return by_size[width, height]
