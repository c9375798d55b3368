"""Takes a sharp, round view of a ball to its streak in an image, and back."""

import math

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array

CELLS = 12  # of a view, to a radius
SIDE = 2 * CELLS + 1
PLACES = np.dstack(np.meshgrid(*[np.linspace(-1, 1, SIDE, dtype=np.float32)] * 2))  # x and y of each cell, in radii
INSIDE = np.linalg.norm(PLACES, axis=2) < 1
DEBLUR_STEPS = 2  # of Landweber's iteration; more would sharpen the noise too
LONGEST_RADII = 6.0  # a longer streak has smeared all detail away


class Smear:
    """Along one path. A view is a row of three colours for each cell that is INSIDE."""

    def __init__(self, path: Array, rounding: Array) -> None:
        """`rounding` maps the ball's outline to the unit circle. The path must be `short`."""
        self._middle, self._to_cells = path.mean(0), CELLS * rounding
        cells, steps = (path - self._middle) @ self._to_cells, np.linspace(0, len(path) - 1, 4 * SIDE)
        self._half = across, down = np.ceil(np.abs(cells).max(0)).astype(int).tolist()
        columns, rows = (np.rint(np.interp(steps, range(len(path)), own)).astype(int) for own in cells.T)
        self._blur = np.zeros((2 * down + 1, 2 * across + 1), np.float32)
        np.add.at(self._blur, (rows + down, columns + across), 1 / len(steps))
        self._inside = np.zeros((SIDE + 2 * down, SIDE + 2 * across), bool)  # on a canvas that holds the streak
        self._inside[down : down + SIDE, across : across + SIDE] = INSIDE

    @staticmethod
    def short(path: Array, rounding: Array) -> bool:
        return bool(np.abs((path - path.mean(0)) @ rounding).max() < LONGEST_RADII / 2)

    def streak(self, view: Array, x: Array, y: Array) -> Array:
        """Its colours at some pixels."""
        left, top, flags = x.min(), y.min(), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = np.ptp(x) + 1, np.ptp(y) + 1
        return np.asarray(
            cv2.warpAffine(self._spread(view), self._to_canvas(left, top), size, flags=flags)[y - top, x - left]
        )

    def view(self, image: Array) -> Array:
        """The one whose streak this image is."""
        side = round(1 / math.sqrt(np.linalg.det(self._to_cells))) // 2 * 2 + 1  # of a cell, in pixels
        seen = cv2.warpAffine(cv2.blur(image, (side, side)), self._to_canvas(0, 0), self._inside.shape[::-1])
        overlap = self._gathered(self._spread(np.ones((INSIDE.sum(), 3), np.float32)))
        view = self._gathered(seen) / overlap
        for _ in range(DEBLUR_STEPS - 1):
            view += self._gathered(seen - self._spread(view)) / overlap
        return np.asarray(view)

    def _to_canvas(self, left: int, top: int) -> Array:
        """The affine map from a box of the image that has this corner."""
        shift = np.add(self._half, CELLS) + self._to_cells @ ((left, top) - self._middle)
        return np.column_stack([self._to_cells, shift])

    def _spread(self, view: Array) -> Array:
        canvas = np.zeros((*self._inside.shape, 3), np.float32)
        canvas[self._inside] = view
        return cv2.filter2D(canvas, -1, self._blur[::-1, ::-1], borderType=cv2.BORDER_CONSTANT)

    def _gathered(self, canvas: Array) -> Array:
        """The transpose of `_spread`."""
        return np.asarray(cv2.filter2D(canvas, -1, self._blur, borderType=cv2.BORDER_CONSTANT)[self._inside])
