"""Tells an object from what only seems to move, because the camera does."""

import cv2
import numpy as np

from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.perception.surroundings import COMPANION_RADII
from fastobj_predictor.stabilization.landmarks import votes
from fastobj_predictor.support.arrays import Array

LEAST_VOTES = 2  # cells of the landmarks' grid; few will do, since an object moves against everything else
CARRIED_SHARE = 0.35  # of the image's motion


def turns_with_camera(step: Array, drift: Array) -> bool:
    """Whether a step against the scenery only undoes its `drift`, as that of a caption or the robot's own gripper."""
    return bool(np.hypot(*(step + drift)) < CARRIED_SHARE * np.hypot(*drift))


def moves_with_scenery(view: View, streak: Detection, step: Array) -> bool:
    """Whether the rest of the image has made a streak's last step too, in a pan over too little detail to follow."""
    flow = np.array([[step / view.factor]], np.float32)
    own = np.array([streak.x, streak.y, COMPANION_RADII * streak.radius + np.hypot(*step)])  # its shadow moves with it
    before = cv2.convertScaleAbs(view.before[1], alpha=view.gain_before.item(1))
    better, worse = votes(before, view.small[1], flow, view.noise, own / view.factor)
    return better >= LEAST_VOTES + 2 * worse
