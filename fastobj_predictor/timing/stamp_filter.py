"""A bank of Kalman filters of the camera's phase and period, each with its own account of why stamps are irregular.

A stamp is the exposure's time plus jitter, and the exposure follows the last one by a whole number of periods plus
process noise. Covariances are in units of a variance that each filter estimates from its own innovations.
"""

import numpy as np

from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

_STATE = ("time", "period", "time_var", "shared_var", "period_var", "variance", "frames", "score")
FILTER = np.dtype([(name, float) for name in ("jitter", "time_noise", "period_noise", *_STATE)])
# Exact stamps at a variable rate; and twice, jitter at a steady rate. Of those two, the one that does worse starts
# afresh now and then, and so catches a change of rate.
VARIABLE, STEADY = 0, 1
_NOISES = ((0.0, 1.0, 0.02), (1.0, 0.0, 1e-8), (1.0, 0.0, 1e-8))
TRIAL_FRAMES = 40  # a filter that started afresh has this long to take the lead
VARIANCE_FRAMES = 20  # the memory of the variance
LEAST_STD_S = 1e-5
DROP_LOG_CHANCE = -3.0  # of any number of periods but one
LATE_DOF, EARLY_DOF = 3.0, 12.0  # Student's t: a stamp can be very late, but not very early
FURTHEST_BEHIND = 10.0  # log likelihood; a filter that is kept within this of the best can take over in a few frames
HEAD_START = 3.0  # of VARIABLE: stamps are believed until they are shown to jitter


def new_bank() -> Array:
    """Filters that have seen no stamp."""
    bank = np.zeros(len(_NOISES), FILTER)
    bank["jitter"], bank["time_noise"], bank["period_noise"] = np.transpose(_NOISES)
    return bank


@kernel
def update(bank: Array, stamp: float, usual: float) -> tuple[bool, float, float]:
    """Take a stamp, in seconds; `usual` is the recent median interval.

    Returns whether the stamps jitter about a steady rate, and the frame's time and the period if they did.
    """
    top = -np.inf
    for i in range(len(bank)):
        one = bank[i]
        if one.frames and (0.6 < one.period / usual < 1.6 or (i >= STEADY and one.score == 0)):
            one.score += _correct(bank, i, stamp)
        else:
            _restart(bank, i, stamp, usual)
        top = max(top, one.score)
    for i in range(len(bank)):
        bank[i].score = max(bank[i].score - top, -FURTHEST_BEHIND)
    better = STEADY + int(bank[STEADY + 1].score > bank[STEADY].score)
    worse, steady = 2 * STEADY + 1 - better, bank[better]
    if bank[worse].frames > TRIAL_FRAMES:
        _restart(bank, worse, stamp, usual)
    return steady.score > bank[VARIABLE].score + HEAD_START, steady.time, steady.period


@kernel
def _restart(bank: Array, index: int, stamp: float, usual: float) -> None:
    one = bank[index]
    one.score = one.score if index == VARIABLE else min(one.score, bank[VARIABLE].score)
    one.time, one.period, one.frames = stamp, usual, 1
    one.time_var, one.shared_var, one.period_var = one.jitter, 0, 1
    one.variance = max(bank[VARIABLE].variance / 2, LEAST_STD_S**2) if bank[VARIABLE].frames > 3 else (usual / 10) ** 2


@kernel
def _correct(bank: Array, index: int, stamp: float) -> float:
    """Update one filter over the likeliest number of periods. Returns the stamp's log likelihood."""
    one, likelihood, periods = bank[index], -np.inf, 1.0
    below = np.floor((stamp - one.time) / one.period)
    for count in (1.0, below, below + 1):
        spread = one.time_var + count * (2 * one.shared_var + count * one.period_var) + one.time_noise + one.jitter
        innovation = stamp - one.time - count * one.period
        dof, nis = LATE_DOF if innovation > 0 else EARLY_DOF, innovation**2 / (spread * one.variance)
        trial = DROP_LOG_CHANCE * (count != 1) - (np.log(spread * one.variance) + (dof + 1) * np.log(1 + nis / dof)) / 2
        if trial > likelihood:
            likelihood, periods = trial, count
    one.time += periods * one.period
    one.time_var += periods * (2 * one.shared_var + periods * one.period_var) + one.time_noise
    one.shared_var += periods * one.period_var
    one.period_var += one.period_noise
    innovation = stamp - one.time
    nis = innovation**2 / ((one.time_var + one.jitter) * one.variance)
    weight = min(4 / (nis + 1e-9), 1.0)  # an outlier counts for no more than a stamp at two standard deviations
    spread = one.time_var + one.jitter / weight
    time_gain, period_gain = one.time_var / spread, one.shared_var / spread
    one.time, one.period = one.time + time_gain * innovation, one.period + period_gain * innovation
    one.period_var -= period_gain * one.shared_var
    one.time_var, one.shared_var = (1 - time_gain) * one.time_var, (1 - time_gain) * one.shared_var
    one.frames += 1
    one.variance = max(one.variance * (1 + (weight * nis - 1) / min(one.frames, VARIANCE_FRAMES)), LEAST_STD_S**2)
    return float(likelihood)
