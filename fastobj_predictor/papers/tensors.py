"""Between NumPy and torch."""

import torch
from torch import Tensor, nn

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import ModelFolder
from fastobj_predictor.support.arrays import Image


def to_tensor(images: Image | Tensor, device: torch.device | None = None) -> Tensor:
    """(..., H, W, C) bytes to (..., C, H, W) from 0 to 1."""
    return (torch.asarray(images, device=device, copy=True) / 255).movedim(-1, -3)


def to_images(images: Tensor) -> Image:
    """The inverse of `to_tensor`."""
    return (255 * images.clamp(0, 1)).round().byte().movedim(-3, -1).contiguous().cpu().numpy()


def load_weights(module: nn.Module, folder: ModelFolder, part: str) -> None:
    """Fill a module from a part of a model."""
    try:
        module.load_state_dict({name: torch.from_numpy(value) for name, value in folder.weights(part).items()})
    except RuntimeError as error:
        raise InputError(f"{part}.npz in {folder.path} does not fit the network") from error
