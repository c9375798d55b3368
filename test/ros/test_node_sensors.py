"""The perception node with a second camera and depth."""

import signal
import subprocess
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from fastobj_predictor.msg import TrackedObjects
from placed_camera import camera_pose
from ros_samples import xyz
from sensor_msgs.msg import CameraInfo, Image

from fastobj_predictor import Pipeline, Settings, open_source
from fastobj_predictor.benchmarks.ros.feed import FRAME_ID, Feed
from fastobj_predictor.io.bag_writer import header, tf_message, writing_bag
from fastobj_predictor.io.calibration import info_fields
from fastobj_predictor.io.encodings import image_fields
from fastobj_predictor.io.replay import replay
from fastobj_predictor.io.transforms import pose_matrix
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages
from fastobj_predictor.simulation.rig_scene import BASELINE_M, RigScene, RigSpec
from fastobj_predictor.simulation.scene import SceneSpec

EPOCH_NS = 1_700_000_000_123_456_789
SENSORS = {"further_topics": "right/image", "depth_topic": "depth"}


@pytest.fixture(scope="module")
def scene():
    return RigScene(SceneSpec(480, 360, motion="thrower", seed=1), RigSpec(second="stereo", depth=True))


@pytest.fixture(scope="module")
def views(scene):
    """The left image, the right one and depth."""
    return [(EPOCH_NS + f.stamp_ns, f.image, f.others[0].image, f.depth) for f, _ in scene.frames(32)]


def right_info(scene):
    fields = info_fields(scene.camera)
    fields["p"][3] = -scene.camera.fx * BASELINE_M
    return fields


@pytest.fixture(scope="module")
def bag(scene, views, tmp_path_factory):
    """As stereo drivers do, it has both images in the left camera's frame."""
    with writing_bag(path := tmp_path_factory.mktemp("rig") / "a.mcap") as writer:
        writer.write("/tf_static", "tf2_msgs/msg/TFMessage", 0, tf_message(0, "odom", FRAME_ID, camera_pose(scene)))
        for stamp_ns, *images in views:
            head = {"header": header(stamp_ns, FRAME_ID)}
            for topic, info in (("/camera_info", info_fields(scene.camera)), ("/right/camera_info", right_info(scene))):
                writer.write(topic, "sensor_msgs/msg/CameraInfo", stamp_ns, head | info)
            for topic, image in zip(("/image", "/right/image", "/depth"), images):
                values = head | image_fields(image) | {"data": image.view(np.uint8)}
                writer.write(topic, "sensor_msgs/msg/Image", stamp_ns, values)
    return path


def assert_as_offline(answers, bag, **settings):
    source = open_source(bag, ["image", "right/image"], depth_topic="depth", **settings)
    results = [result for _, result in replay(Pipeline(Settings(ball="tennis", **settings), source.camera), source)]
    expected = [(n, *o.position) for n, result in enumerate(results) for o in result.objects if o.position is not None]
    assert len(expected) > 10
    found = [(n, *xyz(o.position)) for n, answer in enumerate(answers) for o in answer.objects if o.metric]
    assert np.array(found) == pytest.approx(np.array(expected), abs=1e-4)


def test_a_pair_with_depth_gives_what_its_bag_gives_and_a_silent_camera_is_named(rig, scene, views, bag):
    rig.start("perception_node", ball="tennis", skip_late=False, **SENSORS)
    feed, objects = Feed(rig), rig.listen("objects", TrackedObjects)
    rights, depths = (rig.node.create_publisher(Image, topic, 10) for topic in SENSORS.values())
    infos = rig.node.create_publisher(CameraInfo, "right/camera_info", 1)
    feed.connect()
    rig.wait(lambda: all(each.get_subscription_count() for each in (rights, depths, infos)), "the subscriptions")
    feed.describe(scene.camera)
    infos.publish(CameraInfo(**right_info(scene)))
    rig.meet()
    objects.clear()
    for number, (stamp_ns, left, right, depth) in enumerate(views, 1):
        head = Header(stamp_ns, FRAME_ID)
        sent = [partial(to.publish, messages.image_message(head, x)) for to, x in ((rights, right), (depths, depth))]
        sent.insert(2 if number < 3 else number % 3, partial(feed.send, left, stamp_ns))  # in any order
        for send in sent:
            send()
        rig.wait(lambda number=number: len(objects) == number, "an answer")
    assert_as_offline(objects, bag)
    counts = rig.counts()
    assert [counts[f"used {rig.namespace}/{topic}"] for topic in SENSORS.values()] == [str(len(views))] * 2

    latencies_ms = [feed.ask(left, stamp_ns + step * 33_333_333) for step in range(1, 41)]
    assert np.median(latencies_ms) < 100  # which a wait would take
    rig.status(condition=lambda status: "right/image: it is silent" in status.message)

    for step in (41, 42):
        head = Header(stamp_ns + step * 33_333_333, "elsewhere")
        infos.publish(messages.info_message(head, scene.camera))
        rights.publish(messages.image_message(head, right))
        rig.meet()
        feed.ask(left, head.stamp_ns)
    rig.status(condition=lambda status: "right/image: it has no pose" in status.message)


def test_a_camera_on_a_wrist_is_waited_for_only_while_its_transforms_come(rig):
    tf2_ros = pytest.importorskip("tf2_ros")
    from fastobj_predictor.ros.diagnostics import Diagnostics
    from fastobj_predictor.ros.tf_input import TfInput

    tf, broadcaster, answers = TfInput(rig.node, Diagnostics(rig.node)), tf2_ros.TransformBroadcaster(rig.node), []
    first, pose = Header(EPOCH_NS, FRAME_ID), pose_matrix((1, 2, 3, 0, 0, 0, 1))
    wrist = Header(EPOCH_NS, "wrist")
    tf.request(FRAME_ID, first, answers.append, [wrist])
    assert len(answers) == 1
    rig.wait(broadcaster.pub_tf.get_subscription_count, "the listener")
    broadcaster.sendTransform(messages.transform_message(replace(wrist, stamp_ns=EPOCH_NS - 10**7), FRAME_ID, pose))
    rig.pause(0.2)
    tf.request(FRAME_ID, first, lambda _: answers.append(tf.lookup(FRAME_ID, wrist)), [wrist])
    assert len(answers) == 1
    broadcaster.sendTransform(messages.transform_message(wrist, FRAME_ID, pose))
    rig.wait(lambda: answers[1:], "the transform")
    assert answers[1] == pytest.approx(pose)


def test_the_launch_file_plays_a_bags_sensors(rig, bag):
    pytest.importorskip("launch_ros")
    given = {"bag": bag, "bag_topic": "image", "ball": "tennis", "world_frame": "odom", "namespace": rig.namespace}
    command = ["ros2", "launch", "--noninteractive", "fastobj_predictor", "perception.launch.py"]
    heard = rig.listen("objects", TrackedObjects)
    launch = subprocess.Popen([*command, *(f"{name}:={value}" for name, value in (given | SENSORS).items())])
    try:
        rig.wait(lambda: launch.poll() == 0, "the bag's end", 60)
    finally:
        launch.send_signal(signal.SIGINT)
        launch.wait(20)
    assert_as_offline(heard, bag, world_frame="odom")
