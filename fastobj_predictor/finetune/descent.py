"""The optimiser of every fine-tuning step: a few seconds of Adam, with no checkpoints or files."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor

from fastobj_predictor.support.arrays import Array

LONGEST_GRADIENT = 1.0  # a batch with a misread streak in it must not throw the weights off


def descend(
    weights: Iterable[Tensor], loss: Callable[[Array], Tensor], examples: int, batch: int, steps: int, rate: float
) -> None:
    """Minimise `loss` of random rows, at a rate that falls to zero. The same examples give the same weights."""
    weights, rng = list(weights), np.random.default_rng(0)
    optimizer = torch.optim.Adam(weights, rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=0.1, cycle_momentum=False)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        for _ in range(steps):
            optimizer.zero_grad()
            loss(rng.integers(examples, size=batch)).backward()
            if torch.nn.utils.clip_grad_norm_(weights, LONGEST_GRADIENT).isfinite():
                optimizer.step()
                schedule.step()
