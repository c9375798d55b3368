"""Calibration files as CameraInfos and cameras."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import yaml

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.io.calibration_formats import read_entries
from fastobj_predictor.io.camera_info import checked_camera
from fastobj_predictor.io.output import opens_with, replacing
from fastobj_predictor.io.text import MAX_YAML_CHARACTERS, naming, read_text, to_integer, to_number

# CameraInfo's names for the entries of a calibration file.
_FIELDS = {
    "image_width": "width",
    "image_height": "height",
    "camera_matrix": "k",
    "distortion_coefficients": "d",
    "projection_matrix": "p",
    "rectification_matrix": "r",
}
REGION = ("x_offset", "y_offset", "width", "height")  # the fields of its `roi`


def read_camera(path: str | Path, rectified: bool = False, topic: str = "") -> Camera:
    """The camera in a file. One that says that it is uncalibrated is refused: whoever names it expects metres.

    Of several cameras, `FILE:cam1` names one. Otherwise it is the one for `topic`, which may also be a folder's path.
    """
    return read_calibration(path, rectified, topic)[1]


def read_calibration(path: str | Path, rectified: bool = False, topic: str = "") -> tuple[SimpleNamespace, Camera]:
    """The fields of the CameraInfo in a file, and the camera that they give."""
    file, _, name = str(path).rpartition(":")
    named = not Path(path).exists() and Path(file).is_file()
    with naming(path):
        content = read_entries(read_text(file if named else path, MAX_YAML_CHARACTERS), name if named else "", topic)
        roi = content.get("roi") or {}
        if not isinstance(roi, dict):
            raise InputError("roi must have x_offset, y_offset, width and height")
        info = SimpleNamespace(
            width=to_integer(_entry(content, "image_width"), "image_width"),
            height=to_integer(_entry(content, "image_height"), "image_height"),
            k=_matrix(content, "camera_matrix", 9),
            d=_matrix(content, "distortion_coefficients"),
            r=_matrix_or_zeros(content, "rectification_matrix", 9),
            p=(_matrix if rectified else _matrix_or_zeros)(content, "projection_matrix", 12),
            distortion_model=str(content.get("distortion_model", "plumb_bob")),
            **{name: to_integer(content.get(name, 0), name) for name in ("binning_x", "binning_y")},
            roi=SimpleNamespace(
                **{name: to_integer(roi.get(name, 0), name) for name in REGION},
                do_rectify=str(roi.get("do_rectify")).lower() == "true",
            ),
        )
        if info.k[0] and info.k[6:] != [0, 0, 1]:
            raise InputError("camera_matrix must be written row by row, ending in 0, 0, 1")
        camera = checked_camera(info, rectified)
        if camera is None:
            raise InputError("the camera is uncalibrated: its focal length is 0")
    return info, camera


def _entry(content: dict[str, Any], name: str) -> Any:
    if name not in content:
        raise InputError(f"it has no {name}; expected a calibration from ROS, Kalibr or OpenCV")
    return content[name]


def _matrix(content: dict[str, Any], name: str, size: int | None = None) -> list[float]:
    entry = _entry(content, name)
    values = entry.get("data") if isinstance(entry, dict) else entry
    if isinstance(values, list) and values and all(isinstance(row, list) for row in values):
        values = [value for row in values for value in row]
    if not isinstance(values, list) or len(values) != (size or len(values)):
        raise InputError(f"{name} needs data: a list of {size or 'its'} numbers")
    if isinstance(entry, dict) and "rows" in entry and "cols" in entry:
        stated = to_integer(entry["rows"], "rows") * to_integer(entry["cols"], "cols")
        if stated != len(values):
            raise InputError(f"{name} has {len(values)} numbers, but its rows and cols make {stated}")
    return [to_number(value, name) for value in values]


def _matrix_or_zeros(content: dict[str, Any], name: str, size: int) -> list[float]:
    """Zeros are how a CameraInfo says that a matrix is not known."""
    try:
        return _matrix(content, name, size)
    except InputError:
        return [0.0] * size


def info_fields(camera: Camera) -> dict[str, Any]:
    """A camera as the values of a ROS 2 CameraInfo, by field."""
    fx, fy, cx, cy = map(float, (camera.fx, camera.fy, camera.cx, camera.cy))
    return {
        "width": int(camera.width),
        "height": int(camera.height),
        "distortion_model": camera.model,
        "d": [float(value) for value in camera.distortion] or [0.0] * (4 if camera.model == "equidistant" else 5),
        "k": [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        "r": [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        "p": [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    }


def write_camera(path: str | Path, camera: Camera) -> None:
    """Write a camera as camera_calibration does."""
    info = info_fields(camera)
    content: dict[str, Any] = {"camera_name": "camera", "distortion_model": camera.model}
    for name, field in _FIELDS.items():
        value, rows = info[field], 1 if field == "d" else 3
        content[name] = value if isinstance(value, int) else {"rows": rows, "cols": len(value) // rows, "data": value}
    with replacing(path, opens_with(r"camera_name: camera\ndistortion_model: ")) as fresh:
        fresh.write_text(yaml.safe_dump(content, default_flow_style=None, sort_keys=False))
