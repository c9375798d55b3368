"""Decides which streaks are really there: each is fitted to the pixels, and masked if it explains them."""

import numpy as np

from fastobj_predictor.perception import candidates as c
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.detection import Detection, axis_of, colour_of, set_stds, stds_of
from fastobj_predictor.perception.refine import refine
from fastobj_predictor.perception.samples import distance_to, mark_explained, overlap
from fastobj_predictor.support.algebra import assign
from fastobj_predictor.support.arrays import Array, Row
from fastobj_predictor.support.compiled import i64, inlined, kernel

SPARE_ROWS = 1  # at the end of `found`, to keep a fit while another is tried
LEAST_LOGIT = 0.0
LEAST_EXPECTED_LOGIT = -2.5  # where a track expects a streak, a doubtful one will do
GOOD_RESIDUAL, WORST_RESIDUAL = 0.35, 0.8  # the most that a track's own guess, and a new streak, may leave unexplained
UNCONFIRMED_RESIDUAL = 0.55  # and a streak that a track expects, but the encoder does not believe in
PATTERN_RESIDUAL, PATTERN_RADIUS_PX = 0.4, 8.0  # a pattern shows only on a ball of some size
CLEAN_OUTSIDE = 0.05  # a streak with so clean an outline may be patterned, and is excused its residual
LEAST_GAIN = 30.0  # in squared noise levels; a fit to noise alone explains less
LEAST_SHARE = 0.2  # a streak that overlaps another must explain this share as much, or it is a piece of it
TRUSTED_LOGIT, TRUSTED_FRAMES = 3.5, 8  # an object that the encoder was this sure of is not shown to it for this long
# What is followed without the encoder: its worst residual, and the most that a frame changes the log of its radius and
# the root of its colour.
FOLLOWED_RESIDUAL, SAME_SIZE, SAME_SHADE = 0.25, 0.15, 0.18


@kernel
def follow(view: View, mask: Array, expected: Array, found: Array, steps: int) -> int:
    """Fit known objects from where their tracks expect them, without the encoder, if they still look the same.

    Each is fitted with the others drawn behind it, which keeps streaks that cross apart.
    Returns how many were found. The other expected streaks move up to the front of their array.
    """
    left, count, scene = np.empty(len(expected), np.int64), 0, expected.copy()
    for i in range(len(expected)):
        last, new = expected[i], found[count]
        known = last.confirmed > 0 or last.logit > TRUSTED_LOGIT
        known = known and last.unchecked < TRUSTED_FRAMES and last.residual < FOLLOWED_RESIDUAL
        if known and steps and count < len(found) - SPARE_ROWS:
            _loosen(scene[i])
            refine(view, scene, i, steps, i64(0))
            found[count] = scene[i]
            if _stands_out(view, new) and _looks_the_same(new, last) and not repeats(new, found[:count]):
                new.unchecked += 1
                mark_explained(mask, view.factor, new)
                count += 1
                continue
            scene[i] = last
        left[i - count] = i
    for i in range(len(expected) - count):
        expected[i] = expected[left[i]]
    return count


@inlined
def _loosen(expected: Row) -> None:
    """Make an expected streak a first guess."""
    std = 0.15 * expected.radius
    set_stds(expected, (std, std, std, std, std, std, std))


@inlined
def _stands_out(view: View, streak: Detection) -> bool:
    return bool(streak.explained > LEAST_GAIN * (view.noise + 1) ** 2)


@inlined
def _looks_the_same(new: Detection, last: Detection) -> bool:
    same = abs(np.log(new.radius / last.radius)) < SAME_SIZE + 0.3 / last.radius
    for k in range(3):
        same &= abs(np.sqrt(max(colour_of(new)[k], 0.0)) - np.sqrt(max(colour_of(last)[k], 0.0))) < SAME_SHADE
    return bool(same and new.residual < min(1.5 * last.residual + 0.06, FOLLOWED_RESIDUAL))


@kernel
def explain(
    view: View,
    mask: Array,
    boxes: Array,
    streaks: Array,
    found: Array,
    count: int,
    predicted: Array,
    first: bool,
    steps: int,
) -> tuple[int, Array]:
    """Refine and mask the likely streaks: those that tracks predicted first, then the likeliest.

    Returns the new count, and the boxes that need another look.
    """
    framed, rank = c.boxes_of(streaks), np.empty(len(streaks))
    again, more = np.empty_like(framed), 0
    for i in range(len(streaks)):
        rank[i] = streaks[i].logit + 100 * (i < len(predicted))
    for i in c.best_first(rank):
        streak, admitted = streaks[i], False
        full = count == len(found) - SPARE_ROWS
        if full or streak.logit < (LEAST_EXPECTED_LOGIT if i < len(predicted) else LEAST_LOGIT - 2):
            continue
        repeated, ill_framed = repeats(streak, found[:count]), first and _ill_framed(boxes[i], framed[i])
        if i < len(predicted) and (repeated or ill_framed or not repeats(streak, predicted[i : i + 1])):
            # The encoder has read a neighbour, or two streaks as one. The track's own guess may do better.
            guess = predicted[i]
            _loosen(guess)
            guess.logit, guess.unchecked = streak.logit, 0
            admitted = _admit(view, guess, found, count, steps, GOOD_RESIDUAL)
        if not admitted and not repeated:
            if ill_framed:
                assign(again[more], framed[i])
                more += 1
            elif i < len(predicted):
                # The surer the encoder, or the worse this object has always fitted, the more may be left unexplained.
                worst = max(UNCONFIRMED_RESIDUAL + 0.1 * max(streak.logit, 0.0), predicted[i].residual + 0.2)
                admitted = _admit(view, streak, found, count, steps, min(worst, 1.0))
            elif streak.logit > LEAST_LOGIT:
                admitted = _admit(view, streak, found, count, steps, WORST_RESIDUAL)
        if admitted:
            mark_explained(mask, view.factor, found[count])
            count += 1
    return count, again[:more]


@kernel
def _ill_framed(box: Array, better: Array) -> bool:
    """Whether the streak that the encoder saw is much larger or smaller than the box, or off its middle."""
    for side in (c.HALF_LENGTH, c.HALF_WIDTH):
        if not 0.5 < (better[side] + 2) / (box[side] + 2) < 1.5:
            return True
    return not c.contains(box, better[c.X], better[c.Y], 1.0)


@kernel
def repeats(streak: Detection, found: Array) -> bool:
    """Whether a streak is one that has been found already."""
    for k in range(len(found)):
        other = found[k]
        x, y, length = axis_of(other)
        dx, dy, radius = streak.x - other.x, streak.y - other.y, other.radius
        aside = abs(dy * x - dx * y) + 0.5 * abs(streak.slope_y * x - streak.slope_x * y)
        if aside < 0.8 * radius and abs(dx * x + dy * y) < 0.6 * radius + 0.4 * length:
            return True
    return False


@kernel
def _admit(view: View, streak: Detection, found: Array, count: int, steps: int, worst: float) -> bool:
    """Fit a streak as `found[count]`. Streaks that it overlaps are fitted again with it drawn behind them."""
    new, streaks, kept = found[count], found[: count + 1], count + 1
    found[count] = streak
    refine(view, streaks, count, steps, i64(0))
    if steps and new.residual > PATTERN_RESIDUAL and streak.logit > TRUSTED_LOGIT and streak.radius > PATTERN_RADIUS_PX:
        # One colour fits one of a patterned ball's patches best, so try its outline.
        found[kept] = new
        found[count] = streak
        refine(view, streaks, count, steps, i64(1))
        refine(view, streaks, count, i64(0), i64(0))
        if not new.outside < min(found[kept].outside, CLEAN_OUTSIDE):
            found[count] = found[kept]
    if not _stands_out(view, new) or repeats(new, found[:count]):
        return False
    patterned = new.logit > TRUSTED_LOGIT and new.outside < CLEAN_OUTSIDE and worst >= WORST_RESIDUAL
    if steps and new.residual > worst and not patterned:
        return False
    for k in range(count):
        other = found[k]
        gap, weak = distance_to(other, new.x, new.y), new.explained < LEAST_SHARE * other.explained
        piece = weak and gap < 1.2 * other.radius
        halo = new.residual > (0.4 if weak else 0.55) and gap < 1.2 * other.radius + new.radius
        if piece or halo:
            return False
    for i in range(count):
        if overlap(new, found[i]):
            for j in (i, count):
                found[kept] = found[j]
                set_stds(found[j], stds_of(streak))
                refine(view, streaks, j, steps, i64(0))
                if not found[j].explained > 0:
                    found[j] = found[kept]
    return True
