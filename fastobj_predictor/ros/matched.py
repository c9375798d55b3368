"""A subscription that follows what is published."""

import pkgutil
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node, SubscriptionEventCallbacks  # its home module differs between distributions
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from fastobj_predictor.ros.diagnostics import steady_timer

POLL_S = 0.2
_UNKNOWN_GAP = 2**30  # Fast DDS reports the largest int32 as lost for a gap whose start it has not seen


def type_name(message_type: Any) -> str:
    """As the graph spells it: sensor_msgs/msg/Image."""
    return f"{message_type.__module__.split('.')[0]}/msg/{message_type.__name__}"


def take_waiting(subscription: Any) -> Any:
    """A subscription's next message, past the executor, or None.

    rclpy has no public way to drain a queue. Eight 640x480 images take 0.9 ms so, and 2.1 ms through the executor.
    """
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return taken[0] if taken else None


class Choice(NamedTuple):
    """What is subscribed to, and how."""

    topic: str
    message_type: Any
    reliable: bool = True
    latched: bool = False


class MatchedSubscription:
    """Takes, as bytes, the first of some topics that has a publisher, with that publisher's reliability.

    A reliable subscriber gets nothing from a best-effort camera, and a best-effort one loses most large images
    of a reliable camera. With `latching`, a message that was published once and kept is taken too.
    A candidate's type may be a bare name such as "FFMPEGPacket", for that type of whichever package is published.
    `depth` may depend on the type.
    """

    def __init__(
        self,
        node: Node,
        candidates: Sequence[tuple[str, Any]],
        callback: Callable[[bytes], None],
        depth: int | Callable[[Any], int],
        latching: bool = False,
    ) -> None:
        self._node, self._candidates, self._callback = node, candidates, callback
        self._depth, self._latching = depth, latching
        self.lost = 0
        """Messages that were sent and never arrived, as far as the middleware knows."""
        self.publishers = 0
        self.lacking = ""
        """A type that is published, but not installed here."""
        self.choice = self._published() or Choice(*candidates[0])
        self._subscription: Any = None
        self._subscribe()
        steady_timer(node, POLL_S, self._follow)

    def take(self) -> bytes | None:
        """The next message that is waiting, if any."""
        return take_waiting(self._subscription) if self._subscription else None

    def _published(self) -> Choice | None:
        self.publishers, self.lacking = 0, ""
        found = {topic: self._node.get_publishers_info_by_topic(topic) for topic in dict(self._candidates)}
        for topic, wanted in self._candidates:
            ending = f"/{wanted}" if isinstance(wanted, str) else type_name(wanted)
            if publishers := [info for info in found[topic] if info.topic_type.endswith(ending)]:
                try:
                    message_type = pkgutil.resolve_name(publishers[0].topic_type.replace("/", "."))
                except (ImportError, AttributeError):
                    self.lacking = publishers[0].topic_type
                    continue
                self.publishers, offers = len(publishers), [info.qos_profile for info in publishers]
                reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
                latched = self._latching and all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
                return Choice(topic, message_type, reliable, latched)
        return None

    def _follow(self) -> None:
        choice = self._published()
        if choice and choice != self.choice:
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self.choice = choice
            self._subscribe()

    def _subscribe(self) -> None:
        topic, message_type, reliable, latched = self.choice
        if isinstance(message_type, str):  # its package is not known until it is published
            return
        qos = QoSProfile(
            depth=self._depth if isinstance(self._depth, int) else self._depth(message_type),
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        # rclpy's own callbacks would warn of the very mismatch that the next poll mends.
        events = SubscriptionEventCallbacks(message_lost=self._count_lost, use_default_callbacks=False)
        self._subscription = self._node.create_subscription(
            message_type, topic, self._callback, qos, event_callbacks=events, raw=True
        )

    def _count_lost(self, event: Any) -> None:
        if 0 < event.total_count_change < _UNKNOWN_GAP:
            self.lost += event.total_count_change
