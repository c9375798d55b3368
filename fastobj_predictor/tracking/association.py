"""Which streak continues which track. Scores are log odds against the streak being something new."""

import numpy as np

from fastobj_predictor.perception.detection import (
    Detection,
    axis_of,
    colour_of,
)
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import inlined, kernel
from fastobj_predictor.tracking.streaks import LAST, PREDICTED

TURN_CHANCE = 0.25  # the odds that an object has bounced or been hit without warning, against a new one appearing
FAINTEST_SHARE = 0.1  # of the last streak's strength; a doubtful one that is fainter is noise, where a ball has gone
LONGEST_UNSEEN_TURN_S = 0.3
FASTEST_RADII_PER_S = 2500  # a smashed shuttlecock


@kernel
def likeness(a: Detection, b: Detection) -> float:
    """Of size and colour. Each is bounded, because a streak that is partly hidden gets them wrong."""
    variance = 0.015 + (a.radius_std / a.radius) ** 2 + (b.radius_std / b.radius) ** 2
    size = np.log(a.radius / b.radius) ** 2 / variance
    tint = lightness = 0.0
    for c in range(3):
        difference = np.sqrt(max(colour_of(a)[c], 0.0)) - np.sqrt(max(colour_of(b)[c], 0.0))
        tint, lightness = tint + difference**2, lightness + difference
    colour = (tint - lightness**2 / 3) / 0.08**2 + lightness**2 / 3 / 0.25**2
    return 2 - 2.5 * np.log(1 + size / 4) - 2 * np.log(1 + colour / 4)


@kernel
def track_scores(
    rows: Array, covariance: Array, unseen_s: float, streaks: Array, prior: float, half_exposure: float
) -> Array:
    """For a track with a forecast. Its object is where it was expected, or has turned and is anywhere within reach.

    `prior` is the log of the image's area, less any doubt about the track.
    """
    last, expected = rows[LAST], rows[PREDICTED]
    scores, radius = np.empty(len(streaks)), expected.radius
    ex, ey, length = axis_of(expected)
    travel = np.hypot(expected.x - last.x, expected.y - last.y)
    reach = 0.9 * max(travel, length / half_exposure * unseen_s) + 2.5 * radius
    for i in range(len(streaks)):
        streak = streaks[i]
        blur = (0.25 * radius + 0.5) ** 2 + streak.along_std * streak.across_std
        along = (0.3 * length) ** 2
        xx, yy = 2 * covariance[0, 0] + blur + along * ex * ex, 2 * covariance[1, 1] + blur + along * ey * ey
        xy, dx, dy = 2 * covariance[0, 1] + along * ex * ey, streak.x - expected.x, streak.y - expected.y
        determinant = xx * yy - xy * xy
        distance = (dx * dx * yy - 2 * dx * dy * xy + dy * dy * xx) / determinant
        sx, sy, own_length = streak.slope_x, streak.slope_y, axis_of(streak)[2]
        slope_var = covariance[2, 2] + covariance[3, 3] + (0.15 * length + 0.3 * radius + 0.5) ** 2
        turned = (own_length**2 + length**2 - 2 * length * abs(sx * ex + sy * ey)) / slope_var
        predicted = -4 * np.log(1 + distance / 6) - np.log(2 * np.pi * np.sqrt(determinant))
        predicted += np.log(1 + length**2 / slope_var) / 2 - 2 * np.log(1 + turned / 3)
        unforeseen = -np.inf
        if unseen_s < LONGEST_UNSEEN_TURN_S:
            away = ((streak.x - last.x) ** 2 + (streak.y - last.y) ** 2) / reach**2
            unforeseen = np.log(TURN_CHANCE / (2 * np.pi * reach**2)) - 4 * np.log(1 + away / 6) - 8 * unseen_s
        if streak.logit < 1 and streak.explained < FAINTEST_SHARE * last.explained:
            predicted = unforeseen = -np.inf
        scores[i] = prior + max(predicted, unforeseen) + likeness(expected, streak)
    return scores


@kernel
def pair_scores(
    rows: Array, seconds: float, streaks: Array, prior: float, drift: tuple[float, float], world: World
) -> Array:
    """For a track of one detection. On an even curve, the way between two streaks is the mean of their slopes.

    That is the way in the real image, which a turning camera moves by `drift` px/s.
    """
    first = rows[LAST]
    scores, radius = np.full(len(streaks), -np.inf), first.radius
    for i in range(len(streaks)):
        streak = streaks[i]
        dx, dy = streak.x - first.x + drift[0] * seconds, streak.y - first.y + drift[1] * seconds
        travel = np.hypot(dx, dy) + 1e-6
        if travel > FASTEST_RADII_PER_S * radius * seconds:
            continue
        before, after = _along(first, dx / travel, dy / travel), _along(streak, dx / travel, dy / travel)
        along, across, arrows = (before[0] + after[0]) / 2, (before[1] + after[1]) / 2, before[2] + after[2]
        length = travel * world.half_exposure / seconds
        vague = (0.2 * radius + 0.5) ** 2 + (first.slope_across_std**2 + streak.slope_across_std**2) / 2
        along_var = vague + ((0.15 + world.exposure_std) * length) ** 2
        across_var = vague + (0.08 * along) ** 2
        agreement = np.log(1 + along**2 / np.sqrt(along_var * across_var))
        agreement -= 3 * np.log(1 + ((along - length) ** 2 / along_var + across**2 / across_var) / 4)
        # Any speed is as likely as any other, in ratio.
        nearness = prior - np.log(30 * (travel**2 + radius**2))
        scores[i] = nearness + max(agreement + arrows / 2, -4.0) + likeness(first, streak)
    return scores


@inlined
def _along(streak: Detection, dx: float, dy: float) -> tuple[float, float, float]:
    """Its slope along and across a direction of travel, and the log odds of the encoder's arrow of time for that."""
    forward = streak.slope_x * dx + streak.slope_y * dy
    arrow = -np.log((1 + np.exp(-np.sign(forward) * min(max(streak.forward, -2.0), 2.0))) / 2)
    return abs(forward), np.sign(forward) * (streak.slope_y * dx - streak.slope_x * dy), arrow


@kernel
def match(scores: Array) -> Array:
    """Each track's streak, or -1: the best pair first, for as long as pairs beat being new. It uses up `scores`."""
    chosen = np.full(len(scores), -1)
    while True:
        best, track, streak = 0.0, -1, -1
        for i in range(scores.shape[0]):
            for j in range(scores.shape[1]):
                if scores[i, j] > best and chosen[i] < 0:
                    best, track, streak = scores[i, j], i, j
        if track < 0:
            return chosen
        chosen[track] = streak
        for i in range(len(scores)):
            scores[i, streak] = 0
