"""ROS depth images (REP 118) as `Frame.depth`, with no import from ROS."""

import struct
from typing import Any

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.encodings import pixel_values, unpack
from fastobj_predictor.support.arrays import Array

_KINDS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}  # RealSense's recorder calls it mono16
_PREFIX = struct.Struct("<iff")  # compressed_depth_image_transport's: a format, and the A and B of A / (value - B)


def decode_depth(message: Any) -> Array:
    """Of an Image, or of a CompressedImage that holds a PNG: uint16 in mm or float32 in m, with 0 for none."""
    label = message.format if hasattr(message, "format") else message.encoding
    kind = _KINDS.get(label.partition(";")[0].strip())
    if kind is None:
        raise InputError(f"depth must be 16UC1 in mm or 32FC1 in m, not {label!r}")
    if hasattr(message, "step"):
        depth = np.require(pixel_values(message, kind, 1, int(message.height)), kind, ("C", "A"))
        return depth if kind == "u2" else np.where(np.isfinite(depth), depth, np.float32(0))
    start = _PREFIX.size if "compressedDepth" in label else 0
    values = unpack(message.data[start:], label)
    if values.dtype != np.uint16 or values.ndim != 2 or (kind == "f4" and not start):
        raise InputError(f"the image of format {label!r} is not depth")
    if kind == "u2":
        return values
    _, scale, offset = _PREFIX.unpack_from(message.data)
    return np.divide(scale, values - np.float32(offset), out=np.zeros(values.shape, np.float32), where=values > 0)
