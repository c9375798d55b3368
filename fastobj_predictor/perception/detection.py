"""A detection: one object's streak in one image, which is all that tracking knows of perception.

Through the exposure, from tau = -1 to 1, the object's centre is at (x, y) + slope tau + bend (3 tau² - 1) / 2.
These Legendre coefficients are well defined for any path, also a kinked one. The slope's sign is the arrow of time.
"""

import functools
import itertools
import struct
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fastobj_predictor.support.arrays import Array, Row
from fastobj_predictor.support.compiled import f32, inlined, kernel

GAMMA = 2.2  # between an image's levels and linear light
SHARP_EDGE_PX = 1.0
UNMEASURED_PX = 1e3  # the standard deviation of a slope or a bend of which nothing is known
PLAIN_RESIDUAL = 0.2  # a plain ball fits better than this; a patterned one, or something that is no ball, does not
# An error is measured in levels, as luma² + CHROMA x (blue² + green² + red²): cameras keep colour at half resolution.
LUMA, CHROMA = (f32(0.114), f32(0.587), f32(0.299)), f32(0.12)


class Detection(NamedTuple):
    """Lengths are pixels, and colours are linear light from 0 to 1. Kernels read a row of DETECTIONS just the same."""

    x: float
    y: float
    slope_x: float
    slope_y: float
    bend_x: float
    bend_y: float
    radius: float
    # Standard deviations of those seven, along the streak and across it.
    along_std: float = 1.0
    across_std: float = 1.0
    slope_along_std: float = 1.0
    slope_across_std: float = 1.0
    bend_along_std: float = 1.0
    bend_across_std: float = 1.0
    radius_std: float = 1.0
    centre_x: float = 0.0  # at mid-exposure
    centre_y: float = 0.0
    blue: float = 0.0
    green: float = 0.0
    red: float = 0.0
    # Its shading: the share of that colour which each of the decoder's patterns adds.
    dome: float = 0.0
    tilt_x: float = 0.0
    tilt_y: float = 0.0
    saddle_x: float = 0.0
    saddle_diagonal: float = 0.0
    shading_spread: float = 1.0  # how unsure those were before the fit: 1 for an unknown light
    # Off the lens's axis a sphere shows as an ellipse: `radius` across this unit direction, elongated along it.
    radial_x: float = 1.0
    radial_y: float = 0.0
    elongation: float = 1.0
    softness: float = SHARP_EDGE_PX  # half the width of its edge
    background_blue: float = 0.0  # the mean of what it covers
    background_green: float = 0.0
    background_red: float = 0.0
    distance: float = 0.0  # m from the camera to its centre, by a depth image; 0 if that does not show it
    distance_std: float = 0.0
    logit: float = 0.0  # the log odds that this is an object
    forward: float = 0.0  # the log odds that time runs along the slope, not against it
    shutter: float = 0.0  # exposure over frame time, as the encoder reads it
    residual: float = 0.0  # the share of the change in the pixels that the blur model leaves unexplained
    explained: float = 0.0  # the squared error that it explains
    outside: float = 0.0  # the squared change just outside its outline, over that inside; read only if it fits badly
    unchecked: int = 0  # frames since the encoder read it, whose judgement it still carries
    confirmed: int = 0  # 1 if it is expected by a track that is surely an object
    # Its surroundings.
    surrounded: float = 0.0  # the share of a ring around it that is new too
    companion: float = 0.0  # from 0 to 1: a stronger streak is near, whose shadow or reflection it may be
    crowding: float = 0.0  # blobs in the image, for each 640 x 480 pixels
    flow_x: float = 0.0  # how far the scenery there has moved since the last image
    flow_y: float = 0.0


DETECTIONS = np.dtype(list(Detection.__annotations__.items()), align=True)
"""For arrays of them. A row does not keep its array alive in a kernel, so such arrays are arguments or results."""
_LAYOUT = struct.Struct("".join(DETECTIONS[name].char for name in Detection._fields))  # five times as quick as NumPy
GEOMETRY = 7  # its first fields: the path's coefficients and the radius
Shading = tuple[float, float, float, float, float]
Stds = tuple[float, float, float, float, float, float, float]


def packed(detections: Iterable[Detection]) -> Array:
    """As an array of DETECTIONS."""
    return np.frombuffer(bytearray().join(itertools.starmap(_LAYOUT.pack, detections)), DETECTIONS)


def unpacked(rows: Array) -> list[Detection]:
    """An array of DETECTIONS as a list."""
    return list(map(Detection._make, _LAYOUT.iter_unpack(rows.tobytes())))


@inlined
def geometry_of(d: Detection) -> tuple[float, float, float, float, float, float, float]:
    return d.x, d.y, d.slope_x, d.slope_y, d.bend_x, d.bend_y, d.radius


@inlined
def stds_of(d: Detection) -> Stds:
    slope, bend = (d.slope_along_std, d.slope_across_std), (d.bend_along_std, d.bend_across_std)
    return d.along_std, d.across_std, slope[0], slope[1], bend[0], bend[1], d.radius_std


@inlined
def set_stds(row: Row, stds: Stds) -> None:
    row.along_std, row.across_std, row.slope_along_std, row.slope_across_std = stds[:4]
    row.bend_along_std, row.bend_across_std, row.radius_std = stds[4:]


@inlined
def colour_of(d: Detection) -> tuple[float, float, float]:
    return d.blue, d.green, d.red


@inlined
def shading_of(d: Detection) -> Shading:
    return d.dome, d.tilt_x, d.tilt_y, d.saddle_x, d.saddle_diagonal


@inlined
def background_of(d: Detection) -> tuple[float, float, float]:
    return d.background_blue, d.background_green, d.background_red


@inlined
def axis_of(d: Detection) -> tuple[float, float, float]:
    """Its unit direction, and the length of its slope."""
    length = np.hypot(d.slope_x, d.slope_y)
    return (d.slope_x / length, d.slope_y / length, length) if length > 1e-6 else (1.0, 0.0, 0.0)


@kernel
def stds_if_cut(d: Detection, missing: float, aside: float, sideways: float) -> Stds:
    """Allow for an end that is cut off by about `missing` pixels, which also misleads the fit of its width.

    `aside` is a further error of its place and slope across it, and `sideways` of its bend and radius.
    """
    across, bent = np.hypot(0.05 * missing, aside), np.hypot(0.05 * missing, sideways)
    return (
        np.hypot(d.along_std, missing),
        np.hypot(d.across_std, across),
        np.hypot(d.slope_along_std, missing),
        np.hypot(d.slope_across_std, across),
        np.hypot(d.bend_along_std, missing),
        np.hypot(d.bend_across_std, bent),
        np.hypot(d.radius_std, np.hypot(0.04 * missing, sideways)),
    )


@kernel
def path_of(d: Detection, points: int) -> Array:
    """Its centre at equal steps through the exposure."""
    path = np.empty((points, 2))
    for i in range(points):
        tau = 2 * i / (points - 1) - 1
        bent = 1.5 * tau * tau - 0.5
        path[i, 0], path[i, 1] = d.x + d.slope_x * tau + d.bend_x * bent, d.y + d.slope_y * tau + d.bend_y * bent
    return path


def legendre(path: Array) -> Array:
    """Mean, slope and bend (3, 2) of points (N, 2) at equal steps through the exposure."""
    return np.asarray(_projection(len(path)) @ path)


@functools.cache
def _projection(points: int) -> Array:
    return np.linalg.pinv(np.polynomial.legendre.legvander(np.linspace(-1, 1, points), 2))
