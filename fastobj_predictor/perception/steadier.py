"""Holds the picture of a camera that pans, rolls or shakes still against the background.

Frames are warped onto the background, which stays put until the view has wandered far from it.
"""

import cv2
import numpy as np

from fastobj_predictor.arrays import Array, Image
from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.landmarks import STILL_PX, cut_patches, find_landmarks, mostly_moved
from fastobj_predictor.perception.reduce import read_only, shrink

LEAST_LANDMARKS = 10
PERSPECTIVE_LANDMARKS = 16  # fewer than this give only a shift, a roll and a zoom
# The weaker squared gradient around a landmark, in levels per cell, beyond the noise's. Faint ones are a last resort.
LEAST_CORNERS = (12.0, 3.0)
RENEWAL_FRAMES = 15  # landmarks are chosen again this often while the camera moves, and a quarter as often if not
LONGEST_REST = 8  # frames; landmarks that stir but agree on no motion are on things that move, and are left to rest
WANDER = 0.012  # of the width: beyond this the background follows the view, so that little of the picture is lost
_FLOW = {"winSize": (9, 9), "maxLevel": 2, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)}


class Steadier:
    """`view` maps the background's picture to this frame's, and `anchor` the first view's to the background's."""

    def __init__(self) -> None:
        self.view: Array | None = None
        self.anchor: Array | None = None
        self._age = self._failures = self._rest = 0
        self._reference: Array | None = None

    def steady(self, image: Image, background: Background) -> Image:
        """The picture as it would be from the background's point of view."""
        if self._age <= 0:
            self._choose_landmarks(background)
        self._age -= 1 if self.view is None else 4
        self._rest -= 1
        usable = len(self._landmarks) >= LEAST_LANDMARKS and self._rest < 0
        if not (usable and mostly_moved(image, self._patches, self._places, background.noise)):
            self.view = None
            return image
        self.view = self._follow(image, background.factor)
        self._failures = self._failures + 1 if self.view is None else 0
        if self.view is None:
            self._rest = min(2 * (self._failures - 1), LONGEST_REST)
            return image
        height, width = image.shape[:2]
        corners = np.array([[[0.0, 0], [width, 0], [0, height], [width, height]]])
        shifts = (cv2.perspectiveTransform(corners, self.view) - corners)[0]
        wander = np.abs(shifts).max()
        if np.abs(shifts).mean() < STILL_PX:
            self.view = None
        elif wander > WANDER * width:
            background.follow(self.view, image)
            self.anchor, self.view, self._age = self.view if self.anchor is None else self.view @ self.anchor, None, 0
        else:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            steady = cv2.warpPerspective(image, self.view, (width, height), None, flags, cv2.BORDER_REPLICATE)
            (left, top), (right, bottom) = np.ceil(np.maximum([-shifts.min(0), shifts.max(0)], 0)).astype(int).tolist()
            for edge in np.s_[:top], np.s_[height - bottom :], np.s_[:, :left], np.s_[:, width - right :]:
                if steady[edge].size:  # out of view for now
                    steady[edge] = cv2.transform(background.behind[edge], np.diag(background.gain))
            return read_only(steady)
        return image

    def _choose_landmarks(self, background: Background) -> None:
        self._age, factor = 4 * RENEWAL_FRAMES if self._reference is not None else 4, background.factor
        self._reference = background.mean[1].copy()
        for least in LEAST_CORNERS:
            self._landmarks = find_landmarks(self._reference, background.mask, least + background.noise**2)
            if len(self._landmarks) >= PERSPECTIVE_LANDMARKS:
                break
        self._places = (self._landmarks * factor).astype(np.int64)
        self._patches = cut_patches(background.behind, self._places)

    def _follow(self, image: Image, factor: int) -> Array | None:
        """The homography from the background to the picture, or None if the landmarks do not agree on one."""
        places = (self._landmarks + 0.5) * factor - 0.5
        guess = places if self.view is None else cv2.perspectiveTransform(places[None], self.view)[0]
        start, small = ((guess + 0.5) / factor - 0.5).astype(np.float32), _green(image, factor)
        small = cv2.convertScaleAbs(small, alpha=cv2.mean(self._reference[::4])[0] / (cv2.mean(small[::4])[0] + 1e-6))
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            self._reference, small, self._landmarks, start, flags=cv2.OPTFLOW_USE_INITIAL_FLOW, **_FLOW
        )  # type: ignore[call-overload]
        kept = found[:, 0] > 0
        if kept.sum() < LEAST_LANDMARKS:
            return None
        pairs, tolerance = (places[kept], (ends[kept] + 0.5) * factor - 0.5), 0.4 * factor
        if kept.sum() >= PERSPECTIVE_LANDMARKS:
            view, agreeing = cv2.findHomography(*pairs, cv2.RANSAC, tolerance, maxIters=40)
        else:
            view, agreeing = cv2.estimateAffinePartial2D(*pairs, ransacReprojThreshold=tolerance, maxIters=40)
            view = view if view is None else np.vstack([view, [0, 0, 1]])
        return view if view is not None and agreeing.sum() >= max(0.5 * len(kept), LEAST_LANDMARKS) else None


def _green(image: Image, factor: int) -> Array:
    planes = np.empty((3, image.shape[0] // factor, image.shape[1] // factor), np.uint8)
    shrink(read_only(image), factor, planes)
    return planes[1]
