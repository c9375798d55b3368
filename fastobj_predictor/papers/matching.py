"""Phase correlation. It tells the generator where to look, which its convolutions would be slow to find out."""

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

MAX_SHIFT_PX = 22  # on each axis; sprites go at most 20 from end to end
FAINT = 1e-3  # of a spectrum; keeps empty frequencies from being divided by zero


def likely_shifts(first: Tensor, second: Tensor, count: int) -> Tensor:
    """(..., count, xy): the shifts that carry most of `first` onto `second`, both (..., C, side, side), best first."""
    side = first.shape[-1]
    spectrum = (torch.fft.rfft2(first.detach().float()).conj() * torch.fft.rfft2(second.detach().float())).sum(-3)
    near = torch.arange(-MAX_SHIFT_PX, MAX_SHIFT_PX + 1, device=first.device) % side
    score = torch.fft.irfft2(spectrum / (spectrum.abs() + FAINT))[..., near, :][..., near]
    if count > 1:
        score = score.masked_fill(score < max_pool2d(score, 3, 1, 1), -torch.inf)
    index = score.flatten(-2).topk(count).indices
    return torch.stack([index % len(near), index // len(near)], -1) - MAX_SHIFT_PX


def shifted(layers: Tensor, shifts: Tensor) -> Tensor:
    """Each of the layers (N, layers, C, H, W), moved by whole pixels (N, layers, xy), round the edges."""
    pairs = zip(layers.flatten(0, 1), shifts.flatten(0, 1).tolist())
    return torch.stack([layer.roll((y, x), (1, 2)) for layer, (x, y) in pairs]).view(layers.shape)
