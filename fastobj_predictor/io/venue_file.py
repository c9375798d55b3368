"""A venue as a readable, versioned YAML file. docs/venue.md describes the format."""

import copy
import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.output import is_venue, replacing
from fastobj_predictor.io.text import read_yaml, to_integer, to_number
from fastobj_predictor.prediction import state as x
from fastobj_predictor.stabilization.rigid import IDENTITY
from fastobj_predictor.venue.surface import Surface
from fastobj_predictor.venue.venue import MOST_SURFACES, Venue

FORMAT_VERSION = 2  # version 1 is this one without world_frame
_LARGEST = 1e4  # no length, speed or acceleration in a venue comes near this
_UNSAVED = ("mean", "surfaces", "strikes", "rival_size", "world_frame", "pose", "stated", "recent")
_POSITIVE = ("tilt_std", "point_std", "restitution_std", "friction_std", "depth_speed_std", "spin_std")
_SHARES = ("restitution", "friction", "bite")
_KEYS = {"spin_coupling": "bite"}  # where the file's name differs from the field's


def save_venue(venue: Venue, path: str | Path) -> None:
    """Write what has been learned. Stated surfaces stay in the settings."""
    venue = copy.deepcopy(venue)
    venue.place(venue.world_frame, venue.pose and IDENTITY)
    gravity, (drag, size) = venue.mean[:3].tolist(), venue.mean[3:].tolist()
    content = {"format_version": FORMAT_VERSION, "gravity": gravity, "drag": drag, "size_bias": size, **_plain(venue)}
    content |= {"world_frame": venue.world_frame} if venue.world_frame else {}
    content["surfaces"] = [_plain(surface) for surface in venue.surfaces if not surface.stated]
    with replacing(path, is_venue) as temporary:
        temporary.write_text(
            yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=120), encoding="utf-8"
        )


def _plain(thing: Any) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(thing) if field.name not in _UNSAVED]
    return {_KEYS.get(name, name): np.asarray(getattr(thing, name)).tolist() for name in names}


def load_venue(path: str | Path) -> Venue:
    """Read a file that `save_venue` wrote, or that a user has edited."""
    content = read_yaml(path)
    try:
        if "format_version" not in content:
            raise InputError("it has no format_version, so it is not a venue file")
        if (version := to_integer(content.pop("format_version"), "format_version")) not in (1, FORMAT_VERSION):
            raise InputError(f"it has format version {version}; this release reads up to version {FORMAT_VERSION}")
        venue, surfaces = Venue(), content.pop("surfaces", None) or []
        if world_frame := content.pop("world_frame", None):
            venue.place(str(world_frame), IDENTITY)
        for name, part in (
            ("gravity", venue.mean[:3]),
            ("drag", venue.mean[3, ...]),
            ("size_bias", venue.mean[4, ...]),
        ):
            part[...] = _value(content.pop(name, None), name, part)
        _fill(venue, content)
        if min(*venue.lens[[0, 1, 4]], np.linalg.eigvalsh(venue.covariance)[0]) <= 0:
            raise InputError("the focal lengths and radius in lens, and covariance, must be positive")
        if venue.mean[3] < 0 or abs(venue.mean[4]) > 5 or not venue.mean[:3].any():
            raise InputError("drag must not be negative, size_bias must be from -5 to 5, and gravity must not be 0")
        if not isinstance(surfaces, list) or len(surfaces) > MOST_SURFACES:
            raise InputError(f"surfaces must be a list of at most {MOST_SURFACES}")
        venue.surfaces = [_surface(entry) for entry in surfaces]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    venue.flights = max(venue.flights, 1)  # what a file says counts as learned
    return venue


def _surface(entry: Any) -> Surface:
    surface = Surface(np.zeros(3), np.zeros(3), bounces=3)
    if not isinstance(entry, dict) or not {"normal", "point"} <= entry.keys():
        raise InputError("each surface needs a normal and a point")
    _fill(surface, entry)
    if not surface.normal.any() or len(surface.marks) > x.MOST_MARKS or np.linalg.eigvalsh(surface.spread)[0] < -1e-9:
        raise InputError(f"a surface needs a normal that is not 0, a positive spread and at most {x.MOST_MARKS} marks")
    surface.normal /= np.linalg.norm(surface.normal)
    return surface


def _fill(thing: Any, content: dict[str, Any]) -> None:
    known, fields = _plain(thing), {key: name for name, key in _KEYS.items()}
    for name, text in content.items():
        if name not in known:
            raise InputError(f"{name} is not one of {', '.join(known)}")
        value = _value(text, name, getattr(thing, fields.get(name, name)))
        if name in _POSITIVE and value <= 0:
            raise InputError(f"{name} must be above 0, not {value}")
        if name in _SHARES and not 0 <= value <= 1:
            raise InputError(f"{name} must be from 0 to 1, not {value}")
        setattr(thing, fields.get(name, name), value)


def _value(text: Any, name: str, like: Any) -> Any:
    """The text as a value of the type and shape of `like`, in which a length of 0 stands for any."""
    if text is None:
        raise InputError(f"{name} is missing")
    if isinstance(like, bool):
        if str(text).lower() not in ("true", "false"):
            raise InputError(f"{name} must be true or false")
        return text.lower() == "true"
    if isinstance(like, int):
        return to_integer(text, name)
    if np.ndim(like) == 0:
        if abs(number := to_number(text, name)) > _LARGEST:
            raise InputError(f"{name} must be from -{_LARGEST:g} to {_LARGEST:g}, not {number:g}")
        return number
    if not isinstance(text, list) or len(like) not in (0, len(text)):
        raise InputError(f"{name} must be a list of {len(like) or 'rows of'} {'numbers' if like.ndim == 1 else 'rows'}")
    return np.reshape([_value(item, name, np.zeros(like.shape[1:])) for item in text], (-1, *like.shape[1:]))
