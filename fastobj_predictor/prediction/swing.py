"""A ball on a string: a spring towards the middle of its loop, which pulls harder on one side of the loop.

Gravity makes a ball faster at the bottom, where the string must pull more: by 3 g times the cosine of the angle from
there. The hand that keeps it going adds a like term. Both are the vector SWAY, which the filter learns.
"""

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

SLACK = 3.0  # m/s²; a pull much weaker than this has no direction


@kernel
def swinging(state: Array, metadata: Array, ago: float, jacobian: Array) -> tuple[float, float, float]:
    """The acceleration, with the sway as it was `ago` seconds before. Fills `jacobian` (3, STATES) with derivatives."""
    work, spring = np.zeros((4, 3)), state[x.SPRING]
    pull, then, by_spring, total = work[0], work[1], work[2], work[3]
    kept, square, along = 1 - spring * ago * ago / 2, SLACK**2, 0.0
    for i in range(3):
        inward = metadata[x.ANCHOR + i] - state[x.POSITION + i]
        pull[i], jacobian[i, x.SPRING] = state[x.GRAVITY + i] + spring * inward, inward
        then[i] = kept * pull[i] + spring * ago * state[x.VELOCITY + i]
        by_spring[i] = kept * inward + ago * (state[x.VELOCITY + i] - pull[i] * ago / 2)
        square, along = square + then[i] ** 2, along + then[i] * state[x.SWAY + i]
    gain = along / square
    for i in range(3):
        total[i] = pull[i] + gain * then[i]
        for c in range(3):
            by_then = gain * (i == c) + then[i] * (state[x.SWAY + c] - 2 * gain * then[c]) / square
            jacobian[i, x.GRAVITY + c] = (i == c) + kept * by_then
            jacobian[i, x.POSITION + c] = -spring * jacobian[i, x.GRAVITY + c]
            jacobian[i, x.VELOCITY + c] = spring * ago * by_then
            jacobian[i, x.SWAY + c] = then[i] * then[c] / square
            jacobian[i, x.SPRING] += by_then * by_spring[c]
    return total[0], total[1], total[2]
