"""A `camera_info` topic of a node, as a camera."""

from collections.abc import Collection

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo

from fastobj_predictor.camera import Camera
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.camera_info import UNUSED, Calibration
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.ros.matched import MatchedSubscription

_AFTER_STAMP = slice(12, None)  # of the message's bytes


class CalibrationInput:
    """Drivers repeat the calibration with every image, so it is read only when it changes."""

    def __init__(self, node: Node, diagnostics: Diagnostics, topic: str, calibration: Calibration) -> None:
        self._diagnostics, self._calibration, self._data = diagnostics, calibration, b""
        self._subscription = MatchedSubscription(node, [(topic, CameraInfo)], self._on_message, depth=1, latching=True)

    def take_waiting(self) -> None:
        """Handle a message that has arrived, ahead of its turn in the executor."""
        if data := self._subscription.take():
            self._on_message(data)

    def camera_for(self, frame: Frame, rectified: bool, cameras: Collection[str]) -> Camera | None:
        """The camera that took the next frame. None, with a warning where one is due, if it is not known."""
        camera = self._calibration.next_camera(frame.size, rectified, frame.frame_id, cameras)
        if self._calibration.fault:
            self._diagnostics.warn("calibration", f"{UNUSED}: {self._calibration.fault}")
        return camera

    def _on_message(self, data: bytes) -> None:
        if data[_AFTER_STAMP] != self._data:
            self._data = data[_AFTER_STAMP]
            self._calibration.receive(deserialize_message(data, CameraInfo))
