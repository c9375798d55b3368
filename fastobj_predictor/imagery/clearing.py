"""What lies behind moving things, when no picture is known to be free of them."""

from collections.abc import Sequence

import cv2
import numpy as np

from fastobj_predictor.arrays import Array, Image

VOTE_PX = 5  # neighbouring pixels choose together, or noise would choose
AGREEMENT = 0.7  # below 1, so that a slow object that most of the pictures show still loses to its surroundings


def clearest(pictures: Sequence[Image], doubtful: Array, reach: float) -> Image:
    """At each pixel, that one of some BGR pictures which is most like the others and like its surroundings.

    The surroundings lie outside the mask `doubtful`, at most `reach` pixels from any pixel in it.
    """
    side, sure = 2 * int(reach) + 3, np.where(doubtful, np.float32(1e-3), np.float32(1))[..., None]
    around = cv2.blur(pictures[-1] * sure, (side, side)) / cv2.blur(sure, (side, side))[..., None]
    usual = np.median(pictures, 0).astype(np.float32)
    oddities = (np.abs(picture - around) + AGREEMENT * np.abs(picture - usual) for picture in pictures)
    apart = [cv2.blur(oddity @ np.ones(3, np.float32), (VOTE_PX, VOTE_PX)) for oddity in oddities]
    return np.take_along_axis(np.array(pictures), np.argmin(apart, 0)[None, ..., None], 0)[0]
