"""The second paper's generator and critic. Images are (N, C, 64, 64), from 0 to 1, of things on black."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample, interpolate, leaky_relu

from fastobj_predictor.papers.future_networks import LEAK
from fastobj_predictor.papers.inbetween_transforms import CODE, Motion, Outline, Transforms
from fastobj_predictor.papers.matching import cover, propose, shifted, tinted
from fastobj_predictor.papers.sprites import SIDE_PX

LAYERS = 3  # affine transforms, each with its mask
WIDTHS = (16, 32, 32, 32)  # of the encoder; the last, at 4x4, is the code
# Where the masks start out, as logits. A layer avoids the pixels that its shift does not explain, takes from the end
# only what is hidden at the start, and makes up little.
MISMATCH_GAIN, HIDDEN_GAIN, BORROW_BIAS, GUESS_BIAS = 3.0, 12.0, -5.0, -1.0
EMPTY = 1e-3  # less cover than this is nothing
CRITIC_CLIP = 0.05


class Layers(NamedTuple):
    """The start image, taken apart by the masks. All fields are (N, LAYERS, ...)."""

    own: Tensor
    """Each layer's share of the start image, with its cover as one more channel."""
    whole: Tensor
    """The same, with what is hidden in the start image taken from the end, or guessed."""
    tint: Tensor
    outline: Outline


def _with_cover(image: Tensor) -> Tensor:
    return torch.cat([image, cover(image)], -3)


def composite(layers: Tensor, depth: Tensor) -> Tensor:
    """One image from layers (N, LAYERS, C + 1, H, W). Where they overlap, the one of larger depth is in front."""
    covers = layers[:, :, -1:]
    in_front = (depth[:, None] - depth[..., None]).sigmoid() * (1 - torch.eye(depth.shape[1], device=depth.device))
    seen = torch.ones_like(covers)
    for other, hides in zip(covers.unbind(1), in_front.unbind(2)):
        seen = seen * (1 - other[:, None] * hides[..., None, None, None])
    mixed = (layers * seen).sum(1)
    return mixed[:, :-1] * (covers.sum(1).clamp(max=1) / (mixed[:, -1:] + EMPTY**2))


def _outline(whole: Tensor, hidden: Tensor, code: Tensor, shift: Tensor) -> Outline:
    """Measures covers (N, LAYERS, H, W): all of each layer, and its part that is hidden in one of the images."""
    solid = whole > 0.5
    spans = torch.stack([solid.any(2), solid.any(3)], 2).float()
    low, high = spans.argmax(3), SIDE_PX - spans.flip(3).argmax(3)
    area = whole.sum((2, 3)) + EMPTY
    shares = torch.stack([area / (high - low).prod(2), (hidden * whole).sum((2, 3)) / area], 2)
    return Outline(code, low.float(), high.float(), shift.float(), shares)


class Generator(nn.Module):
    """A scenario encoder of four convolutions, three transposed ones for masks, and dense layers for transforms."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.encoder = nn.ModuleList(nn.Conv2d(*pair, 4, 2, 1) for pair in pairwise((2 * channels + 2, *WIDTHS)))
        self.masks = nn.ModuleList(nn.ConvTranspose2d(*pair, 4, 2, 1) for pair in pairwise((*WIDTHS[2::-1], 3)))
        self.transforms = Transforms()
        for layer in self.encoder:
            nn.init.kaiming_normal_(layer.get_parameter("weight"), LEAK)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def read(self, start: Tensor, end: Tensor) -> Layers:
        """Encode the start and the difference image once for each layer, with that layer's shift taken out."""
        tint, shift = propose(start, end, LAYERS)
        at_start, at_end = tinted(start, tint), shifted(tinted(end, tint), -shift)
        start, end = (_with_cover(image)[:, None].expand(-1, LAYERS, -1, -1, -1) for image in (start, end))
        end = shifted(end, -shift)
        difference = (end - start)[:, :, :-1]
        other_at_start, other_at_end = start[:, :, -1:] - at_start, end[:, :, -1:] - at_end
        unseen = other_at_start * other_at_end
        features = torch.cat([start[:, :, :-1], difference, at_start.maximum(at_end), unseen], 2).flatten(0, 1)
        levels = [features.contiguous(memory_format=torch.channels_last)]
        for layer in self.encoder:
            levels.append(leaky_relu(layer(levels[-1]), LEAK))
        code = levels.pop()
        features = interpolate(code, scale_factor=2)
        for layer in self.masks:
            features = layer(leaky_relu(features, LEAK) + levels.pop())
        belongs, borrows, guesses = features.float().contiguous().unflatten(0, (-1, LAYERS)).chunk(3, 2)

        mismatch = difference.abs().amax(2, keepdim=True)
        # No layer takes a pixel of another's colour, whatever its mask says.
        own = start * (belongs - MISMATCH_GAIN * mismatch).masked_fill(other_at_start > 0, -torch.inf).softmax(1)
        borrowed = (borrows + BORROW_BIAS + HIDDEN_GAIN * other_at_start).sigmoid() * (other_at_end == 0)
        whole = own.lerp(end, borrowed)
        whole = whole.lerp(_with_cover(tint[..., None, None]), unseen * (guesses + GUESS_BIAS).sigmoid())
        hidden = (other_at_start + other_at_end)[:, :, 0]
        outline = _outline(whole[:, :, -1].detach(), hidden, code.float().reshape(-1, LAYERS, CODE), shift)
        return Layers(own, whole, tint, outline)

    def draw(self, layers: Layers, motion: Motion) -> Tensor:
        """The image after a motion (N, ...). The masks move with their transforms, which keeps shapes whole."""
        with torch.autocast(motion.depth.device.type, enabled=False):
            moved = (layers.outline.low + layers.outline.high - SIDE_PX) / 2 + motion.translation
            offset = (motion.deformation @ moved[..., None] - motion.translation[..., None]) / (SIDE_PX / 2)
            inverse = torch.cat([torch.eye(2, device=moved.device) - motion.deformation, offset], 3).flatten(0, 1)
            whole = layers.whole.expand(len(moved), -1, -1, -1, -1)
            images = whole.flatten(0, 1)
            warped = grid_sample(images, affine_grid(inverse, list(images.shape), False), align_corners=False)
            return composite(warped.view(whole.shape), motion.depth)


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
