"""Trains the first paper's model on its synthetic data, with its losses (equations 1 to 5 and 9)."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from fastobj_predictor.papers import paper_balls
from fastobj_predictor.papers.future_errors import future_errors
from fastobj_predictor.papers.future_model import KIND, erase, forecast
from fastobj_predictor.papers.future_networks import FutureNetworks, State
from fastobj_predictor.papers.options import PaperOptions
from fastobj_predictor.papers.tensors import to_tensor
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.training.task import Task, save_weights

WEIGHTS = {"encoder": 10.0, "predictor": 100.0, "decoder": 100.0}  # the paper's lambdas
# The published schedule: the rate is held, then falls along a line that would reach 0 at the last of these epochs.
PUBLISHED_RATE, PUBLISHED_BATCH, HELD_EPOCHS, LAST_EPOCH = 2e-4, 32, 40, 2000
PUBLISHED_EPOCHS = {"fdb": 700, "ftb": 140}
# The short one, for a few minutes of one core.
SHORT_STEPS = {"fdb": 14000, "ftb": 3500}
SHORT_BATCH = 12
SHORT_PATHS = 20000
SHORT_STATES = 256  # for the prediction network, beside that batch: they need no images, so they cost little
# The prediction network is fed its own output and the encoder's, so the short schedule shows it states as rough.
JITTER_PX, JITTER_PX_PER_STEP = 0.3, 0.05
PATHS_SEED, VALIDATION_SEED, VALIDATION_CLIPS = 2**32, 2**32 + 1, 32  # beyond the seeds that `simulate` takes


class PaperTask(Task):
    """One model for all of a room's data sets."""

    kind = KIND
    peak_rate = 2e-3

    def __init__(self, options: PaperOptions) -> None:
        super().__init__()
        self.options, self.room = options, paper_balls.ROOMS[options.room]
        self.part = options.room
        self.data_sets = {name: data for name, data in paper_balls.DATA_SETS.items() if data.room is self.room}
        self.networks = FutureNetworks(self.room, options.ablation)
        self.published = options.schedule == "published"
        self._clips = options.batch or (PUBLISHED_BATCH if self.published else SHORT_BATCH)
        self.steps, paths = SHORT_STEPS[options.room], SHORT_PATHS
        if self.published:
            windows = sum(data.training_clips for data in self.data_sets.values()) * (self.room.frames - 2)
            self.steps = PUBLISHED_EPOCHS[options.room] * windows // self._clips
            paths = sum(data.training_clips * data.balls for data in self.data_sets.values())
        self.paths = paper_balls.ball_paths(self.room, paths, np.random.default_rng(PATHS_SEED))

    def settings(self) -> dict[str, Any]:
        return dataclasses.asdict(self.options)

    def rate(self, progress: float) -> float:
        if not self.published:
            return super().rate(progress)
        epoch = progress * PUBLISHED_EPOCHS[self.options.room]
        return PUBLISHED_RATE * min(1.0, (LAST_EPOCH - epoch) / (LAST_EPOCH - HELD_EPOCHS))

    def _windows(self, rng: np.random.Generator, clips: int, balls: int) -> Array:
        """Three frames of paths: (clips, balls, 3, sub-steps, xy)."""
        first = rng.integers(self.room.frames - 2, size=(clips, 1, 1))
        return self.paths[rng.integers(len(self.paths), size=(clips, balls, 1)), first + np.arange(3)]

    def batch(self, rng: np.random.Generator, step: int) -> dict[str, Array]:
        clips = self._clips
        balls = np.resize([data.balls for data in self.data_sets.values()], clips)
        windows = self._windows(rng, clips, balls.max())
        windows[np.arange(balls.max()) >= balls[:, None]] = np.nan
        shutter = rng.uniform(*paper_balls.SHUTTERS, clips).astype(np.float32)
        top = np.where(paper_balls.exposed(shutter)[:, None], windows[:, :, 1, :, 1], np.inf).min(axis=2)
        windows = windows[np.arange(clips)[:, None], top.argsort(axis=1)]  # topmost first; NaN sorts last
        frames = paper_balls.blurred_frames(self.room, windows[:, :, :2], shutter)
        seen = windows[np.isfinite(windows[:, :, 0, 0, 0])]
        motions = seen if self.published else self._windows(rng, SHORT_STATES * clips // SHORT_BATCH, 1)[:, 0]
        return {"frames": frames, "windows": windows, "shutter": shutter, "motions": motions}

    def forward(self, frames: Tensor, windows: Tensor, shutter: Tensor, motions: Tensor) -> dict[str, Tensor]:
        previous, present = to_tensor(frames).unbind(1)
        clip, rank = windows[:, :, 0, 0, 0].isfinite().nonzero(as_tuple=True)
        truth = _state(windows[clip, rank], 1)

        # The decoder draws each true state; its streaks are scored together, and are masked out for the encoder.
        streaks = self.networks.decoder(truth, shutter[clip])
        drawn, remaining, masked = torch.zeros_like(present), present.clone(), torch.empty_like(streaks)
        for index in range(windows.shape[1]):
            rows, streak = clip[rank == index], streaks[rank == index]
            masked[rank == index] = remaining[rows]
            remaining[rows] = erase(remaining[rows], streak.detach())
            drawn = drawn.index_add(0, rows, streak)

        reading = self.networks.encoder(previous[clip], masked)
        encoder = mse_loss(reading.state.position, truth.position) / (self.room.width / 2) ** 2
        encoder = encoder + mse_loss(reading.shutter, shutter[clip]) + mse_loss(reading.speed, truth.velocity.abs())
        encoder = encoder + binary_cross_entropy_with_logits(reading.direction, (truth.velocity > 0).float())
        if reading.undivided is not None:  # it shares no weights, so it learns as it would in a run of its own
            encoder = encoder + mse_loss(reading.undivided, truth.velocity)

        state = _state(motions, 1)
        if not self.published:
            state = State(*(v + s * torch.randn_like(v) for v, s in zip(state, (JITTER_PX, JITTER_PX_PER_STEP))))
        predictor = mse_loss(self.networks.predictor(state).velocity, _state(motions, 2).velocity)
        losses = {"encoder": encoder, "predictor": predictor, "decoder": mse_loss(drawn, present)}
        return {name: WEIGHTS[name] * loss for name, loss in losses.items()}

    def validate(self) -> dict[str, float]:
        figures = {}
        for name, data in self.data_sets.items():
            truth = paper_balls.ball_clips(name, VALIDATION_CLIPS, VALIDATION_SEED)
            balls = np.full(VALIDATION_CLIPS, data.balls)
            future = forecast(self.networks, truth["frames"][:, :2], self.room.frames - 2, balls)
            errors = future_errors(*future, truth["frames"][:, 2:], truth["positions"][:, :, 2:], self.room)
            figures.update({f"{name}_{figure}": float(values.mean()) for figure, values in errors.items()})
        return figures

    def export(self, folder: Path) -> None:
        save_weights(self.networks, folder / f"{self.part}.npz", half=True)


def _state(windows: Tensor, frame: int) -> State:
    """The true state in one frame of windows (N, frames, sub-steps, xy)."""
    return State(windows[:, frame, -1], windows[:, frame].diff(dim=1, prepend=windows[:, frame - 1, -1:]))
