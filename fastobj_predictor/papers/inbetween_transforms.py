"""The second paper's dense layers: from the scenario code and a random code to each layer's affine transform."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fastobj_predictor.papers.future_networks import dense
from fastobj_predictor.papers.sprites import SIDE_PX

CODE, LATENT = 512, 100  # the paper's sizes of the scenario code and the random code
# What each is brought down to: among hundreds of inputs, the few on geometry would be slow to count.
GIST, LATENT_NOISE = 8, 4
HIDDEN = 128
# Scales that bring the inputs and outputs to the size at which they learn best.
CODE_GAIN, SHARE_GAIN, DEPTH_GAIN = 0.05, 4.0, 8.0
DETOUR_PX, LENGTH_PX, DEFORMATION = 4.0, 8.0, 0.002


class Outline(NamedTuple):
    """What the transforms know of the layers. All fields are (N, layers, ...), and lengths are x and y in pixels."""

    code: Tensor
    low: Tensor
    high: Tensor
    """The corners of its box in the start image."""
    shift: Tensor
    """From the start to the end."""
    shares: Tensor
    """How much of its box it fills, and how much of it is hidden."""


class Interval(NamedTuple):
    """A stretch of time between two known states. All fields broadcast to (N, K, layers, ...)."""

    source: Tensor
    target: Tensor
    """The translations at its two ends."""
    bend: Tensor
    """How far off the even, straight path the middle of the enclosing gap lay. Zero for the whole clip."""
    span: Tensor
    """Its length, as a share of the whole clip."""
    fraction: Tensor
    """How much of it has passed at the frame that is asked for."""

    def even(self) -> Tensor:
        """The translation at that frame, at constant velocity."""
        return self.source.lerp(self.target, self.fraction)


class Motion(NamedTuple):
    """An affine transform about each layer's centre. All fields are (..., layers, ...)."""

    translation: Tensor
    deformation: Tensor
    """Its 2x2 part, less the identity."""
    depth: Tensor
    """Where layers overlap, the larger is in front."""


class Transforms(nn.Module):
    """All layers share the weights."""

    def __init__(self) -> None:
        super().__init__()
        self.gist, self.order = nn.Linear(CODE, GIST), dense(GIST + 6, HIDDEN, 1)
        self.affine = dense(GIST + LATENT_NOISE + 14, HIDDEN, HIDDEN, HIDDEN, 6)

    def forward(self, outline: Outline, gap: Interval, latent: Tensor) -> Motion:
        """A motion (N, K, layers, ...) for each random code (N, K, 100)."""
        with torch.autocast(latent.device.type, enabled=False):
            appearance = torch.cat([self.gist(CODE_GAIN * outline.code), SHARE_GAIN * (outline.shares - 0.5)], 2)
            distance = outline.shift.abs()
            depth = self.order(torch.cat([appearance, distance.clamp(max=2), distance / LENGTH_PX], 2))

            # Mirrored so that the nearer wall of each axis is at zero, which makes four cases one.
            before, after = outline.low[:, None], SIDE_PX - outline.high[:, None]
            mirror = torch.where(before + gap.source + gap.target < after, 1.0, -1.0)
            wall = torch.where(mirror > 0, before, after)
            travel = mirror * (gap.target - gap.source) / gap.span
            room = [(wall + mirror * end) / gap.span / LENGTH_PX for end in (gap.source, gap.target)]
            geometry = [*(x.clamp(max=3) - 1.5 for x in room), travel / LENGTH_PX, travel.clamp(-1, 1)]
            timing = [mirror * gap.bend / DETOUR_PX, SHARE_GAIN * (gap.span - 0.75), SHARE_GAIN * (gap.fraction - 0.5)]
            # Each layer reads its own stretch of the random code, to move on its own.
            stretches = latent.unflatten(2, (LATENT_NOISE, -1)).tensor_split(appearance.shape[1], 3)
            noise = torch.stack([x.sum(3) / x.shape[3] ** 0.5 for x in stretches], 2)
            inputs = [x.expand(*noise.shape[:3], -1) for x in (appearance[:, None], noise, *geometry, *timing)]
            detour, deformation = self.affine(torch.cat(inputs, 3)).split([2, 4], 3)
        even = gap.even()
        return Motion(
            # No detour takes a layer out of the image.
            (even + DETOUR_PX * gap.span * mirror * detour).clamp(even.minimum(-before), even.maximum(after)),
            DEFORMATION * deformation.tanh().unflatten(3, (2, 2)),
            DEPTH_GAIN * depth[:, None, :, 0].expand(noise.shape[:3]),
        )
