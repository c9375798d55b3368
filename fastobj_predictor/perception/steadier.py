"""Holds the picture of a camera that pans, rolls or shakes still against the background.

Frames are warped onto the background, which stays put until the view has wandered far from it.
"""

import cv2
import numpy as np

from fastobj_predictor.arrays import Array, Image
from fastobj_predictor.compiled import i64, kernel
from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.reduce import read_only, shrink

GRID = (8, 6)  # one landmark in each cell, so that no person covers most of them
LEAST_LANDMARKS = 10
PERSPECTIVE_LANDMARKS = 16  # fewer than this give only a shift, a roll and a zoom
# The weaker squared gradient around a landmark, in levels per cell, beyond the noise's. Faint ones are a last resort.
LEAST_CORNERS = (12.0, 3.0)
STILL_PX = 0.15  # less motion than this is left to the background's noise model
RENEWAL_FRAMES = 15  # landmarks are chosen again this often while the camera moves, and a quarter as often if not
WANDER = 0.012  # of the width: beyond this the background follows the view, so that little of the picture is lost
_FLOW = {"winSize": (9, 9), "maxLevel": 2, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)}


class Steadier:
    """`view` maps the background's picture to this frame's, and `anchor` the first view's to the background's."""

    def __init__(self) -> None:
        self.view: Array | None = None
        self.anchor: Array | None = None
        self._age = 0

    def steady(self, image: Image, background: Background) -> Image:
        """The picture as it would be from the background's point of view."""
        if self._age <= 0:
            self._choose_landmarks(background)
        self._age -= 1 if self.view is None else 4
        if (
            len(self._landmarks) < LEAST_LANDMARKS
            or _moved_share(image, self._patches, self._places, background.noise) < 0.5
        ):
            self.view = None
            return image
        self.view = self._follow(image, background.factor)
        if self.view is None:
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
                steady[edge] = np.minimum(background.behind[edge] * background.gain + 0.5, 255)  # out of view for now
            return read_only(steady)
        return image

    def _choose_landmarks(self, background: Background) -> None:
        self._age, factor = 4 * RENEWAL_FRAMES if background.noise else 4, background.factor
        self._reference = _green(background.behind, factor)
        for least in LEAST_CORNERS:
            self._landmarks = _landmarks(self._reference, background.mask, least + background.noise**2)
            if len(self._landmarks) >= PERSPECTIVE_LANDMARKS:
                break
        self._places = (self._landmarks * factor).astype(np.int64)
        self._patches = _patches(background.behind, self._places)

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


@kernel
def _landmarks(small: Array, mask: Array, least: float) -> Array:
    """In each cell of a grid, the best corner among a few places where nothing moves."""
    across, down = GRID
    found, count = np.empty((across * down, 2), np.float32), 0
    rows, columns = small.shape[0] - 12, small.shape[1] - 12
    for cell in range(across * down if min(rows, columns) > 24 else 0):
        left, top, best = 6 + cell % across * columns // across, 6 + cell // across * rows // down, least
        for y in range(top, top + rows // down, 4):
            for x in range(left, left + columns // across, 4):
                xx = xy = yy = 0
                for row in range(y - 2, y + 3, 1 if mask[y, x] == 0 else 9):
                    for column in range(x - 2, x + 3):
                        dx = i64(small[row, column + 1]) - i64(small[row, column - 1])
                        dy = i64(small[row + 1, column]) - i64(small[row - 1, column])
                        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
                corner = ((xx + yy) / 2 - np.sqrt((xx - yy) ** 2 / 4 + xy * xy)) / 100 + (xx + yy) / 2000
                if corner > best:
                    best, found[count, 0], found[count, 1] = corner, x, y
        count += best > least
    return found[:count]


@kernel
def _patches(behind: Image, places: Array) -> Array:
    patches = np.empty((len(places), 11, 11), np.float32)
    for i, (x, y) in enumerate(places):
        for row in range(11):
            for column in range(11):
                patches[i, row, column] = behind[y + row - 5, x + column - 5, 1]
    return patches


@kernel
def _moved_share(image: Image, patches: Array, places: Array, noise: float) -> float:
    """The share of landmarks that have shifted, or no longer look the same. It costs a still camera microseconds."""
    moved = 0
    for i, (x, y) in enumerate(places):
        patch, total, usual = patches[i], 1e-3, 1e-3
        for row in range(1, 10):
            for column in range(1, 10):
                total, usual = total + image[y + row - 5, x + column - 5, 1], usual + patch[row, column]
        pull_x = pull_y = steepness = squares = 0.0
        for row in range(1, 10):
            for column in range(1, 10):
                dx, dy = (
                    (patch[row, column + 1] - patch[row, column - 1]) / 2,
                    (patch[row + 1, column] - patch[row - 1, column]) / 2,
                )
                change = image[y + row - 5, x + column - 5, 1] * usual / total - patch[row, column]
                pull_x, pull_y = pull_x + dx * change, pull_y + dy * change
                steepness, squares = steepness + dx * dx + dy * dy, squares + change * change
        moved += np.hypot(pull_x, pull_y) > STILL_PX * steepness or squares > 2 * steepness + 200 * noise**2
    return moved / len(places)
