"""The motion encoder's network, and its training on the simulator."""

import functools
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fastobj_predictor.arrays import Array
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.encoder import FILE
from fastobj_predictor.training.encoder_data import CROP_SCALE, IS_OBJECT, SHUTTER, make_examples
from fastobj_predictor.training.task import Task

BATCH = 128
VALIDATION_EXAMPLES = 8000
VALIDATION_SEED = 2**32  # beyond any seed that training takes


class EncoderNetwork(nn.Module):
    """Convolutions over the crop, then dense layers that also get the crop's facts."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, size, stride in ((crops.CHANNELS, 16, 4, 2), (16, 32, 3, 2), (32, 32, 3, 1), (32, 64, 3, 2)):
            layers += [nn.Conv2d(before, after, size, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True)]
        self.convolutions = nn.Sequential(*layers, nn.Flatten())
        self.summary, self.facts = nn.Linear(64 * (crops.SIDE // 8) ** 2, 128), nn.Linear(crops.FACTS, 128)
        self.heads = nn.Sequential(nn.ReLU(), nn.Linear(128, 96), nn.ReLU(), nn.Linear(96, crops.OUTPUTS))

    def forward(self, pictures: Tensor, facts: Tensor) -> Tensor:
        hidden = self.summary(self.convolutions(pictures)) + self.facts(facts)
        with torch.autocast(facts.device.type, enabled=False):  # sub-pixel outputs need more than 8 bits
            return self.heads(hidden.float())


def export_encoder(network: EncoderNetwork, folder: Path) -> None:
    """Write the network as the pipeline loads it."""
    example = (torch.zeros(2, crops.CHANNELS, crops.SIDE, crops.SIDE), torch.zeros(2, crops.FACTS))
    names: dict[str, Any] = {"input_names": ["crops", "facts"], "output_names": ["outputs"]}
    batched = {name: {0: "batch"} for name in ("crops", "facts", "outputs")}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the exporter that needs no further packages calls itself deprecated
        torch.onnx.export(
            network, example, str(folder / FILE), dynamic_axes=batched, opset_version=13, dynamo=False, **names
        )


class EncoderTask(Task):
    """The paper's encoder losses (position, direction, speed, shutter), with radius and objectness added."""

    kind, part, steps = "streak", "encoder", 72_000
    peak_rate, max_gradient_norm = 3e-3, 5.0

    def __init__(self, examples: int, seed: int) -> None:
        super().__init__()
        self.network = EncoderNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._examples, self._seed = examples, seed

    @functools.cached_property
    def _data(self) -> dict[str, Array]:
        return make_examples(self._examples, self._seed)

    @functools.cached_property
    def _validation(self) -> dict[str, Array]:
        return make_examples(min(VALIDATION_EXAMPLES, self._examples), VALIDATION_SEED)

    def settings(self) -> dict[str, Any]:
        return {"examples": self._examples}

    def optimizer(self, parameters: Any) -> torch.optim.Optimizer:
        return torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)

    def batch(self, rng: np.random.Generator, step: int) -> dict[str, Array]:
        """Random examples, mirrored along either axis."""
        chosen = rng.integers(self._examples, size=BATCH)
        along, across = rng.choice([-1, 1], 2)
        labels = self._data["labels"][chosen]
        labels[:, : crops.LOG_RADIUS] *= np.tile([along, across], 3)
        cells = self._data["crops"].view(np.int64)[chosen][:, ::across, ::along]  # a cell's eight channels as one word
        return {"pictures": cells.copy().view(np.int8), "facts": self._data["facts"][chosen], "labels": labels}

    def _outputs(self, pictures: Tensor, facts: Tensor) -> Tensor:
        exact = torch.bfloat16 if torch.is_autocast_enabled(pictures.device.type) else torch.float32
        return self.network(pictures.permute(0, 3, 1, 2).to(exact).mul_(1 / CROP_SCALE), facts)

    def forward(self, pictures: Tensor, facts: Tensor, labels: Tensor) -> dict[str, Tensor]:
        outputs = self._outputs(pictures, facts)
        real = labels[:, IS_OBJECT]
        objectness = functional.binary_cross_entropy_with_logits(outputs[:, crops.LOGIT], real)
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
        data = self.tensors(self._validation)
        pieces = zip(data["crops"].split(BATCH), data["facts"].split(BATCH))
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
        export_encoder(self.network, folder)


def _errors(outputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Absolute errors of the geometry, and whether time runs along the output's slope.

    As in the paper, velocity is direction times speed: the slope is scored whichever way round fits.
    """
    slope = slice(crops.SLOPE, crops.SLOPE + 2)
    truth = labels[:, : crops.LOG_RADIUS + 1].clone()
    forward = ((outputs[:, slope].detach() + outputs.new_tensor([0.1, 0])) * truth[:, slope]).sum(1) > 0
    truth[:, slope] *= 2 * forward[:, None] - 1
    return (outputs[:, : crops.LOG_RADIUS + 1] - truth).abs(), forward.float()
