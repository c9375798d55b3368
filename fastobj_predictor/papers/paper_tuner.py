"""Fine-tunes the first paper's networks as published: equations 6 to 8, on KNN-subtracted frames of one object."""

import copy
import itertools
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from fastobj_predictor.errors import InputError
from fastobj_predictor.finetune.descent import descend
from fastobj_predictor.finetune.excerpts import find_cut, read_enough
from fastobj_predictor.finetune.streak_tuner import StreakTuner
from fastobj_predictor.finetune.tuner import LOSSES, Errors, Files, Tuner, archived
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.model import KIND as STREAK
from fastobj_predictor.io.model_folder import ModelFolder, open_model
from fastobj_predictor.papers.future_errors import image_errors
from fastobj_predictor.papers.future_model import KIND, PaperModel
from fastobj_predictor.papers.future_networks import FutureNetworks, State
from fastobj_predictor.papers.paper_balls import SHUTTERS
from fastobj_predictor.papers.subtracted import Subtracted
from fastobj_predictor.papers.tensors import to_tensor
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array, Image

BATCH, RATE = 16, 2e-4  # as published
ENCODER_STEPS, PREDICTOR_STEPS = 96, 160  # its 3 and 5 epochs of 64 clips
CLIP_FRAMES, LEAST_FRAMES = 10, 3  # a flight is cut into clips as long as the paper's; a loss takes three frames
LEAST_AREA = 0.5  # of the ball that the networks know; less than this in a frame is noise


class PaperTuner(Tuner):
    """It tunes the part for the footage's size, or else the one for the largest images."""

    def __init__(self, base: ModelFolder, sources: Sequence[Source]) -> None:
        known, size = PaperModel(base.path).networks, next(iter(sources[0])).image.shape[:2]
        if not known:
            raise InputError(f"the model {base.path} holds no networks")
        self.part = max(
            known, key=lambda name: ((known[name].room.height, known[name].room.width) == size, known[name].room.width)
        )
        self.base, self._networks = base, known[self.part].requires_grad_(False)
        room = self._networks.room

        def shown(number: int) -> Iterator[tuple[int, Image | None]]:
            for frame in Subtracted(sources[number], room):
                filled = frame.image.any(2).sum() > LEAST_AREA * np.pi * room.radius**2
                yield number, frame.image[..., ::-1] if filled else None
            yield number, None  # no flight goes on into the next recording

        numbered = itertools.chain.from_iterable(map(shown, range(len(sources))))
        frames, _ = read_enough(sources, numbered, lambda image: image is not None)
        cut = find_cut([image is not None for image in frames])
        fitted, self.clips = _clips(frames[:cut]), _clips(frames[cut:])
        if not fitted or not self.clips:
            raise InputError(f"fine-tuning needs two flights that are seen in {LEAST_FRAMES} frames in a row")
        self.fitted, self.held_back = sum(map(len, fitted)), sum(map(len, self.clips))
        self._windows = [clip[i : i + LEAST_FRAMES] for clip in fitted for i in range(len(clip) - LEAST_FRAMES + 1)]

    def variants(self) -> Iterator[tuple[str, Files]]:
        for name in LOSSES:
            yield name, self._files(self._with_predictor(self._networks, LOSSES[name]))
        networks = self._with_encoder(self._networks)
        yield "L_EF", self._files(networks)
        yield "L_EF + L_PF", self._files(self._with_predictor(networks, LOSSES["L_PF"]))

    def errors(self, models: Sequence[Path]) -> list[Errors]:
        """Of the frames that follow each clip's first two."""
        rows = []
        for model in map(PaperModel, models):
            errors = [
                image_errors(model.predict(clip[None, :2], len(clip) - 2, 1).frames, clip[None, 2:])
                for clip in map(np.array, self.clips)
            ]
            sse, ssim = (float(np.hstack([own[name] for own in errors]).mean()) for name in ("sse", "ssim"))
            rows.append({"SSE": sse, "1 - SSIM": 1 - ssim})
        return rows

    def _frames(self, rows: Sequence[int] | Array) -> tuple[Tensor, ...]:
        return to_tensor(np.array([self._windows[row] for row in rows])).unbind(1)

    def _with_encoder(self, networks: FutureNetworks) -> FutureNetworks:
        """L_EF. Only dense layers learn, and not the direction's, whose sign has no gradient."""
        networks = copy.deepcopy(networks)
        heads = (networks.encoder.position, networks.encoder.speed, networks.encoder.shutter)
        dense = torch.nn.ModuleList(head[1] for head in heads).requires_grad_()

        def loss(rows: Array) -> Tensor:
            previous, present, _ = self._frames(rows)
            reading = networks.encoder(previous, present)
            return mse_loss(networks.decoder(reading.state, reading.shutter.clamp(*SHUTTERS)), present)

        descend(dense.parameters(), loss, len(self._windows), BATCH, ENCODER_STEPS, RATE)
        return networks.requires_grad_(False)

    def _with_predictor(self, networks: FutureNetworks, losses: Collection[str]) -> FutureNetworks:
        networks, readings = copy.deepcopy(networks), []
        for first in range(0, len(self._windows), BATCH):
            previous, present, following = self._frames(range(len(self._windows))[first : first + BATCH])
            now, then = networks.encoder(previous, present), networks.encoder(present, following)
            readings.append((*now.state, now.shutter.clamp(*SHUTTERS), then.state.velocity))
        position, velocity, shutter, next_velocity = map(torch.cat, zip(*readings))

        def loss(rows: Array) -> Tensor:
            state, total = networks.predictor(State(position[rows], velocity[rows])), torch.zeros(())
            if "NP" in losses:
                total = total + mse_loss(state.velocity, next_velocity[rows])
            if "NR" in losses:
                total = total + mse_loss(networks.decoder(state, shutter[rows]), self._frames(rows)[2])
            return total

        weights = networks.predictor.requires_grad_().parameters()
        descend(weights, loss, len(self._windows), BATCH, PREDICTOR_STEPS, RATE)
        return networks.requires_grad_(False)

    def _files(self, networks: FutureNetworks) -> Files:
        return {f"{self.part}.npz": archived({name: value.numpy() for name, value in networks.state_dict().items()})}


def make_tuner(sources: Sequence[Source], settings: Settings) -> Tuner:
    """This tuner or the pipeline's, by the kind of `settings.model`."""
    torch.set_num_threads(1)  # the networks are too small to share out, and the result then depends on no core count
    if (base := open_model(settings.model)).kind == KIND:
        return PaperTuner(base, sources)
    if any(source.camera != sources[0].camera for source in sources):
        raise InputError("the recordings have different calibrations, and a model is fitted to one camera")
    return StreakTuner(open_model(settings.model, STREAK), sources, settings)


def _clips(frames: Sequence[Image | None]) -> list[list[Image]]:
    """They share the frames' memory."""
    groups = itertools.groupby(frames, lambda image: image is not None)
    runs = ([image for image in run if image is not None] for _, run in groups)
    clips = (run[first : first + CLIP_FRAMES] for run in runs for first in range(0, len(run), CLIP_FRAMES))
    return [clip for clip in clips if len(clip) >= LEAST_FRAMES]
