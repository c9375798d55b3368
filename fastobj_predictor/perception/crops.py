"""What the motion encoder sees of a candidate, and how its answer maps back to the image.

A crop is turned to the candidate's long axis and scaled on each axis, so that any size and length look alike.
"""

import numpy as np

from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.candidates import AXIS_X, AXIS_Y, HALF_LENGTH, HALF_WIDTH, X, Y
from fastobj_predictor.perception.detection import DETECTIONS, SHARP_EDGE_PX, set_stds
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import f32, inlined, kernel

CHANNELS = 8  # the frame (3), its difference from the background (3), the last frame's difference, the change since
FEATURES = 5  # logs of the contrast, the crop's half sides, the noise and the cell size

# The encoder's outputs. Lengths are in half sides of the crop, along and across it.
MEAN, SLOPE, BEND, LOG_RADIUS, LOG_ERROR, LOGIT, FORWARD, SHUTTER = 0, 2, 4, 6, 7, 9, 10, 11
OUTPUTS = 12
CONTEXT = 3.2  # a crop reaches this many half widths to each side, which shows the arm behind a hand
USUAL_RADIUS = 0.25  # of the half side across


@inlined
def half_sides(box: Array) -> tuple[float, float]:
    """The crop's half sides in pixels, along and across."""
    across = CONTEXT * box[HALF_WIDTH] + 5
    return across + 1.25 * max(box[HALF_LENGTH] - box[HALF_WIDTH], 0.0), across


@kernel
def cut_crops(view: View, boxes: Array, side: int) -> tuple[Array, Array]:
    """The encoder's inputs: crops (N, side, side, CHANNELS) and features (N, FEATURES)."""
    crops = np.empty((len(boxes), side, side, CHANNELS), np.float32)
    features = np.empty((len(boxes), FEATURES), np.float32)
    for i in range(len(boxes)):
        box, crop = boxes[i], crops[i]
        along, across = half_sides(box)
        _sample(view, box, along, across, crop)
        rows, columns, squares = range(3 * side // 8, side - 3 * side // 8), range(side // 4, side - side // 4), f32(0)
        for y in rows:
            for x in columns:
                squares += crop[y, x, 3] ** 2 + crop[y, x, 4] ** 2 + crop[y, x, 5] ** 2
        contrast = np.sqrt(squares / (3 * len(rows) * len(columns))) + 2
        values, scale = crop.reshape(-1), f32(0.5 / contrast)
        for j in range(len(values)):
            values[j] = max(
                min(values[j] * (scale if np.uint32(j) % np.uint32(CHANNELS) >= 3 else f32(1)), f32(3)), f32(-3)
            )
        for j, feature in enumerate((contrast / 16, along / 40, across / 25, view.noise / 2 + 0.3, view.factor / 2)):
            features[i, j] = np.log(feature)
    return crops, features


@kernel
def _sample(view: View, box: Array, along: float, across: float, crop: Array) -> None:
    u64, side = np.uint64, len(crop)
    height, width = view.image.shape[:2]
    _, rows, columns = view.small.shape
    image, background = view.image.reshape(-1), view.background.reshape(-1)
    small, before, mean = view.small.reshape(3, -1), view.before.reshape(3, -1), view.mean.reshape(3, -1)
    gain = view.gain[0], view.gain[1], view.gain[2]
    gain_before = view.gain_before[0], view.gain_before[1], view.gain_before[2]
    ux, uy = 2 * along / side * box[AXIS_X], 2 * along / side * box[AXIS_Y]
    vx, vy = -2 * across / side * box[AXIS_Y], 2 * across / side * box[AXIS_X]
    # Two pixels on the diagonal of each crop cell, and the cell of the reduced image between them.
    places, middle = np.empty((3, side), np.int32), (side - 1) / 2
    for row in range(side):
        x0 = box[X] + 0.5 + (row - middle) * vx - middle * ux
        y0 = box[Y] + 0.5 + (row - middle) * vy - middle * uy
        for tap in range(2):
            x1, y1 = x0 + (tap - 0.5) * (ux + vx) / 2, y0 + (tap - 0.5) * (uy + vy) / 2
            for i in range(side):
                x, y = min(max(x1 + i * ux, 0.0), width - 1.0), min(max(y1 + i * uy, 0.0), height - 1.0)
                places[tap, i] = 3 * (np.int32(y) * width + np.int32(x))
        for i in range(side):
            x, y = x0 + i * ux, y0 + i * uy
            cell = min(np.int32(y / view.factor), rows - 1) * columns + min(np.int32(x / view.factor), columns - 1)
            places[2, i] = cell if (x > 0) & (x < width) & (y > 0) & (y < height) else -1
        for i in range(side):
            if places[2, i] < 0:  # beyond the image, nothing differs
                for c in range(CHANNELS):
                    crop[row, i, c] = 0
                continue
            a, b, cell, earlier, change = u64(places[0, i]), u64(places[1, i]), u64(places[2, i]), f32(0), f32(0)
            for c in range(3):
                now = f32(np.int32(image[a + u64(c)]) + np.int32(image[b + u64(c)])) * f32(0.5)
                usual = f32(np.int32(background[a + u64(c)]) + np.int32(background[b + u64(c)])) * f32(0.5) * gain[c]
                crop[row, i, c], crop[row, i, 3 + c] = now * f32(1 / 64) - f32(2), now - min(usual, f32(255))
                last = f32(before[c, cell]) * gain_before[c]
                earlier += abs(last - f32(mean[c, cell]) * gain[c])
                change += abs(f32(small[c, cell]) - last)
            crop[row, i, 6], crop[row, i, 7] = earlier * f32(1 / 3), change * f32(1 / 3)


@kernel
def to_streaks(boxes: Array, outputs: Array) -> Array:
    """The streaks that the encoder's outputs stand for."""
    streaks = np.zeros(len(boxes), DETECTIONS)
    for i in range(len(boxes)):
        box, answer, streak = boxes[i], outputs[i], streaks[i]
        along, across = half_sides(box)
        x, y = _in_pixels(box, answer[MEAN] * along, answer[MEAN + 1] * across)
        streak.x, streak.y = box[X] + x, box[Y] + y
        streak.slope_x, streak.slope_y = _in_pixels(box, answer[SLOPE] * along, answer[SLOPE + 1] * across)
        streak.bend_x, streak.bend_y = _in_pixels(box, answer[BEND] * along, answer[BEND + 1] * across)
        streak.centre_x, streak.centre_y = streak.x - streak.bend_x / 2, streak.y - streak.bend_y / 2
        streak.radius = max(USUAL_RADIUS * across * np.exp(answer[LOG_RADIUS]), 1.0)
        # The error heads give the mean absolute error of the centre; slope and bend are less sure.
        u, v = 1.25 * np.exp(answer[LOG_ERROR]) * along, 1.25 * np.exp(answer[LOG_ERROR + 1]) * across
        set_stds(streak, (u, v, 2 * u, 2 * v, 2 * u, 2 * v, v + 0.05 * streak.radius))
        streak.softness = SHARP_EDGE_PX
        streak.residual = streak.radial_x = streak.elongation = streak.shading_spread = 1.0
        streak.logit, streak.forward, streak.shutter = answer[LOGIT], answer[FORWARD], answer[SHUTTER]
    return streaks


@inlined
def _in_pixels(box: Array, along: float, across: float) -> tuple[float, float]:
    return along * box[AXIS_X] - across * box[AXIS_Y], along * box[AXIS_Y] + across * box[AXIS_X]


def to_outputs(box: Array, coefficients: Array, radius: float) -> Array:
    """The first seven outputs that would stand for a true streak: the inverse of `to_streaks`."""
    sides = np.array(half_sides(box))
    axes = np.array([[box[AXIS_X], -box[AXIS_Y]], [box[AXIS_Y], box[AXIS_X]]])
    centred = coefficients - [box[X : Y + 1], (0, 0), (0, 0)]
    return np.append(centred @ axes / sides, np.log(radius / USUAL_RADIUS / sides[1]))
