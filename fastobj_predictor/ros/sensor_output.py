"""The camera player's further cameras and depth."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image

from fastobj_predictor.frame import Frame
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages
from fastobj_predictor.ros.options import SensorOptions
from fastobj_predictor.ros.sensor_input import info_beside, resolved


class SensorOutput:
    """Publishes raw images under the names by which the bag's were chosen, where the perception node expects them."""

    def __init__(self, node: Node, sensors: SensorOptions, recorded: list[str], qos: QoSProfile) -> None:
        """`recorded` are the further cameras' names in the frames."""
        topics = [resolved(node, topic) for topic in sensors.further]
        infos = [resolved(node, topic) for topic in sensors.further_infos or map(info_beside, topics)]
        self._images = {name: node.create_publisher(Image, topic, qos) for name, topic in zip(recorded, topics)}
        self._infos = {name: node.create_publisher(CameraInfo, topic, 10) for name, topic in zip(recorded, infos)}
        depth = sensors.depth_topic
        self._depth: Any = node.create_publisher(Image, resolved(node, depth), qos) if depth else None

    def publish(self, frame: Frame, header: Header, poses: Any, tf_parent: str) -> None:
        """What goes with a frame that is played with this header. `poses` is a tf2 broadcaster."""
        for side in frame.others:
            own = f"{header.frame_id.partition('_optical')[0]}_{2 + list(self._images).index(side.name)}_optical"
            played = Header(header.stamp_ns - frame.stamp_ns + side.stamp_ns, own)
            poses.sendTransform(messages.transform_message(played, tf_parent or header.frame_id, side.pose))
            self._infos[side.name].publish(messages.info_message(played, side.camera))
            self._images[side.name].publish(messages.image_message(played, side.image))
        if frame.depth is not None:
            self._depth.publish(messages.image_message(header, frame.depth))
