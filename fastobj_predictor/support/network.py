"""Runs a small trained network: convolutions, then dense layers, of which the first also gets some facts.

A frame has a crop or two and comes to cold caches, where a general runtime's own overhead is more than the sums.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import f32, inlined, kernel

# A row of the table. A dense layer is a convolution as large as its input, with no border.
_START, _OUTPUTS, _SIZE, _STRIDE, _BORDER, _FEATURES = range(6)
_LINE = 16  # floats in a cache line; a vector that straddles two is read twice


class Network(NamedTuple):
    """All weights in one array, and a table of the layers."""

    numbers: Array
    layers: Array


def pack(weights: Mapping[str, Array], side: int, channels: int, features: int, outputs: int) -> Network:
    """From `N.weight`, `N.bias` and, for a convolution, `N.stride`. Raises ValueError unless the layers fit together.

    A convolution's weight is (outputs, size, size, channels), and it has a border of one zero.
    """
    layers, parts, start = [], [], 0
    for n in range(sum(name.endswith(".weight") for name in weights)):
        weight, bias = weights[f"{n}.weight"], weights[f"{n}.bias"]
        if weight.ndim == 4:
            size, stride, border, extra = weight.shape[1], weights[f"{n}.stride"].item(), 1, 0
        else:
            size, stride, border, extra, features = side, 1, 0, features, 0
        fits = weight.shape[1:] == ((size, size, channels) if border else (size * size * channels + extra,))
        if not (
            fits and bias.shape == weight.shape[:1] and bias.size and stride in (1, 2) and 0 < size <= side + border
        ):
            raise ValueError(f"layer {n} is misshapen")
        layers.append((start, len(weight), size, stride, border, extra))
        parts += [weight.ravel(), bias, np.zeros(-(weight.size + bias.size) % _LINE)]
        start += sum(map(len, parts[-3:]))
        side, channels = (side + 2 * border - size) // stride + 1, len(weight)
    if (side, channels, features) != (1, outputs, 0):
        raise ValueError("its last layer is missing")
    numbers = _aligned(start)
    numbers[:] = np.concatenate(parts)
    return Network(numbers, np.array(layers, np.int64))


@kernel
def run(network: Network, images: Array, features: Array) -> Array:
    """The outputs (N, outputs) for images (N, side, side, channels). Each layer but the first rectifies its input."""
    for n in range(len(network.layers)):
        images = _layer(network.numbers, network.layers[n], images, features, f32(0) if n else f32(-np.inf))
    return images.reshape(len(images), images.shape[3])


@kernel
def _aligned(count: int) -> Array:
    room = np.empty(count + _LINE, np.float32)
    skipped = -np.int64(room.ctypes.data // 4) % _LINE
    return room[skipped : skipped + count]


@kernel
def _layer(numbers: Array, layer: Array, images: Array, features: Array, least: float) -> Array:
    (count, side, _, channels), size, stride, border = images.shape, layer[_SIZE], layer[_STRIDE], layer[_BORDER]
    outputs, length, width = layer[_OUTPUTS], size * size * channels + layer[_FEATURES], size * channels
    first, last = layer[_START], layer[_START] + outputs * length
    weights, bias = numbers[first:last].reshape(outputs, length), numbers[last : last + outputs]
    steps, pitch = (side + 2 * border - size) // stride + 1, (side + 2 * border) * channels
    result = np.empty((count, steps, steps, outputs), np.float32)
    rows, source = result.reshape(-1, outputs), images.reshape(count, side, side * channels)
    framed, patches = np.zeros((side + 2 * border) * pitch, np.float32), _aligned(4 * length).reshape(4, length)
    done = waiting = 0
    for n in range(count):
        for y in range(side):
            at = np.uint64((y + border) * pitch + border * channels)
            for i in range(np.uint64(side * channels)):
                framed[at + i] = max(source[n, y, i], least)
        for y in range(steps):
            for x in range(steps):
                for line in range(size):
                    at, to = np.uint64((y * stride + line) * pitch + x * stride * channels), np.uint64(line * width)
                    for i in range(np.uint64(width)):
                        patches[waiting, to + i] = framed[at + i]
                for i in range(layer[_FEATURES]):
                    patches[waiting, size * width + i] = features[n, i]
                waiting += 1
                if waiting == 4 or done + waiting == len(rows):
                    _multiply(patches, waiting, weights, bias, rows, done)
                    done, waiting = done + waiting, 0
    return result


@inlined
def _multiply(patches: Array, count: int, weights: Array, bias: Array, rows: Array, first: int) -> None:
    """Up to four patches by four filters at a time: the sixteen sums stay in vector registers."""
    a, b, c, d = _four(0, count)
    for j in range(0, len(weights), 4):
        p, q, r, s = _four(j, len(weights))
        ap = aq = ar = at = bp = bq = br = bt = cp = cq = cr = ct = dp = dq = dr = dt = f32(0)
        for i in range(np.uint64(weights.shape[1])):
            wp, wq, wr, wt = weights[p, i], weights[q, i], weights[r, i], weights[s, i]
            xa, xb, xc, xd = patches[a, i], patches[b, i], patches[c, i], patches[d, i]
            ap, aq, ar, at = ap + xa * wp, aq + xa * wq, ar + xa * wr, at + xa * wt
            bp, bq, br, bt = bp + xb * wp, bq + xb * wq, br + xb * wr, bt + xb * wt
            cp, cq, cr, ct = cp + xc * wp, cq + xc * wq, cr + xc * wr, ct + xc * wt
            dp, dq, dr, dt = dp + xd * wp, dq + xd * wq, dr + xd * wr, dt + xd * wt
        for patch, sums in ((a, (ap, aq, ar, at)), (b, (bp, bq, br, bt)), (c, (cp, cq, cr, ct)), (d, (dp, dq, dr, dt))):
            row = np.uint64(first) + patch
            rows[row, p], rows[row, q] = sums[0] + bias[p], sums[1] + bias[q]
            rows[row, r], rows[row, s] = sums[2] + bias[r], sums[3] + bias[s]


@inlined
def _four(first: int, count: int) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """Four indices from `first`. Past the end the last is repeated."""
    u64, last = np.uint64, count - 1
    return u64(first), u64(min(first + 1, last)), u64(min(first + 2, last)), u64(min(first + 3, last))
