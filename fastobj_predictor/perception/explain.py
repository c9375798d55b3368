"""Decides which streaks are really there: each is fitted to the pixels, and masked if it explains them."""

import numpy as np

from fastobj_predictor.algebra import assign
from fastobj_predictor.arrays import Array
from fastobj_predictor.compiled import i64, inlined, kernel
from fastobj_predictor.perception import candidates as c
from fastobj_predictor.perception import streak as s
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.refine import refine
from fastobj_predictor.perception.samples import distance_to, mark_explained, overlap

LEAST_LOGIT = 0.5
LEAST_EXPECTED_LOGIT = -2.5  # where a track expects a streak, a doubtful one will do
GOOD_MISFIT, WORST_MISFIT = 0.35, 0.8  # the most that a track's own guess, and a new streak, may leave unexplained
DOUBTED_MISFIT = 0.55  # and a streak that a track expects, but the encoder does not believe in
PATTERN_MISFIT, PATTERN_RADIUS_PX = 0.4, 8.0  # a pattern shows only on a ball of some size
CLEAN_SPILL = 0.05  # a streak with so clean an outline may be patterned, and is excused its misfit
LEAST_GAIN = 30.0  # in squared noise levels; a fit to noise alone explains less
LEAST_SHARE = 0.2  # a streak that overlaps another must explain this share as much, or it is a piece of it
TRUSTED_LOGIT, TRUSTED_FRAMES = 3.5, 8  # an object that the encoder was this sure of is not shown to it for this long
# What is followed without the encoder: its worst misfit, and the most that a frame changes the log of its radius and
# the root of its colour.
FOLLOWED_MISFIT, SAME_SIZE, SAME_SHADE = 0.25, 0.15, 0.18


@kernel
def follow(view: View, mask: Array, expected: Array, found: Array, steps: int) -> tuple[int, Array]:
    """Fit known objects from where their tracks expect them, without the encoder, if they still look the same.

    Returns how many were found, and the expected streaks that are left.
    """
    left, count = np.empty_like(expected), 0
    for i in range(len(expected)):
        last = expected[i]
        known = (
            last[s.LOGIT] > TRUSTED_LOGIT and last[s.UNCHECKED] < TRUSTED_FRAMES and last[s.MISFIT] < FOLLOWED_MISFIT
        )
        for k in range(len(expected)):
            known = known and (k == i or not overlap(last, expected[k]))
        if known and steps and count < len(found):
            new = _as_guess(last)
            refine(view, new, found[:count], steps, i64(0))
            if _stands_out(view, new) and _looks_the_same(new, last) and not repeats(new, found[:count]):
                new[s.UNCHECKED] += 1
                assign(found[count], new)
                mark_explained(mask, view.factor, new)
                count += 1
                continue
        assign(left[i - count], last)
    return count, left[: len(expected) - count]


@kernel
def _as_guess(expected: Array) -> Array:
    guess = expected.copy()
    for k in range(7):
        guess[s.STD + k] = 0.15 * guess[s.RADIUS]
    return guess


@inlined
def _stands_out(view: View, streak: Array) -> bool:
    return bool(streak[s.GAIN] > LEAST_GAIN * (view.noise + 1) ** 2)


@inlined
def _looks_the_same(new: Array, last: Array) -> bool:
    same = abs(np.log(new[s.RADIUS] / last[s.RADIUS])) < SAME_SIZE + 0.3 / last[s.RADIUS]
    for k in range(s.COLOUR, s.SHADING):
        same &= abs(np.sqrt(max(new[k], 0.0)) - np.sqrt(max(last[k], 0.0))) < SAME_SHADE
    return bool(same and new[s.MISFIT] < min(1.5 * last[s.MISFIT] + 0.06, FOLLOWED_MISFIT))


@kernel
def explain(
    view: View,
    mask: Array,
    boxes: Array,
    streaks: Array,
    found: Array,
    count: int,
    foreseen: Array,
    first: bool,
    steps: int,
) -> tuple[int, Array]:
    """Refine and mask the likely streaks: those that tracks foresaw first, then the likeliest.

    Returns the new count, and the boxes that need another look.
    """
    framed, rank = s.boxes_of(streaks), streaks[:, s.LOGIT].copy()
    again, more = np.empty_like(framed), 0
    for i in range(len(foreseen)):
        rank[i] += 100
    for i in c.best_first(rank):
        streak, admitted = streaks[i], False
        if streak[s.LOGIT] < (LEAST_EXPECTED_LOGIT if i < len(foreseen) else LEAST_LOGIT - 2) or count == len(found):
            continue
        repeated, ill_framed = repeats(streak, found[:count]), first and _ill_framed(boxes[i], framed[i])
        if i < len(foreseen) and (repeated or ill_framed or not repeats(streak, foreseen[i : i + 1])):
            # The encoder has read a neighbour, or two streaks as one. The track's own guess may do better.
            guess = _as_guess(foreseen[i])
            guess[s.LOGIT], guess[s.UNCHECKED] = streak[s.LOGIT], 0
            admitted = _admit(view, guess, found, count, steps, GOOD_MISFIT)
        if not admitted and not repeated:
            if ill_framed:
                assign(again[more], framed[i])
                more += 1
            elif i < len(foreseen):
                # The surer the encoder, or the worse this object has always fitted, the more may be left unexplained.
                worst = max(DOUBTED_MISFIT + 0.1 * max(streak[s.LOGIT], 0.0), foreseen[i, s.MISFIT] + 0.2)
                admitted = _admit(view, streak, found, count, steps, min(worst, 1.0))
            elif streak[s.LOGIT] > LEAST_LOGIT:
                admitted = _admit(view, streak, found, count, steps, WORST_MISFIT)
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
def repeats(streak: Array, found: Array) -> bool:
    """Whether a streak is one that has been found already."""
    for k in range(len(found)):
        other = found[k]
        x, y, length = s.axis_of(other)
        dx, dy, radius = streak[s.MEAN] - other[s.MEAN], streak[s.MEAN + 1] - other[s.MEAN + 1], other[s.RADIUS]
        aside = abs(dy * x - dx * y) + 0.5 * abs(streak[s.SLOPE + 1] * x - streak[s.SLOPE] * y)
        if aside < 0.8 * radius and abs(dx * x + dy * y) < 0.6 * radius + 0.4 * length:
            return True
    return False


@kernel
def _admit(view: View, streak: Array, found: Array, count: int, steps: int, worst: float) -> bool:
    """Fit a streak as `found[count]`. Streaks that it overlaps are fitted again with it drawn behind them."""
    new = found[count]
    assign(new, streak)
    refine(view, new, found[:count], steps, i64(0))
    if (
        steps
        and new[s.MISFIT] > PATTERN_MISFIT
        and streak[s.LOGIT] > TRUSTED_LOGIT
        and streak[s.RADIUS] > PATTERN_RADIUS_PX
    ):
        outlined = streak.copy()  # one colour fits one of a patterned ball's patches best, so try its outline
        refine(view, outlined, found[:count], steps, i64(1))
        refine(view, outlined, found[:count], i64(0), i64(0))
        if outlined[s.SPILL] < min(new[s.SPILL], CLEAN_SPILL):
            assign(new, outlined)
    if not _stands_out(view, new) or repeats(new, found[:count]):
        return False
    patterned = new[s.LOGIT] > TRUSTED_LOGIT and new[s.SPILL] < CLEAN_SPILL and worst >= WORST_MISFIT
    if steps and new[s.MISFIT] > worst and not patterned:
        return False
    for k in range(count):
        other = found[k]
        gap, weak = distance_to(other, new[s.MEAN], new[s.MEAN + 1]), new[s.GAIN] < LEAST_SHARE * other[s.GAIN]
        piece = weak and gap < 1.2 * other[s.RADIUS]
        halo = new[s.MISFIT] > (0.4 if weak else 0.55) and gap < 1.2 * other[s.RADIUS] + new[s.RADIUS]
        if piece or halo:
            return False
    for i in range(count):
        if overlap(new, found[i]):
            for j in (i, count):
                _refit(view, found, j, count + 1, streak, steps)
    return True


@kernel
def _refit(view: View, found: Array, which: int, count: int, rough: Array, steps: int) -> None:
    streak, others = found[which].copy(), found[:count].copy()
    assign(others[which], others[count - 1])
    assign(streak[s.STD : s.STD + 7], rough[s.STD : s.STD + 7])
    refine(view, streak, others[: count - 1], steps, i64(0))
    if streak[s.GAIN] > 0:
        assign(found[which], streak)
