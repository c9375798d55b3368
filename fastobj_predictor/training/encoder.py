"""The networks of the motion encoder and of the pre-classifier, and their training on the simulator."""

import dataclasses
import functools
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import digest, open_model
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.encoder import ENCODER, PRECLASSIFIER, SIDES
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.training.clips import footage_record
from fastobj_predictor.training.encoder_data import CROP_SCALE, IS_OBJECT, SHUTTER, make_examples
from fastobj_predictor.training.options import EncoderOptions
from fastobj_predictor.training.task import VALIDATION_SEED, Task

AT_ONCE = 128  # examples, in validation
VALIDATION_EXAMPLES = 20_000
# The convolutions' channels, size and stride; and the widths of the two hidden dense layers.
SHAPES = {
    ENCODER: (((16, 4, 2), (32, 3, 2), (32, 3, 1), (64, 3, 2)), (128, 96)),
    PRECLASSIFIER: (((16, 4, 2), (16, 3, 2)), (48, 32)),
}
STEPS = {ENCODER: 80_000, PRECLASSIFIER: 40_000}
CONTINUING_RATE = 4e-4  # low enough to keep what the weights have learned
FAINT_WEIGHT = 3.0  # the most that a faint streak counts for: shadows and noise outnumber it, and would drown it


class EncoderNetwork(nn.Module):
    """Convolutions over the crop, then dense layers that also get the crop's features."""

    def __init__(self, part: str, normalised: bool = True) -> None:
        """An exported network is not `normalised`: its batch normalisation is folded into the convolutions."""
        super().__init__()
        (convolutions, widths), channels, side = SHAPES[part], crops.CHANNELS, SIDES[part]
        self.convolutions = nn.Sequential()
        for after, size, stride in convolutions:
            convolution = nn.Conv2d(channels, after, size, stride, 1, bias=not normalised)
            self.convolutions.extend(
                [convolution, (nn.BatchNorm2d if normalised else nn.Identity)(after), nn.ReLU(True)]
            )
            channels, side = after, side // stride
        sizes = (channels * side**2 + crops.FEATURES, *widths, crops.OUTPUTS)
        self.dense = nn.ModuleList(nn.Linear(*pair) for pair in itertools.pairwise(sizes))

    def forward(self, images: Tensor, features: Tensor) -> Tensor:
        """Images are (N, side, side, channels)."""
        encoded = self.convolutions(images.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)
        hidden = self.dense[0](torch.cat([encoded, features.to(encoded.dtype)], 1)).float()
        with torch.autocast(features.device.type, enabled=False):  # sub-pixel outputs need more than 8 bits
            return self.dense[2](self.dense[1](hidden.relu()).relu())

    def layers(self) -> dict[str, Any]:
        """As `support.network.pack` takes them."""
        modules: list[Any] = list(self.convolutions)
        pairs = zip(modules[::3], modules[1::3])
        fused = [fuse_conv_bn_eval(layer, norm) if layer.bias is None else layer for layer, norm in pairs]
        arrays = {f"{n}.stride": np.array(layer.stride[0]) for n, layer in enumerate(fused)}
        for n, layer in enumerate([*fused, *self.dense]):
            arrays[f"{n}.weight"] = layer.weight.detach().movedim(1, -1).contiguous().numpy()
            arrays[f"{n}.bias"] = layer.bias.detach().numpy()
        return arrays

    def load_layers(self, arrays: dict[str, Array]) -> None:
        """The inverse of `layers`, for a network that is not normalised."""
        for n, layer in enumerate([*list(self.convolutions)[::3], *self.dense]):
            weight, bias = (torch.tensor(arrays[f"{n}.{name}"]) for name in ("weight", "bias"))
            layer.load_state_dict({"weight": weight.movedim(-1, 1), "bias": bias})


class EncoderTask(Task):
    """The paper's encoder losses (position, direction, speed, shutter), with radius and objectness added."""

    kind, peak_rate, max_gradient_norm, costly_batches = "streak", 3e-3, 5.0, False

    def __init__(self, part: str, options: EncoderOptions, seed: int, processes: int = 1) -> None:
        super().__init__()
        self.part, self.steps, self._options, self._seed, self._processes = part, STEPS[part], options, seed, processes
        network, self._settings = EncoderNetwork(part, not options.start), dataclasses.asdict(options)
        self._settings["footage"] = footage_record(options.footage)
        if options.start:
            model, self.peak_rate = open_model(options.start, self.kind), CONTINUING_RATE
            try:
                network.load_layers(model.weights(part))
            except (KeyError, IndexError, RuntimeError) as error:
                raise InputError(f"the {part} of {options.start} has other layers than this release trains") from error
            self._settings["start"] = digest(model.file(f"{part}.npz"))  # which weights, wherever they were kept
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @functools.cached_property
    def _data(self) -> dict[str, Tensor]:
        return self.tensors(
            make_examples(self.part, self._options.examples, self._seed, self._options.footage, self._processes)
        )

    @functools.cached_property
    def _validation(self) -> dict[str, Tensor]:
        count = min(VALIDATION_EXAMPLES, self._options.examples)
        return self.tensors(make_examples(self.part, count, VALIDATION_SEED, self._options.footage, self._processes))

    def settings(self) -> dict[str, Any]:
        return self._settings

    def optimizer(self, parameters: Any) -> torch.optim.Optimizer:
        return torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)

    def batch(self, rng: np.random.Generator, step: int) -> dict[str, Array]:
        """Which examples, and whether they are mirrored along and across. The examples stay on the device."""
        return {
            "chosen": rng.integers(self._options.examples, size=self._options.batch),
            "signs": rng.choice([-1, 1], 2),
        }

    def _examples(self, chosen: Tensor, signs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        labels, (along, across) = self._data["labels"][chosen], signs.tolist()
        labels[:, : crops.LOG_RADIUS] *= signs.repeat(3)
        cells = self._data["crops"].view(torch.int64)[chosen]  # a cell's eight channels as one word
        cells = cells.flip([1] * (across < 0) + [2] * (along < 0))
        return cells.view(torch.int8), self._data["features"][chosen], labels

    def _outputs(self, images: Tensor, features: Tensor) -> Tensor:
        exact = torch.bfloat16 if torch.is_autocast_enabled(images.device.type) else torch.float32
        return self.network(images.to(exact).mul_(1 / CROP_SCALE), features)

    def forward(self, chosen: Tensor, signs: Tensor) -> dict[str, Tensor]:
        images, features, labels = self._examples(chosen, signs)
        outputs = self._outputs(images, features)
        real = labels[:, IS_OBJECT]
        # The first feature is the log of the crop's contrast, over 16 levels.
        weight = 1 + real * (1.25 * torch.exp(-features[:, 0]) - 1).clamp(0, FAINT_WEIGHT - 1)
        objectness = functional.binary_cross_entropy_with_logits(outputs[:, crops.LOGIT], real, weight)
        errors, forward = _errors(outputs, labels)
        # The likelihood of a Laplace distribution teaches the error heads; the plain error teaches the rest.
        log_scale = outputs[:, crops.LOG_ERROR : crops.LOG_ERROR + 2].clamp(-6, 1)
        scale = (errors[:, :2].detach() * torch.exp(-log_scale) + log_scale).sum(1)
        geometry = torch.log(errors + 0.06).sum(1) + 0.3 * torch.log(errors[:, :2] + 0.02).sum(1)
        direction = functional.binary_cross_entropy_with_logits(outputs[:, crops.FORWARD], forward, reduction="none")
        shutter = (outputs[:, crops.SHUTTER] - labels[:, SHUTTER]).square()
        streak = 0.12 * geometry + 0.05 * scale + 0.1 * direction + 0.3 * shutter
        return {"object": 2 * objectness, "streak": (streak * real).mean()}

    def validate(self) -> dict[str, float]:
        data = self._validation
        pieces = zip(data["crops"].split(AT_ONCE), data["features"].split(AT_ONCE))
        outputs, labels = torch.cat([self._outputs(*piece) for piece in pieces]), data["labels"]
        real, called = labels[:, IS_OBJECT] > 0, outputs[:, crops.LOGIT] > 0
        errors, forward = (values[real] for values in _errors(outputs, labels))
        radius = crops.USUAL_RADIUS * labels[real, crops.LOG_RADIUS].exp()
        return {
            "recall": called[real].float().mean().item(),
            "precision": real[called].float().mean().nan_to_num().item(),
            "across_error_radii": (errors[:, 1] / radius).median().item(),
            "radius_error": errors[:, crops.LOG_RADIUS].median().item(),
            "direction_right": ((outputs[real, crops.FORWARD] > 0) == (forward > 0)).float().mean().item(),
            "shutter_error": (outputs[real, crops.SHUTTER] - labels[real, SHUTTER]).abs().median().item(),
        }

    def export(self, folder: Path) -> None:
        np.savez(folder / f"{self.part}.npz", **self.network.layers())


def _errors(outputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Absolute errors of the geometry, and whether time runs along the output's slope.

    As in the paper, velocity is direction times speed: the slope is scored whichever way round fits.
    """
    slope = slice(crops.SLOPE, crops.SLOPE + 2)
    truth = labels[:, : crops.LOG_RADIUS + 1].clone()
    forward = (outputs[:, slope].detach() * truth[:, slope]).sum(1) + 0.1 * truth[:, crops.SLOPE] > 0
    truth[:, slope] *= 2 * forward[:, None] - 1
    return (outputs[:, : crops.LOG_RADIUS + 1] - truth).abs(), forward.float()
