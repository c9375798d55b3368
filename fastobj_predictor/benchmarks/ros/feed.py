"""A camera that is worked by hand, and times each answer on `predictions`."""

import itertools
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo
from sensor_msgs.msg import Image as ImageMessage

from fastobj_predictor.benchmarks.ros.rig import START_S, Rig
from fastobj_predictor.camera import Camera
from fastobj_predictor.frame import MIN_SIDE_PX
from fastobj_predictor.io.wire import NS_PER_S, Header, read_header
from fastobj_predictor.msg import Predictions
from fastobj_predictor.ros import messages
from fastobj_predictor.support.arrays import Image

FRAME_ID = "camera"
_KNOCKS = itertools.count(1000 * NS_PER_S, NS_PER_S // 30)  # stamps far from those of any footage


class Feed:
    """Publishes `image` and `camera_info` under a prefix. `latencies_ms` holds the answers, by stamp."""

    def __init__(self, rig: Rig, prefix: str = "", reliable: bool = True) -> None:
        self.latencies_ms: dict[int, float] = {}
        self._rig, self._prefix = rig, prefix
        self._sent_at: dict[int, float] = {}
        self._images = self._advertise(reliable)
        self._infos = rig.node.create_publisher(CameraInfo, f"{prefix}camera_info", 10)
        rig.node.create_subscription(Predictions, f"{prefix}predictions", self._on_answer, 100, raw=True)

    def connect(self) -> None:
        """Send a tiny blank image until one is answered. The next real one then starts the node afresh."""

        def knock() -> bool:
            self.send(np.zeros((MIN_SIDE_PX, MIN_SIDE_PX), np.uint8), stamp_ns := next(_KNOCKS))
            return self._rig.pause(0.1, lambda: stamp_ns in self.latencies_ms)

        self._rig.wait(knock, "the first answer", START_S)
        self.forget()

    def change_reliability(self, reliable: bool) -> None:
        """As a driver does that is restarted with other settings. Returns when every subscriber has followed."""
        self._rig.node.destroy_publisher(self._images)
        self._images = images = self._advertise(reliable)

        def followed() -> bool:
            subscribers = self._rig.node.get_subscriptions_info_by_topic(images.topic_name)
            return {info.qos_profile.reliability for info in subscribers} == {images.qos_profile.reliability}

        self._rig.wait(followed, "the subscribers to change their reliability")
        self.connect()

    def describe(self, camera: Camera) -> None:
        self._infos.publish(messages.info_message(Header(0, FRAME_ID), camera))

    def send(self, image: Image, stamp_ns: int) -> None:
        self.send_message(messages.image_message(Header(stamp_ns, FRAME_ID), image))

    def send_message(self, message: Any) -> None:
        """The clock starts once the message is in bytes, so that the camera's own work is not counted."""
        data = serialize_message(message)
        self._sent_at[read_header(data).stamp_ns] = time.perf_counter()
        self._images.publish(data)

    def ask(self, image: Image, stamp_ns: int) -> float:
        """Send an image, wait for its answer, and return the milliseconds between."""
        self.send(image, stamp_ns)
        self._rig.wait(lambda: stamp_ns in self.latencies_ms, "an answer")
        return self.latencies_ms.pop(stamp_ns)

    def play(self, images: Sequence[Image], fps: float, first: int = 1, camera: Camera | None = None) -> float:
        """Send images at a rate, whether or not the answers keep up, as frames `first` on. Returns the rate reached."""
        began = time.perf_counter()
        for index, image in enumerate(images):
            self.send(image, round((first + index) * NS_PER_S / fps))
            if camera:
                self.describe(camera)  # after the image, as image_transport does
            self._rig.pause(began + (index + 1) / fps - time.perf_counter())
        return len(images) / (time.perf_counter() - began)

    def forget(self) -> None:
        self.latencies_ms.clear()
        self._sent_at.clear()

    def _advertise(self, reliable: bool) -> Any:
        qos = QoSProfile(
            depth=10, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        )
        return self._rig.node.create_publisher(ImageMessage, f"{self._prefix}image", qos)

    def _on_answer(self, data: bytes) -> None:
        now, stamp_ns = time.perf_counter(), read_header(data).stamp_ns
        if stamp_ns in self._sent_at:
            self.latencies_ms[stamp_ns] = (now - self._sent_at.pop(stamp_ns)) * 1e3
