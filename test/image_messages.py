"""Encodes a BGR image as ROS drivers do, from the encodings' definitions and not with the code under test."""

import re
from types import SimpleNamespace

import numpy as np

ALIASES = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8", "16UC3": "bgr16", "16UC4": "bgra16"}
ALIASES |= {"16UC1": "mono16", "yuv422": "uyvy", "yuv422_yuy2": "yuyv"}


def grey(bgr):
    return (bgr @ [0.114, 0.587, 0.299]).round().astype(np.uint8)


def ycbcr(bgr):
    luma = bgr @ [0.114, 0.587, 0.299]
    return 16 + luma * 219 / 255, *(128 + (bgr[..., i] - luma) / k * 224 / 255 for i, k in ((0, 1.772), (2, 1.402)))


def _yuv_rows(bgr, name):
    (y, u, v), (height, width) = ycbcr(bgr), bgr.shape[:2]
    if name == "nv24":
        return np.vstack([y, np.dstack([u, v]).reshape(2 * height, width)])
    u, v = (plane.reshape(height, -1, 2).mean(2) for plane in (u, v))
    if name in ("nv12", "nv21"):
        chroma = np.dstack([u, v] if name == "nv12" else [v, u]).reshape(-1, 2, width).mean(1)
        return np.vstack([y, chroma])
    parts = [u, y[:, ::2], v, y[:, 1::2]] if name == "uyvy" else [y[:, ::2], u, y[:, 1::2], v]
    return np.dstack(parts).reshape(height, -1)


def image_message(bgr, encoding, padding=0, big_endian=False, bits=16):
    """The fields of an Image. `padding` is bytes after each row, and `bits` how many of 16 the sensor fills."""
    name, (height, width) = ALIASES.get(encoding, encoding), bgr.shape[:2]
    if name.startswith(("nv", "uyvy", "yuyv")):
        rows = _yuv_rows(bgr, name).round().astype(np.uint8)
    else:
        order, depth = re.fullmatch(r"(\D+)(\d+)", name).groups()
        if order.startswith("bayer"):
            pattern = np.array(["bgr".index(letter) for letter in order[-4:]]).reshape(2, 2)
            values = np.take_along_axis(bgr, np.tile(pattern, (height, width))[:height, :width, None], 2)
        elif order == "mono":
            values = grey(bgr)
        else:
            values = np.dstack([bgr, np.full((height, width), 255)])[..., ["bgra".index(letter) for letter in order]]
        top, kind = (255, "u1") if depth == "8" else (2**bits - 1, ">u2" if big_endian else "<u2")
        rows = np.ascontiguousarray((values * (top / 255)).round().astype(kind).reshape(height, -1)).view(np.uint8)
    step = rows.shape[1] + padding
    if name == "nv24":  # its rows of chroma are two steps long
        chroma = np.pad(rows[height:].reshape(height, -1), ((0, 0), (0, 2 * padding)), constant_values=255)
        data = np.pad(rows[:height], ((0, 0), (0, padding)), constant_values=255).tobytes() + chroma.tobytes()
    else:
        data = np.pad(rows, ((0, 0), (0, padding)), constant_values=255).tobytes()
    return SimpleNamespace(encoding=encoding, width=width, height=height, step=step, is_bigendian=big_endian, data=data)


def smooth_image(width=64, height=48):
    """Colour ramps that differ in every channel, gentle enough to survive shared chroma and mosaics."""
    y, x = np.mgrid[:height, :width] / np.reshape([height - 1, width - 1], (2, 1, 1))
    return np.dstack([30 + 90 * x, 220 - 80 * y, 90 + 50 * x + 50 * y]).round().astype(np.uint8)
