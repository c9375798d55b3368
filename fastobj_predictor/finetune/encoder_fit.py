"""L_EF: the encoder's dense heads learn to give the streaks from which the decoder redraws the footage."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from fastobj_predictor.finetune.descent import descend
from fastobj_predictor.finetune.reconstruction import reconstruction_errors
from fastobj_predictor.finetune.recording import Example
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.decoder import RADIUS
from fastobj_predictor.perception.detection import GEOMETRY, unpacked
from fastobj_predictor.perception.encoder import ENCODER, SIDES
from fastobj_predictor.support import network
from fastobj_predictor.support.arrays import Array

STEPS, BATCH, RATE = 400, 48, 4e-4


def fit_encoder(weights: Mapping[str, Array], examples: Sequence[Example]) -> dict[str, Array]:
    """The encoder's weights, with its geometry fitted.

    Footage without labels says nothing of what is an object, so the hidden layer is doubled: the geometry gets a copy
    to change, and the other outputs stay exactly as they were.
    """
    layers = sum(name.endswith(".weight") for name in weights)
    heads = [f"{n}.{kind}" for n in (layers - 2, layers - 1) for kind in ("weight", "bias")]
    frozen = {name: values for name, values in weights.items() if name not in heads}
    first, first_bias, last, last_bias = (weights[name] for name in heads)
    shaping, judging = last[:GEOMETRY].any(0), last[GEOMETRY:].any(0)
    own = [first[shaping], first_bias[shaping], last[:GEOMETRY, shaping], last_bias[:GEOMETRY]]
    inputs = _inputs(frozen, first.shape[1], examples)
    own = _fit([torch.tensor(values, requires_grad=True) for values in own], inputs, examples)

    both = np.zeros((crops.OUTPUTS, shaping.sum() + judging.sum()), np.float32)
    both[:GEOMETRY, : shaping.sum()], both[GEOMETRY:, shaping.sum() :] = own[2], last[GEOMETRY:, judging]
    hidden = np.vstack([own[0], first[judging]]), np.append(own[1], first_bias[judging])
    return frozen | dict(zip(heads, (*hidden, both, np.append(own[3], last_bias[GEOMETRY:]))))


def _inputs(frozen: Mapping[str, Array], width: int, examples: Sequence[Example]) -> Tensor:
    """What the frozen layers hand to the heads."""
    layers = network.pack(frozen, SIDES[ENCODER], crops.CHANNELS, crops.FEATURES, width)
    rows = [network.run(layers, seen.crop[None].astype(np.float32), seen.features[None]) for seen in examples]
    return torch.from_numpy(np.vstack(rows)).relu()


def _geometry(boxes: Array, outputs: Array) -> Array:
    return np.array([one[:GEOMETRY] for one in unpacked(crops.to_streaks(boxes, np.tile(outputs, (len(boxes), 1))))])


def _fit(weights: list[Tensor], inputs: Tensor, examples: Sequence[Example]) -> list[Array]:
    # Outputs stand for pixels linearly, and for the radius by its log, so `to_streaks` is known from unit outputs.
    boxes, units = np.array([seen.box for seen in examples]), np.eye(GEOMETRY + 1, crops.OUTPUTS, -1, np.float32)
    probes = np.stack([_geometry(boxes, unit) for unit in units], 1)
    probes[..., RADIUS] = np.log(probes[..., RADIUS])
    origins, jacobian = torch.tensor(probes[:, 0]).float(), torch.tensor(probes[:, 1:] - probes[:, :1]).float()

    def loss(rows: Array) -> Tensor:
        outputs = linear(linear(inputs[rows], *weights[:2]).relu(), *weights[2:])
        path, log_radius = (origins[rows] + (outputs[:, None] @ jacobian[rows])[:, 0]).split(RADIUS, 1)
        return reconstruction_errors(torch.cat([path, log_radius.exp()], 1), [examples[i].patch for i in rows]).mean()

    descend(weights, loss, len(examples), BATCH, STEPS, RATE)
    return [tensor.detach().numpy() for tensor in weights]
