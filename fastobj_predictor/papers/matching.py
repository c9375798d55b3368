"""Proposes layers by colour and by phase correlation, which the generator's convolutions would be slow to find out."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

MAX_SHIFT_PX = 22  # on each axis; sprites go at most 20 from end to end
FAINT = 1e-3  # keeps empty frequencies and black pixels from being divided by zero
TINT_STEPS = 16  # on each channel, for counting how common a colour is
SAME_TINT = 0.03  # colours that differ by less on every channel, at full brightness, are one


class Proposal(NamedTuple):
    """All fields are (N, layers, ...)."""

    tint: Tensor
    """The layer's colour at full brightness."""
    shift: Tensor
    """From the start to the end, in pixels."""


def cover(images: Tensor) -> Tensor:
    """(..., 1, H, W): how much of each pixel is not the black background."""
    return images.amax(-3, keepdim=True)


def _tints(images: Tensor) -> Tensor:
    return images / cover(images).clamp(min=FAINT)


def tinted(images: Tensor, tint: Tensor) -> Tensor:
    """(N, layers, 1, H, W): the cover of images (N, C, H, W), where a layer's tint (N, layers, C) is nearest."""
    distance = (_tints(images)[:, None] - tint[..., None, None]).abs().amax(2, keepdim=True)
    return cover(images)[:, None] * (distance == distance.amin(1, keepdim=True))


def _common_tints(images: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(N, count, C): colours that are common and far apart. Only the first few (N, 1) may be different ones."""
    tints, weights = _tints(images).flatten(2), cover(images).flatten(1)
    places = TINT_STEPS ** torch.arange(tints.shape[1], device=tints.device)[:, None]
    bins = ((tints * (TINT_STEPS - 1)).round().long() * places).sum(1)
    areas = weights.new_zeros(len(bins), TINT_STEPS ** len(places)).scatter_add(1, bins, weights)
    commonness, distance = weights * areas.gather(1, bins), torch.ones_like(weights)
    chosen, scores = [], []
    for _ in range(count):
        score, pixel = (commonness * distance * (distance > SAME_TINT)).max(1)
        chosen.append(tints.take_along_dim(pixel[:, None, None], 2))
        scores.append(score)
        distance = distance.minimum((tints - chosen[-1]).abs().amax(1))
    return torch.cat(chosen, 2).mT, (torch.stack(scores, 1) > 0).sum(1, keepdim=True).clamp(min=1)


def propose(start: Tensor, end: Tensor, count: int) -> Proposal:
    """A layer for each of the commonest colours. Layers that are left over try further shifts of the same colours."""
    tint, colours = _common_tints(torch.cat([start, end], 2), count)
    layer = torch.arange(count, device=start.device)
    tint = tint.take_along_dim((layer % colours)[..., None], 1)
    shifts = likely_shifts(tinted(start, tint), tinted(end, tint), cover(start)[:, None], cover(end)[:, None], count)
    return Proposal(tint, shifts.take_along_dim((layer // colours)[..., None, None], 2)[:, :, 0])


def likely_shifts(first: Tensor, second: Tensor, first_all: Tensor, second_all: Tensor, count: int) -> Tensor:
    """(..., count, xy): the shifts that best carry one cover (..., 1, side, side) onto another, best first.

    `first_all` and `second_all` are the covers of the whole images. A pixel may land on another thing, which then
    hides it, but not on the background.
    """
    side = first.shape[-1]
    covers = (first, second, first_all, second_all)
    a, b, a_all, b_all = (torch.fft.rfft2(image.detach().float().squeeze(-3)) for image in covers)
    area = (a[..., :1, :1] + b[..., :1, :1]).real + FAINT
    phase = a.conj() * b
    # The second term is the share of both covers that lands on anything.
    spectrum = phase / (phase.abs() + FAINT) + (a.conj() * b_all + a_all.conj() * b) / area
    near = torch.arange(-MAX_SHIFT_PX, MAX_SHIFT_PX + 1, device=first.device) % side
    score = torch.fft.irfft2(spectrum)[..., near, :][..., near]
    if count > 1:
        score = score.masked_fill(score < max_pool2d(score, 3, 1, 1), -torch.inf)
    index = score.flatten(-2).topk(count).indices
    return torch.stack([index % len(near), index // len(near)], -1) - MAX_SHIFT_PX


def shifted(layers: Tensor, shifts: Tensor) -> Tensor:
    """Each of the layers (N, layers, C, H, W), moved by whole pixels (N, layers, xy), round the edges."""
    pairs = zip(layers.flatten(0, 1), shifts.flatten(0, 1).tolist())
    return torch.stack([layer.roll((y, x), (1, 2)) for layer, (x, y) in pairs]).view(layers.shape)
