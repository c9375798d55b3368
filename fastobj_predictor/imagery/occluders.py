"""What stands in front of the objects: in each part of the image, the colours of the scene that have hidden them.

A streak that is only misplaced also leaves pixels unchanged, but those have the colours on which it does show.
"""

import cv2
import numpy as np

from fastobj_predictor.imagery.pixels import box_near
from fastobj_predictor.support.arrays import Array, Image

CELLS, STEPS = 12, 8  # along each side of the image, and of each colour
CONTRAST = 40.0  # levels by which an object must change a pixel for that to count fully
ALIKE = 0.25  # a pixel is like the scene or like the object within this share of their squared difference
LEAST_SHOWING = 0.25  # with less of the object to be seen, it may be elsewhere
PRIOR = 0.1  # that all is behind, in areas of an object
ODDS = 1 / LEAST_SHOWING  # of hidden to showing, from which a colour is in front: more than misplacing can give
MEMORY = 0.95  # per detection nearby
NEARER = 1.3  # an object that is so much larger than those that were hidden is taken to pass in front
_SHOWING, _HIDDEN, _RADII = range(3)
_NEIGHBOURS = np.exp(-(np.subtract.outer(range(STEPS), range(STEPS)) ** 2) * 1.5)  # how far one step speaks for another


class Occluders:
    """For images of one size."""

    def __init__(self) -> None:
        self._evidence: dict[tuple[int, int], Array] = {}  # by cell; an entry is replaced, and never changed

    def copy(self) -> "Occluders":
        other = Occluders()
        other._evidence = dict(self._evidence)
        return other

    def learn(self, image: Image, scene: Image, drawn: Image, cell: tuple[int, int], radius: float) -> None:
        """From the same box of an image, of its scene, and of that with the object drawn in front."""
        seen, expected = (cv2.blur(one.astype(np.float32) - scene, (3, 3)) for one in (image, drawn))
        square = np.einsum("yxc,yxc->yx", expected, expected)
        weight = (square / CONTRAST**2).clip(max=1) * (square > (CONTRAST / 2) ** 2) / (np.pi * radius**2)
        hidden, showing = (np.einsum("yxc,yxc->yx", one, one) < ALIKE * square for one in (seen, seen - expected))
        if not weight[showing].sum() > LEAST_SHOWING * weight.sum():
            return
        counts = np.bincount((_colours(scene) + hidden * STEPS**3).ravel(), weight.ravel(), 2 * STEPS**3)
        counts = counts.reshape(2, STEPS, STEPS, STEPS)
        for _ in range(3):
            counts = np.moveaxis(counts @ _NEIGHBOURS, 3, 1)
        new = counts.reshape(2, -1)[[_SHOWING, _HIDDEN, _HIDDEN]] * [[1], [1], [radius]]
        for near in ((cell[0] + i, cell[1] + j) for i in (-1, 0, 1) for j in (-1, 0, 1)):
            self._evidence[near] = MEMORY * self._evidence.get(near, 0.0) + new

    def cover(self, image: Image, scene: Image, path: Array, radius: float, reach: float) -> None:
        """Put back what is in front of an object that was drawn on the scene, up to `reach` from its path."""
        if (evidence := self._evidence.get(cell_of(path, image))) is None:
            return
        showing, hidden, radii = evidence
        in_front, box = (
            (hidden > ODDS * showing + PRIOR) & (radius * hidden < NEARER * radii),
            box_near(path, reach, image),
        )
        if in_front.any() and scene[box].size:
            mask = cv2.medianBlur(in_front[_colours(scene[box])].astype(np.uint8), 5) > 0
            image[box][mask] = scene[box][mask]


def cell_of(path: Array, image: Image) -> tuple[int, int]:
    column, row = np.nan_to_num(CELLS * path.mean(0) / image.shape[1::-1]).clip(0, CELLS - 1).astype(int).tolist()
    return column, row


def _colours(scene: Image) -> Array:
    return np.asarray((scene // (256 // STEPS)) @ np.array([STEPS**2, STEPS, 1]))
