"""Messages as their CDR bytes, with no import from ROS.

rclpy copies an image once more to make a message of it, and takes longer to build a forecast's points than the
pipeline takes to compute them. So the node reads images and writes the package's own messages as bytes, which is
also what a bag stores. The order of the fields is that of `definitions/*.msg`; the tests hold it against rclpy's.
`rosbags` could read the images, but would add 7 MB to each node.
`free` and `metric` lie in what was padding after `seen`, so bags from before them read as false there.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.result import Event, Forecast, Result, TrackedObject
from fastobj_predictor.support.arrays import Array

NS_PER_S = 1_000_000_000
_PREAMBLE = b"\x00\x01\x00\x00"  # plain CDR, little-endian; fields are aligned from its end
_POINT_NUMBERS = 19  # in a ForecastPoint


@dataclass(frozen=True)
class Header:
    """A `std_msgs/Header`."""

    stamp_ns: int
    frame_id: str


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._order = "<" if data[1] & 1 else ">"
        self._data, self._at = memoryview(data)[len(_PREAMBLE) :], 0

    def number(self, code: str) -> Any:
        size = struct.calcsize(code)
        self._at += -self._at % size + size
        return struct.unpack_from(self._order + code, self._data, self._at - size)[0]

    def octets(self) -> memoryview:
        length = self.number("I")
        self._at += length
        return self._data[self._at - length : self._at]

    def text(self) -> str:
        return str(self.octets()[:-1], "utf-8", "replace")

    def header(self) -> Header:
        return Header(self.number("i") * NS_PER_S + self.number("I"), self.text())


def read_header(data: bytes) -> Header:
    """Of any message that begins with one."""
    return _Reader(data).header()


def read_image(data: bytes, compressed: bool) -> tuple[Header, SimpleNamespace]:
    """The header of an Image or CompressedImage, and its other fields, with `data` as a view."""
    try:
        read = _Reader(data)
        header = read.header()
        if compressed:
            return header, SimpleNamespace(format=read.text(), data=read.octets())
        height, width, encoding = read.number("I"), read.number("I"), read.text()
        layout = {"is_bigendian": read.number("B"), "step": read.number("I")}
        return header, SimpleNamespace(height=height, width=width, encoding=encoding, **layout, data=read.octets())
    except (struct.error, IndexError):
        raise InputError(f"an image message of {len(data)} bytes ends within its header") from None


class _Writer:
    """Begins with the two fields that all of the package's topics share."""

    def __init__(self, header: Header, result: Result, metric: bool) -> None:
        """`metric` says that every object has metres, so the pipeline's word counts only where there is no object."""
        self.data = bytearray(_PREAMBLE)
        self.put(4, "iI", *divmod(header.stamp_ns, NS_PER_S))
        self.text(header.frame_id)
        self.put(1, "?", all(found.position is not None for found in result.objects) if result.objects else metric)

    def put(self, alignment: int, codes: str, *values: Any) -> None:
        self.data += bytes(-(len(self.data) - len(_PREAMBLE)) % alignment) + struct.pack("<" + codes, *values)

    def text(self, text: str) -> None:
        ended = text.encode() + b"\0"
        self.put(4, f"I{len(ended)}s", len(ended), ended)

    def array(self, values: Array | None, size: int) -> None:
        """float64s, or zeros for what is not known."""
        if size:
            self.put(8, f"{8 * size}s", b"" if values is None else np.asarray(values, "<f8").tobytes())

    def motion(self, found: TrackedObject) -> None:
        self.put(8, "6d", found.x, found.y, found.vx, found.vy, found.radius, found.confidence)


def pack_objects(header: Header, result: Result, metric: bool) -> bytes:
    """A TrackedObjects."""
    out = _Writer(header, result, metric)
    out.put(4, "I", len(result.objects))
    for found in result.objects:
        out.put(4, "I", found.id)
        out.motion(found)
        out.put(1, "???", found.seen, found.free, found.position is not None)
        out.array(found.position, 3)
        out.array(found.velocity, 3)
        out.array(found.covariance, 36)
    return bytes(out.data)


def pack_predictions(header: Header, result: Result, metric: bool) -> bytes:
    """A Predictions."""
    out = _Writer(header, result, metric)
    out.text(result.status.value)
    out.put(8, "ddI", result.exposure_s or 0.0, result.latency_ms, len(result.objects))
    for found in result.objects:
        out.put(4, "I???", found.id, found.seen, found.free, found.position is not None)
        out.motion(found)
        out.array(found.colour, 3)
        out.put(4, "I", found.streak.size)
        out.array(found.streak, found.streak.size)
        points = _points(found.future)
        out.put(4, "I", len(points))
        out.array(points, points.size)
    return bytes(out.data)


def _points(future: Forecast) -> Array:
    rows = np.zeros((len(future.t), _POINT_NUMBERS))
    rows[:, 0], rows[:, 1:3], rows[:, 3:6], rows[:, 6] = future.t, future.pixels, future.cov, future.radius
    if future.positions is not None and future.position_cov is not None:
        rows[:, 7:10], rows[:, 10:] = future.positions, future.position_cov.reshape(-1, 9)
    return rows


def pack_intercepts(header: Header, result: Result, metric: bool) -> bytes:
    """An Intercepts."""
    out = _Writer(header, result, metric)
    _events(out, result, [(found, found.intercept) for found in result.objects if found.intercept])
    _events(out, result, [(found, found.bounce) for found in result.objects if found.bounce])
    return bytes(out.data)


def _events(out: _Writer, result: Result, events: Sequence[tuple[TrackedObject, Event]]) -> None:
    out.put(4, "I", len(events))
    for found, event in sorted(events, key=lambda pair: pair[1].t):
        out.put(4, "I???", found.id, found.seen, found.free, event.position is not None)
        when = divmod(stamp_after(result, event.t), NS_PER_S)
        out.put(8, "diI4d", found.confidence, *when, event.t, event.t_std, event.x, event.y)
        out.array(event.position, 3)
        out.array(event.velocity, 3)
        out.array(event.position_cov, 9)


def stamp_after(result: Result, t: float) -> int:
    """The absolute time, in nanoseconds, of a moment in a result."""
    return result.stamp_ns + round(t * NS_PER_S)
