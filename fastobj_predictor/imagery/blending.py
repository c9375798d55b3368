"""Images between two images, with no notion of objects. Both are (H, W, C), and the results (frames, H, W, C)."""

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array, Image

DIS_LEAST_PX = 48  # OpenCV's pyramid needs this much in both directions


def shares(frames: int) -> Array:
    """How far each of so many evenly spaced frames is from the start to the end."""
    return np.arange(1, frames + 1) / (frames + 1)


def cross_fade(start: Image, end: Image, frames: int) -> Image:
    return np.stack([_mixed(start, end, time) for time in shares(frames).tolist()])


def flow_interpolation(start: Image, end: Image, frames: int, preset: int = cv2.DISOPTICAL_FLOW_PRESET_MEDIUM) -> Image:
    """Both ends, warped along OpenCV's DIS flow and blended as in Super SloMo's linear model."""
    height, width, channels = start.shape
    if min(height, width) < DIS_LEAST_PX:
        return cross_fade(start, end, frames)
    a, b = (cv2.transform(image, np.full((1, channels), 1 / channels)) for image in (start, end))
    dis = cv2.DISOpticalFlow.create(preset)
    forward, backward = dis.calc(a, b, None), dis.calc(b, a, None)  # type: ignore[call-overload]
    pixels = pixel_grid(start)
    images = np.empty((frames, *start.shape), np.uint8)
    for canvas, time in zip(images, shares(frames).tolist()):
        back = cv2.addWeighted(backward, time, forward, time - 1, 0)
        early, late = pulled(start, cv2.scaleAdd(back, time, pixels)), pulled(end, cv2.scaleAdd(back, time - 1, pixels))
        canvas[:] = _mixed(early, late, time).reshape(start.shape)
    return images


def pixel_grid(image: Image) -> Array:
    """Each pixel's own x and y."""
    return cv2.merge(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in image.shape[1::-1])))


def pulled(image: Array, places: Array) -> Array:
    """The image's values at `places` (H, W, xy)."""
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload,no-any-return]


def _mixed(start: Array, end: Array, time: float) -> Image:
    return np.asarray(cv2.addWeighted(start, 1 - time, end, time, 0), np.uint8).reshape(start.shape)
