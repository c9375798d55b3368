"""What happens to the node's process, and to those around it."""

import shutil
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from fastobj_predictor.msg import TrackedObjects
from sensor_msgs.msg import CompressedImage

from fastobj_predictor.benchmarks.ros import empty_node
from fastobj_predictor.benchmarks.ros.feed import Feed
from fastobj_predictor.benchmarks.ros.rig import START_S
from fastobj_predictor.io.model_folder import SHIPPED
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages


@pytest.mark.parametrize(("content", "words"), [(b"cut short", "encoder.npz is damaged"), (None, "has no encoder.npz")])
def test_a_damaged_model_gets_one_line_an_error_on_diagnostics_and_a_failing_exit(rig, tmp_path, content, words):
    model = shutil.copytree(SHIPPED / "default", tmp_path / "model")
    (model / "encoder.npz").unlink()
    if content:
        (model / "encoder.npz").write_bytes(content)
    node = rig.start("perception_node", log=subprocess.PIPE, model=str(model))
    status = rig.status(seconds=START_S)
    assert status.level == DiagnosticStatus.ERROR
    assert words in status.message
    (line,) = node.communicate(timeout=20)[1].decode().splitlines()
    assert words in line
    assert node.returncode == 1


@pytest.mark.parametrize("moment", ["rclpy", "llvmlite", "cv2"])
def test_ctrl_c_during_the_start_is_quiet(rig, moment):
    node = rig.start("perception_node", log=subprocess.PIPE)
    maps = Path(f"/proc/{node.pid}/maps")
    rig.wait(lambda: f"/{moment}/" in maps.read_text(), f"the import of {moment}")
    assert rig.stop(node) == 0
    assert b"Traceback" not in node.communicate()[1]


def test_a_stalled_consumer_and_a_killed_node_hold_nothing_up(rig, clip):
    consumer = rig.start(["-m", empty_node.__name__], ["image:=debug_image", "predictions:=unused"])
    node, feed = rig.start("perception_node"), Feed(rig)
    feed.connect()
    rig.wait(lambda: rig.node.count_subscribers("debug_image"), "the consumer")
    consumer.send_signal(signal.SIGSTOP)
    for frame, _ in clip:  # more images than the node's shared memory holds
        feed.ask(frame.image, frame.stamp_ns + 1)
    rig.kill(node)
    node = rig.start("perception_node", log=subprocess.PIPE)
    feed.connect()
    for frame, _ in clip[:5]:
        feed.send(frame.image, frame.stamp_ns + 1)
    assert rig.stop(node) == 0
    assert b"Traceback" not in node.communicate()[1]


def test_a_camera_that_only_publishes_compressed_images_is_found(rig, clip):
    rig.start("perception_node", ["image:=cam/image_raw"], skip_late=False)
    camera = rig.node.create_publisher(CompressedImage, "cam/image_raw/compressed", 50)
    answers = rig.listen("objects", TrackedObjects)
    rig.wait(camera.get_subscription_count, "the node", START_S)
    rig.meet()
    for sent, (frame, _) in enumerate(clip[:25], 1):
        header = messages.header_message(Header(frame.stamp_ns, "camera"))
        data = cv2.imencode(".jpg", frame.image)[1].tobytes()
        camera.publish(CompressedImage(header=header, format="rgb8; jpeg compressed bgr8", data=data))
        rig.wait(lambda sent=sent: len(answers) == sent, "its answer")
    errors = [
        min(np.hypot(found.x - truth.x, found.y - truth.y) for truth in truths)
        for answer, (_, truths) in zip(answers, clip)
        for found in answer.objects
        if found.seen
    ]
    assert len(errors) > 10
    assert np.median(errors) < 2
