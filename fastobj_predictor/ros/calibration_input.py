"""A node's `camera_info` topic, as a camera."""

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.ros.matched import MatchedSubscription

_AFTER_STAMP = slice(12, None)  # of the message's bytes


class CalibrationInput:
    """Keeps the last calibration. Drivers repeat it with every image, so it is read only when it changes."""

    def __init__(self, node: Node, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._data = b""
        self._read_from: tuple[bytes, bool] | None = None
        self._camera: Camera | None = None
        self._fault = ""
        MatchedSubscription(node, [("camera_info", CameraInfo)], self._on_message, depth=1, latching=True)

    def camera_for(self, width: int, height: int, rectified: bool) -> Camera | None:
        """The camera that took a picture of this size. None, with a warning where one is due, if it is not known."""
        if self._data and self._read_from != (source := (self._data[_AFTER_STAMP], rectified)):
            self._read_from, self._camera, self._fault = source, None, ""
            try:
                self._camera = Camera.from_info(deserialize_message(self._data, CameraInfo), rectified)
            except InputError as error:
                self._fault = str(error)
        camera, fault = self._camera, self._fault
        if camera and (camera.width, camera.height) != (width, height):
            fault = f"it is for {camera.width}x{camera.height}, and the images are {width}x{height}"
        if fault:
            self._diagnostics.warn("calibration", f"camera_info is not used, so there are no metres: {fault}")
        return None if fault else camera

    def _on_message(self, data: bytes) -> None:
        self._data = data
