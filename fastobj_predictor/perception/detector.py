"""The paper's loop: encode what is new, explain it with the decoder, mask it, and look again at what is left."""

from collections.abc import Callable

import numpy as np

from fastobj_predictor.algebra import assign
from fastobj_predictor.arrays import Array
from fastobj_predictor.compiled import kernel
from fastobj_predictor.perception import candidates as c
from fastobj_predictor.perception import streak as s
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.refine import MOST_STEPS, refine
from fastobj_predictor.perception.samples import distance_to, mark_explained, overlap
from fastobj_predictor.perception.shadows import doubt_shadows

ROUNDS = 3
SPARE_LOOKS = 12  # candidates examined in a frame, beyond one for each object; this bounds a frame's time
LEAST_LOGIT = 0.5
LEAST_EXPECTED_LOGIT = -2.5  # where a track expects a streak, a doubtful one will do
GOOD_MISFIT, WORST_MISFIT = 0.35, 0.8  # the most that a track's own guess, and a new streak, may leave unexplained
AMID_SHARE = 0.3
LEAST_GAIN = 30.0  # in squared noise levels; a fit to noise alone explains less
LEAST_SHARE = 0.2  # a streak that overlaps another must explain this share as much, or it is a piece of it


class Detector:
    """Finds the streaks in a frame."""

    def __init__(self, encode: Callable[[View, Array], Array], refined: bool, most: int) -> None:
        self._encode, self._steps, self._most = encode, MOST_STEPS if refined else 0, most

    def __call__(self, view: View, mask: Array, expected: Array, recent: View | None = None) -> tuple[Array, bool]:
        """The streaks, and whether there was too much to examine. `expected` are the streaks that tracks foresee.

        In front of a person the background is not what lies behind an object. There, a foreseen streak is sought
        against the last frame first, which `recent` has for its background.
        """
        found, count = np.empty((self._most, s.COLUMNS)), 0
        if recent is not None and (amid := _amid_motion(mask, view.factor, expected)).any():
            recent, boxes = recent._replace(mean=recent.before.astype(np.float32)), s.boxes_of(expected[amid])
            streaks = self._encode(recent, boxes)
            count = _explain(recent, mask, boxes, streaks, found, count, expected[amid], False, self._steps)[0]
            expected = expected[[not _repeats(streak, found[:count]) for streak in expected]]
        tried, again = np.empty((0, c.COLUMNS)), s.boxes_of(expected)
        looks, overloaded = SPARE_LOOKS + len(expected), False
        for turn in range(ROUNDS):
            boxes, tried, crowded = _next_boxes(mask, view.factor, again, tried, looks + count)
            overloaded |= crowded
            if not len(boxes):
                break
            streaks, foreseen, before = self._encode(view, boxes), expected[: 0 if turn else None], count
            count, again = _explain(view, mask, boxes, streaks, found, count, foreseen, turn == 0, self._steps)
            looks -= len(boxes)
            if count == before and not len(again) and not len(foreseen):
                break
        doubt_shadows(found[:count])
        return found[:count], overloaded or count == self._most


def blob_streaks(view: View, boxes: Array) -> Array:
    """What takes the encoder's place when it is switched off: every blob is a streak of the blob's own size."""
    streaks = np.zeros((len(boxes), s.COLUMNS))
    radius, half_length = boxes[:, c.HALF_WIDTH, None], boxes[:, c.HALF_LENGTH, None]
    streaks[:, s.MEAN : s.MEAN + 2] = streaks[:, s.CENTRE : s.CENTRE + 2] = boxes[:, c.X : c.Y + 1]
    streaks[:, s.SLOPE : s.SLOPE + 2] = boxes[:, c.AXIS_X : c.AXIS_Y + 1] * (half_length - radius)
    streaks[:, s.RADIUS, None], streaks[:, s.STD : s.STD + 7] = radius, 0.2 * radius
    streaks[:, s.SOFTNESS], streaks[:, s.LOGIT], streaks[:, s.SHUTTER] = s.SHARP_EDGE_PX, 3.0, 0.5
    return streaks


@kernel
def _amid_motion(mask: Array, factor: int, streaks: Array) -> Array:
    """Whether much of the ring around each streak is not background."""
    amid = np.empty(len(streaks), np.bool_)
    for i in range(len(streaks)):
        streak, busy = streaks[i], 0
        (ex, ey, length), reach = s.axis_of(streak), 1.7 * streak[s.RADIUS] + 3
        for step in range(24):
            cos, sin = np.cos(step * np.pi / 12), np.sin(step * np.pi / 12)
            u, v = (length + reach) * cos, reach * np.sign(sin) * np.sqrt(abs(sin))
            x, y = (
                int((streak[s.MEAN] + u * ex - v * ey) / factor),
                int((streak[s.MEAN + 1] + u * ey + v * ex) / factor),
            )
            busy += 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1] and mask[y, x] > 3
        amid[i] = busy > 24 * AMID_SHARE
    return amid


@kernel
def _next_boxes(mask: Array, factor: int, again: Array, tried: Array, looks: int) -> tuple[Array, Array, bool]:
    """The boxes in `again`, then the best blobs that are new and lie outside them; and all the blobs tried so far."""
    blobs, overloaded = c.find_candidates(mask, factor)
    boxes, count = np.empty((len(again) + len(blobs), c.COLUMNS)), len(again)
    assign(boxes, again)
    for i in range(len(blobs)):
        blob = blobs[i]
        wanted = True
        for k in range(len(again)):
            wanted &= not c.contains(again[k], blob[c.X], blob[c.Y], 1.0)
        for box in tried:
            wanted &= (
                abs(box[c.X] - blob[c.X]) + abs(box[c.Y] - blob[c.Y]) + abs(box[c.HALF_LENGTH] - blob[c.HALF_LENGTH])
                > 1
            )
        if wanted and count < looks:
            assign(boxes[count], blob)
            count += 1
    now_tried = np.empty((len(tried) + count - len(again), c.COLUMNS))
    assign(now_tried, tried)
    assign(now_tried[len(tried) :], boxes[len(again) : count])
    return boxes[:count], now_tried, overloaded or len(blobs) > 10 * SPARE_LOOKS + len(again)


@kernel
def _explain(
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
    again, repeats = np.empty_like(framed), 0
    for i in range(len(foreseen)):
        rank[i] += 100
    for i in c.best_first(rank):
        streak, admitted = streaks[i], False
        if streak[s.LOGIT] < (LEAST_EXPECTED_LOGIT if i < len(foreseen) else LEAST_LOGIT - 2) or count == len(found):
            continue
        repeated, ill_framed = _repeats(streak, found[:count]), first and _ill_framed(boxes[i], framed[i])
        if i < len(foreseen) and (repeated or ill_framed or not _repeats(streak, foreseen[i : i + 1])):
            # The encoder has read a neighbour, or two streaks as one. The track's own guess may do better.
            guess = foreseen[i].copy()
            guess[s.LOGIT], guess[s.STD : s.STD + 7] = streak[s.LOGIT], 0.15 * guess[s.RADIUS]
            admitted = _admit(view, guess, found, count, steps, GOOD_MISFIT)
        if not admitted and not repeated:
            if ill_framed:
                assign(again[repeats], framed[i])
                repeats += 1
            elif i < len(foreseen):
                admitted = _admit(view, streak, found, count, steps, 1.0)
            elif streak[s.LOGIT] > LEAST_LOGIT:
                admitted = _admit(view, streak, found, count, steps, WORST_MISFIT)
        if admitted:
            mark_explained(mask, view.factor, found[count])
            count += 1
    return count, again[:repeats]


@kernel
def _ill_framed(box: Array, better: Array) -> bool:
    """Whether the streak that the encoder saw is much larger or smaller than the box, or off its middle."""
    for side in (c.HALF_LENGTH, c.HALF_WIDTH):
        if not 0.5 < (better[side] + 2) / (box[side] + 2) < 1.5:
            return True
    return not c.contains(box, better[c.X], better[c.Y], 1.0)


@kernel
def _repeats(streak: Array, found: Array) -> bool:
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
    refine(view, new, found[:count], steps)
    if not new[s.GAIN] > LEAST_GAIN * (view.noise + 1) ** 2 or _repeats(new, found[:count]):
        return False
    if steps and new[s.MISFIT] > worst:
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
    refine(view, streak, others[: count - 1], steps)
    if streak[s.GAIN] > 0:
        assign(found[which], streak)
