import numpy as np
import pytest
from fastobj_predictor.msg import TrackedObjects
from geometry_msgs.msg import PointStamped, TransformStamped
from ros_samples import xyz

from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages
from fastobj_predictor.ros.harness.feed import FRAME_ID, Feed

tf2_ros = pytest.importorskip("tf2_ros")


def test_points_are_moved_by_the_transform_at_their_images_stamp_even_if_it_comes_late(rig, scene, clip):
    rig.start("perception_node", ball="tennis", target_frame="odom")
    feed, broadcaster = Feed(rig), tf2_ros.TransformBroadcaster(rig.node)
    objects, points = rig.listen("objects", TrackedObjects), rig.listen("point", PointStamped)
    feed.connect()
    rig.status(condition=lambda status: "no transform from 'camera' to 'odom'" in status.message)
    assert not points

    for frame, _ in clip:
        feed.describe(scene.camera)
        feed.ask(frame.image, 10**18 + frame.stamp_ns)
        pose = TransformStamped(header=messages.header_message(Header(10**18 + frame.stamp_ns, "odom")))
        pose.child_frame_id, turn = FRAME_ID, pose.transform.rotation
        pose.transform.translation.x = frame.stamp_ns / 1e9  # a level camera that drives ahead at 1 m/s
        turn.x, turn.y, turn.z, turn.w = -0.5, 0.5, -0.5, 0.5
        broadcaster.sendTransform(pose)

    optical = {stamp_ns(message.header.stamp): message.objects for message in objects}
    assert len(points) > 10
    for point in points:
        when = stamp_ns(point.header.stamp)
        expected = [(o.position.z + (when - 10**18) / 1e9, -o.position.x, -o.position.y) for o in optical[when]]
        assert point.header.frame_id == "odom"
        assert np.linalg.norm(np.subtract(expected, xyz(point.point)), axis=1).min() < 1e-6
