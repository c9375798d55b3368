"""The second paper's generator and critic. Pictures are (N, C, 64, 64), from 0 to 1, of things on black."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample, interpolate, leaky_relu

from fastobj_predictor.papers.future_networks import LEAK, dense
from fastobj_predictor.papers.matching import MAX_SHIFT_PX, likely_shifts, shifted
from fastobj_predictor.simulation.sprites import SIDE_PX

LAYERS = 3  # affine transforms, each with its mask
CODE, INSPIRATION = 512, 100  # the paper's sizes of the scenario code and the random code
WIDTHS = (16, 32, 32, 32)  # of the encoder; the last, at 4x4, is the code
HIDDEN = 384
# Scales that bring the dense layers' inputs and outputs to the size at which they learn best.
CODE_GAIN, INSPIRATION_GAIN, GEOMETRY_GAIN = 0.05, 0.15, 5.0
DETOUR_PX, DEFORMATION = 4.0, 0.005
MISMATCH_GAIN = 3.0  # a mask starts out avoiding the pixels that its layer's shift does not explain
BORROW_BIAS = -3.0  # and taking next to nothing from the end picture
EMPTY = 1e-3  # less cover than this is nothing
CRITIC_CLIP = 0.05


class Layers(NamedTuple):
    """The start picture, taken apart by the masks. All fields are (N, LAYERS, ...)."""

    own: Tensor
    """Each layer's share of the start picture, with its cover as one more channel."""
    whole: Tensor
    """The same, with what is hidden in the start picture taken from the end."""
    code: Tensor
    centre: Tensor
    shift: Tensor
    """From the start to the end, in pixels."""


class Motion(NamedTuple):
    """An affine transform about each layer's centre. All fields are (..., LAYERS, ...)."""

    translation: Tensor
    deformation: Tensor
    """Its 2x2 part, less the identity."""
    depth: Tensor
    """Where layers overlap, the larger is in front."""


def _with_cover(picture: Tensor) -> Tensor:
    return torch.cat([picture, picture.amax(-3, keepdim=True)], -3)


def composite(layers: Tensor, depth: Tensor) -> Tensor:
    """One picture from layers (N, LAYERS, C + 1, H, W)."""
    mixed = (layers * depth.softmax(1)[..., None, None, None]).sum(1)
    return mixed[:, :-1] * (layers[:, :, -1:].sum(1).clamp(max=1) / (mixed[:, -1:] + EMPTY**2))


class Generator(nn.Module):
    """A scenario encoder of four convolutions, three transposed ones for masks and two dense layers for transforms."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.encoder = nn.ModuleList(nn.Conv2d(*pair, 4, 2, 1) for pair in pairwise((2 * channels, *WIDTHS)))
        self.masks = nn.ModuleList(nn.ConvTranspose2d(*pair, 4, 2, 1) for pair in pairwise((*WIDTHS[2::-1], 2)))
        self.transforms = dense(CODE + INSPIRATION + 8, HIDDEN, 7)
        for layer in self.encoder:
            nn.init.kaiming_normal_(layer.get_parameter("weight"), LEAK)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def read(self, start: Tensor, end: Tensor) -> Layers:
        """Encode the start and the difference picture once for each layer, with that layer's shift taken out."""
        shift = likely_shifts(start, end, LAYERS)
        start, end = (_with_cover(picture)[:, None].expand(-1, LAYERS, -1, -1, -1) for picture in (start, end))
        end = shifted(end, -shift)
        difference = (end - start)[:, :, :-1]
        features = torch.cat([start[:, :, :-1], difference], 2).flatten(0, 1)
        levels = [features.contiguous(memory_format=torch.channels_last)]
        for layer in self.encoder:
            levels.append(leaky_relu(layer(levels[-1]), LEAK))
        code = levels.pop()
        features = interpolate(code, scale_factor=2)
        for layer in self.masks:
            features = layer(leaky_relu(features, LEAK) + levels.pop())
        belongs, borrows = features.float().contiguous().unflatten(0, (-1, LAYERS)).chunk(2, 2)
        own = start * (belongs - MISMATCH_GAIN * difference.abs().amax(2, keepdim=True)).softmax(1)
        cover = own[:, :, -1].detach()
        pixels = torch.arange(SIDE_PX, device=cover.device) - (SIDE_PX - 1) / 2
        centre = (torch.stack([cover.sum(2), cover.sum(3)], 2) * pixels).sum(3) / (cover.sum((2, 3))[..., None] + EMPTY)
        whole = own.lerp(end, (borrows + BORROW_BIAS).sigmoid())
        return Layers(own, whole, code.float().reshape(-1, LAYERS, CODE), centre, shift)

    def move(self, layers: Layers, span: Tensor, fraction: Tensor, inspiration: Tensor) -> Motion:
        """A motion (N, K, ...) for each random code (N, K, 100).

        `span` is the time from start to end, as a share of a whole clip; `fraction` is how much of it has passed.
        """
        span, fraction = (value[:, None, None].expand(-1, LAYERS, 1) for value in (span, fraction))
        half = SIDE_PX / 2
        geometry = [layers.centre / half, (layers.centre + layers.shift) / half, layers.shift / MAX_SHIFT_PX]
        scenario = [CODE_GAIN * layers.code, GEOMETRY_GAIN * torch.cat([*geometry, span - 0.75, fraction - 0.5], 2)]
        # The layers share their weights, so each reads the random code in another order, to move on its own.
        random = torch.stack([inspiration.roll(index, 2) for index in range(LAYERS)], 2)
        inputs = [torch.cat(scenario, 2)[:, None].expand(*random.shape[:3], -1), INSPIRATION_GAIN * random]
        with torch.autocast(span.device.type, enabled=False):
            detour, deformation, depth = self.transforms(torch.cat(inputs, 3)).split([2, 4, 1], 3)
        translation = (fraction * layers.shift)[:, None] + DETOUR_PX * span[:, None] * detour
        return Motion(translation, DEFORMATION * deformation.unflatten(3, (2, 2)), 4 * depth[..., 0].tanh())

    def draw(self, layers: Layers, motion: Motion) -> Tensor:
        """The picture after a motion (N, ...). The masks move with their transforms, which keeps shapes whole."""
        with torch.autocast(motion.depth.device.type, enabled=False):
            moved = layers.centre + motion.translation
            offset = (motion.deformation @ moved[..., None] - motion.translation[..., None]) / (SIDE_PX / 2)
            inverse = torch.cat([torch.eye(2, device=moved.device) - motion.deformation, offset], 3).flatten(0, 1)
            pictures = layers.whole.flatten(0, 1)
            warped = grid_sample(pictures, affine_grid(inverse, list(pictures.shape), False), align_corners=False)
            return composite(warped.view(layers.whole.shape), motion.depth)


class Critic(nn.Sequential):
    """Scores start, middle and end (N, C, 3, H, W) by convolutions over space and time. Real ones score higher."""

    def __init__(self, channels: int) -> None:
        super().__init__(
            nn.Conv3d(channels, 16, (2, 4, 4), (1, 4, 4)),
            nn.LeakyReLU(LEAK),
            nn.Conv3d(16, 32, (2, 4, 4), (1, 2, 2), (0, 1, 1)),
            nn.LeakyReLU(LEAK),
            nn.Conv3d(32, 32, (1, 4, 4), (1, 2, 2), (0, 1, 1)),
            nn.LeakyReLU(LEAK),
            nn.Flatten(),
            nn.Linear(32 * (SIDE_PX // 16) ** 2, 1),
        )

    @torch.no_grad()
    def clip(self) -> None:
        """The Wasserstein GAN's bound on the critic's slope."""
        for weight in self.parameters():
            weight.clamp_(-CRITIC_CLIP, CRITIC_CLIP)
