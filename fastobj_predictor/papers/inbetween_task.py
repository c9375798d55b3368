"""Trains the second paper's generator against its Wasserstein critic, and on the short schedule with added losses."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn.functional import mse_loss

from fastobj_predictor.imagery.blending import cross_fade
from fastobj_predictor.papers.inbetween_errors import sample_errors
from fastobj_predictor.papers.inbetween_model import CHANNELS, KIND, PART, infer
from fastobj_predictor.papers.inbetween_networks import EMPTY, Critic, Generator, Layers, composite
from fastobj_predictor.papers.inbetween_transforms import LATENT, Interval, Motion
from fastobj_predictor.papers.matching import cover, likely_shifts, shifted, tinted
from fastobj_predictor.papers.options import InbetweenOptions
from fastobj_predictor.papers.sprites import FRAMES, clip_makers
from fastobj_predictor.papers.tensors import to_tensor
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.training.task import Task, save_weights

CRITIC_STEPS = {"published": 5, "short": 1}  # for each step of the generator
SHORT_STEPS, PUBLISHED_STEPS = {"shapes": 6000, "mnist": 10_000}, 600_000  # the paper states no length
BATCH, CRITIC_BATCH, DRAWS = 12, 4, 6
CRITIC_RATE_SCALE = 0.1
PUBLISHED_RATE = 5e-4  # the critic's is then the Wasserstein GAN's own 5e-5
# The gaps that the recursion meets, as frames of source, middle and target, and the far end of the enclosing gap.
# The first four are the whole clip, which is its own enclosing gap; its true midpoint counts twice.
GAPS = torch.tensor(
    [(0, 1, 4, 4), (0, 2, 4, 4), (0, 3, 4, 4), (0, 2, 4, 4), (0, 1, 2, 4), (4, 3, 2, 0), (0, 1, 3, 4), (4, 2, 1, 0)]
)
# Chosen so that the added losses are of one size, and lead the critic's.
IMAGE_WEIGHT, ENERGY_WEIGHT, CRITIC_WEIGHT = 300.0, 1.0, 0.1
VALIDATION_SEED, VALIDATION_CLIPS, VALIDATION_SAMPLES = 2**32 + 1, 32, 10


class InbetweenTask(Task):
    """A third of its clips are the paper's, at constant speed, and the others are open-ended."""

    kind, part = KIND, PART
    max_gradient_norm = 10.0

    def __init__(self, options: InbetweenOptions) -> None:
        super().__init__()
        self.options, self.clips = options, clip_makers(options.data, options.digits)
        self.generator, self.critic = Generator(CHANNELS[options.data]), Critic(CHANNELS[options.data])
        self.published = options.schedule == "published"
        self.steps = PUBLISHED_STEPS if self.published else SHORT_STEPS[options.data]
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
        clips = CRITIC_BATCH if critics_turn and not self.published else BATCH
        frames = np.stack([self.clips["train"](rng, index % 3 > 0).frames for index in range(clips)])
        return {
            "frames": frames,
            "shown": np.array(rng.integers(1, FRAMES - 1)),
            "critics_turn": np.array(critics_turn),
        }

    def forward(self, frames: Tensor, shown: Tensor, critics_turn: Tensor) -> dict[str, Tensor]:
        """`shown` is the number of the middle frame that is drawn."""
        video = to_tensor(frames).contiguous()
        start, middle, end = video[:, 0], video[:, int(shown)], video[:, -1]
        self.critic.clip()
        losses: dict[str, Tensor] = {}
        with torch.set_grad_enabled(not critics_turn):
            layers = self.generator.read(start, end)
            shift = layers.outline.shift[:, None]
            whole_clip = Interval(0 * shift, shift, 0 * shift, shift.new_ones(1), shown[None] / (FRAMES - 1))
            motion = Motion(*(field[:, 0] for field in self._move(layers, whole_clip, 1)))
            if self.published or critics_turn:
                drawn = self.generator.draw(layers, motion)
            else:
                losses, drawn = self._added_losses(layers, motion, video, int(shown))
        made = torch.stack([start, drawn, end], 2)
        if critics_turn:
            fake, real = self.critic(torch.cat([made, torch.stack([start, middle, end], 2)])).float().chunk(2)
            return {"critic": fake.mean() - real.mean()}
        frozen = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        return {**losses, "adversarial": -CRITIC_WEIGHT * functional_call(self.critic, frozen, made).float().mean()}

    def _move(self, layers: Layers, gap: Interval, draws: int) -> Motion:
        latent = torch.randn(len(layers.own), draws, LATENT).to(self.device)
        return self.generator.transforms.forward(layers.outline, gap, latent)

    def _added_losses(
        self, layers: Layers, motion: Motion, video: Tensor, shown: int
    ) -> tuple[dict[str, Tensor], Tensor]:
        """They need the true middle frames, but no labels. Also gives the image that they score."""
        covers, shift = layers.whole[:, :, -1:].detach(), layers.outline.shift
        found = [
            likely_shifts(covers, tinted(frame, layers.tint), torch.ones_like(covers[:1, :1]), cover(frame)[:, None], 1)
            for frame in video[:, 1:-1].unbind(1)
        ]
        path = torch.stack([0 * shift, *(shifts[:, :, 0] for shifts in found), shift], 1)
        area = covers.sum((2, 3, 4))
        energy = (self._energy(layers, path) * area / (area.sum(1, keepdim=True) + EMPTY)).sum(1).mean()

        # Drawn where the layers were found, so that a miss does not teach the masks to fade.
        drawn = self.generator.draw(layers, motion._replace(translation=path[:, shown]))
        arrived = composite(shifted(layers.own, shift.long()), motion.depth)
        images = {"middle": mse_loss(drawn, video[:, shown]), "end": mse_loss(arrived, video[:, -1])}
        return {"energy": ENERGY_WEIGHT * energy, **{k: IMAGE_WEIGHT * loss for k, loss in images.items()}}, drawn

    def _energy(self, layers: Layers, path: Tensor) -> Tensor:
        """(N, layers): the energy score of sampled translations in all GAPS of a path (N, FRAMES, layers, xy)."""
        times = GAPS.to(self.device).repeat_interleave(DRAWS, 0).T
        source, middle, target, far = (path[:, time] for time in times)
        passed, length, enclosing = (times[1:] - times[0]).abs()[..., None, None]
        bend = target - source.lerp(far, length / enclosing)
        gap = Interval(source, target, bend, length / (FRAMES - 1), passed / length)
        translation = self._move(layers, gap, times.shape[1]).translation
        misses = (translation - middle).unflatten(1, (-1, DRAWS)).transpose(2, 3)
        spread = torch.cdist(misses, misses).sum((3, 4)) / (DRAWS * (DRAWS - 1))
        return (misses.norm(dim=4).mean(3) - spread / 2).mean(1)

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
