"""Which streak continues which track. Scores are log odds against the streak being something new."""

import numpy as np

from fastobj_predictor.perception.detection import (
    GEOMETRY,
    Detection,
    Stds,
    axis_of,
    background_of,
    colour_of,
    stds_if_cut,
)
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.forecast import present
from fastobj_predictor.prediction.measurement import LOG_RADIUS, expect
from fastobj_predictor.prediction.state import World
from fastobj_predictor.support.algebra import sandwich
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import inlined, kernel

TURN_CHANCE = 0.25  # the odds that an object has bounced or been hit unpredicted, against a new one appearing
FAINTEST_SHARE = 0.1  # of the last streak's strength; a doubtful one that is fainter is noise, where a ball has gone
LONGEST_UNSEEN_TURN_S = 0.3
FASTEST_RADII_PER_S = 2500  # a smashed shuttlecock


def predict(estimate: Array, time: float, last: Detection, world: World) -> tuple[Detection, Array]:
    """The detection that an estimate expects of an exposure that ends at `time`, and the covariance of its geometry."""
    geometry, covariance = _predict(estimate, time, world)
    return Detection._make((*geometry.tolist(), *last[GEOMETRY:])), covariance


@kernel
def _predict(estimate: Array, time: float, world: World) -> tuple[Array, Array]:
    moved = present(estimate, time, world)
    values, jacobian = expect(moved, world)
    values[LOG_RADIUS] = np.exp(values[LOG_RADIUS])
    return values, sandwich(jacobian, moved[: x.STATES])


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
    expected: Detection,
    covariance: Array,
    last: Detection,
    unseen_s: float,
    streaks: Array,
    prior: float,
    half_exposure: float,
) -> Array:
    """For a track with a forecast. Its object is where it was expected, or has turned and is anywhere within reach.

    `prior` is the log of the image's area, less any doubt about the track.
    """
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
def stds_if_partial(streak: Detection, expected: Detection, covariance: Array) -> Stds | None:
    """Wider error bars, if a streak is a piece of the expected one, the rest being hidden, or is that one and more,
    such as its reflection.

    A bounce also shortens a streak, but leaves all of its light in it.
    """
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
        return None
    aside = 0.6 * radius * max(hidden, min(-share, 0.7)) ** 2
    return stds_if_cut(streak, 2 * abs(missing), aside, aside)


@kernel
def pair_scores(first: Detection, seconds: float, streaks: Array, prior: float, world: World) -> Array:
    """For a track of one detection. On an even curve, the way between two streaks is the mean of their slopes."""
    scores, radius = np.full(len(streaks), -np.inf), first.radius
    for i in range(len(streaks)):
        streak = streaks[i]
        dx, dy = streak.x - first.x, streak.y - first.y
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
