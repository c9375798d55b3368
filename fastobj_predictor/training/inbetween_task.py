"""Trains the second paper's generator against its Wasserstein critic, and on the short schedule with added losses."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn.functional import mse_loss

from fastobj_predictor.arrays import Array
from fastobj_predictor.evaluation.inbetween_errors import sample_errors
from fastobj_predictor.imagery.blending import cross_fade
from fastobj_predictor.papers.inbetween_model import CHANNELS, KIND, PART, infer
from fastobj_predictor.papers.inbetween_networks import EMPTY, INSPIRATION, Critic, Generator, Layers, Motion, composite
from fastobj_predictor.papers.matching import likely_shifts, shifted
from fastobj_predictor.papers.tensors import to_tensor
from fastobj_predictor.simulation.digits import clip_makers
from fastobj_predictor.simulation.sprites import FRAMES
from fastobj_predictor.training.options import InbetweenOptions
from fastobj_predictor.training.task import Task, save_weights

CRITIC_STEPS = {"published": 5, "short": 1}  # for each step of the generator
STEPS = {"published": 600_000, "short": 7000}  # the paper states no length
BATCH, CRITIC_BATCH, DRAWS = 12, 4, 12
CRITIC_RATE_SCALE = 0.1
PUBLISHED_RATE = 5e-4  # the critic's is then the Wasserstein GAN's own 5e-5
# The gaps that the recursion meets, as frames of start, middle and end. Time runs either way in this data.
GAPS = np.array([(0, 2, 4), (0, 2, 4), (0, 2, 4), (0, 1, 2), (4, 3, 2), (0, 1, 3), (0, 2, 3)])
# Chosen so that the added losses are of one size, and lead the critic's.
PICTURE_WEIGHT, ENERGY_WEIGHT, CRITIC_WEIGHT = 300.0, 1.0, 0.1
VALIDATION_SEED, VALIDATION_CLIPS, VALIDATION_SAMPLES = 2**32 + 1, 32, 10


class InbetweenTask(Task):
    """Half of its clips are the paper's, at constant speed, and half are open-ended."""

    kind, part = KIND, PART
    max_gradient_norm = 10.0

    def __init__(self, options: InbetweenOptions) -> None:
        super().__init__()
        self.options, self.clips = options, clip_makers(options.data, options.digits)
        self.generator, self.critic = Generator(CHANNELS[options.data]), Critic(CHANNELS[options.data])
        self.published, self.steps = options.schedule == "published", STEPS[options.schedule]
        self.peak_rate = PUBLISHED_RATE if self.published else 3e-3

    def settings(self) -> dict[str, Any]:
        return {"data": self.options.data, "schedule": self.options.schedule, "digits": Path(self.options.digits).name}

    def optimizer(self, parameters: Any) -> torch.optim.Optimizer:
        critic: dict[str, Any] = {
            "params": self.critic.parameters(),
            "rate_scale": CRITIC_RATE_SCALE,
            "betas": (0.0, 0.99),
        }
        return torch.optim.Adam([{"params": self.generator.parameters()}, critic], fused=True)

    def batch(self, rng: np.random.Generator, step: int) -> dict[str, Array]:
        critics_turn = step % (CRITIC_STEPS[self.options.schedule] + 1) < CRITIC_STEPS[self.options.schedule]
        gaps = rng.choice(GAPS, CRITIC_BATCH if critics_turn and not self.published else BATCH)
        frames = [self.clips["train"](rng, index % 2 == 1).frames[gap] for index, gap in enumerate(gaps)]
        passed, length = np.abs(gaps[:, 1:] - gaps[:, :1]).T.astype(np.float32)
        timing = {"span": length / (FRAMES - 1), "fraction": passed / length}
        return {"frames": np.stack(frames), "critics_turn": np.array(critics_turn), **timing}

    def forward(self, frames: Tensor, span: Tensor, fraction: Tensor, critics_turn: Tensor) -> dict[str, Tensor]:
        start, middle, end = to_tensor(frames).contiguous().unbind(1)
        self.critic.clip()
        losses: dict[str, Tensor] = {}
        adversarial_only = self.published or bool(critics_turn)
        with torch.set_grad_enabled(not critics_turn):
            layers = self.generator.read(start, end)
            inspiration = torch.randn(len(start), 1 if adversarial_only else DRAWS, INSPIRATION).to(self.device)
            motions = self.generator.move(layers, span, fraction, inspiration)
            if adversarial_only:
                drawn = self.generator.draw(layers, Motion(*(field[:, 0] for field in motions)))
            else:
                losses, drawn = self._added_losses(layers, motions, middle, end)
        made = torch.stack([start, drawn, end], 2)
        if critics_turn:
            fake, real = self.critic(torch.cat([made, torch.stack([start, middle, end], 2)])).float().chunk(2)
            return {"critic": fake.mean() - real.mean()}
        frozen = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        return {**losses, "adversarial": -CRITIC_WEIGHT * functional_call(self.critic, frozen, made).float().mean()}

    def _added_losses(
        self, layers: Layers, motions: Motion, middle: Tensor, end: Tensor
    ) -> tuple[dict[str, Tensor], Tensor]:
        """They need the true middle frame, but no labels. Also gives the picture that they score."""
        found = likely_shifts(layers.own[:, :, :-1], middle[:, None], 1)[:, :, 0]
        miss = (motions.translation - found[:, None]).norm(dim=3)
        spread = (motions.translation - motions.translation.roll(1, 1)).norm(dim=3)
        cover = layers.own[:, :, -1].detach().sum((2, 3))
        energy = ((miss - spread / 2).mean(1) * cover / (cover.sum(1, keepdim=True) + EMPTY)).sum(1).mean()

        # Drawn where the layers were found, so that a miss does not teach the masks to fade.
        placed = Motion(found.float(), motions.deformation[:, 0], motions.depth[:, 0])
        drawn = self.generator.draw(layers, placed)
        arrived = composite(shifted(layers.own, layers.shift), placed.depth)
        pictures = {"middle": mse_loss(drawn, middle), "end": mse_loss(arrived, end)}
        return {"energy": ENERGY_WEIGHT * energy, **{k: PICTURE_WEIGHT * loss for k, loss in pictures.items()}}, drawn

    def validate(self) -> dict[str, float]:
        figures = {}
        for name, open_ended in (("plain", False), ("open", True)):
            rng, rows = np.random.default_rng(VALIDATION_SEED), []
            for seed in range(VALIDATION_CLIPS):
                frames = self.clips["test"](rng, open_ended).frames
                ends, truth = (frames[0], frames[-1], FRAMES - 2), frames[1:-1]
                errors = sample_errors(infer(self.generator, *ends, VALIDATION_SAMPLES, seed), truth)
                rows.append((errors["best"], errors["one"], sample_errors(cross_fade(*ends)[None], truth)["one"]))
            best, one, faded = np.mean(rows, axis=0)
            figures.update({f"{name}_best_over_fade": best / faded, f"{name}_best_over_one": best / one})
        return figures

    def export(self, folder: Path) -> None:
        save_weights(self.generator, folder / f"{PART}.npz", half=True)
