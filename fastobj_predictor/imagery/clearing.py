"""What lies behind moving things, when no image is known to be free of them."""

from collections.abc import Sequence

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array, Image

VOTE_PX = 5  # neighbouring pixels choose together, or noise would choose


def clearest(images: Sequence[Image], uncertain: Array, reach: float) -> Image:
    """At each pixel, that one of some BGR images which looks most like its surroundings outside the mask `uncertain`.

    `reach` is how far, in pixels, a masked pixel may be from those surroundings.
    """
    side, sure = 2 * int(reach) + 3, np.where(uncertain, np.float32(1e-3), np.float32(1))[..., None]
    around = cv2.blur(images[-1] * sure, (side, side)) / cv2.blur(sure, (side, side))[..., None]
    apart = [cv2.blur(np.abs(image - around) @ np.ones(3, np.float32), (VOTE_PX, VOTE_PX)) for image in images]
    return np.take_along_axis(np.array(images), np.argmin(apart, 0)[None, ..., None], 0)[0]
