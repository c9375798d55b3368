"""The calibration files of other tools, under the names that ROS's camera_calibration uses."""

import re
from typing import Any
from xml.etree import ElementTree

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.image_topic import base_topic
from fastobj_predictor.io.text import parse_yaml, to_integer, to_number
from fastobj_predictor.io.wide_lenses import PARAMETERS, as_equidistant

# An entry's other names, in lower case and without separators.
_SPELLINGS = {
    "image_width": "imagewidth width imgwidth",
    "image_height": "imageheight height imgheight",
    "resolution": "imagesize imgsize size",
    "camera_matrix": "cameramatrix k mtx intrinsicmatrix",
    "distortion_coefficients": "distortioncoefficients d dist distcoeffs distcoeff distortioncoeffs distortion coeffs",
    "distortion_model": "distortionmodel model",
    "rectification_matrix": "rectificationmatrix rectification r",
    "projection_matrix": "projectionmatrix projection p",
    "cx": "ppx",
    "cy": "ppy",
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
Entries = dict[str, Any]


def read_entries(text: str, camera: str, hint: str) -> Entries:
    """Those of one camera. Of several, it is the one named `camera`, or the one whose topic or name is in `hint`."""
    text = text.lstrip()
    if ini := re.search(r"^\[image\]\s*$", text, re.MULTILINE):
        content = _from_ini(text[ini.start() :])
    elif text.startswith("<"):
        content = _from_xml(text)
    else:
        # An echo prints message after message, and some versions print arrays as Python does. JSON may hold tabs.
        text = re.split(r"(?<=\S)\s*\n---\s*\n(?=header:)", text)[0]
        text = re.sub(r"array\((?:'\w', )?(\[[^]]*\])[^)]*\)", r"\1", text)
        content = parse_yaml(text.expandtabs() if text.startswith("{") else text)
    return _as_in_ros(_choose(content, camera, hint))


def _from_ini(text: str) -> Entries:
    """ost.txt: a name on one line and its numbers on the next. Each camera is a section after its own [image]."""
    cameras = {}
    for part in re.sub(r"#.*", "", text).split("[image]")[1:]:
        names = re.findall(r"^\[(.*)\]", part, re.MULTILINE) or [""]
        pairs = re.findall(r"^([a-z][a-z ]*?)[ \t]*\n([-+.\deE\s]+)$", part, re.MULTILINE)
        cameras[names[0]] = entries = {name: _listed(numbers) for name, numbers in pairs}
        if len(entries.get("distortion", ())) > 5:
            entries["distortion_model"] = "rational_polynomial"
    return cameras


def _from_xml(text: str) -> Entries:
    """OpenCV's FileStorage."""
    if "<!DOCTYPE" in text:
        raise InputError("not the XML that OpenCV writes")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"not valid XML: {error}") from None
    return {node.tag: {part.tag: _listed(part.text) for part in node} or _listed(node.text) for node in root}


def _listed(text: str | None) -> Any:
    words = (text or "").replace('"', " ").split()
    return words[0] if len(words) == 1 else words


def _renamed(content: Entries) -> Entries:
    entries = {_NAMES.get(re.sub(r"[\W_]", "", key.lower()), key.lower()): value for key, value in content.items()}
    if len(entries) < len(content):
        raise InputError("it gives one entry under two names")
    return entries


def _is_camera(content: Any) -> bool:
    return isinstance(content, dict) and bool(_renamed(content).keys() & {"camera_matrix", "intrinsics", "fx"})


def _choose(content: Entries, camera: str, hint: str) -> Entries:
    cameras = {name: entries for name, entries in content.items() if _is_camera(entries)}
    if camera and camera not in cameras:
        raise InputError(f"it has no camera {camera}; it has: {', '.join(cameras) or 'no named ones'}")
    if not cameras:
        return content
    topic = base_topic(hint).strip("/")
    names = [camera] if camera else list(cameras)
    if len(names) > 1:
        names = [
            name for name in cameras if topic and base_topic(str(cameras[name].get("rostopic"))).strip("/") == topic
        ]
        names = names or [name for name in cameras if name.rpartition("/")[2] in topic.split("/")]
    if len(names) != 1:
        raise InputError(f"it has several cameras; add one to the file's name: :{', :'.join(cameras)}")
    return {key: value for key, value in content.items() if key not in cameras} | cameras[names[0]]


def _as_in_ros(content: Entries) -> Entries:
    entries = _renamed(content)
    if isinstance(size := entries.get("resolution"), list) and len(size) == 2:
        entries = {"image_width": size[0], "image_height": size[1]} | entries
    if entries.get("fisheye_model") == "1":  # as OpenCV's calibration sample writes it
        entries["distortion_model"] = "equidistant"
    if "camera_matrix" not in entries and "intrinsics" in entries:
        entries |= _from_kalibr(entries)
    if "camera_matrix" not in entries and entries.keys() >= {"fx", "fy", "cx", "cy"}:
        entries["camera_matrix"] = [entries["fx"], 0, entries["cx"], 0, entries["fy"], entries["cy"], 0, 0, 1]
        if "k1" in entries:
            fisheye = "k4" in entries and "p1" not in entries
            names = ("k1", "k2", "k3", "k4") if fisheye else ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
            entries["distortion_coefficients"] = [entries.get(name, 0) for name in names]
            entries.setdefault("distortion_model", "equidistant" if fisheye else "plumb_bob")
        entries.setdefault("distortion_coefficients", [])
    return entries


def _from_kalibr(entries: Entries) -> Entries:
    """Also EuRoC's sensor.yaml. `intrinsics` ends in fx, fy, cx and cy, after the projection's own parameters."""
    projection, lens = str(entries.get("camera_model", "pinhole")), str(entries.get("distortion_model", "none"))
    if projection not in PARAMETERS:
        raise InputError(f"camera_model {projection!r} is not one of {', '.join(PARAMETERS)}")
    count = PARAMETERS[projection] + 4
    listed = entries["intrinsics"], entries.get("distortion_coefficients") or []
    if not all(isinstance(values, list) for values in listed) or len(listed[0]) != count:
        raise InputError(f"a {projection} camera needs a list of {count} intrinsics, and one of coefficients")
    (*shape, fx, fy, cx, cy), d = ([to_number(value, "each entry") for value in values] for values in listed)
    if projection != "pinhole" or lens == "fov":
        size = [to_integer(entries.get(name), "resolution") for name in ("image_width", "image_height")]
        camera = as_equidistant(size, (fx, fy, cx, cy), projection, shape, lens, d)
        fx, fy, cx, cy, lens, d = camera.fx, camera.fy, camera.cx, camera.cy, camera.model, list(camera.distortion)
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "distortion_model": lens, "distortion_coefficients": d}
