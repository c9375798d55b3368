"""What the trainer needs to know about a thing to train."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fastobj_predictor.support.arrays import Array

VALIDATION_SEED = 2**32  # beyond any seed that training takes
WARM_UP = 0.03  # share of the run; Adam's first steps are taken on poor estimates of the gradient's size


class Task(nn.Module, ABC):
    """Holds the networks as its submodules. Its `forward` takes a batch and gives named losses, which are summed."""

    kind: str
    """The kind of the model folder."""
    part: str
    """The name of this run in the folder's card, and the stem of its files."""
    steps: int
    """The default budget."""
    peak_rate = 1e-3
    max_gradient_norm = math.inf
    costly_batches = True
    """Whether they are worth making ahead, in other processes."""

    @abstractmethod
    def batch(self, rng: np.random.Generator, step: int) -> dict[str, Array]:
        """The arguments of `forward`, which gets them as tensors. Resuming is exact if only `rng` and `step` count."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Figures on fixed data that is not trained on. Called in eval mode, without gradients."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Write the weights into an empty folder. Called in eval mode, on the CPU."""

    def settings(self) -> dict[str, Any]:
        """Plain values that are recorded in the card, and that a resumed run must share."""
        return {}

    def rate(self, progress: float) -> float:
        """The learning rate, for progress from 0 to 1: a short ramp, then half a cosine."""
        return self.peak_rate * min(progress / WARM_UP, 0.5 + 0.5 * math.cos(math.pi * progress))

    def optimizer(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        """A group's `rate_scale`, if it has one, multiplies the rate. Weights that a step leaves unused stand still."""
        return torch.optim.Adam(parameters, fused=True)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    def tensors(self, arrays: dict[str, Array]) -> dict[str, Tensor]:
        """A batch, on the weights' device."""
        return {name: torch.as_tensor(value, device=self.device) for name, value in arrays.items()}


def save_weights(module: nn.Module, path: Path, half: bool = False) -> None:
    """Write a module's state as an .npz file that `ModelFolder.weights` reads."""
    state = module.state_dict()
    arrays: dict[str, Any] = {k: (v.half() if half and v.is_floating_point() else v).numpy() for k, v in state.items()}
    np.savez_compressed(path, **arrays)
