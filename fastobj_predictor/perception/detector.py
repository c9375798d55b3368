"""The paper's loop: encode what is new, explain it with the decoder, mask it, and look again at what is left."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.perception import candidates as c
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.detection import DETECTIONS, GEOMETRY, Detection, axis_of, packed, unpacked
from fastobj_predictor.perception.explain import SPARE_ROWS, explain, follow, repeats
from fastobj_predictor.perception.refine import MOST_STEPS
from fastobj_predictor.perception.samples import distance_to
from fastobj_predictor.perception.shadows import penalise_shadows
from fastobj_predictor.perception.sphere import Spheres
from fastobj_predictor.support.algebra import assign
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

ROUNDS = 3
# Blobs examined in a frame beyond one for each object, which bounds its time: one for so many pixels, within limits.
BLOB_PIXELS, SPARE_BLOBS = 640 * 480 // 8, (8, 32)
BUSY, BUSY_PENALTY = 2.0, 1.0  # blobs for each that can be examined, and the log odds lost for each e-fold beyond
CROWDED = 30  # with this many, an object is likely to be among those that are not examined
TEEMING = 0.6  # and so it is, with fewer, if this share of those examined are new objects
PRECLASSIFIER_LOGIT = -1.25  # a blob that the pre-classifier gives worse odds is not shown to the encoder
SLIVER = 0.4  # of a streak's width
AMID_SHARE = 0.3

Encode = Callable[[View, Array], Array]
_NO_BOXES = np.empty((0, c.COLUMNS))


class EncoderCall(NamedTuple):
    """Boxes that the encoder was shown, and its answers."""

    view: View
    boxes: Array
    streaks: Array


class Detector:
    """Finds the streaks in a frame."""

    def __init__(
        self,
        encode: Encode,
        refined: bool,
        most: int,
        preclassifier: Encode | None = None,
        camera: Camera | None = None,
    ) -> None:
        self._encode, self._preclassifier = encode, preclassifier
        self._steps, self._most = MOST_STEPS if refined else 0, most
        self._spheres = Spheres(camera)
        self._found = np.zeros(most + SPARE_ROWS, DETECTIONS)
        _not_among(self._found[:0], self._found[:0])  # so that it is loaded before the first ball in front of a person
        self.encoder_calls: list[EncoderCall] | None = None
        """Make it a list, and every streak goes through the encoder, whose calls are added to it."""

    def __call__(
        self, view: View, mask: Array, predicted: Sequence[Detection] = (), recent: View | None = None
    ) -> tuple[list[Detection], bool]:
        """The detections, and whether there was too much to examine. `predicted` are those that tracks expect.

        In front of a person the background is not what lies behind an object. There, a predicted streak is sought
        against the last frame first, which `recent` has for its background.
        """
        found, count, expected = self._found, 0, packed(predicted)
        if len(expected):
            self._spheres.expect(expected)
        if len(expected) and self.encoder_calls is None:
            count = follow(view, mask, expected, found, self._steps)
            expected = expected[: len(expected) - count]
        followed = count
        if recent is not None and len(expected) and len(amid := _amid_motion(mask, view.factor, expected)):
            boxes = c.boxes_of(amid)
            count = explain(
                recent, mask, boxes, self._encode_boxes(recent, boxes), found, count, amid, False, self._steps
            )[0]
            expected = _not_among(expected, found[:count])
        tried, again = _NO_BOXES, c.boxes_of(expected) if len(expected) else _NO_BOXES
        spare = min(max(mask.size * view.factor**2 // BLOB_PIXELS, SPARE_BLOBS[0]), SPARE_BLOBS[1])
        budget, crowding = spare + len(expected), 0.0
        for turn in range(ROUNDS):
            boxes, tried, blobs = _next_boxes(mask, view.factor, again, tried, found[:count], budget + count)
            budget, crowding = budget - len(boxes), max(crowding, (blobs - len(again)) / spare)
            if self._preclassifier and len(boxes) > len(again):
                boxes = _preclassified(boxes, self._preclassifier(view, boxes[len(again) :]))
            if not len(boxes):
                break
            streaks, due, before = self._encode_boxes(view, boxes), expected[: 0 if turn else None], count
            count, again = explain(view, mask, boxes, streaks, found, count, due, turn == 0, self._steps)
            if count == before and not len(again) and not len(due):
                break
        if count > followed:
            penalise_shadows(found[:count], followed)
            # The more blobs there are, the likelier that one looks like a ball to the encoder by chance.
            if crowding > BUSY and self._encode is not blob_streaks:
                found["logit"][followed:count] -= BUSY_PENALTY * math.log(min(crowding, CROWDED) / BUSY)
        if followed:  # these are surely objects, and no hands
            self._spheres.learn(found[:followed])
        teeming = crowding > BUSY and count - len(predicted) > TEEMING * spare
        return unpacked(found[:count]), crowding > CROWDED or teeming or count == self._most

    def _encode_boxes(self, view: View, boxes: Array) -> Array:
        streaks = self._spheres.expect(self._encode(view, boxes))
        if self.encoder_calls is not None:
            self.encoder_calls.append(EncoderCall(view, boxes, streaks))
        return streaks


def blob_streaks(view: View, boxes: Array) -> Array:
    """What takes the encoder's place when it is switched off: every blob is a streak of the blob's own size."""
    streaks = []
    for x, y, axis_x, axis_y, half_length, radius, _ in boxes.tolist():
        geometry = x, y, axis_x * (half_length - radius), axis_y * (half_length - radius), 0.0, 0.0, radius
        fields = (*geometry, *[0.2 * radius] * GEOMETRY, x, y)
        streaks.append(Detection(*np.array(fields).tolist())._replace(logit=3.0, shutter=0.5))
    return packed(streaks)


@kernel
def _amid_motion(mask: Array, factor: int, streaks: Array) -> Array:
    """Those streaks around which much is not background."""
    amid, count = np.empty_like(streaks), 0
    for i in range(len(streaks)):
        streak, busy = streaks[i], 0
        (ex, ey, length), reach = axis_of(streak), 1.7 * streak.radius + 3
        for step in range(24):
            cos, sin = np.cos(step * np.pi / 12), np.sin(step * np.pi / 12)
            u, v = (length + reach) * cos, reach * np.sign(sin) * np.sqrt(abs(sin))
            x, y = int((streak.x + u * ex - v * ey) / factor), int((streak.y + u * ey + v * ex) / factor)
            busy += 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1] and mask[y, x] > 3
        amid[count] = streak
        count += busy > 24 * AMID_SHARE
    return amid[:count]


@kernel
def _not_among(streaks: Array, found: Array) -> Array:
    """Drop those streaks that have been found, in place."""
    count = 0
    for i in range(len(streaks)):
        streaks[count] = streaks[i]
        count += not repeats(streaks[i], found)
    return streaks[:count]


@kernel
def _next_boxes(
    mask: Array, factor: int, again: Array, tried: Array, found: Array, budget: int
) -> tuple[Array, Array, float]:
    """The boxes in `again`, then the best new blobs outside them; the blobs tried so far; and how many there are."""
    blobs, overloaded = c.find_candidates(mask, factor)
    boxes, count = np.empty((len(again) + len(blobs), c.COLUMNS)), len(again)
    assign(boxes, again)
    for i in range(len(blobs)):
        blob = blobs[i]
        if count >= budget:
            break
        wanted = True
        for k in range(len(again)):
            wanted &= not c.contains(again[k], blob[c.X], blob[c.Y], 1.0)
        for k in range(len(tried)):
            wanted &= not c.alike(tried[k], blob, 1.0)
        for k in range(len(found) if wanted else 0):  # a sliver along a streak is its blur or its glint
            sliver = blob[c.HALF_WIDTH] < SLIVER * found[k].radius + factor / 2
            wanted &= not (sliver and distance_to(found[k], blob[c.X], blob[c.Y]) < 1.7 * found[k].radius + 3 * factor)
        if wanted:
            assign(boxes[count], blob)
            count += 1
    now_tried = np.empty((len(tried) + count - len(again), c.COLUMNS))
    assign(now_tried, tried)
    assign(now_tried[len(tried) :], boxes[len(again) : count])
    return boxes[:count], now_tried, np.inf if overloaded else len(blobs)


@kernel
def _preclassified(boxes: Array, verdicts: Array) -> Array:
    """Drop those of the last boxes that the pre-classifier finds hopeless."""
    first = count = len(boxes) - len(verdicts)
    for i in range(len(verdicts)):
        assign(boxes[count], boxes[first + i])
        count += verdicts[i].logit > PRECLASSIFIER_LOGIT
    return boxes[:count]
