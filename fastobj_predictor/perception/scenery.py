"""Tells a mark on the wall from an object, where a camera pans over too little detail to be followed."""

import cv2
import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.perception import streak as s
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.landmarks import votes
from fastobj_predictor.perception.shadows import REACH_RADII

LEAST_VOTES = 2  # cells of the landmarks' grid; few will do, since an object moves against everything else


def moves_with_scenery(view: View, last: Array, streak: Array, frames: int) -> bool:
    """Whether the rest of the picture moves as this streak has since the `last`, some frames ago."""
    shift = np.eye(3)
    shift[:2, 2] = step = (streak[: s.SLOPE] - last[: s.SLOPE]) / frames
    own = np.append(streak[: s.SLOPE], REACH_RADII * streak[s.RADIUS] + np.hypot(*step))  # its shadow moves with it
    before = cv2.convertScaleAbs(view.before[1], alpha=view.gain_before.item(1))
    better, worse = votes(before, view.small[1], shift, view.factor, view.noise, own)
    return better >= LEAST_VOTES + 2 * worse
