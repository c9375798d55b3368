"""Whether a track is an object: a small network reads its newest detection, and the running mean of all of them.

Where there is no network, or a detection was not fitted to the pixels, a track score stands in: the fading sum of the
detections' own log odds.
"""

from collections.abc import Mapping

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.perception.detection import GAMMA, LUMA, Detection, axis_of, background_of, colour_of
from fastobj_predictor.support import network
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel
from fastobj_predictor.support.network import Network
from fastobj_predictor.tracking.streaks import LAST, NEW, PREDICTED

PART = "confirmation"
FEATURES = 28  # of one detection
LOGIT, LOGIT_SCALE = 13, 3.0  # which of them has the encoder's log odds, and over what
# A track's summary is the network's inputs: those, their means, and these two. Its last velocity follows, in px/s.
RATE, TOP_PACE, INPUTS = range(2 * FEATURES, 2 * FEATURES + 3)
SUMMARY = INPUTS + 2
MEMORY = 0.8  # per detection
# A track is reported once its log odds have been beyond ALLOWANCE by LEAD in all: at once, or over several detections.
ALLOWANCE, LEAD = 0.5, 1.8
# Log odds from which it stays so until it has been sure; is sought in the next image, and stays so after that; and is
# sure, so that it is followed without the encoder and may teach a floor.
KEPT_FROM, SOUGHT_FROM, SURE_FROM = 0.3, -3.0, 3.0
FALL = 1.0  # the most that one detection takes from a track that has been sure: a bounce or a hand spoils one or two
SUSPICION, SUREST = 1.5, 7.0  # what a detection's log odds must beat to add to the score, and the most that is believed
SLOWEST_FRAME_S = 1 / 24  # footage with longer frames than this is mostly slow motion, so pace is judged by the frame


def pack(weights: Mapping[str, Array]) -> Network:
    """From the arrays of a model's file."""
    try:
        return network.pack(weights, 1, INPUTS, 0, 1)
    except (KeyError, ValueError) as error:
        raise InputError(f"the model's {PART}.npz is damaged: its layers do not fit together") from error


def scored(score: float, streak: Detection) -> float:
    """The track score after one more detection. It starts from SOUGHT_FROM."""
    return SOUGHT_FROM + MEMORY * (score - SOUGHT_FROM) + min(streak.logit, SUREST) - SUSPICION


def lead_after(lead: float, log_odds: float, learned: bool) -> float:
    """A CUSUM of the network's log odds. A track score is a sum already, and need only be above 0."""
    return max(lead + log_odds - ALLOWANCE, 0.0) if learned else LEAD + log_odds


@kernel
def log_odds(weights: Network, summary: Array) -> float:
    return float(network.run(weights, summary[:INPUTS].reshape(1, 1, 1, INPUTS), np.empty((1, 0), np.float32))[0, 0])


@kernel
def summarise(
    summary: Array, rows: Array, count: int, seconds: float, misses: int, hit: bool, drift: tuple[float, float]
) -> float:
    """Bring a summary up to its track's new detection, after `count` others. Returns its pace in radii/s.

    `drift` is how fast the camera's turning moves the image, in px/s.
    """
    last, new, expected = rows[LAST], rows[NEW], rows[PREDICTED if count > 1 else NEW]
    dx, dy = (new.x - last.x) / (misses + 1), (new.y - last.y) / (misses + 1)
    period, travel = seconds / (misses + 1), np.hypot(dx, dy)
    pace = max(travel - 0.3, 0.0) / max(new.radius, 4.0) / min(period, SLOWEST_FRAME_S)
    # Scenery that the flow has not caught up with still moves its way.
    shown_x, shown_y, flow = dx + drift[0] * period, dy + drift[1] * period, np.hypot(new.flow_x, new.flow_y)
    shown = np.hypot(shown_x, shown_y)
    # Even at its apex a ball falls by a hundred radii/s² or more, and head-on it grows.
    per_s2 = (count > 1) / (seconds * max(new.radius, 4.0) * 100)
    across, down = (dx / period - summary[INPUTS]) * per_s2, (dy / period - summary[INPUTS + 1]) * per_s2
    summary[INPUTS], summary[INPUTS + 1] = dx / period, dy / period
    motion = (
        np.log(pace / 40 + 0.02) / 2,
        np.log(travel / 8 + 0.02) / 2,
        np.log(np.hypot(new.x - expected.x, new.y - expected.y) / (travel + 0.1 * new.radius + 0.3) + 0.03) / 2,
        min(2 * abs(np.log(new.radius / last.radius)), 2.0),
        min(4 * _colour_gap(colour_of(new), colour_of(last))[1], 2.0),
        np.arcsinh(abs(across)) / 2,
        np.arcsinh(down) / 2,
        np.arcsinh(np.log(new.radius / last.radius) / seconds) / 2,
        min(misses / 2, 1.0),
        1.0 * hit,
        (shown_x * new.flow_x + shown_y * new.flow_y) / ((shown + 1e-6) * (flow + 0.3)),
        abs(shown_x * new.flow_y - shown_y * new.flow_x) / ((shown + 1e-6) * (flow + 0.3)),
        np.log(1 + flow) / 2,
    )
    rate = max(1 / (count + 1), 1 - MEMORY)
    for k, value in enumerate(motion + _look(last, dx, dy)):
        summary[FEATURES + k] = summary[FEATURES + k] if count > 1 else value
    for k, value in enumerate(motion + _look(new, dx, dy)):
        summary[k], summary[FEATURES + k] = value, summary[FEATURES + k] + rate * (value - summary[FEATURES + k])
    summary[RATE], summary[TOP_PACE] = (
        4 * rate - 1,
        max(motion[0], summary[TOP_PACE] - seconds if count > 1 else -np.inf),
    )
    return float(pace)


@kernel
def _look(streak: Detection, dx: float, dy: float) -> tuple[float, ...]:
    """Each is of about unit size. The step (dx, dy) is that of one frame."""
    (ex, ey, length), radius, travel = axis_of(streak), streak.radius, np.hypot(dx, dy)
    colour, background = colour_of(streak), background_of(streak)
    lighter, contrast = _colour_gap(colour, background)
    least, most = np.inf, -np.inf  # a shadow leaves the same share of each channel
    for c in range(3):
        share = np.log((max(colour[c], 0.0) + 0.01) / (background[c] + 0.01))
        least, most = min(least, share), max(most, share)
    return (
        min(max(streak.logit, -4.0), 12.0) / LOGIT_SCALE - 1,
        np.log(streak.residual + 0.02) + 2,
        np.log(min(streak.outside, 1.0) + 0.02) / 2 + 1,
        np.log(min(radius, 60.0) / 6),
        min(streak.softness / radius, 1.0),
        min(4 * streak.radius_std / radius, 2.0),
        np.log(length / radius + 0.2),
        min(abs(ex * dy - ey * dx) / (travel + 1e-6) * length / radius, 2.0),  # a streak lies along its way
        np.log((length + 0.3 * radius) / (travel / 2 + 0.3 * radius)),
        3 * lighter,
        np.log(contrast + 0.02) + 1.5,
        min(most - least, 2.0),
        2 * streak.companion,
        2 * streak.surrounded,
        np.log(min(streak.crowding, 300.0) + 1) / 2 - 1,
    )


@kernel
def _colour_gap(a: tuple[float, float, float], b: tuple[float, float, float]) -> tuple[float, float]:
    """How much lighter the first is, and how far apart they are, in levels from 0 to 1."""
    lighter = square = 0.0
    for c in range(3):
        gap = max(a[c], 0.0) ** (1 / GAMMA) - max(b[c], 0.0) ** (1 / GAMMA)
        lighter, square = lighter + LUMA[c] * gap, square + gap * gap / 3
    return lighter, np.sqrt(square)
