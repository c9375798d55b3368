"""Holds the image of a camera that pans, rolls or shakes still against the background.

Frames are warped onto the background, which stays put until the view has wandered far from it.
"""

import cv2
import numpy as np

from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.reduce import read_only, shrink
from fastobj_predictor.perception.warp import corner_shifts, warped
from fastobj_predictor.stabilization.homography import fit_homography
from fastobj_predictor.stabilization.landmarks import STILL_PX, cut_patches, find_landmarks, mostly_moved, votes
from fastobj_predictor.support.arrays import Array, Image

LEAST_LANDMARKS = 8
AMPLE_LANDMARKS = 28  # people seldom hold as many as this, over half of the image
LEAST_VOTES = 12  # a still camera is taken to move if that helps in this much of the grid: more than an arm covers
UNKNOWN_NOISE = 2.0  # levels, until it has been measured
RENEWAL_FRAMES = 15  # landmarks are chosen again this often while the camera moves, and a quarter as often if not
LONGEST_REST = 8  # frames; landmarks that stir but agree on no motion are on things that move, and are left to rest
# The share of the landmarks that must have moved, for a camera to go on moving, to start, and to be lost.
GOING_SHARE, STARTING_SHARE, LOST_SHARE = 0.35, 0.72, 0.85
WANDER = 0.012  # of the width: beyond this the background follows the view, so that little of the image is lost
_STILL, _NO_DISC = np.eye(3), np.zeros(3)
_FLOW = {"winSize": (9, 9), "maxLevel": 3, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)}


class Stabilizer:
    """`view` maps the background's image to this frame's, and `anchor` the first view's to the background's.

    Once `lost`, the camera has moved in a way that could not be followed, and the background is of no more use.
    """

    def __init__(self) -> None:
        self.view: Array | None = None
        self.anchor: Array | None = None
        self.lost, self._step = False, _STILL  # the homography from the frame before last to the last
        self._age = self._failures = self._rest = 0
        self._reference = np.empty((0, 0), np.uint8)
        self._last: tuple[Image, Array | None, Array] | None = None  # a moving camera's last image, its anchor and step

    def remember(self, image: Image, may_keep: bool) -> None:
        """Note an image that has been followed, for `fall_back`."""
        anchor = self.anchor if self.view is None else self.view if self.anchor is None else self.view @ self.anchor
        self._last = None if anchor is None else (image if may_keep else read_only(image.copy()), anchor, self._step)

    def fall_back(self, background: Background) -> bool:
        """If the camera has been moving, take the last image for the background: parallax outdates older ones."""
        if self._last is None:
            return False
        (image, self.anchor, self._step), self._last = self._last, None
        background.restart(image)
        self.view, self.lost = None, False
        self._age = self._failures = self._rest = 0
        self._reference = np.empty((0, 0), np.uint8)
        return True

    def stabilize(self, image: Image, background: Background) -> Image:
        """The image as it would be from the background's point of view."""
        if self._age <= 0:
            self._choose_landmarks(background)
        self._age -= 1 if self.view is None else 4
        self._rest -= 1
        usable = len(self._landmarks) >= LEAST_LANDMARKS and self._rest < 0
        share = STARTING_SHARE if self._step is _STILL else GOING_SHARE
        if not (usable and mostly_moved(image, self._patches, self._places, background.noise, share)):
            self.view, self._step = None, _STILL
            self._failures *= self._rest >= 0
            return image
        before = _STILL if self.view is None else self.view
        self.view = self._follow(image, background, self._step @ before)
        self._step = _STILL if self.view is None else self.view @ np.linalg.inv(before)
        self._failures = self._failures + 1 if self.view is None else 0
        if self.view is None:
            self._rest, self._age = min(2 * (self._failures - 1), LONGEST_REST), 0
            return image
        shifts = np.abs(corner_shifts(self.view, image))
        if shifts.mean() < STILL_PX:
            self.view, self._step = None, _STILL
        elif shifts.max() > WANDER * image.shape[1]:
            background.follow(self.view, image)
            self.anchor, self.view, self._age = self.view if self.anchor is None else self.view @ self.anchor, None, 0
        else:
            return read_only(warped(image, self.view, background.image, background.gain))
        return image

    def _choose_landmarks(self, background: Background) -> None:
        self._age, factor = 4 * RENEWAL_FRAMES if self._reference.size else 4, background.factor
        noise = background.noise if self._reference.size else UNKNOWN_NOISE
        self._reference = background.mean[1].copy()
        self._landmarks, self._tensors = find_landmarks(self._reference, background.mask, noise)
        self._places = (self._landmarks * factor).astype(np.int64)
        self._patches = cut_patches(background.image, self._places)

    def _follow(self, image: Image, background: Background, expected: Array) -> Array | None:
        """The homography from the background to the image, or None if the landmarks do not agree on one."""
        factor, moving = background.factor, self._step is not _STILL
        places = (self._landmarks + 0.5) * factor - 0.5
        guess = cv2.perspectiveTransform(places[None], expected)[0].astype(float)
        start, small = ((guess + 0.5) / factor - 0.5).astype(np.float32), _green(image, factor)
        small = cv2.convertScaleAbs(small, alpha=cv2.mean(self._reference[::4])[0] / (cv2.mean(small[::4])[0] + 1e-6))
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            self._reference, small, self._landmarks, start, flags=cv2.OPTFLOW_USE_INITIAL_FLOW, **_FLOW
        )  # type: ignore[call-overload]
        ends, tolerance, middle = (ends + 0.5) * factor - 0.5, 0.4 * factor, np.array(image.shape[1::-1]) / 2
        rest, agreeing = fit_homography(guess - middle, ends - middle, self._tensors * found, middle[0], tolerance)
        if agreeing >= max(found.sum() / 2, LEAST_LANDMARKS):
            centring = np.array([[0, 0, middle[0]], [0, 0, middle[1]], [0, 0, 0]])
            view: Array = (_STILL + centring) @ rest @ (_STILL - centring) @ expected
            better, worse = votes(self._reference, small, view, factor, background.noise, _NO_DISC)
            drifted = agreeing >= AMPLE_LANDMARKS and not worse  # too slightly to help anywhere clearly
            if better + 2 >= worse if moving else drifted or better >= LEAST_VOTES + 2 * worse:
                return view / view.item(2, 2)
            if not moving:
                return None
        # A still camera's landmarks may have been on someone who has left, so it gets new ones before it is lost.
        if moving or (self._failures and len(places) >= AMPLE_LANDMARKS):
            self.lost = mostly_moved(image, self._patches, self._places, background.noise, LOST_SHARE)
        return None


def _green(image: Image, factor: int) -> Array:
    planes = np.empty((3, image.shape[0] // factor, image.shape[1] // factor), np.uint8)
    shrink(read_only(image), factor, planes)
    return planes[1]
