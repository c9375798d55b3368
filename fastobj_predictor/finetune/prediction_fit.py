"""L_NP and L_NR: the prediction network learns an acceleration from the next velocities and images."""

from collections.abc import Collection, Mapping, Sequence
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor

from fastobj_predictor.finetune.arcs import POINTS, Arc, linearised
from fastobj_predictor.finetune.descent import descend
from fastobj_predictor.finetune.flights import Step
from fastobj_predictor.finetune.reconstruction import GEOMETRY, reconstruction_errors
from fastobj_predictor.prediction import correction
from fastobj_predictor.prediction.measurement import LOG_RADIUS, SLOPE
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.training.correction import CorrectionNetwork
from fastobj_predictor.venue.venue import Venue

STEPS, BATCH, RATE = 400, 48, 1e-2
REDRAWN = 3  # frames ahead; further on, a forecast can miss the pixels that were kept
USUAL_ERROR = 2.0  # radii/s; an error of the velocity far beyond this is a misreading, and loses its pull
DEPTH_WEIGHT = 3.0  # a radius that is 1 % off counts as a place that is 0.03 radii off
# Inputs are blurred, so that the network learns the venue and not each flight by heart. The last two are the filter's
# own guesses of spin and drag, which it must not come to rely on.
BLUR = torch.tensor([0.02] * 3 + [0.1] * 3 + [0.02, 0.3, 0.1])
ACCELERATION_PENALTY, GAIN_PENALTY = 1e-3, 3.0


def fit_prediction(
    weights: Mapping[str, Array], arcs: Sequence[Sequence[Step]], venue: Venue, losses: Collection[str]
) -> dict[str, Array]:
    """Better weights than those that the arcs were filtered with. The gains of drag and lift are kept as they are."""
    problems = linearised(arcs, venue)
    if not problems:
        return dict(weights)
    columns = zip(Arc._fields, zip(*(arc for _, arc in problems)))
    data = SimpleNamespace(**{name: torch.tensor(np.array(column)).float() for name, column in columns})
    # A forecast is made from each detection but the first and the last.
    starts = np.array([(i, k) for i, (piece, _) in enumerate(problems) for k in range(1, len(piece) - 1)])
    network, general = _network(weights), _network(weights)

    def loss(rows: Array) -> Tensor:
        which, known = starts[rows].T
        features = data.features[which] + BLUR * torch.randn(len(rows), 1, correction.FEATURES)
        gains, accel = network(features).tensor_split([correction.ACCELERATION], 2)
        misses = data.misses[which, :, None] + data.by_accel[which] @ (accel - data.accel[which]).view(len(rows), -1, 1)
        misses = (misses + data.by_state[which] @ (data.gains[which, known] @ misses)).view(len(rows), POINTS, -1)
        drift = gains - general(features)[..., : correction.ACCELERATION].detach()
        total = ACCELERATION_PENALTY * accel.square().mean() + GAIN_PENALTY * drift.square().mean()
        if "NP" in losses:
            total = total + _velocity_loss(misses, data.radii[which], data.seconds[which], known)
        if "NR" in losses:
            total = total + _image_loss(misses * data.signs[which], [problems[i][0] for i in which], known)
        return total

    descend(network.parameters(), loss, len(starts), BATCH, STEPS, RATE)
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


def _velocity_loss(misses: Tensor, radii: Tensor, clocks: Tensor, known: Array) -> Tensor:
    """L_NP, of every velocity after the detection `known`. The encoder's is the travel from one streak to the next."""
    places = torch.cat([misses[..., :SLOPE] / radii[..., None], DEPTH_WEIGHT * misses[..., LOG_RADIUS:]], 2)
    seconds = clocks.diff(dim=1)
    errors = places.diff(dim=1) / seconds[..., None].clamp(min=1e-6)
    ahead = (seconds > 0) & torch.tensor(np.arange(POINTS - 1) >= known[:, None])
    return (errors.square().sum(2) / USUAL_ERROR**2).log1p()[ahead].mean()


def _image_loss(misses: Tensor, arcs: Sequence[Sequence[Step]], known: Array) -> Tensor:
    """L_NR, of one of the next few frames."""
    rows = np.arange(len(arcs))
    shown = np.minimum(known + 1 + rows % REDRAWN, [len(arc) - 1 for arc in arcs])
    later, miss = [arc[k].example for arc, k in zip(arcs, shown)], misses[rows, shown]
    seen = miss.new_tensor(np.array([example.streak[:GEOMETRY] for example in later]))
    geometry = torch.cat([seen[:, :-1] + miss[:, :-1], seen[:, -1:] * miss[:, -1:].clamp(-1, 1).exp()], 1)
    return reconstruction_errors(geometry, [example.patch for example in later]).mean()


def _network(weights: Mapping[str, Array]) -> CorrectionNetwork:
    network = CorrectionNetwork()
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network
