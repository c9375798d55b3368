"""The paper's loop: encode what is new, explain it with the decoder, mask it, and look again at what is left."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.perception import candidates as c
from fastobj_predictor.perception import surroundings
from fastobj_predictor.perception.background import Background, View
from fastobj_predictor.perception.detection import DETECTIONS, GEOMETRY, Detection, packed, unpacked
from fastobj_predictor.perception.explain import SPARE_ROWS, explain, follow, repeats
from fastobj_predictor.perception.mask import EXPLAINED
from fastobj_predictor.perception.refine import MOST_STEPS
from fastobj_predictor.perception.samples import distance_to
from fastobj_predictor.perception.sphere import Spheres
from fastobj_predictor.support.algebra import assign
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

ROUNDS = 3
# Blobs examined in a frame beyond one for each object, which bounds its time: one for so many pixels, within limits.
VGA_PIXELS = 640 * 480
BLOB_PIXELS, SPARE_BLOBS = VGA_PIXELS // 8, (8, 32)
BUSY = 2.0  # blobs for each that can be examined
CROWDED = 30  # with this many, an object is likely to be among those that are not examined
UNREAD_BLOBS = 1e4  # for a mask that is too busy to be read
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
        self, view: View, background: Background, predicted: Sequence[Detection] = ()
    ) -> tuple[list[Detection], bool]:
        """The detections, and whether there was too much to examine. `predicted` are those that tracks expect.

        In front of a person the background is not what lies behind an object. There, a predicted streak is sought
        against the last frame first.
        """
        found, count, expected, mask = self._found, 0, packed(predicted), background.mask
        if len(expected):
            self._spheres.expect(expected)
        if len(expected) and background.moving:
            background.look_behind(c.boxes_of(expected))
        if len(expected) and self.encoder_calls is None:
            count = follow(view, mask, expected, found, self._steps)
            expected = expected[: len(expected) - count]
        followed = count
        if (
            len(expected)
            and (recent := background.recent(view))
            and len(amid := _amid_motion(mask, view.factor, expected))
        ):
            boxes = c.boxes_of(amid)
            count = explain(
                recent, mask, boxes, self._encode_boxes(recent, boxes), found, count, amid, False, self._steps
            )[0]
            expected = _not_among(expected, found[:count])
        tried, again = _NO_BOXES, c.boxes_of(expected) if len(expected) else _NO_BOXES
        spare = min(max(mask.size * view.factor**2 // BLOB_PIXELS, SPARE_BLOBS[0]), SPARE_BLOBS[1])
        budget, most_blobs = spare * (1 + background.moving) + len(expected), 0.0  # parallax leaves many more
        blobs, before = _NO_BOXES, count
        for turn in range(ROUNDS):
            if not turn or _part_of_any(blobs, found[before:count]):
                blobs, unread = c.find_candidates(mask, view.factor)
                most_blobs = max(most_blobs, UNREAD_BLOBS if unread else len(blobs) - len(again))
            boxes, tried = _next_boxes(mask, view.factor, blobs, again, tried, found[:count], budget + count)
            budget -= len(boxes)
            background.look_behind(boxes)
            if self._preclassifier and len(boxes) > len(again):
                boxes = _preclassified(boxes, self._preclassifier(view, boxes[len(again) :]))
            if not len(boxes):
                break
            streaks, due, before = self._encode_boxes(view, boxes), expected[: 0 if turn else None], count
            count, again = explain(view, mask, boxes, streaks, found, count, due, turn == 0, self._steps)
            if count == before and not len(again) and not len(due):
                break
        if count > followed or (count and background.moving):  # a followed streak keeps what it had
            surroundings.describe(view, mask, found[:count], most_blobs * VGA_PIXELS / (mask.size * view.factor**2))
        if followed:  # these are surely objects, and no hands
            self._spheres.learn(found[:followed])
        busy = most_blobs > BUSY * spare and count > TEEMING * spare
        teeming = busy and len(_not_among(found[:count].copy(), packed(predicted))) > TEEMING * spare
        return unpacked(found[:count]), most_blobs > CROWDED * spare or teeming or count == self._most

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
        amid[count] = streaks[i]
        count += surroundings.surrounded(mask, factor, streaks[i]) > AMID_SHARE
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
def _part_of_any(blobs: Array, streaks: Array) -> bool:
    """Whether masking these streaks has left something of a blob, so that the blobs must be found again."""
    boxes, left = c.boxes_of(streaks), False
    for i in range(len(boxes)):
        area = (boxes[i, c.HALF_LENGTH] + 2) * (boxes[i, c.HALF_WIDTH] + 2)
        for blob in blobs:
            left |= blob[c.HALF_LENGTH] * blob[c.HALF_WIDTH] > area and c.contains(
                blob, boxes[i, c.X], boxes[i, c.Y], 1.2
            )
    return left


@kernel
def _next_boxes(
    mask: Array, factor: int, blobs: Array, again: Array, tried: Array, found: Array, budget: int
) -> tuple[Array, Array]:
    """The boxes in `again`, then the best new blobs outside them; and the blobs tried so far."""
    boxes, count = np.empty((len(again) + len(blobs), c.COLUMNS)), len(again)
    assign(boxes, again)
    for i in range(len(blobs)):
        blob = blobs[i]
        if count >= budget:
            break
        x, y = int((blob[c.X] + 0.5) / factor), int((blob[c.Y] + 0.5) / factor)
        wanted = not mask[y, x] & EXPLAINED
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
    return boxes[:count], now_tried


@kernel
def _preclassified(boxes: Array, verdicts: Array) -> Array:
    """Drop those of the last boxes that the pre-classifier finds hopeless."""
    first = count = len(boxes) - len(verdicts)
    for i in range(len(verdicts)):
        assign(boxes[count], boxes[first + i])
        count += verdicts[i].logit > PRECLASSIFIER_LOGIT
    return boxes[:count]
