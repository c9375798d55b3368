"""A subscription to images, in whichever transport is published."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image

from fastobj_predictor.io.image_topic import TRANSPORTS, header_of
from fastobj_predictor.io.wire import Header, read_image
from fastobj_predictor.ros.matched import MatchedSubscription

# Late images wait here only to be counted, unless every one is wanted. Each holds its memory until then.
DEPTH_SKIPPING, DEPTH_KEEPING = 8, 64


def transports(topic: str, transport: str) -> list[tuple[str, Any]]:
    """The names and types under which a camera's images may come, the best first."""
    return [
        (name, {"Image": Image, "CompressedImage": CompressedImage}.get(kind, kind))
        for kind, ending in TRANSPORTS.items()
        if transport in ("auto", ending[1:] or "raw")
        for name in dict.fromkeys((topic + ending, topic))
    ]


class ImageSubscription(MatchedSubscription):
    """`interrupt` is called before the first message after lost ones is read."""

    def __init__(
        self,
        node: Node,
        candidates: Sequence[tuple[str, Any]],
        callback: Callable[[bytes], None],
        skip_late: bool,
        interrupt: Callable[[], None],
    ) -> None:
        self._interrupt, self._lost_seen = interrupt, 0
        # No packet of a video may be lost from the queue, and compressed images are small.
        depth = DEPTH_SKIPPING if skip_late else DEPTH_KEEPING
        super().__init__(node, candidates, callback, lambda kind: depth if kind is Image else DEPTH_KEEPING)

    @property
    def uninstalled(self) -> str:
        """What to install, if the messages' type is not known here."""
        return self.lacking and f"its messages are {self.lacking}: install the package {self.lacking.split('/')[0]}"

    def read(self, data: bytes) -> tuple[Header, int, Any]:
        """A message's header, what stands in for a stamp of zero, and its fields."""
        if self.lost > self._lost_seen:
            self._lost_seen = self.lost
            self._interrupt()
        kind = self.choice.message_type
        if kind in (Image, CompressedImage):
            header, message = read_image(data, kind is CompressedImage)
        else:
            header = header_of(message := deserialize_message(data, kind))
        # Only an image without a stamp needs the time, and sim time is 0 until /clock comes.
        return header, header.stamp_ns or self._node.get_clock().now().nanoseconds or time.time_ns(), message
