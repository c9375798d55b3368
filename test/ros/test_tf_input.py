import numpy as np
import pytest
from fastobj_predictor.msg import TrackedObjects
from geometry_msgs.msg import PointStamped, TransformStamped
from placed_camera import camera_pose, error_in_odom
from rclpy.time import Time
from ros_samples import xyz
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import MarkerArray

from fastobj_predictor.benchmarks.ros.feed import FRAME_ID, Feed
from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.io.transforms import pose_matrix
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.ros.tf_input import TfInput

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


def test_with_a_world_frame_images_wait_for_their_pose_and_go_on_without_one(rig, scene, clip):
    rig.start("perception_node", ball="tennis")
    feed, broadcaster = Feed(rig), tf2_ros.TransformBroadcaster(rig.node)
    objects, markers = rig.listen("objects", TrackedObjects), rig.listen("markers", MarkerArray)
    feed.connect()
    assert rig.set_parameters("perception_node", world_frame="odom").successful
    feed.connect()  # it is answered, though there is no tf
    rig.status(condition=lambda status: "no transform from 'camera' to 'odom'" in status.message)
    rig.wait(broadcaster.pub_tf.get_subscription_count, "the listener")
    objects.clear()

    pose = pose_matrix(camera_pose(scene))
    for frame, _ in clip:
        feed.describe(scene.camera)
        feed.send(frame.image, when := 10**18 + frame.stamp_ns)
        rig.pause(0.01)
        broadcaster.sendTransform(messages.transform_message(Header(when, FRAME_ID), "odom", pose))
        rig.wait(lambda when=when: objects and stamp_ns(objects[-1].header.stamp) == when, "an answer")

    errors = [
        error_in_odom(xyz(found.position), truths, scene)
        for answer, (_, truths) in zip(objects, clip, strict=True)
        for found in answer.objects
        if found.seen and found.metric
    ]
    balls = [marker for message in markers for marker in message.markers if marker.ns == "ball"]
    assert {each.header.frame_id for each in (*objects, *balls)} == {"odom"}
    assert balls
    assert len(errors) > 20
    assert np.median(errors) < 0.2


def test_transforms_that_wait_behind_a_busy_node_are_taken_without_the_executor(rig):
    heard, transforms = [], TfInput(rig.node, Diagnostics(rig.node))
    broadcaster = tf2_ros.TransformBroadcaster(rig.node)
    rig.wait(broadcaster.pub_tf.get_subscription_count, "the listener")
    rig.pause(0.2)
    for ms in range(300):
        pose = pose_matrix((ms, 0, 0, 0, 0, 0, 1))
        broadcaster.sendTransform(messages.transform_message(Header(10**9 + ms * 10**6, FRAME_ID), "odom", pose))
    for ms in (20, 280):
        transforms.request("odom", Header(10**9 + ms * 10**6, FRAME_ID), lambda pose: heard.append(pose[0, 3]))
    assert heard == pytest.approx([20, 280])


def test_transforms_are_taken_again_after_time_jumps_back(rig):
    heard, transforms = [], TfInput(rig.node, Diagnostics(rig.node))
    broadcaster = tf2_ros.TransformBroadcaster(rig.node)
    for when in (1000 * 10**9, 900 * 10**9):  # further than the 10 s that tf2 keeps
        pose = TransformStamped(header=messages.header_message(Header(when, "odom")), child_frame_id=FRAME_ID)

        def answered(when=when, pose=pose):
            transforms.request("odom", Header(when, FRAME_ID), lambda found: found is None or heard.append(when))
            broadcaster.sendTransform(pose)
            return rig.pause(0.2, lambda: when in heard)

        rig.wait(answered, "a transformed result", 5)
    assert sorted(set(heard)) == [900 * 10**9, 1000 * 10**9]


def test_rviz_gets_a_level_frame_at_a_camera_that_has_no_tf(rig):
    rig.start("view_frame")
    buffer, objects = tf2_ros.Buffer(), rig.node.create_publisher(TrackedObjects, "objects", 1)
    tf2_ros.TransformListener(buffer, rig.node)
    for frame in ("usb_cam", "another"):

        def linked(frame=frame):
            objects.publish(TrackedObjects(header=messages.header_message(Header(5, frame))))
            return buffer.can_transform("camera_view", frame, Time())

        rig.wait(linked, "the frame", 60)
        q = buffer.lookup_transform("camera_view", frame, Time()).transform.rotation
        right, down, ahead = Rotation.from_quat([q.x, q.y, q.z, q.w]).apply(np.eye(3))
        assert np.allclose([ahead, -right, -down], np.eye(3))
