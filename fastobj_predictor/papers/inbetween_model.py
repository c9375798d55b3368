"""The second paper's model at work: the middle frame first, then the middle of each half."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.papers.inbetween_networks import Generator
from fastobj_predictor.papers.inbetween_transforms import LATENT, Interval, Motion
from fastobj_predictor.papers.sprites import SIDE_PX
from fastobj_predictor.papers.tensors import load_weights, to_images, to_tensor
from fastobj_predictor.support.arrays import Image

KIND, PART = "inbetween", "generator"
CHANNELS = {"shapes": 3, "mnist": 1}
MAX_FRAMES, MAX_SAMPLES = 127, 64


@torch.no_grad()
def infer(generator: Generator, start: Image, end: Image, frames: int, samples: int, seed: int) -> Image:
    """(samples, frames, H, W, C) between two images (H, W, C), which are taken for the ends of a whole clip."""
    device, random = next(generator.parameters()).device, torch.Generator().manual_seed(seed)
    last = frames + 1
    # Read once, so that every frame is drawn from the given pixels, and no flaw of one frame is passed to the next.
    layers = generator.read(to_tensor(start, device)[None], to_tensor(end, device)[None])
    shift = layers.outline.shift[:, None]
    places, video = {0: 0 * shift, last: shift}, {}

    def fill(source: int, target: int, bend: Tensor) -> None:
        length = abs(target - source)
        if length < 2:
            return
        middle = (source + target) // 2
        timing = (shift.new_full([1], x) for x in (length / last, abs(middle - source) / length))
        gap = Interval(places[source], places[target], bend, *timing)
        latent = torch.randn(1, samples, LATENT, generator=random).to(device)
        motion = generator.transforms(layers.outline, gap, latent)
        places[middle] = motion.translation
        # Whole pixels, as in the data, which keeps the edges sharp.
        motion = Motion(*(field[0] for field in motion._replace(translation=motion.translation.round())))
        video[middle] = to_images(generator.draw(layers, motion))
        for outer in (source, target):
            fill(outer, middle, places[middle] - gap.even())

    fill(0, last, 0 * shift)
    return np.stack([video[time] for time in range(1, last)], 1)


class InbetweenModel:
    """A trained generator: `shapes`, `mnist`, or a folder from `fastobj train inbetween`."""

    def __init__(self, name: str | Path) -> None:
        self.folder = open_model(name, KIND)
        data = str(self.folder.parts[PART].settings.get("data")) if PART in self.folder.parts else ""
        if data not in CHANNELS:
            raise InputError(f"the model {name} has no generator for {' or '.join(CHANNELS)}")
        self.data, self.generator = data, Generator(CHANNELS[data]).eval()
        load_weights(self.generator, self.folder, PART)

    def sample(self, start: Image, end: Image, frames: int, samples: int, seed: int = 0) -> Image:
        """RGB (samples, frames, H, W, 3) between two RGB images. The digit model sees and draws their grey."""
        for image in (start, end):
            if image.shape != (SIDE_PX, SIDE_PX, 3) or image.dtype != "uint8":
                given = f"{'x'.join(map(str, (*image.shape[1::-1], *image.shape[2:])))} {image.dtype}"
                raise InputError(f"the model {self.folder.path.name} takes {SIDE_PX}x{SIDE_PX}x3 uint8, not {given}")
        for name, value, most in (("frames", frames, MAX_FRAMES), ("samples", samples, MAX_SAMPLES)):
            if not 1 <= value <= most:
                raise InputError(f"{name} must be from 1 to {most}, not {value}")
        if self.generator.channels == 3:
            return infer(self.generator, start, end, frames, samples, seed)
        start, end = (image.mean(2, keepdims=True).round().astype("uint8") for image in (start, end))
        return infer(self.generator, start, end, frames, samples, seed).repeat(3, axis=-1)
