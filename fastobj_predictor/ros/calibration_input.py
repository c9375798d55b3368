"""A node's `camera_info` topic, as a camera."""

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.io.calibration import UNUSED, camera_for
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.ros.matched import MatchedSubscription

_AFTER_STAMP = slice(12, None)  # of the message's bytes


class CalibrationInput:
    """Keeps the last calibration. Drivers repeat it with every image, so it is read only when it changes."""

    def __init__(self, node: Node, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._data = b""
        self._read_from: tuple[bytes, bool, int, int] | None = None
        self._camera: Camera | None = None
        self._fault = ""
        MatchedSubscription(node, [("camera_info", CameraInfo)], self._on_message, depth=1, latching=True)

    def camera_for(self, width: int, height: int, rectified: bool) -> Camera | None:
        """The camera that took a picture of this size. None, with a warning where one is due, if it is not known."""
        if self._data and self._read_from != (source := (self._data[_AFTER_STAMP], rectified, width, height)):
            self._read_from, self._camera, self._fault = source, None, ""
            try:
                self._camera = camera_for(deserialize_message(self._data, CameraInfo), rectified, (width, height))
            except InputError as error:
                self._fault = str(error)
        if self._fault:
            self._diagnostics.warn("calibration", f"{UNUSED}: {self._fault}")
        return self._camera

    def _on_message(self, data: bytes) -> None:
        self._data = data
