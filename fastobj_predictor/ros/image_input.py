"""A node's `image` topic, as frames."""

import contextlib
import time
import traceback
from collections.abc import Callable, Collection, Iterator

from rclpy.node import Node

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.image_topic import Arrival, ImageTopic, OtherCameraError, is_image_type
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import parameters
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.ros.image_subscription import DEPTH_KEEPING, ImageSubscription, transports
from fastobj_predictor.ros.options import InputOptions

SILENCE_S = 2.0  # longer than discovery takes, and than any useful camera's frame time
_DRAWN = ("/debug_image", "/future_image")  # this package's own images, which are no camera's


class ImageInput:
    """Hands `callback` each image that is the newest, and reports on them all. Nothing that it raises ends the node."""

    def __init__(self, node: Node, diagnostics: Diagnostics, callback: Callable[[Header, Frame], None]) -> None:
        self.options = options = parameters.declare(node, InputOptions)
        self._node, self._diagnostics, self._callback = node, diagnostics, callback
        self.skipped_ns: int | None = None
        """The stamp of the last image that gave way to the one that `callback` has."""
        self._arrived_at = self._checked_at = time.monotonic()
        self._received_then = self._lost_then = 0
        diagnostics.counts.update(received=0, skipped=0, rejected=0)
        diagnostics.checks.append(self._check)

        topic = node.resolve_topic_name("image")
        self._images = ImageTopic(topic, diagnostics.warn)
        self._subscription = ImageSubscription(
            node, transports(topic, options.transport), self._on_message, options.skip_late, self._images.interrupt
        )

    @property
    def cameras(self) -> Collection[str]:
        """The frame_ids that the topic has carried of late."""
        return self._images.recent

    def take_waiting(self) -> None:
        """Handle the images that have arrived, ahead of their turn in the executor."""
        for _ in range(DEPTH_KEEPING):
            if not (data := self._subscription.take()):
                break
            self._on_message(data)

    def _on_message(self, data: bytes) -> None:
        diagnostics, self._arrived_at = self._diagnostics, time.monotonic()
        arrivals, self.skipped_ns = self._receive(data), None
        for _ in range(DEPTH_KEEPING if self.options.skip_late else 0):
            if not (newer := self._subscription.take()):
                break
            if completed := self._receive(newer):
                skipped, arrivals = arrivals, completed
                # Another camera's image must not push out ours.
                if skipped and completed[-1].header.frame_id != self._images.followed:
                    skipped, arrivals = completed, skipped
                elif skipped:
                    self.skipped_ns = skipped[-1].stamp_ns
                diagnostics.counts["skipped"] += len(skipped)
                diagnostics.warn("skipped", "images arrive faster than they are handled: taking the newest")
        for arrival in arrivals:
            with self.surviving():
                self._callback(arrival.header, arrival.frame())

    def _receive(self, data: bytes) -> list[Arrival]:
        self._diagnostics.counts["received"] += 1
        with self.surviving():
            return self._images.receive(*self._subscription.read(data))
        return []

    @contextlib.contextmanager
    def surviving(self) -> Iterator[None]:
        """Count and report what the handling of one image raises."""
        diagnostics = self._diagnostics
        try:
            yield
        except OtherCameraError:  # the topic has warned of it, and results still come
            diagnostics.counts["rejected"] += 1
        except InputError as error:
            diagnostics.counts["rejected"] += 1
            diagnostics.error("rejected", f"{self._subscription.choice.topic}: {error}")
        except Exception as error:
            diagnostics.counts["failed"] += 1
            diagnostics.error("failed", f"an image could not be handled: {error!r}", f"\n{traceback.format_exc()}")

    def _check(self) -> dict[str, object]:
        now, received, lost = time.monotonic(), self._diagnostics.counts["received"], self._subscription.lost
        choice, rate = self._subscription.choice, (received - self._received_then) / (now - self._checked_at)
        if now - self._arrived_at > SILENCE_S:
            self._diagnostics.warn("silence", self._silence(now - self._arrived_at))
        else:
            self._diagnostics.clear("silence")
        if trouble := self._subscription.uninstalled:
            self._diagnostics.error("type", trouble)
        if (publishers := self._subscription.publishers) > 1 and rate:
            self._diagnostics.warn("publishers", f"{choice.topic} has {publishers} publishers: is it one camera?")
        if lost > self._lost_then:
            self._diagnostics.warn("lost", "images are lost on the way: give the camera config/fastdds_robot.xml")
        self._checked_at, self._received_then, self._lost_then = now, received, lost
        reliability = "reliable" if choice.reliable else "best-effort"
        return {"topic": choice.topic, "reliability": reliability, "rate_hz": f"{rate:.1f}", "lost": lost}

    def _silence(self, seconds: float) -> str:
        node = self._node
        topics = (name for name, types in node.get_topic_names_and_types() if any(map(is_image_type, types)))
        own = {publisher.topic_name for publisher in node.publishers}
        others = (name for name in topics if name not in own and not name.endswith(_DRAWN))
        published = ", ".join(sorted(filter(node.count_publishers, others)))
        waited = f"no images on {self._subscription.choice.topic} for {seconds:.0f} s"
        return f"{waited}; image topics that have a publisher: {published or 'none'}"
