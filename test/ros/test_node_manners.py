"""Lifecycle management, QoS overrides, and what RViz, tf and `vision_msgs` get."""

from importlib.util import find_spec

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import ReliabilityPolicy
from rclpy.time import Time
from ros_samples import xyz
from visualization_msgs.msg import MarkerArray

from fastobj_predictor.benchmarks.ros.feed import FRAME_ID, Feed
from fastobj_predictor.benchmarks.ros.rig import START_S
from fastobj_predictor.cli.main import main


def test_a_managed_node_answers_only_while_it_is_active_and_takes_qos_overrides(rig, scene, clip):
    override = {f"qos_overrides.{rig.namespace}/objects.publisher.reliability": "best_effort"}
    rig.start("managed_perception_node", **override)
    feed, markers = Feed(rig), rig.listen("markers", MarkerArray)

    def change(transition):
        assert rig.call("perception_node/change_state", ChangeState, transition=Transition(id=transition)).success

    def passes_over(least):
        def counted():
            feed.send(clip[0][0].image, 1)
            return int(rig.counts().get("inactive", 0)) >= least

        rig.wait(counted, "an image to be passed over")
        assert not feed.latencies_ms

    rig.status(seconds=START_S)
    change(Transition.TRANSITION_CONFIGURE)
    passes_over(1)
    change(Transition.TRANSITION_ACTIVATE)
    feed.connect()
    feed.describe(scene.camera)
    rig.meet()
    feed.ask(clip[0][0].image, 10**9)
    rig.wait(lambda: markers and markers[-1].markers[-1].ns == f"camera {FRAME_ID}", "the camera's marker")
    x, y, z = np.transpose([xyz(point) for point in markers[-1].markers[-1].points])
    assert x.max() / z.max() == pytest.approx(scene.camera.width / 2 / scene.camera.fx, rel=0.01) and -y.min() > y.max()
    change(Transition.TRANSITION_DEACTIVATE)
    passes_over(int(rig.counts()["inactive"]) + 1)
    (offer,) = rig.node.get_publishers_info_by_topic(f"{rig.namespace}/objects")
    assert offer.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT


@pytest.mark.skipif(not (find_spec("tf2_ros") and find_spec("vision_msgs")), reason="needs tf2 and vision_msgs")
def test_objects_are_tf_frames_and_3d_detections(rig, scene, clip):
    import tf2_ros
    from vision_msgs.msg import Detection3DArray

    rig.start("perception_node", ball="tennis", object_frames="ball")
    feed, heard, buffer = Feed(rig), rig.listen("detections_3d", Detection3DArray), tf2_ros.Buffer()
    tf2_ros.TransformListener(buffer, rig.node)
    feed.connect()
    rig.meet()
    heard.clear()
    for frame, _ in clip:
        feed.describe(scene.camera)
        feed.ask(frame.image, 10**9 + frame.stamp_ns)
    rig.wait(lambda: len(heard) == len(clip), "the answers")
    found = [(one, truths) for message, (_, truths) in zip(heard, clip) for one in message.detections if truths]
    misses = [min(np.linalg.norm(xyz(one.bbox.center.position) - t.position) for t in truths) for one, truths in found]
    assert len(found) > 20 and np.median(misses) < 0.1
    assert np.median([one.bbox.size.x for one, _ in found]) == pytest.approx(2 * scene.object_radius, rel=0.05)
    first = found[0][0]
    link = buffer.lookup_transform(FRAME_ID, "ball_0", Time.from_msg(first.header.stamp)).transform
    assert xyz(link.translation) == pytest.approx(xyz(first.bbox.center.position))
    assert not buffer.can_transform(FRAME_ID, "ball_3", Time())


def test_the_benchmark_of_a_pair_uses_both_images(capsys):
    main(["benchmark", "pair", "--width", "160", "--height", "120", "--fps", "10", "--seconds", "0.5"])
    assert "2 x 160x120" in (printed := capsys.readouterr().out) and " 0.0%" not in printed
