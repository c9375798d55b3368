"""A fixed frame for RViz, which can draw nothing in a frame that tf does not link to its own."""

from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from fastobj_predictor.msg import TrackedObjects
from fastobj_predictor.ros.diagnostics import PERIOD_S, steady_timer

# The axes of a camera's body (x ahead, z up) in its optical frame (z ahead, y down), by REP 103.
BODY_IN_OPTICAL = Quaternion(x=0.5, y=-0.5, z=0.5, w=0.5)


class ViewFrame(Node):
    """Publishes the static frame `frame` as a child of the images' frame. A leaf cannot upset a robot's own tree."""

    def __init__(self) -> None:
        super().__init__("view_frame")
        self._frame, self._parent = self.declare_parameter("frame", "camera_view").value, ""
        # tf2_ros's static broadcaster would never change a frame that it has once sent.
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher = self.create_publisher(TFMessage, "/tf_static", latched)
        self.create_subscription(TrackedObjects, "objects", self._on_objects, 1)
        steady_timer(self, PERIOD_S, lambda: None)  # wakes it to stop

    def _on_objects(self, objects: TrackedObjects) -> None:
        if objects.header.frame_id not in (self._parent, self._frame, ""):
            self._parent = objects.header.frame_id
            link = TransformStamped(header=objects.header, child_frame_id=self._frame)
            link.transform.rotation = BODY_IN_OPTICAL
            self._publisher.publish(TFMessage(transforms=[link]))
