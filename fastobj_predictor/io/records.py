"""A result as the plain values of one JSON line."""

from typing import Any

import numpy as np

from fastobj_predictor.result import Event, InferredObject, Result, TrackedObject
from fastobj_predictor.support.arrays import Array

VERSION = 1
Record = dict[str, Any]
# Decimals, each far below what can be measured. Variances keep more, so that a narrow ellipse stays positive definite.
_PX, _METRES, _SECONDS, _PX2, _METRES2 = 3, 5, 6, 6, 10


def to_record(index: int | None, result: Result, frame_id: str = "") -> Record:
    """The line for frame number `index`; None for a frame that the recording has lost. Metres are in `frame_id`."""
    return {
        "version": VERSION,
        "frame": index,
        "stamp": result.stamp_ns / 1e9,
        "stamp_ns": int(result.stamp_ns),
        "status": result.status.value,
        "latency_ms": round(result.latency_ms, 4),
        "frame_id": frame_id,
        "objects": [_object(found) for found in result.objects],
    }


def _rounded(decimals: int, **values: Array | float | None) -> Record:
    """Plain numbers and lists; what is unknown is left out."""
    return {name: np.asarray(v, float).round(decimals).tolist() for name, v in values.items() if v is not None}


def _object(found: TrackedObject) -> Record:
    path = found.future
    columns = _rounded(_SECONDS, t=path.t) | _rounded(_PX, x=path.pixels[:, 0], y=path.pixels[:, 1])
    columns |= _rounded(_PX2, cov=path.cov) | _rounded(_METRES, position=path.positions)
    events = {"intercept": found.intercept, "bounce": found.bounce}
    return {
        "id": int(found.id),
        **_rounded(
            _PX, x=found.x, y=found.y, vx=found.vx, vy=found.vy, radius=found.radius, confidence=found.confidence
        ),
        "seen": bool(found.seen),
        "free": bool(found.free),
        "inferred": isinstance(found, InferredObject),
        **_rounded(_METRES, position=found.position, velocity=found.velocity),
        **_rounded(_METRES2, covariance=found.covariance),
        **{name: _event(event) for name, event in events.items() if event},
        "future": [dict(zip(columns, point)) for point in zip(*columns.values())],
    }


def _event(event: Event) -> Record:
    return {
        **_rounded(_SECONDS, t=event.t, t_std=event.t_std),
        **_rounded(_PX, x=event.x, y=event.y),
        **_rounded(_METRES, position=event.position, velocity=event.velocity),
        **_rounded(_METRES2, position_cov=event.position_cov),
    }
