"""The calibration YAML of ROS's camera_calibration, or a CameraInfo as `ros2 topic echo` prints it."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import yaml

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.io.output import replacing
from fastobj_predictor.io.text import read_yaml, to_integer, to_number

# CameraInfo's names for the entries of a calibration file.
_FIELDS = {
    "image_width": "width",
    "image_height": "height",
    "camera_matrix": "k",
    "distortion_coefficients": "d",
    "projection_matrix": "p",
}


def read_camera(path: str | Path, rectified: bool = False) -> Camera:
    """The camera in a file. One that says that it is uncalibrated is refused: whoever names it expects metres."""
    content = {key.lower(): value for key, value in read_yaml(path).items()}
    try:
        roi = content.get("roi") or {}
        if not isinstance(roi, dict):
            raise InputError("roi must have x_offset, y_offset, width and height")
        info = SimpleNamespace(
            width=to_integer(_entry(content, "image_width"), "image_width"),
            height=to_integer(_entry(content, "image_height"), "image_height"),
            k=_matrix(content, "camera_matrix", 9),
            d=_matrix(content, "distortion_coefficients"),
            p=_matrix(content, "projection_matrix", 12) if rectified else None,
            distortion_model=str(content.get("distortion_model", "plumb_bob")),
            **{name: to_integer(content.get(name, 0), name) for name in ("binning_x", "binning_y")},
            roi=SimpleNamespace(
                **{n: to_integer(roi.get(n, 0), n) for n in ("x_offset", "y_offset", "width", "height")}
            ),
        )
        if info.k[0] and info.k[6:] != [0, 0, 1]:
            raise InputError("camera_matrix must be written row by row, ending in 0, 0, 1")
        camera = Camera.from_info(info, rectified)
        if camera is None:
            raise InputError("the camera is uncalibrated: its focal length is 0")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return camera


def _entry(content: dict[str, Any], name: str) -> Any:
    if name not in content and _FIELDS[name] not in content:
        raise InputError(f"it has no {name}; expected the YAML that ROS's camera_calibration writes")
    return content[name if name in content else _FIELDS[name]]


def _matrix(content: dict[str, Any], name: str, size: int | None = None) -> list[float]:
    entry = _entry(content, name)
    values = entry.get("data") if isinstance(entry, dict) else entry
    if not isinstance(values, list) or len(values) != (size or len(values)):
        raise InputError(f"{name} needs data: a list of {size or 'its'} numbers")
    if isinstance(entry, dict) and "rows" in entry and "cols" in entry:
        stated = to_integer(entry["rows"], "rows") * to_integer(entry["cols"], "cols")
        if stated != len(values):
            raise InputError(f"{name} has {len(values)} numbers, but its rows and cols make {stated}")
    return [to_number(value, name) for value in values]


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
    for name, field in (_FIELDS | {"rectification_matrix": "r"}).items():
        value, rows = info[field], 1 if field == "d" else 3
        content[name] = value if isinstance(value, int) else {"rows": rows, "cols": len(value) // rows, "data": value}
    with replacing(path) as fresh:
        fresh.write_text(yaml.safe_dump(content, default_flow_style=None, sort_keys=False))
