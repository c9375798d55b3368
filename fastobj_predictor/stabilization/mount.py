"""Notices a camera that has been turned since things were stated in its frame."""

import math

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array

TOLERANCE_DEG = 1.0  # 5 cm at 3 m
CHECK_FRAMES = 10  # between two checks, and before the first view is taken: a camera's first images are often black
LEAST_RESPONSE = 0.2  # of phase correlation; unrelated views stay below it
_HALF = (64, 96)  # the size to which each half of the view is reduced
_WINDOW = cv2.createHanningWindow(_HALF, cv2.CV_32F)


class MountMonitor:
    """Holds the left and right halves of the view against the first ones, by phase correlation, so a roll shows too."""

    def __init__(self) -> None:
        self._first: list[Array] = []
        self._frames = self._failed = 0

    def moved(self, grey: Array, focal_widths: float) -> bool:
        """Whether the camera has pointed elsewhere in the last two checks. The focal length is in image widths."""
        self._frames += 1
        if self._frames % CHECK_FRAMES == 0:
            small = cv2.resize(grey, (2 * _HALF[0], _HALF[1]), interpolation=cv2.INTER_AREA).astype(np.float32)
            halves = [(half - half.mean()) * _WINDOW for half in np.hsplit(small, 2)]
            self._first = self._first or halves
            to_widths = np.array([1 / small.shape[1], grey.shape[0] / grey.shape[1] / small.shape[0]])
            matches = (cv2.phaseCorrelate(first.copy(), half.copy()) for first, half in zip(self._first, halves))
            # A half that somebody stands in front of has no say. If neither matches, it is another view.
            shifts = [math.hypot(*(shift * to_widths)) for shift, response in matches if response > LEAST_RESPONSE]
            turned = max(shifts, default=math.inf) > focal_widths * math.radians(TOLERANCE_DEG)
            self._failed = self._failed + 1 if turned and small.std() > 0 else 0
        return self._failed >= 2
