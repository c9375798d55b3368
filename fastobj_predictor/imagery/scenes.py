"""Scenes are images without their objects. An object's place is filled from those that best match what is around it."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from fastobj_predictor.imagery.pixels import pixels_near
from fastobj_predictor.support.arrays import Array, Image

RECENT = 4  # scenes in a row
OLDER, OLDER_EVERY = 3, 8  # and so many, so far apart, for an object that was there long before it was reported
VOTERS = 3  # their median outvotes a piece of the object that one of them still holds
HALO, HALO_PX = 1.4, 3.0  # its dim side, compression's ringing and the track's error reach to HALO radii plus HALO_PX
STRETCH = 1.2  # a streak's ends are known less well than its sides
RING = 0.6  # radii beyond that, in which a scene is compared with the image
PRESENT = 3.0  # an object is there if its place differs from the scenes by so many times the ring's squared error


class History:
    """Some of one camera's scenes."""

    def __init__(self) -> None:
        self._recent, self._older, self._count = deque[Image](maxlen=RECENT), deque[Image](maxlen=OLDER), 0

    @property
    def scenes(self) -> list[Image]:
        """The latest first."""
        return [*self._recent, *self._older]

    def add(self, scene: Image) -> None:
        if len(self._recent) == RECENT and (self._count - RECENT) % OLDER_EVERY == 0:
            self._older.appendleft(self._recent[-1])
        self._recent.appendleft(scene)
        self._count += 1


def take_out(image: Image, scenes: Sequence[Image], path: Array, radius: float, seen: bool = True) -> None:
    """Replace a streak by what was behind it. Unless the object was `seen`, only if something shows there."""
    x, y = around(path, radius, image)
    if not (len(x) and scenes):
        return
    far_x, far_y = around(path, radius, image, HALO + RING)
    ring = ~np.isin(far_y * image.shape[1] + far_x, y * image.shape[1] + x, kind="table")
    far_x, far_y = far_x[ring], far_y[ring]
    now = image[far_y, far_x].astype(np.float32)
    errors = np.array([np.square(scene[far_y, far_x] - now).sum() for scene in scenes]) / max(now.size, 1)
    voters = np.argsort(errors, kind="stable")[: VOTERS if len(scenes) >= VOTERS else 1]
    behind = median_of(*(scenes[index][y, x] for index in np.resize(voters, VOTERS).tolist()))
    if seen or np.square(behind.astype(np.float32) - image[y, x]).mean() > PRESENT * errors.min():
        image[y, x] = behind


def median_of(a: Image, b: Image, c: Image) -> Image:
    """Many times as quick as NumPy's."""
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def around(path: Array, radius: float, image: Image, halo: float = HALO) -> tuple[Array, Array]:
    """The columns and rows of the pixels that must be replaced to remove a streak."""
    middle = path.mean(0)
    return pixels_near(middle + STRETCH * (path - middle), halo * radius + HALO_PX, image)
