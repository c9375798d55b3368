"""A node's further cameras and depth."""

import posixpath
import time
from functools import partial

from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CompressedImage, Image

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.image_topic import base_topic
from fastobj_predictor.io.pairing import CameraFeed, Feed, Pairing
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros.calibration_input import CalibrationInput
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.ros.image_subscription import DEPTH_KEEPING, ImageSubscription, transports
from fastobj_predictor.ros.options import InputOptions, SensorOptions

# For an image that is due. A driver sends those of one instant one after the other; a bag's player may be held up.
WAIT_SKIPPING_S, WAIT_KEEPING_S = 0.006, 0.1
POLL_S = 0.0003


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

    def __init__(self, node: Node, diagnostics: Diagnostics, sensors: SensorOptions, options: InputOptions) -> None:
        cameras = [resolved(node, topic) for topic in sensors.further]
        depth = sensors.depth_topic and resolved(node, sensors.depth_topic)
        self.pairing = Pairing(node.resolve_topic_name("image"), cameras, depth, diagnostics.warn)
        self._wait_s = WAIT_SKIPPING_S if options.skip_late else WAIT_KEEPING_S
        self._calibrations = [
            CalibrationInput(node, diagnostics, resolved(node, info), feed.calibration)
            for feed, info in zip(self.pairing.cameras, sensors.further_infos or map(info_beside, cameras))
        ]
        depths = [(depth, Image), (depth, CompressedImage), (f"{depth}/compressedDepth", CompressedImage)]
        self._subscriptions = {
            feed: ImageSubscription(
                node,
                transports(feed.topic, options.transport) if isinstance(feed, CameraFeed) else depths,
                partial(self._on_message, feed),
                options.skip_late,
                feed.interrupt,
            )
            for feed in self.pairing.feeds
        }
        diagnostics.checks.append(self._check)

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
