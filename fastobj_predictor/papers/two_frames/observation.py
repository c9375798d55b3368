"""Both frames of a clip through the pipeline's front end: their streaks, and the pixels that a fit uses."""

from dataclasses import dataclass

import cv2
import numpy as np

from fastobj_predictor.papers.two_frames.fit import Evidence
from fastobj_predictor.papers.two_frames.room_model import RoomModel
from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.decoder import LINEAR
from fastobj_predictor.perception.detection import SHARP_EDGE_PX, Detection
from fastobj_predictor.perception.detector import Detector
from fastobj_predictor.perception.mask import EXPLAINED
from fastobj_predictor.perception.reduce import read_only
from fastobj_predictor.perception.samples import LEVELS_PER_LIGHT
from fastobj_predictor.support.arrays import Array, Image

CHANGE_LEVELS = 10  # between two frames, above what noise and compression make
MARGIN_CELLS = 3  # around what is new; light that a guess puts there counts against it
VOTE_PX = 5  # neighbouring pixels choose their background together, or noise would choose
MOST_PIXELS = 4000  # in a frame; beyond that they are thinned


@dataclass(frozen=True)
class Observation:
    """What two frames show."""

    background: Image
    streaks: tuple[list[Detection], list[Detection]]
    evidence: Evidence
    change: Array  # (pixels, 3) in levels
    usual: float  # the squared change inside a streak
    tally: Array  # like `change`: their dot product is the number of a known room's balls; else 0
    stride: int  # px between the evidence's pixels


def observe(pair: Image, detect: Detector, room: RoomModel | None) -> Observation:
    """Of two BGR frames. In a known room all that is new is an object; elsewhere only what the encoder takes."""
    backdrop = room.background if room else background_of(pair)
    background, streaks, masks = Background(read_only(backdrop)), [], []
    for image in pair:
        view = background.subtract(read_only(image))
        streaks.append(detect(view, background)[0])
        cells = background.mask if room else background.mask & EXPLAINED
        masks.append(cv2.dilate(cells, np.ones((3, 3), np.uint8), iterations=MARGIN_CELLS))
    factor, (height, width) = background.factor, backdrop.shape[:2]
    stride = max(int(np.ceil(factor * np.sqrt(max(map(np.count_nonzero, masks)) / MOST_PIXELS))), 1)
    rows, columns = (np.arange(0, side - side % factor, stride) // factor for side in (height, width))
    frame, y, x = np.nonzero(np.array(masks)[:, rows[:, None], columns])
    y, x = y * stride, x * stride
    now, usual = pair[frame, y, x], backdrop[y, x]
    weight = LEVELS_PER_LIGHT[(now.astype(int) + usual) // 2]
    softness = room.softness if room else SHARP_EDGE_PX
    evidence = Evidence(x, y, int((frame == 0).sum()), LINEAR[usual], weight, softness)
    change, tally = weight * (LINEAR[now] - evidence.background), np.zeros_like(weight)
    if room:
        contrast = weight * (room.appearance[0] - evidence.background)
        tally[:] = contrast / ((contrast**2).sum(1, keepdims=True) + 1) * stride**2 / (2 * np.pi * room.radius**2)
    squares = (change**2).sum(1)
    typical = float(squares @ squares / (squares.sum() + 1e-9)) + 1
    return Observation(backdrop, (streaks[0], streaks[1]), evidence, change, typical, tally, stride)


def background_of(pair: Image) -> Image:
    """Where two frames differ, one of them shows the object and the other what was behind it."""
    differing = np.asarray((cv2.blur(cv2.absdiff(*pair), (3, 3)) > CHANGE_LEVELS).any(2), np.uint8)
    uncertain = cv2.dilate(differing, np.ones((5, 5), np.uint8))
    depth = min(float(cv2.distanceTransform(uncertain, cv2.DIST_L1, 3).max()), min(uncertain.shape))
    # What was behind it is the one that is more like its surroundings.
    side, sure = 2 * int(2 * depth) + 3, np.where(uncertain, np.float32(1e-3), np.float32(1))[..., None]
    around = cv2.blur(pair[1] * sure, (side, side)) / cv2.blur(sure, (side, side))[..., None]
    first, second = (cv2.blur(np.abs(image - around) @ np.ones(3, np.float32), (VOTE_PX, VOTE_PX)) for image in pair)
    return np.where((first <= second)[..., None], pair[0], pair[1])
