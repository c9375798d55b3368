"""A node's further cameras, depth, IMU and detections."""

import posixpath
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CompressedImage, Image, Imu

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.feed import Feed
from fastobj_predictor.io.image_topic import base_topic
from fastobj_predictor.io.pairing import Pairing
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros.calibration_input import CalibrationInput
from fastobj_predictor.ros.diagnostics import Diagnostics, steady_timer
from fastobj_predictor.ros.image_subscription import DEPTH_KEEPING, ImageSubscription, transports
from fastobj_predictor.ros.options import AuxiliaryOptions, InputOptions, SensorOptions

# For an image that is due. A driver sends those of one instant one after the other; a bag's player may be held up.
WAIT_SKIPPING_S, WAIT_KEEPING_S = 0.006, 0.1
POLL_S, RETRY_S = 0.0003, 0.005


def resolved(node: Node, topic: str) -> str:
    """A topic that a parameter names, in the node's namespace. Raises InputError if it is no topic's name."""
    try:
        validate_topic_name(topic)
    except NameValidationException as error:
        raise InputError(" ".join(str(error).split())) from None
    return str(node.resolve_topic_name(topic))


def info_beside(image_topic: str) -> str:
    """Where image_transport has a camera's calibration."""
    return posixpath.join(posixpath.dirname(base_topic(image_topic)), "camera_info")


class SensorInput:
    """Fills `pairing`. Whatever goes wrong with a further topic is a warning, and the first camera goes on."""

    def __init__(
        self,
        node: Node,
        diagnostics: Diagnostics,
        sensors: SensorOptions,
        auxiliary: AuxiliaryOptions,
        options: InputOptions,
    ) -> None:
        cameras = [resolved(node, topic) for topic in sensors.further]
        named = sensors.depth_topic, auxiliary.imu_topic, auxiliary.detections_topic
        depth, imu, boxes = (topic and resolved(node, topic) for topic in named)
        auxiliary = replace(auxiliary, imu_topic=imu, detections_topic=boxes)
        self.pairing = Pairing(node.resolve_topic_name("image"), cameras, depth, auxiliary, diagnostics.warn)
        self._wait_s = WAIT_SKIPPING_S if options.skip_late else WAIT_KEEPING_S
        self._calibrations = [
            CalibrationInput(node, diagnostics, resolved(node, info), feed.calibration)
            for feed, info in zip(self.pairing.cameras, sensors.further_infos or map(info_beside, cameras))
        ]
        kinds: dict[str, list[tuple[str, Any]]] = {topic: transports(topic, options.transport) for topic in cameras}
        kinds[depth] = [(depth, Image), (depth, CompressedImage), (f"{depth}/compressedDepth", CompressedImage)]
        kinds[imu] = [(imu, Imu)]
        kinds[boxes] = [(boxes, "Detection2DArray")]
        self._subscriptions = {
            feed: ImageSubscription(
                node, kinds[feed.topic], partial(self._on_spin, feed), options.skip_late, feed.interrupt
            )
            for feed in self.pairing.feeds
        }
        self._held: deque[tuple[int, float, Callable[[], None]]] = deque()  # stamp, deadline, what is then done
        self._hold_s = auxiliary.detections_wait
        self._retry: Any = steady_timer(node, RETRY_S, self._release) if boxes else None
        diagnostics.checks.append(self._check)

    def when_detected(self, stamp_ns: int, callback: Callable[[], None]) -> None:
        """Call back, in order, once the other detector has reached an image or is too late. It never blocks."""
        if not self._retry:
            callback()
            return
        self._held.append((stamp_ns, time.monotonic() + self._hold_s, callback))
        self._retry.reset()
        self._release()

    def _release(self) -> None:
        while self._held and (feed := self.pairing.detections):
            stamp_ns, deadline, callback = self._held[0]
            if feed.is_behind(stamp_ns) and time.monotonic() < deadline:
                return
            self._held.popleft()
            callback()
        self._retry.cancel()

    def gather(self, stamp_ns: int) -> list[Header]:
        """Take what has come up to a stamp, waiting briefly for what is due. Returns each further camera's newest."""
        deadline = time.monotonic() + self._wait_s
        for feed, subscription in self._subscriptions.items():
            taken = 0
            while not feed.has_reached(stamp_ns) and taken < DEPTH_KEEPING:
                if data := subscription.take():
                    self._on_message(feed, data)
                    taken += 1
                elif feed.is_due(stamp_ns) and time.monotonic() < deadline:
                    time.sleep(POLL_S)
                else:
                    break
        for calibration in self._calibrations:
            calibration.take_waiting()
        return [header for feed in self.pairing.cameras if (header := feed.newest(stamp_ns))]

    def _on_spin(self, feed: Feed, data: bytes) -> None:
        self._on_message(feed, data)
        if self._held:
            self._release()

    def _on_message(self, feed: Feed, data: bytes) -> None:
        try:
            feed.receive(*self._subscriptions[feed].read(data))
        except Exception as error:  # as for the first camera, no message may end the node
            feed.warn(error)

    def _check(self) -> dict[str, object]:
        for feed, subscription in self._subscriptions.items():
            if trouble := subscription.uninstalled:
                feed.warn(trouble)
        return {f"used {feed.topic}": feed.used for feed in self._subscriptions}
