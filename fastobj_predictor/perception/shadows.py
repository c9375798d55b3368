"""Tells an object's shadow from an object. Alone in its crop, a sharp shadow looks just like a grey ball."""

import numpy as np

from fastobj_predictor.perception.detection import Detection, axis_of, background_of, colour_of
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

LIGHT_LEFT = (0.2, 0.92)  # a shadow leaves this share of the light; a dark ball leaves less
MOST_TINT = 0.13  # and about the same share in each channel
REACH_RADII = 14.0
# Log odds. A grey ball that is plain to the encoder outlasts both.
GREY_PENALTY, CAST_PENALTY = 1.5, 4.0


@kernel
def penalise_shadows(streaks: Array, first: int) -> None:
    """From `first` on, lower the odds of streaks that only dim the background, more if a neighbour could cast them."""
    light = np.zeros(len(streaks))
    for i in range(len(streaks)):
        least, most = np.inf, 0.0
        for c in range(3):
            share = colour_of(streaks[i])[c] / (background_of(streaks[i])[c] + 1e-4)
            least, most = min(least, share), max(most, share)
        if LIGHT_LEFT[0] < least and most < LIGHT_LEFT[1] and most - least < MOST_TINT:
            light[i] = most
    for i in range(first, len(streaks)):
        cast = False
        for j in range(len(streaks)):
            cast |= light[j] < 0.7 * light[i] and _could_cast(streaks[j], streaks[i])
        streaks[i].logit -= (GREY_PENALTY + CAST_PENALTY * cast) * (light[i] > 0)


@kernel
def _could_cast(thing: Detection, shadow: Detection) -> bool:
    near = np.hypot(thing.x - shadow.x, thing.y - shadow.y)
    (ax, ay, a_length), (bx, by, b_length) = axis_of(thing), axis_of(shadow)
    radius = thing.radius
    parallel = abs(ax * bx + ay * by) > 0.7 or max(a_length, b_length) < radius
    return parallel and near < REACH_RADII * radius and 0.7 * radius < shadow.radius < 2.5 * radius
