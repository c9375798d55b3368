"""What comes out of the pipeline, for one frame.

Pixels are those of the upright full-size image, with pixel centres at integers. Metres are in the
`world_frame`, or else the camera's optical frame. They are None until the camera and the object's size are known.
"""

import enum
from dataclasses import dataclass

from fastobj_predictor.support.arrays import Array


class Status(enum.Enum):
    """What the pipeline did with a frame."""

    PROCESSED = "processed"
    REPEATED = "repeated"  # the same image again: no new evidence, tracks go on
    DROPPED = "dropped"  # stamped at or slightly before the last one: ignored, no objects
    RESET = "reset"  # a jump in time, a new image size or a scene cut: tracks start afresh
    OVERLOADED = "overloaded"  # more was moving than can be examined: objects may be missing


@dataclass(frozen=True)
class Forecast:
    """A path, as N points at steps of at most one frame."""

    t: Array  # (N,) seconds after the frame's stamp
    pixels: Array  # (N, 2)
    cov: Array  # (N, 3) xx, xy, yy in px²
    radius: Array  # (N,) px
    positions: Array | None  # (N, 3) m
    position_cov: Array | None  # (N, 3, 3) m²


@dataclass(frozen=True)
class Event:
    """A moment on a forecast path: the crossing of the user's plane, or a bounce."""

    t: float  # seconds after the frame's stamp
    t_std: float
    x: float
    y: float
    position: Array | None  # (3,) m
    velocity: Array | None  # (3,) m/s, on arrival
    position_cov: Array | None  # (3, 3) m²


@dataclass(frozen=True)
class TrackedObject:
    """One object at mid-exposure, and its forecast."""

    id: int
    x: float
    y: float
    vx: float  # px/s
    vy: float
    radius: float  # px
    confidence: float  # 0 to 1
    seen: bool  # False while it is hidden or outside the image
    streak: Array  # (M, 2) its centre at equal steps through the exposure, in time order
    colour: Array  # (3,) BGR, 0 to 255, as it would look without blur
    position: Array | None  # (3,) m
    velocity: Array | None  # (3,) m/s
    covariance: Array | None  # (6, 6) of position and velocity
    future: Forecast
    intercept: Event | None
    bounce: Event | None
    free: bool = False  # in free flight, and not held, rolling or on a string


@dataclass(frozen=True)
class SurfacePatch:
    """The part of a learned or stated surface that is worth drawing."""

    pixels: Array  # (4, 2) corners in the image
    corners: Array | None  # (4, 3) m
    restitution: float


@dataclass(frozen=True)
class Result:
    """Every object in one frame."""

    stamp_ns: int
    status: Status
    objects: tuple[TrackedObject, ...]
    exposure_s: float | None  # as read from the streaks; None until one has been followed
    latency_ms: float
    stage_ms: dict[str, float]  # where the latency went, by stage


@dataclass(frozen=True)
class InferredObject(TrackedObject):
    """An object between two of its detections, placed with hindsight. It is not `seen`, and has no forecast."""
