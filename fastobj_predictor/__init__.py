"""Finds fast objects by their motion blur, and forecasts where they will go."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

# The generated `msg` package lives in the colcon install, beside another copy of this one.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"

if TYPE_CHECKING:
    from fastobj_predictor.camera import Camera as Camera
    from fastobj_predictor.errors import InputError as InputError
    from fastobj_predictor.frame import Frame as Frame
    from fastobj_predictor.frame import SideFrame as SideFrame
    from fastobj_predictor.io.auxiliary import Auxiliary as Auxiliary
    from fastobj_predictor.io.calibration import read_camera as read_camera
    from fastobj_predictor.io.source import open_source as open_source
    from fastobj_predictor.perception.detection import Detection as Detection
    from fastobj_predictor.pipeline import Pipeline as Pipeline
    from fastobj_predictor.result import Result as Result
    from fastobj_predictor.rig.outside import detection_from_box as detection_from_box
    from fastobj_predictor.settings import Settings as Settings

# Imported on first use, so that `fastobj --help` does not wait for NumPy and numba.
_HOMES = {
    "Auxiliary": "io.auxiliary",
    "Camera": "camera",
    "Detection": "perception.detection",
    "Frame": "frame",
    "InputError": "errors",
    "Pipeline": "pipeline",
    "Result": "result",
    "Settings": "settings",
    "SideFrame": "frame",
    "detection_from_box": "rig.outside",
    "open_source": "io.source",
    "read_camera": "io.calibration",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
