"""Which streak continues which track. Scores are log odds against the streak being something new."""

import numpy as np

from fastobj_predictor.algebra import sandwich
from fastobj_predictor.arrays import Array
from fastobj_predictor.compiled import kernel
from fastobj_predictor.perception import streak as s
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.forecast import present
from fastobj_predictor.prediction.measurement import expect
from fastobj_predictor.prediction.state import World

TURN_CHANCE = 0.25  # the odds that an object has bounced or been hit unforeseen, against a new one appearing
FAINTEST_SHARE = 0.1  # of the last streak's strength; a doubtful one that is fainter is noise, where a ball has gone
LONGEST_UNSEEN_TURN_S = 0.3
FASTEST_RADII_PER_S = 2500  # a smashed shuttlecock


@kernel
def expected_streak(belief: Array, time: float, last: Array, world: World) -> tuple[Array, Array, float, float, bool]:
    """The streak that a belief expects of an exposure that ends at `time`, and the covariance of its numbers.

    Then its place, and whether that is known well enough to look there directly.
    """
    moved = present(belief, time, world)
    values, slopes = expect(moved, world)
    streak, covariance = last.copy(), sandwich(slopes, moved[: x.STATES])
    for i in range(s.RADIUS):
        streak[i] = values[i]
    streak[s.RADIUS] = np.exp(values[6])
    sure = covariance[0, 0] + covariance[1, 1] < (1.5 * streak[s.RADIUS] + 3) ** 2
    return streak, covariance, values[0], values[1], sure


@kernel
def likeness(a: Array, b: Array) -> float:
    """Of size and colour. Each is bounded, because a streak that is partly hidden gets them wrong."""
    doubt = 0.015 + (a[s.STD + 6] / a[s.RADIUS]) ** 2 + (b[s.STD + 6] / b[s.RADIUS]) ** 2
    size = np.log(a[s.RADIUS] / b[s.RADIUS]) ** 2 / doubt
    tint = lightness = 0.0
    for c in range(s.COLOUR, s.SHADING):
        difference = np.sqrt(max(a[c], 0.0)) - np.sqrt(max(b[c], 0.0))
        tint, lightness = tint + difference**2, lightness + difference
    colour = (tint - lightness**2 / 3) / 0.08**2 + lightness**2 / 3 / 0.25**2
    return 2 - 2.5 * np.log(1 + size / 4) - 2 * np.log(1 + colour / 4)


@kernel
def track_scores(
    expected: Array, covariance: Array, last: Array, unseen_s: float, streaks: Array, prior: float, half_exposure: float
) -> Array:
    """For a track with a forecast. Its object is where it was expected, or has turned and is anywhere within reach.

    `prior` is the log of the picture's area, less any doubt about the track.
    """
    scores, radius = np.empty(len(streaks)), expected[s.RADIUS]
    ex, ey, length = s.axis_of(expected)
    travel = np.hypot(expected[s.MEAN] - last[s.MEAN], expected[s.MEAN + 1] - last[s.MEAN + 1])
    reach = 0.9 * max(travel, length / half_exposure * unseen_s) + 2.5 * radius
    for i in range(len(streaks)):
        streak = streaks[i]
        blur = (0.25 * radius + 0.5) ** 2 + streak[s.STD] * streak[s.STD + 1]
        along = (0.3 * length) ** 2
        xx, yy = 2 * covariance[0, 0] + blur + along * ex * ex, 2 * covariance[1, 1] + blur + along * ey * ey
        xy, dx, dy = 2 * covariance[0, 1] + along * ex * ey, streak[0] - expected[0], streak[1] - expected[1]
        determinant = xx * yy - xy * xy
        distance = (dx * dx * yy - 2 * dx * dy * xy + dy * dy * xx) / determinant
        sx, sy, own_length = streak[s.SLOPE], streak[s.SLOPE + 1], s.axis_of(streak)[2]
        slope_doubt = covariance[2, 2] + covariance[3, 3] + (0.15 * length + 0.3 * radius + 0.5) ** 2
        turned = (own_length**2 + length**2 - 2 * length * abs(sx * ex + sy * ey)) / slope_doubt
        foreseen = -4 * np.log(1 + distance / 6) - np.log(2 * np.pi * np.sqrt(determinant))
        foreseen += np.log(1 + length**2 / slope_doubt) / 2 - 2 * np.log(1 + turned / 3)
        unforeseen = -np.inf
        if unseen_s < LONGEST_UNSEEN_TURN_S:
            away = ((streak[0] - last[0]) ** 2 + (streak[1] - last[1]) ** 2) / reach**2
            unforeseen = np.log(TURN_CHANCE / (2 * np.pi * reach**2)) - 4 * np.log(1 + away / 6) - 8 * unseen_s
        if streak[s.LOGIT] < 1 and streak[s.GAIN] < FAINTEST_SHARE * last[s.GAIN]:
            foreseen = unforeseen = -np.inf
        scores[i] = prior + max(foreseen, unforeseen) + likeness(expected, streak)
    return scores


@kernel
def doubt_if_mixed(streak: Array, expected: Array, covariance: Array) -> bool:
    """Whether a streak is a piece of the expected one, the rest being hidden, or is that one and more, such as its
    reflection. If so, its error bars are widened.

    A bounce also shortens a streak, but leaves all of its light in it.
    """
    ex, ey, length = s.axis_of(expected)
    dx, dy, radius = streak[s.MEAN] - expected[s.MEAN], streak[s.MEAN + 1] - expected[s.MEAN + 1], expected[s.RADIUS]
    slack = min(2 * np.sqrt(covariance[0, 0] + covariance[1, 1]), radius) + 0.3 * radius
    reach = abs(streak[s.SLOPE] * ex + streak[s.SLOPE + 1] * ey) + streak[s.RADIUS]
    missing = length + radius - reach
    inside = abs(dy * ex - dx * ey) < slack + 0.3 * radius and abs(dx * ex + dy * ey) < abs(missing) + slack
    shown, whole = 0.0, 1e-6
    for c in range(3):
        contrast = expected[s.COLOUR + c] - streak[s.BEHIND + c]
        shown, whole = shown + contrast * (streak[s.COLOUR + c] - streak[s.BEHIND + c]), whole + contrast**2
    hidden = min(1 - shown / whole * (streak[s.RADIUS] / radius) ** 2, 1.0)
    share = missing / (length + radius)
    if not (inside and ((share > 0.08 and hidden > max(0.25 * share, 0.1)) or (share < -0.25 and missing < -3))):
        return False
    s.doubt_length(streak, 2 * abs(missing))
    for k in (1, 3, 5, 6):
        streak[s.STD + k] = np.hypot(streak[s.STD + k], 0.6 * radius * max(hidden, min(-share, 0.7)) ** 2)
    return True


@kernel
def pair_scores(first: Array, seconds: float, streaks: Array, prior: float, world: World) -> Array:
    """For a track of one sighting. On an even curve, the way between two streaks is the mean of their slopes."""
    scores, radius = np.full(len(streaks), -np.inf), first[s.RADIUS]
    for i in range(len(streaks)):
        streak = streaks[i]
        dx, dy = streak[s.MEAN] - first[s.MEAN], streak[s.MEAN + 1] - first[s.MEAN + 1]
        travel = np.hypot(dx, dy) + 1e-6
        if travel > FASTEST_RADII_PER_S * radius * seconds:
            continue
        dx, dy, along, across, arrows = dx / travel, dy / travel, 0.0, 0.0, 0.0
        for sighting in (first, streak):
            forward = sighting[s.SLOPE] * dx + sighting[s.SLOPE + 1] * dy
            along += abs(forward) / 2
            across += np.sign(forward) * (sighting[s.SLOPE + 1] * dx - sighting[s.SLOPE] * dy) / 2
            arrows -= np.log((1 + np.exp(-np.sign(forward) * min(max(sighting[s.FORWARD], -2.0), 2.0))) / 2)
        length = travel * world.half_exposure / seconds
        vague = (0.2 * radius + 0.5) ** 2 + (first[s.STD + 3] ** 2 + streak[s.STD + 3] ** 2) / 2
        along_doubt = vague + ((0.15 + world.exposure_doubt) * length) ** 2
        across_doubt = vague + (0.08 * along) ** 2
        agreement = np.log(1 + along**2 / np.sqrt(along_doubt * across_doubt))
        agreement -= 3 * np.log(1 + ((along - length) ** 2 / along_doubt + across**2 / across_doubt) / 4)
        # Any speed is as likely as any other, in ratio.
        nearness = prior - np.log(30 * (travel**2 + radius**2))
        scores[i] = nearness + max(agreement + arrows / 2, -4.0) + likeness(first, streak)
    return scores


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
