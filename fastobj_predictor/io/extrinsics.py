"""The file in which `fastobj calibrate` states further cameras' poses and clocks. docs/formats.md describes it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.image_topic import base_topic
from fastobj_predictor.io.output import opens_with
from fastobj_predictor.io.text import naming, read_yaml, to_integer, to_number
from fastobj_predictor.io.transforms import matrix_pose, pose_matrix
from fastobj_predictor.support.arrays import Array

FORMAT_VERSION = 1
MOST_OFFSET_S = 0.5
is_extrinsics = opens_with(r"format_version: 1\ncameras:\n")
_FIELDS = ("frame_id", "pose", "time_offset")


class Extrinsics(NamedTuple):
    """Of a further camera that is fixed to the first."""

    frame_id: str  # the first camera's
    pose: Array  # 4 x 4, from its optical frame to that
    time_offset: float  # seconds to add to its stamps, to put them on the first camera's clock


def camera_key(topic: str) -> str:
    """A camera's name in the file: its image topic in any transport."""
    return "/" + base_topic(topic).lstrip("/")


def extrinsics_text(cameras: Mapping[str, Extrinsics]) -> str:
    """The file's content, for cameras by topic."""
    entries = {
        camera_key(topic): dict(zip(_FIELDS, (frame_id, [round(x, 6) for x in matrix_pose(pose)], round(offset, 6))))
        for topic, (frame_id, pose, offset) in cameras.items()
    }
    content = {"format_version": FORMAT_VERSION, "cameras": entries}
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=120)


def read_extrinsics(path: str | Path) -> dict[str, Extrinsics]:
    """By `camera_key`."""
    content = read_yaml(Path(path).expanduser())
    with naming(path):
        if content.keys() != {"format_version", "cameras"} or not isinstance(content["cameras"], dict):
            raise InputError("expected format_version, and cameras with an entry for each topic")
        if (version := to_integer(content["format_version"], "format_version")) != FORMAT_VERSION:
            raise InputError(f"it has format version {version}; this release reads version {FORMAT_VERSION}")
        return {camera_key(topic): _entry(topic, fields) for topic, fields in content["cameras"].items()}


def _entry(topic: str, fields: Any) -> Extrinsics:
    with naming(topic):
        if not (isinstance(fields, dict) and fields.keys() == set(_FIELDS) and isinstance(fields["pose"], list)):
            raise InputError("expected frame_id, pose: [X, Y, Z, QX, QY, QZ, QW] and time_offset")
        if abs(offset := to_number(fields["time_offset"], "time_offset")) > MOST_OFFSET_S:
            raise InputError(f"time_offset is in seconds, and at most {MOST_OFFSET_S} either way, not {offset:g}")
        return Extrinsics(str(fields["frame_id"]), pose_matrix([to_number(x, "pose") for x in fields["pose"]]), offset)
