"""The yardstick for latency: an ordinary rclpy node that answers each image with empty predictions."""

from typing import Any

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from fastobj_predictor.msg import Predictions
from fastobj_predictor.ros.run import settle_memory


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("empty_node")
    reliable = node.declare_parameter("reliable", True).value
    if node.declare_parameter("tuned", False).value:
        settle_memory()
    qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)
    publisher = node.create_publisher(Predictions, "predictions", 10)

    def answer(image: Any) -> None:
        publisher.publish(Predictions(header=image.header))

    node.create_subscription(Image, "image", answer, qos)
    try:
        rclpy.spin(node)
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # Ctrl-C has shut rclpy down, and surfaces as one of several errors
            raise


if __name__ == "__main__":
    main()
