"""ROS `Image` and `CompressedImage` messages as 8-bit BGR or mono images, with no import from ROS."""

import re
import struct
from collections import deque
from typing import Any

import cv2
import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import check_size
from fastobj_predictor.io.colour import ycbcr_to_bgr
from fastobj_predictor.support.arrays import Array, Image

# Channels, and the conversion to BGR. OpenCV names a Bayer pattern by its second row, hence the crossed names.
_ORDERS = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
# Encoding: bytes per value, channels, conversion.
_LAYOUTS = {f"{order}{8 * size}": (size, *rest) for order, rest in _ORDERS.items() for size in (1, 2)}
_LAYOUTS |= {"8UC1": _LAYOUTS["mono8"], "8UC3": _LAYOUTS["bgr8"], "8UC4": _LAYOUTS["bgra8"]}
_LAYOUTS |= {"16UC3": _LAYOUTS["bgr16"], "16UC4": _LAYOUTS["bgra16"]}
_LAYOUTS |= dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY))
_LAYOUTS |= dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2))
_HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_LAYOUTS |= {name: (1, 1, conversion) for name, conversion in (_HALF_CHROMA | {"nv24": None}).items()}
_DEPTH = re.compile("16UC1|32FC1|64FC1|compressedDepth")  # REP 118
_JPEG = b"\xff\xd8"
_JPEG_FRAME_MARKERS = (0xC0, 0xC1, 0xC2)  # baseline, extended and progressive
# Pixels two apart have one colour in any mosaic. What does not reach all four is a hot pixel or a row of metadata.
_PATCH = np.array([[1, 0, 1], [0, 0, 0], [1, 0, 1]], np.uint8)
_WITNESSES, _RECENT = 3, 5  # bits are kept for good once so many images, of the last so many, have needed them

ENCODINGS = tuple(_LAYOUTS)


def stamp_ns(stamp: Any) -> int:
    """A ROS time as integer nanoseconds."""
    return int(stamp.sec) * 1_000_000_000 + int(stamp.nanosec)


def image_fields(image: Array) -> dict[str, Any]:
    """Those of an `Image` message that describe a BGR, mono or depth image's layout."""
    encoding = "bgr8" if image.ndim == 3 else {1: "mono8", 2: "16UC1", 4: "32FC1"}[image.itemsize]
    return {"height": len(image), "width": image.shape[1], "encoding": encoding, "step": image[0].nbytes}


class Decoder:
    """Decodes the messages of one camera.

    No message says how many of 16 bits the sensor fills. The decoder takes the fewest that have held the images
    so far, so that brightness does not change from one to the next. Stray pixels and a garbled image do not count.
    """

    def __init__(self) -> None:
        self._begin("")

    def _begin(self, encoding: str) -> None:
        self._encoding, self._bits = encoding, 8
        self._needed = deque([self._bits] * _RECENT, _RECENT)

    def decode(self, message: Any, brightness: bool = False) -> Image:
        """The image in anything that has the fields of either message. It may be a read-only view of `data`.

        `brightness` says that 16UC1 is not depth here.
        """
        compressed = hasattr(message, "format") or not hasattr(message, "step")
        encoding = message.format if hasattr(message, "format") else message.encoding
        encoding = encoding.replace("16UC1", "mono16") if brightness else encoding
        if encoding != self._encoding:
            self._begin(encoding)  # another mode of the sensor, or another camera
        if compressed:
            return self.decompress(message.data, encoding)
        width, height, step = int(message.width), int(message.height), int(message.step)
        _refuse_depth(encoding)
        if encoding not in _LAYOUTS:
            raise InputError(f"image encoding {encoding!r} is not one of {', '.join(ENCODINGS)}")
        size, channels, conversion = _LAYOUTS[encoding]
        if (channels == 2 and width % 2) or (encoding in _HALF_CHROMA and (width % 2 or height % 2)):
            raise InputError(f"a {encoding} image shares colour between pixel pairs, so cannot be {width}x{height}")
        rows = height * 3 // 2 if encoding in _HALF_CHROMA else height * 3 if encoding == "nv24" else height
        values = pixel_values(message, f"u{size}", channels, rows)
        if encoding == "nv24":
            data = np.frombuffer(message.data, np.uint8, step * rows)
            luma, chroma = (part.reshape(height, -1) for part in np.split(data, [step * height]))
            return ycbcr_to_bgr(luma[:, :width], chroma[:, : 2 * width : 2], chroma[:, 1 : 2 * width : 2])
        return self._convert(values, conversion)

    def decompress(self, data: Any, label: str = "") -> Image:
        """The image in a JPEG, PNG or TIFF. `label` is a CompressedImage's `format`."""
        _refuse_depth(label)
        values = unpack(data, label)
        # compressed_image_transport writes "ORIGINAL; CODEC compressed STORED". It leaves a mosaic as it is in a PNG
        # or a TIFF, but has made it grey for a JPEG.
        original = label.partition(";")[0].strip()
        if values.ndim == 2 and original.startswith("bayer") and original in _LAYOUTS and bytes(data[:2]) != _JPEG:
            return self._convert(values, _LAYOUTS[original][2])
        return self._convert(values, cv2.COLOR_RGB2BGR if values.ndim == 3 and "compressed rgb" in label else None)

    def _convert(self, values: Array, conversion: int | None) -> Image:
        if values.itemsize == 2:
            values = np.require(values, np.uint16, ("C", "A"))
            values = cv2.convertScaleAbs(values, alpha=255 / (2 ** self._bits_for(values) - 1))
        return np.ascontiguousarray(values if conversion is None else cv2.cvtColor(values, conversion))

    def _bits_for(self, values: Array) -> int:
        colours = np.s_[..., :3] if values.ndim == 3 else np.s_[...]
        top = int(values[colours].max())
        if top >> self._bits:
            top = int(cv2.erode(values, _PATCH, borderValue=(0, 0, 0, 0))[colours].max())
        self._needed.append((top.bit_length() + 1) // 2 * 2)
        self._bits = max(self._bits, sorted(self._needed)[-_WITNESSES])
        return max(self._bits, *self._needed)


def pixel_values(message: Any, kind: str, channels: int, rows: int) -> Array:
    """A view of an Image's data, as numbers of a kind such as "u2"."""
    width, height, step, encoding = int(message.width), int(message.height), int(message.step), message.encoding
    check_size(width, height)
    dtype, data = np.dtype(f"{'>' if message.is_bigendian else '<'}{kind}"), np.frombuffer(message.data, np.uint8)
    size = dtype.itemsize
    if step < width * channels * size:
        raise InputError(f"an image's step of {step} bytes is too short for {width} pixels of {encoding}")
    if data.size < step * rows:
        raise InputError(f"a {width}x{height} {encoding} image needs {step * rows} bytes, but has {data.size}")
    values: Array = np.ndarray((rows, width, channels), dtype, data, strides=(step, channels * size, size))
    return values[..., 0] if channels == 1 else values


def unpack(data: Any, label: str) -> Array:
    """The 8 or 16 bit values in a JPEG, PNG or TIFF."""
    if size := _declared_size(memoryview(data).cast("B")):
        check_size(*size)
    # OpenCV drops alpha and turns a photograph upright under these flags.
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    try:
        values = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        values = None
    if values is None or values.dtype not in (np.uint8, np.uint16):
        kind = f" of format {label!r}" if label else ""
        raise InputError(f"{len(data)} bytes{kind} are not a whole JPEG, PNG or TIFF image of 8 or 16 bits")
    check_size(values.shape[1], values.shape[0])
    return values


def _declared_size(data: memoryview) -> tuple[int, ...]:
    """The width and height in a PNG's or a JPEG's header, since a few kilobytes can unpack to gigabytes."""
    if data[:4] == b"\x89PNG" and len(data) >= 24:
        return struct.unpack_from(">II", data, 16)
    at = 2
    while data[:2] == _JPEG and at + 9 <= len(data) and data[at] == 0xFF:
        if data[at + 1] in _JPEG_FRAME_MARKERS:
            return struct.unpack_from(">HH", data, at + 5)[::-1]
        at += 2 + struct.unpack_from(">H", data, at + 2)[0]
    return ()


def _refuse_depth(encoding: str) -> None:
    if _DEPTH.search(encoding):
        raise InputError(f"encoding {encoding!r} is a depth image: use the camera's colour or mono topic")
