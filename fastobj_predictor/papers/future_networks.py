"""The first paper's three networks. It gives their layers but not their widths, which are chosen here for a CPU.

Positions are in pixels, velocities in pixels per sub-step, and images (N, RGB, H, W) from 0 to 1.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fastobj_predictor.papers.paper_balls import SHUTTERS, SUB_STEPS, Room

ENCODER_WIDTHS = (6, 16, 32, 48, 64)
ENCODER_HIDDEN = 96
PREDICTOR_HIDDEN = 192
DECODER_HIDDEN = 192
DECODER_WIDTHS = (12, 32, 32, 16)  # after the dense layers, the 1x1 convolution and the first two transposed ones
IMAGE_GAIN = 8.0  # streaks are faint and sparse; this brings them to the size that the first weights expect
LEAK = 0.1
MEAN_SHUTTER = sum(SHUTTERS) / 2


class State(NamedTuple):
    """One object in one frame."""

    position: Tensor
    """(N, xy), at the last sub-step."""
    velocity: Tensor
    """(N, sub-steps, xy): the move into each sub-step."""

    def path(self) -> Tensor:
        """The position at each sub-step."""
        travelled = self.velocity.cumsum(1)
        return self.position[:, None] + travelled - travelled[:, -1:]


class Reading(NamedTuple):
    """What the encoder sees in two frames."""

    state: State
    shutter: Tensor
    direction: Tensor
    """Logits that each velocity is positive."""
    speed: Tensor
    undivided: Tensor | None
    """The velocity as one head reads it directly, in a model that has the ablation of the paper's table 5."""


def dense(*widths: int) -> nn.Sequential:
    """Fully connected layers, with nothing after the last."""
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.LeakyReLU(LEAK))]
    return nn.Sequential(*layers[:-1])


def _outer_stride(room: Room) -> int:
    """Of the layers next to the image: larger for FTB, so that both rooms cost about the same."""
    return 2 if room.width <= 64 else 4


def _half_size(room: Room, like: Tensor) -> Tensor:
    return torch.tensor([room.width / 2, room.height / 2], device=like.device)


def _features(room: Room, state: State) -> Tensor:
    """The 16 positions, as the last one and their differences: the same information, better conditioned."""
    return torch.cat([2 * (state.position / _half_size(room, state.position) - 1), state.velocity.flatten(1) / 4], 1)


class MotionEncoder(nn.Module):
    """Position, direction, speed and shutter encoders of one structure: four strided convolutions, three dense."""

    def __init__(self, room: Room, ablation: bool) -> None:
        super().__init__()
        self.room = room
        self.position, self.shutter = self._head(2), self._head(1)
        self.direction, self.speed = self._head(2 * SUB_STEPS), self._head(2 * SUB_STEPS)
        self.undivided = self._head(2 * SUB_STEPS) if ablation else None

    def _head(self, outputs: int) -> nn.Sequential:
        stride = _outer_stride(self.room)
        layers: list[nn.Module] = [nn.Conv2d(*ENCODER_WIDTHS[:2], 4, stride, (4 - stride) // 2), nn.LeakyReLU(LEAK)]
        for inputs, width in pairwise(ENCODER_WIDTHS[1:]):
            layers += [nn.Conv2d(inputs, width, 3, 2, 1), nn.LeakyReLU(LEAK)]
        cells = -(-self.room.width // (8 * stride)) * -(-self.room.height // (8 * stride))
        tail = dense(cells * ENCODER_WIDTHS[-1], ENCODER_HIDDEN, ENCODER_HIDDEN, outputs)
        return nn.Sequential(nn.Sequential(*layers, nn.Flatten()), tail)

    def _read(self, head: nn.Sequential, pair: Tensor) -> Tensor:
        features = head[0](pair).float()
        with torch.autocast(pair.device.type, enabled=False):  # bfloat16 would round positions to a quarter pixel
            return head[1](features)

    def forward(self, previous: Tensor, present: Tensor) -> Reading:
        pair = (IMAGE_GAIN * torch.cat([previous, present], 1)).contiguous(memory_format=torch.channels_last)
        position = (self._read(self.position, pair) + 1) * _half_size(self.room, pair)
        shutter = self._read(self.shutter, pair)[:, 0] / 4 + MEAN_SHUTTER
        speed = self._read(self.speed, pair).view(-1, SUB_STEPS, 2)
        direction = self._read(self.direction, pair).view(-1, SUB_STEPS, 2)
        undivided = None if self.undivided is None else self._read(self.undivided, pair).view(-1, SUB_STEPS, 2)
        return Reading(State(position, direction.sign() * speed), shutter, direction, speed, undivided)


class PredictionNetwork(nn.Module):
    """Four dense layers, from one frame's path to the next frame's velocities."""

    def __init__(self, room: Room) -> None:
        super().__init__()
        self.room = room
        self.layers = dense(2 * SUB_STEPS + 2, *[PREDICTOR_HIDDEN] * 3, 2 * SUB_STEPS)

    def forward(self, state: State) -> State:
        with torch.autocast(state.position.device.type, enabled=False):
            velocity = self.layers(_features(self.room, state)).view(-1, SUB_STEPS, 2)
        return State(state.position + velocity.sum(1), velocity)


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.Conv2d(width, width, 3, 1, 1), nn.LeakyReLU(LEAK), nn.Conv2d(width, width, 3, 1, 1))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features) / 4  # scaled, so that three blocks do not blow up the first steps


class MotionDecoder(nn.Module):
    """Three dense layers, a 1x1 convolution, three residual blocks and three transposed convolutions."""

    def __init__(self, room: Room) -> None:
        super().__init__()
        self.room, stride = room, _outer_stride(room)
        seed, wide, middle, narrow = DECODER_WIDTHS
        self.grid = (-(-room.height // (4 * stride)), -(-room.width // (4 * stride)))
        self.dense = dense(2 * SUB_STEPS + 3, DECODER_HIDDEN, DECODER_HIDDEN, self.grid[0] * self.grid[1] * seed)
        self.layers = nn.Sequential(
            nn.LeakyReLU(LEAK),
            nn.Conv2d(seed, wide, 1),
            *(_Residual(wide) for _ in range(3)),
            nn.ConvTranspose2d(wide, middle, 4, 2, 1),
            nn.LeakyReLU(LEAK),
            nn.ConvTranspose2d(middle, narrow, 4, 2, 1),
            nn.LeakyReLU(LEAK),
            nn.ConvTranspose2d(narrow, 3, 4, stride, (4 - stride) // 2),
        )

    def forward(self, state: State, shutter: Tensor) -> Tensor:
        with torch.autocast(shutter.device.type, enabled=False):
            seed = self.dense(torch.cat([_features(self.room, state), 2 * (shutter[:, None] - MEAN_SHUTTER)], 1))
        image = self.layers(seed.view(len(seed), *self.grid, -1).permute(0, 3, 1, 2))
        return image[..., : self.room.height, : self.room.width].float() / IMAGE_GAIN


class FutureNetworks(nn.Module):
    """The three roles, with the paper's Gaussian first weights."""

    def __init__(self, room: Room, ablation: bool = False) -> None:
        super().__init__()
        self.room = room
        self.encoder = MotionEncoder(room, ablation)
        self.predictor, self.decoder = PredictionNetwork(room), MotionDecoder(room)
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
                nn.init.kaiming_normal_(layer.weight, 1.0 if isinstance(layer, nn.Linear) else LEAK)
                nn.init.zeros_(layer.get_parameter("bias"))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
