"""A track's last, predicted and new detection, as three rows that the kernels work on in place.

An array passes into a kernel in a tenth of the time that a Detection takes.
"""

import numpy as np

from fastobj_predictor.perception.detection import (
    CHROMA,
    LUMA,
    Detection,
    axis_of,
    background_of,
    colour_of,
    set_stds,
    stds_if_cut,
)
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction import update
from fastobj_predictor.prediction.forecast import present
from fastobj_predictor.prediction.measurement import BEND, LOG_RADIUS, MEAN, SLOPE, edge_of, expect
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.algebra import sandwich
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

LAST, PREDICTED, NEW, ROWS = range(4)
COLOUR_RATE = 0.4  # per detection
COLOUR_BLUR_PX2, EDGE_STD_PX2 = 0.7, 0.2  # half of what they add to the square of a radius


@kernel
def predict(rows: Array, estimate: Array, time: float, same_outline: bool, confirmed: bool, world: World) -> Array:
    """Fill in what an estimate expects of an exposure that ends at `time`. Returns the covariance of its geometry."""
    moved = present(estimate, time, world)
    values, jacobian = expect(moved, world)
    rows[PREDICTED] = rows[LAST]
    due = rows[PREDICTED]
    due.x, due.y, due.confirmed = values[MEAN], values[MEAN + 1], confirmed
    if not same_outline:
        due.slope_x, due.slope_y, due.bend_x, due.bend_y = (
            values[SLOPE],
            values[SLOPE + 1],
            values[BEND],
            values[BEND + 1],
        )
        due.radius = np.exp(values[LOG_RADIUS]) + edge_of(due, world)
    return sandwich(jacobian, moved[: x.STATES])


@kernel
def begin(rows: Array, priors: Array, seconds: float, world: World) -> Array:
    """The estimates after a track's first detection, once it has a second."""
    return update.begin(priors, rows[LAST], rows[NEW], seconds, world)


@kernel
def correct(rows: Array, estimates: Array, best: int, until: float, world: World) -> tuple[int, float, float]:
    """`update.update`, by the new detection."""
    return update.update(estimates, best, rows[NEW], until, world)


@kernel
def remove_drift(rows: Array, first: bool, drift_x: float, drift_y: float) -> None:
    """The camera's own turning, of so many pixels in half an exposure, lengthens or shortens a streak."""
    way_x, way_y = rows[NEW].x - rows[LAST].x, rows[NEW].y - rows[LAST].y
    for which in range(LAST if first else NEW, ROWS, NEW):
        streak = rows[which]
        sign = np.sign(streak.slope_x * way_x + streak.slope_y * way_y)
        streak.slope_x, streak.slope_y = streak.slope_x - sign * drift_x, streak.slope_y - sign * drift_y


@kernel
def widen_shorter(rows: Array) -> None:
    """An object often comes into view from behind something, so the shorter of its first two may be only a part."""
    (ax, ay, early), (bx, by, late) = axis_of(rows[LAST]), axis_of(rows[NEW])
    shorter, missing = rows[LAST if late > early else NEW], 1.5 * max(abs(late - early) - 0.04 * early - 0.4, 0.0)
    # A stub may point any way, and what is missing lies along the other.
    set_stds(shorter, stds_if_cut(shorter, missing, missing * (ax * by - ay * bx), 0.0))


@kernel
def widen_if_partial(rows: Array, covariance: Array) -> bool:
    """Whether the new streak is a piece of the predicted one, the rest being hidden, or is that one and more, such
    as its reflection. If so, its error bars are widened.

    A bounce also shortens a streak, but leaves all of its light in it.
    """
    streak, expected = rows[NEW], rows[PREDICTED]
    ex, ey, length = axis_of(expected)
    dx, dy, radius = streak.x - expected.x, streak.y - expected.y, expected.radius
    slack = min(2 * np.sqrt(covariance[0, 0] + covariance[1, 1]), radius) + 0.3 * radius
    reach = abs(streak.slope_x * ex + streak.slope_y * ey) + streak.radius
    missing = length + radius - reach
    inside = abs(dy * ex - dx * ey) < slack + 0.3 * radius and abs(dx * ex + dy * ey) < abs(missing) + slack
    shown, whole = 0.0, 1e-6
    for c in range(3):
        contrast = colour_of(expected)[c] - background_of(streak)[c]
        shown, whole = shown + contrast * (colour_of(streak)[c] - background_of(streak)[c]), whole + contrast**2
    hidden = min(1 - shown / whole * (streak.radius / radius) ** 2, 1.0)
    share = missing / (length + radius)
    if not (inside and ((share > 0.08 and hidden > max(0.25 * share, 0.1)) or (share < -0.25 and missing < -3))):
        return False
    aside = 0.6 * radius * max(hidden, min(-share, 0.7)) ** 2
    set_stds(streak, stds_if_cut(streak, 2 * abs(missing), aside, aside))
    return True


@kernel
def keep(rows: Array, partial: bool) -> None:
    """Make the new detection the last, with a colour that changes slowly. A partial one keeps the size and colour."""
    last, sized, share = rows[LAST], rows[LAST if partial else NEW], 0.0 if partial else COLOUR_RATE
    (blue, green, red), size = colour_of(last), (sized.radius, sized.softness)
    rows[LAST] = rows[NEW]
    last.blue, last.green = blue + share * (last.blue - blue), green + share * (last.green - green)
    last.red, (last.radius, last.softness) = red + share * (last.red - red), size


@kernel
def size_error(streak: Detection) -> tuple[float, float]:
    """The mean and the spread of the log of how much too large an object is read, for the whole of its flight.

    Cameras and codecs blur colour more than brightness, which widens a small ball that shows mostly in colour.
    """
    luma = total = squares = 0.0
    for c in range(3):
        contrast = colour_of(streak)[c] - background_of(streak)[c]
        luma, total, squares = luma + LUMA[c] * contrast, total + contrast, squares + contrast**2
    in_colour = min(CHROMA * (squares - 2 * luma * total + 3 * luma**2) / (luma**2 + CHROMA * squares + 1e-9), 1.0)
    area = max(streak.radius, 2.0) ** 2
    return COLOUR_BLUR_PX2 * in_colour / area, (EDGE_STD_PX2 + COLOUR_BLUR_PX2 * in_colour) / area + 0.003
