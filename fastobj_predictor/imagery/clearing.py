"""What lies behind moving things, when no picture is known to be free of them."""

from collections.abc import Sequence

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array, Image

VOTE_PX = 5  # neighbouring pixels choose together, or noise would choose


def clearest(pictures: Sequence[Image], doubtful: Array, reach: float) -> Image:
    """At each pixel, that one of some BGR pictures which looks most like its surroundings outside the mask `doubtful`.

    `reach` is how far, in pixels, a doubtful pixel may be from those surroundings.
    """
    side, sure = 2 * int(reach) + 3, np.where(doubtful, np.float32(1e-3), np.float32(1))[..., None]
    around = cv2.blur(pictures[-1] * sure, (side, side)) / cv2.blur(sure, (side, side))[..., None]
    apart = [cv2.blur(np.abs(picture - around) @ np.ones(3, np.float32), (VOTE_PX, VOTE_PX)) for picture in pictures]
    return np.take_along_axis(np.array(pictures), np.argmin(apart, 0)[None, ..., None], 0)[0]
