"""Regions of the first camera's image in which nothing is sought, such as the robot's own arm."""

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.support.arrays import Array


class Ignored:
    """The union of a fixed mask and the present frame's. Each is not 0 where the image is to be ignored."""

    def __init__(self, fixed: Array | None = None) -> None:
        self._fixed = fixed
        self._masks: list[Array] = []

    def take(self, mask: Array | None, shape: tuple[int, ...]) -> None:
        """Begin an image of this shape, with the mask that came with it."""
        if self._fixed is not None and self._fixed.shape != shape[:2]:
            sizes = "{1}x{0}".format(*self._fixed.shape), "{1}x{0}".format(*shape)
            raise InputError("ignore_mask is {}, but the images are {}".format(*sizes))
        if mask is not None and (getattr(mask, "dtype", None) not in (bool, np.uint8) or mask.shape != shape[:2]):
            raise InputError(f"a frame's ignore_mask must be a bool or uint8 array of the image's shape, {shape[:2]}")
        self._masks = [one.view(np.uint8) for one in (self._fixed, mask) if one is not None]

    def clear(self, background: Background) -> None:
        """Call the cells whose middles are ignored background, so that none of them is examined."""
        cells, k = background.mask, background.factor
        for mask in self._masks:
            middles = mask[k // 2 :: k, k // 2 :: k][: len(cells), : cells.shape[1]]
            cells[: middles.shape[0], : middles.shape[1]] *= middles == 0

    def passed(self, detections: list[Detection]) -> list[Detection]:
        """Those whose centres are not ignored."""
        if not (self._masks and detections):
            return detections
        pixels = [(one.x, one.y) for one in detections]
        x, y = np.clip(np.rint(pixels), 0, np.subtract(self._masks[0].shape[::-1], 1)).astype(int).T
        hidden = np.any([mask[y, x] for mask in self._masks], 0)
        return [one for one, is_hidden in zip(detections, hidden) if not is_hidden]
