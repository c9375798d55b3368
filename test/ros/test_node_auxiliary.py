"""The perception node with an IMU, and with another detector."""

import numpy as np
import pytest
from fastobj_predictor.msg import TrackedObjects
from geometry_msgs.msg import Vector3
from ros_samples import xyz
from sensor_msgs.msg import Imu

from fastobj_predictor.benchmarks.ros.feed import FRAME_ID, Feed
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages
from fastobj_predictor.simulation.rig_scene import FIRST_STAMP_NS, RigScene, RigSpec
from fastobj_predictor.simulation.scene import SceneSpec

LOB = SceneSpec(400, 300, fps=50, shutter=0.3, motion="thrower", radius=0.05, seed=3)


def started(rig, topic, kind, **parameters):
    rig.start("perception_node", skip_late=False, object_radius=LOB.radius, **parameters)
    feed, objects = Feed(rig), rig.listen("objects", TrackedObjects)
    publisher = rig.node.create_publisher(kind, topic, 100)
    feed.connect()
    rig.wait(publisher.get_subscription_count, "the subscription")
    rig.meet()
    objects.clear()
    return feed, objects, publisher


def test_an_imu_gives_metres_in_a_level_frame_at_the_camera(rig):
    scene, (feed, objects, imus) = RigScene(LOB, RigSpec("pan")), started(rig, "imu", Imu, imu_topic="imu")
    times = np.arange(-20, 111) / 100
    samples, shots = list(zip(times, *scene.mount.imu(times, np.random.default_rng(0)))), list(scene.frames(55))
    for frame, _ in shots:
        while (stamp_ns := FIRST_STAMP_NS + round(1e9 * samples[0][0])) <= frame.stamp_ns:
            rate, force = (Vector3(x=x, y=y, z=z) for x, y, z in samples.pop(0)[1:])
            head = messages.header_message(Header(stamp_ns, FRAME_ID))
            imus.publish(Imu(header=head, angular_velocity=rate, linear_acceleration=force))
        feed.describe(scene.camera)
        feed.ask(frame.image, frame.stamp_ns)
    rig.wait(lambda: len(objects) == len(shots), "the answers")
    errors = [
        np.linalg.norm(xyz(found.position) + scene.pose[:3, 3] - truth.position)
        for answer, (_, truths) in zip(objects, shots)
        for found, truth in zip(answer.objects, truths)
    ]
    assert len(errors) > 20 and np.median(errors) < 0.1
    assert objects[-1].header.frame_id == f"{rig.namespace[1:]}/camera_level"
    assert "either imu_topic or world_frame" in rig.set_parameters("perception_node", world_frame="odom").reason


def test_images_wait_for_a_slow_detectors_boxes_and_go_on_when_it_stops(rig):
    vision = pytest.importorskip("vision_msgs.msg")
    given = {"detections_topic": "boxes", "own_detector": False, "detections_wait": 0.5}
    feed, objects, boxes = started(rig, "boxes", vision.Detection2DArray, **given)
    shots = list(RigScene(LOB).frames(55))

    def detect(frame, truths):
        message = vision.Detection2DArray(header=messages.header_message(Header(frame.stamp_ns, FRAME_ID)))
        for truth in truths:
            box = vision.BoundingBox2D(size_x=2 * truth.radius, size_y=2 * truth.radius)
            box.center.position.x, box.center.position.y = truth.x + 0.5, truth.y + 0.5
            message.detections.append(vision.Detection2D(bbox=box))
        boxes.publish(message)

    detect(*shots[0])
    for index, (frame, _) in enumerate(shots):
        feed.send(frame.image, frame.stamp_ns)
        rig.pause(0.01)
        if index > 2 and index % 2:  # three images behind, and only every other one
            detect(*shots[index - 3])
    rig.wait(lambda: len(objects) == len(shots), "the answers")
    seen = [(o, t) for answer, (_, truths) in zip(objects, shots) for o, t in zip(answer.objects, truths) if o.seen]
    assert len(seen) > 12 and {found.id for found, _ in seen} == {1}
    assert np.median([np.hypot(found.x - truth.x, found.y - truth.y) for found, truth in seen]) < 1
    for step in range(1, 60):
        feed.send(frame.image, frame.stamp_ns + step * 20_000_000)
    rig.status(condition=lambda status: "boxes: it is silent" in status.message)
