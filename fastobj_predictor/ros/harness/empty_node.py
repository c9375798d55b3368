"""The yardstick for latency: an ordinary rclpy node that answers each image with empty predictions."""

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from fastobj_predictor.msg import Predictions
from fastobj_predictor.ros.run import run


class EmptyNode(Node):
    def __init__(self) -> None:
        super().__init__("empty_node")
        reliable = self.declare_parameter("reliable", True).value
        qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)
        publisher = self.create_publisher(Predictions, "predictions", 10)
        self.create_subscription(Image, "image", lambda image: publisher.publish(Predictions(header=image.header)), qos)
        self.create_timer(0.5, lambda: None)


if __name__ == "__main__":
    run("fastobj_predictor.ros.harness.empty_node:EmptyNode")
