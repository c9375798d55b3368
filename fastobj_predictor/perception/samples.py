"""The pixels that refinement looks at: at most a buffer of them around one streak, in linear light."""

import numpy as np

from fastobj_predictor.perception import decoder
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.decoder import AT_X, AT_Y, CAPACITY, COVERAGE, LINEAR
from fastobj_predictor.perception.detection import GAMMA, Detection, axis_of, path_of
from fastobj_predictor.perception.mask import EXPLAINED
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import f32, i64, inlined, kernel

# Rows after the decoder's: for each of three channels the background, the frame minus it, and levels per unit of light.
BACKGROUND, CHANGE, WEIGHT = (decoder.BUFFER_SIZE + 3 * CAPACITY * i for i in range(3))
SIZE = WEIGHT + 3 * CAPACITY
CLEAR_SHARE = 0.25  # of an object's usual contrast: what a pixel needs to be wholly in its silhouette

# The slope of the gamma curve, which is where a camera's noise is even. It is capped in the blacks, as cameras' is.
LEVELS_PER_LIGHT = (255 / GAMMA * (np.maximum(np.arange(256), 30) / 255) ** (1 - GAMMA)).astype(np.float32)


@inlined
def margin_of(streak: Detection) -> float:
    """How far beyond a streak's edge its surroundings are sampled, in pixels."""
    return 2.5 + 0.3 * streak.radius


@inlined
def _outline(streak: Detection, margin: float) -> tuple[float, float, float, float]:
    """A box around a streak: its unit axis, half length and half width."""
    ex, ey, length = axis_of(streak)
    bend_x, bend_y, reach = streak.bend_x, streak.bend_y, streak.radius * max(streak.elongation, 1.0) + margin
    return ex, ey, length + abs(bend_x * ex + bend_y * ey) + reach, abs(bend_y * ex - bend_x * ey) + reach


@inlined
def _span(ex: float, ey: float, half_length: float, half_width: float, y: float) -> tuple[float, float]:
    """Where the row y, measured from a box's centre, enters and leaves the box."""
    ex, ey = ex if abs(ex) > 1e-6 else 1e-6, ey if abs(ey) > 1e-6 else 1e-6
    along, across = half_length / abs(ex), half_width / abs(ey)
    return max(-y * ey / ex - along, y * ex / ey - across), min(-y * ey / ex + along, y * ex / ey + across)


@kernel
def gather(view: View, streaks: Array, which: int, buffer: Array) -> tuple[int, int]:
    """Fill the buffer for one streak, with the others drawn into the background. Returns the count and the stride."""
    u64, streak = np.uint64, streaks[which]
    height, width = view.image.shape[:2]
    image, background = view.image.reshape(-1), view.background.reshape(-1)
    ex, ey, half_length, half_width = _outline(streak, margin_of(streak))
    cx, cy, tall = streak.x, streak.y, abs(ey) * half_length + abs(ex) * half_width
    stride = max(1, int(np.ceil(np.sqrt(4 * half_length * half_width / (0.95 * CAPACITY)))))
    # A sample is one pixel, or with a stride the mean of a 2 x 2 block.
    extra = int(stride > 1)
    right, below = u64(3 * extra), u64(3 * width * extra)
    places, count = np.empty(CAPACITY, u64), 0
    for y in range(max(0, int(cy - tall)), min(height - extra, int(cy + tall) + 1), stride):
        low, high = _span(ex, ey, half_length, half_width, y - cy)
        for x in range(max(0, int(np.ceil(cx + low))), min(width - extra, int(cx + high) + 1), stride):
            if count < CAPACITY:
                buffer[AT_X + count], buffer[AT_Y + count] = x + extra / 2, y + extra / 2
                places[count] = 3 * (y * width + x)
                count += 1
    for c in range(3):
        gain = view.gain[c] ** f32(GAMMA)
        for i in range(count):
            at = places[i] + u64(c)
            now, usual = LINEAR[image[at]], LINEAR[background[at]]
            level = u64(image[at]) + u64(background[at])
            if extra:
                now = f32(0.25) * (
                    now + LINEAR[image[at + right]] + LINEAR[image[at + below]] + LINEAR[image[at + right + below]]
                )
                usual = f32(0.25) * (
                    usual
                    + LINEAR[background[at + right]]
                    + LINEAR[background[at + below]]
                    + LINEAR[background[at + right + below]]
                )
            usual = min(usual * gain, f32(1))
            buffer[BACKGROUND + c * CAPACITY + i], buffer[CHANGE + c * CAPACITY + i] = usual, now - usual
            buffer[WEIGHT + c * CAPACITY + i] = LEVELS_PER_LIGHT[level >> u64(1)]
    for k in range(len(streaks)):
        if k != which and overlap(streak, streaks[k]):
            other = decoder.parameters_of(streaks[k])
            decoder.sweep(buffer, count, decoder.ARC, other)
            shading = decoder.shading_in(other)
            for c in range(3):
                colour = f32(other[decoder.COLOUR + c])
                for i in range(count):
                    hidden = buffer[COVERAGE + i] * buffer[BACKGROUND + c * CAPACITY + i]
                    added = decoder.lit(buffer, i, shading) * colour - hidden
                    buffer[BACKGROUND + c * CAPACITY + i] += added
                    buffer[CHANGE + c * CAPACITY + i] -= added
    return count, stride


@kernel
def flatten(buffer: Array, count: int, noise: float) -> None:
    """Turn a gathered buffer into a silhouette: an even grey on black, wherever the image has clearly changed."""
    squares = fourths = f32(1e-6)
    for i in range(count):
        square = change_square(buffer, i)
        squares, fourths = squares + square, fourths + square * square
    clear = max(f32(CLEAR_SHARE**2) * fourths / squares, f32((4 * noise + 6) ** 2))
    for i in range(count):
        shown = f32(0.5) * min(np.sqrt(change_square(buffer, i) / clear), f32(1))
        for c in range(3):
            at = c * CAPACITY + i
            buffer[BACKGROUND + at], buffer[CHANGE + at], buffer[WEIGHT + at] = 0, shown, 120


@inlined
def change_square(buffer: Array, i: int) -> float:
    """How much one sample has changed, in levels squared."""
    square = f32(0)
    for c in range(3):
        square += (buffer[CHANGE + c * CAPACITY + i] * buffer[WEIGHT + c * CAPACITY + i]) ** 2
    return square


@kernel
def overlap(a: Detection, b: Detection) -> bool:
    """Whether two streaks' boxes come near enough to disturb each other's fit."""
    dx, dy = b.x - a.x, b.y - a.y
    boxes = (_outline(a, 1.5), _outline(b, 1.5))
    for ex, ey, _, _ in boxes:
        for nx, ny in ((ex, ey), (-ey, ex)):
            reach = 0.0
            for bx, by, half_length, half_width in boxes:
                reach += half_length * abs(bx * nx + by * ny) + half_width * abs(bx * ny - by * nx)
            if abs(dx * nx + dy * ny) > reach:
                return False
    return True


@inlined
def square_distance(x: float, y: float, dx: float, dy: float) -> float:
    """From a point to the leg that runs from the origin to (dx, dy)."""
    share = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-9), 0.0), 1.0)
    return (x - share * dx) ** 2 + (y - share * dy) ** 2


@kernel
def distance_to(streak: Detection, x: float, y: float) -> float:
    """From a point to a streak's path."""
    path, least = path_of(streak, i64(5)), np.inf
    for leg in range(len(path) - 1):
        ax, ay = path[leg, 0], path[leg, 1]
        least = min(least, square_distance(x - ax, y - ay, path[leg + 1, 0] - ax, path[leg + 1, 1] - ay))
    return np.sqrt(least)


@kernel
def mark_explained(mask: Array, factor: int, streak: Detection) -> None:
    """Flag the cells under a streak, so that they are neither looked at again nor learned as background."""
    path, reach = path_of(streak, i64(5)), (1.15 * streak.radius * max(streak.elongation, 1.0) + 1.5) / factor + 0.5
    for leg in range(len(path) - 1):
        ax, ay = (path[leg, 0] + 0.5) / factor - 0.5, (path[leg, 1] + 0.5) / factor - 0.5
        bx, by = (path[leg + 1, 0] + 0.5) / factor - 0.5, (path[leg + 1, 1] + 0.5) / factor - 0.5
        for y in range(max(0, int(min(ay, by) - reach)), min(mask.shape[0], int(max(ay, by) + reach) + 1)):
            for x in range(max(0, int(min(ax, bx) - reach)), min(mask.shape[1], int(max(ax, bx) + reach) + 1)):
                if square_distance(x - ax, y - ay, bx - ax, by - ay) < reach * reach:
                    mask[y, x] |= EXPLAINED
