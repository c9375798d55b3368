"""`MatchedSubscription.take` calls rclpy's undocumented `take_message`. This fails if its meaning changes."""

from rclpy.serialization import serialize_message
from std_msgs.msg import UInt32

from fastobj_predictor.ros.matched import MatchedSubscription


def test_waiting_messages_are_taken_in_order_as_bytes_past_the_executor(rig):
    publisher, handed = rig.node.create_publisher(UInt32, "numbers", 8), []
    subscription = MatchedSubscription(rig.node, [(publisher.topic_name, UInt32)], handed.append, 8)
    rig.wait(publisher.get_subscription_count, "the subscription")
    assert subscription.take() is None
    sent = [serialize_message(UInt32(data=number)) for number in range(3)]
    for data in sent:
        publisher.publish(data)
    assert publisher.wait_for_all_acked()
    assert [subscription.take() for _ in range(4)] == [*sent, None]
    assert not rig.pause(0.1, lambda: handed)
