"""The motion decoder's reconstruction error as a torch function, with the decoder's own gradient."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fastobj_predictor.perception import decoder, samples
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.decoder import CAPACITY, PARAMETERS
from fastobj_predictor.perception.detection import GEOMETRY, Detection, packed
from fastobj_predictor.perception.normal_equations import SIZE, normal_equations
from fastobj_predictor.support.arrays import Array

# The rows of the decoder's buffer that hold its input.
_POINTS = [decoder.AT_X // CAPACITY, decoder.AT_Y // CAPACITY]
_LIGHT = slice(samples.BACKGROUND // CAPACITY, samples.SIZE // CAPACITY)


class Patch(NamedTuple):
    """The pixels around one streak."""

    points: Array  # (xy, N)
    light: Array  # (9, N): background, change and weight, in half precision, which is still finer than 8-bit levels
    appearance: Array  # the streak's softness, colour and shading, as refinement read them


def cut_patch(view: View, streaks: Sequence[Detection], which: int) -> Patch:
    """With the frame's other streaks drawn into its background."""
    buffer = np.empty(SIZE, np.float32)
    count, _ = samples.gather(view, packed(streaks), which, buffer)
    rows = buffer.reshape(-1, CAPACITY)[:, :count]
    return Patch(rows[_POINTS], rows[_LIGHT].astype(np.float16), decoder.parameters_of(streaks[which])[GEOMETRY:])


def reconstruction_errors(geometry: Tensor, patches: Sequence[Patch]) -> Tensor:
    """For each row of (N, GEOMETRY): the squared error of its patch, over that of drawing nothing.

    As in refinement, the gradient leaves out that the shading moves with the object.
    """
    return _Reconstruction.apply(geometry, patches)


class _Reconstruction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, geometry: Tensor, patches: Sequence[Patch]) -> Tensor:
        buffer, matrix, pull = np.empty(SIZE, np.float32), np.empty((PARAMETERS, PARAMETERS)), np.empty(PARAMETERS)
        errors, jacobian = np.empty(len(patches)), np.empty((len(patches), GEOMETRY))
        for i, (row, patch) in enumerate(zip(geometry.detach().double().numpy(), patches, strict=True)):
            numbers, count = np.concatenate([row, patch.appearance]), patch.points.shape[1]
            rows = buffer.reshape(-1, CAPACITY)[:, :count]
            rows[_POINTS], rows[_LIGHT] = patch.points, patch.light
            decoder.sweep(buffer, count, decoder.ARC, numbers)
            _, left, whole = normal_equations(buffer, count, numbers, np.inf, matrix, pull)
            errors[i], jacobian[i] = left / (whole + 1), -2 * pull[:GEOMETRY] / (whole + 1)
        context.jacobian = geometry.new_tensor(jacobian)
        return geometry.new_tensor(errors)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0][:, None] * context.jacobian, None
