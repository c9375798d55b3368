"""What goes into the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array, Image

if TYPE_CHECKING:
    from fastobj_predictor.perception.detection import Detection

MIN_SIDE_PX = 16
MAX_SIDE_PX = 8192  # 8K video fits


@dataclass(frozen=True)
class Frame:
    """An upright image, the time at which it was taken, and the camera's frame if a message named it."""

    image: Image
    stamp_ns: int
    frame_id: str = ""
    pose: Array | None = None
    """For `world_frame`: the 4 x 4 transform from the camera's optical frame to that one, at the image's time."""
    depth: Array | None = None
    """Aligned to the image and of its size: uint16 in mm or float32 in m, with 0 or NaN where there is none."""
    others: tuple["SideFrame", ...] = ()
    """What further cameras have taken since the last frame, up to this one's stamp, oldest first."""
    detections: Sequence["Detection"] = ()
    """What another detector has found in this image, in its pixels. `detection_from_box` makes one from a box."""
    ignore_mask: Array | None = None
    """Of the image's size, bool or uint8: not 0 where objects are to be ignored in it, besides the setting's file."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.image.shape[1], self.image.shape[0]


@dataclass(frozen=True)
class SideFrame:
    """An image of a further camera."""

    name: str  # the same for all of that camera's images
    image: Image
    stamp_ns: int
    camera: Camera
    pose: Array
    """The 4 x 4 transform from its optical frame to the `world_frame`; without one, to the first camera's frame."""


def check_size(width: int, height: int) -> None:
    """Refuse an image that is too small or too large."""
    if not MIN_SIDE_PX <= min(width, height) <= max(width, height) <= MAX_SIDE_PX:
        raise InputError(f"an image's sides must be from {MIN_SIDE_PX} to {MAX_SIDE_PX} px, not {width}x{height}")


def bgr(image: Image) -> Image:
    """A mono image with three channels, or a BGR one as it is."""
    if getattr(image, "dtype", None) != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
        raise InputError("an image must be a uint8 array, of shape (height, width, 3) for BGR or (height, width)")
    check_size(*image.shape[1::-1])
    return image if image.shape[2:] == (3,) else np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), np.uint8)
