"""YCbCr planes to BGR. FFmpeg's quick conversion is over a level too dark, and its exact one is ten times slower."""

import functools

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array, Image

# The shares of red and blue in luma, from the ITU-R recommendations.
BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)


@functools.cache
def _matrix(shares: tuple[float, float], full_range: bool) -> Array:
    """The 3×4 affine map from Y, Cb, Cr to B, G, R."""
    red, blue = shares
    luma = np.array([blue, 1 - red - blue, red])
    forward = np.array([luma, ((1, 0, 0) - luma) / (2 - 2 * blue), ((0, 0, 1) - luma) / (2 - 2 * red)])
    span, zero = ((255, 255, 255), (0, 128, 128)) if full_range else ((219, 224, 224), (16, 128, 128))
    inverse = np.linalg.inv(forward) * 255 / span
    return np.column_stack([inverse, -inverse @ zero])


def ycbcr_to_bgr(
    y: Array, cb: Array, cr: Array, shares: tuple[float, float] = BT601, full_range: bool = False
) -> Image:
    """Convert 8-bit planes. Subsampled chroma is interpolated, since a faint streak may show in colour alone."""
    chroma = [cv2.resize(plane, y.shape[::-1], interpolation=cv2.INTER_LINEAR) for plane in (cb, cr)]
    return np.asarray(cv2.transform(cv2.merge([y, *chroma]), _matrix(shares, full_range)), np.uint8)
