"""L_EF: the encoder's dense heads learn to give the streaks from which the decoder redraws the footage."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import numpy_helper
from torch import Tensor
from torch.nn.functional import linear

from fastobj_predictor.arrays import Array
from fastobj_predictor.errors import InputError
from fastobj_predictor.finetune.descent import descend
from fastobj_predictor.finetune.reconstruction import GEOMETRY, reconstruction_errors
from fastobj_predictor.finetune.recording import Sighting
from fastobj_predictor.perception import crops
from fastobj_predictor.perception import streak as s

HEADS = ("heads.1.weight", "heads.1.bias", "heads.3.weight", "heads.3.bias")  # of training.encoder.EncoderNetwork
STEPS, BATCH, RATE = 400, 48, 4e-4


def fit_encoder(path: Path, sightings: Sequence[Sighting]) -> bytes:
    """The ONNX network at `path`, with its geometry fitted.

    Footage without labels says nothing of what is an object, so the hidden layer is doubled: the geometry gets a copy
    to change, and the other outputs stay exactly as they were.
    """
    network = onnx.load_from_string(path.read_bytes())
    stored = {weights.name: weights for weights in network.graph.initializer}
    if not stored.keys() >= set(HEADS):
        raise InputError(f"{path} cannot be fine-tuned: its last layers are not those that `fastobj train` makes")
    first, first_bias, last, last_bias = (numpy_helper.to_array(stored[name]) for name in HEADS)
    shaping, judging = last[:GEOMETRY].any(0), last[GEOMETRY:].any(0)
    own = [first[shaping], first_bias[shaping], last[:GEOMETRY, shaping], last_bias[:GEOMETRY]]
    own = _fit([torch.tensor(weights, requires_grad=True) for weights in own], _inputs(network, sightings), sightings)

    both = np.zeros((crops.OUTPUTS, shaping.sum() + judging.sum()), np.float32)
    both[:GEOMETRY, : shaping.sum()], both[GEOMETRY:, shaping.sum() :] = own[2], last[GEOMETRY:, judging]
    hidden = np.vstack([own[0], first[judging]]), np.append(own[1], first_bias[judging])
    for name, weights in zip(HEADS, (*hidden, both, np.append(own[3], last_bias[GEOMETRY:]))):
        stored[name].CopyFrom(numpy_helper.from_array(weights, name))
    return bytes(network.SerializeToString())


def _inputs(network: onnx.ModelProto, sightings: Sequence[Sighting]) -> Tensor:
    """What the frozen layers hand to the heads."""
    tapped = onnx.ModelProto()
    tapped.CopyFrom(network)
    name = next(node.input[0] for node in network.graph.node if HEADS[0] in node.input)
    tapped.graph.output.append(onnx.ValueInfoProto(name=name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(tapped.SerializeToString(), options, ["CPUExecutionProvider"])
    feeds = ({"crops": seen.crop[None].astype(np.float32), "facts": seen.facts[None]} for seen in sightings)
    return torch.from_numpy(np.vstack([session.run([name], feed)[0] for feed in feeds]))


def _fit(weights: list[Tensor], inputs: Tensor, sightings: Sequence[Sighting]) -> list[Array]:
    # Outputs stand for pixels linearly, and for the radius by its log, so `to_streaks` is known from unit outputs.
    boxes, units = np.array([seen.box for seen in sightings]), np.eye(GEOMETRY + 1, crops.OUTPUTS, -1, np.float32)
    probes = np.stack([crops.to_streaks(boxes, np.tile(unit, (len(boxes), 1)))[:, :GEOMETRY] for unit in units], 1)
    probes[..., s.RADIUS] = np.log(probes[..., s.RADIUS])
    origins, slopes = torch.tensor(probes[:, 0]).float(), torch.tensor(probes[:, 1:] - probes[:, :1]).float()

    def loss(rows: Array) -> Tensor:
        outputs = linear(linear(inputs[rows], *weights[:2]).relu(), *weights[2:])
        path, log_radius = (origins[rows] + (outputs[:, None] @ slopes[rows])[:, 0]).split(s.RADIUS, 1)
        return reconstruction_errors(torch.cat([path, log_radius.exp()], 1), [sightings[i].patch for i in rows]).mean()

    descend(weights, loss, len(sightings), BATCH, STEPS, RATE)
    return [tensor.detach().numpy() for tensor in weights]
