"""A streak as a row of numbers, which is how the compiled stages pass it on.

Through the exposure, from tau = -1 to 1, the object's centre is at mean + slope tau + bend (3 tau² - 1) / 2.
These Legendre coefficients are well defined for any path, also a kinked one. The slope's sign is the arrow of time.
"""

import functools

import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.compiled import kernel
from fastobj_predictor.perception import candidates

MEAN, SLOPE, BEND = 0, 2, 4  # x and y of each, in pixels
RADIUS = 6
SOFTNESS = 7  # half the width of its edge, in pixels
COLOUR = 8  # blue, green and red in linear light, 0 to 1
SHADING = 11  # how much brighter it is one radius below its centre, as a share; a lamp above makes it negative
FITTED = 12  # the numbers above are those that refinement fits
LOGIT = 12  # the encoder's log odds that this is an object
FORWARD = 13  # its log odds that time runs along the slope, not against it
SHUTTER = 14  # its reading of exposure over frame time
MISFIT = 15  # the share of the change in the pixels that the blur model leaves unexplained
GAIN = 16  # the squared error that it explains
CENTRE = 17  # x and y at mid-exposure
STD = 19  # standard deviations in pixels: mean, slope and bend, each along and across the streak, then the radius
BEHIND = 26  # the mean colour of what it covers, in linear light
UNCHECKED = 29  # frames since the encoder read it, whose judgement it still carries
SPILL = 30  # the squared change just outside it, over that inside; read only if it fits badly
COLUMNS = 31

SHARP_EDGE_PX = 1.0
PLAIN_MISFIT = 0.2  # a plain ball fits better than this; a patterned one, or something that is no ball, does not


def legendre(path: Array) -> Array:
    """Mean, slope and bend (3, 2) of points (N, 2) at equal steps through the exposure."""
    return np.asarray(_projection(len(path)) @ path)


@functools.cache
def _projection(points: int) -> Array:
    return np.linalg.pinv(np.polynomial.legendre.legvander(np.linspace(-1, 1, points), 2))


@kernel
def path_of(streak: Array, points: int) -> Array:
    """Its centre at equal steps through the exposure."""
    path = np.empty((points, 2))
    for i in range(points):
        tau = 2 * i / (points - 1) - 1
        for c in range(2):
            path[i, c] = streak[MEAN + c] + streak[SLOPE + c] * tau + streak[BEND + c] * (1.5 * tau * tau - 0.5)
    return path


@kernel
def axis_of(streak: Array) -> tuple[float, float, float]:
    """Its unit direction, and the length of its slope."""
    length = np.hypot(streak[SLOPE], streak[SLOPE + 1])
    return (streak[SLOPE] / length, streak[SLOPE + 1] / length, length) if length > 1e-6 else (1.0, 0.0, 0.0)


@kernel
def doubt_length(streak: Array, missing: float) -> None:
    """Allow for an end that is cut off by about `missing` pixels, which also misleads the fit of its width."""
    for k in (MEAN, SLOPE, BEND):
        streak[STD + k] = np.hypot(streak[STD + k], missing)
        streak[STD + k + 1] = np.hypot(streak[STD + k + 1], 0.05 * missing)
    streak[STD + 6] = np.hypot(streak[STD + 6], 0.04 * missing)


@kernel
def boxes_of(streaks: Array) -> Array:
    """The candidates that these streaks would make."""
    boxes = np.zeros((len(streaks), candidates.COLUMNS))
    for i in range(len(streaks)):
        streak = streaks[i]
        x, y, length = axis_of(streak)
        sag = abs(streak[BEND + 1] * x - streak[BEND] * y)
        boxes[i, candidates.X], boxes[i, candidates.Y] = streak[MEAN], streak[MEAN + 1]
        boxes[i, candidates.AXIS_X], boxes[i, candidates.AXIS_Y] = x, y
        boxes[i, candidates.HALF_LENGTH] = length + streak[RADIUS]
        boxes[i, candidates.HALF_WIDTH] = np.hypot(streak[RADIUS], 0.8 * sag)
    return boxes
