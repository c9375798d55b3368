"""Moves an image to another point of view."""

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array, Image


def corner_shifts(homography: Array, image: Image) -> Array:
    """How far a homography moves the image's four corners."""
    height, width = image.shape[:2]
    corners = np.array([[[0.0, 0], [width, 0], [0, height], [width, height]]])
    return np.asarray((cv2.perspectiveTransform(corners, homography) - corners)[0])


def warped(image: Image, sources: Array, filler: Image, gain: Array) -> Image:
    """Each pixel from where the homography `sources` leads. Edges that lead outside are `filler` times `gain`."""
    (height, width), shifts = image.shape[:2], corner_shifts(sources, image)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    result = np.empty_like(image)
    cv2.warpPerspective(image, sources, (width, height), result, flags, cv2.BORDER_REPLICATE)
    (left, top), (right, bottom) = np.ceil(np.maximum([-shifts.min(0), shifts.max(0)], 0)).astype(int).tolist()
    for edge in np.s_[:top], np.s_[max(height - bottom, 0) :], np.s_[:, :left], np.s_[:, max(width - right, 0) :]:
        if result[edge].size:
            result[edge] = cv2.transform(filler[edge], np.diag(gain))
    return result
