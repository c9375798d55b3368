"""What the perception node publishes."""

import dataclasses
import math
import re
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from fastobj_predictor.msg import Intercepts
from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Path as PathMessage
from node_bench import EPOCH_NS, NODE, detections
from rcl_interfaces.srv import DescribeParameters
from ros_samples import xyz
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from fastobj_predictor import Pipeline, Settings
from fastobj_predictor.io.encodings import Decoder, stamp_ns
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages, reference
from fastobj_predictor.ros.diagnostics import HOLD_S, Diagnostics


def test_every_image_is_answered_as_the_library_answers_it(bench, clip):
    predictions, pipeline = bench.predictions, Pipeline(Settings())
    answers = bench.play(clip)
    expected = detections(pipeline.process(frame) for frame, _ in clip)
    assert len(expected) > 20
    assert detections(answers) == pytest.approx(expected, abs=1e-3)
    assert not any(answer.metric for answer in answers)
    for message, answer in zip(predictions, answers, strict=True):
        assert message.header == answer.header
        assert [path.id for path in message.paths] == [found.id for found in answer.objects]
    assert not any("libtorch" in part.path for part in psutil.Process(bench.process.pid).memory_maps())


def test_the_docs_list_the_nodes_topics_services_and_diagnostics(bench):
    page = (Path(__file__).parents[2] / "docs/nodes.md").read_text()
    section, node, namespace = page.split(f"## {NODE}")[1].split("\n## ")[0], bench.rig.node, bench.rig.namespace
    offered = [
        (name.removeprefix(f"{namespace}/").replace(f"{NODE}/", "~/"), types[0])
        for query in ("subscriber", "publisher", "service")
        for name, types in getattr(node, f"get_{query}_names_and_types_by_node")(NODE, namespace)
        if not types[0].startswith(("rcl_interfaces", "type_description_interfaces", "vision_msgs"))  # or optional
    ]
    assert set(re.findall(r"^\| `(\S+)` \| `(\w+/\w+/\w+)`", section, re.M)) == set(offered)
    assert [key for key in bench.rig.counts() if f"`{key}`" not in section] == []
    names = [field.name for group in reference.NODES[NODE] for field in dataclasses.fields(group)]
    described = bench.rig.call(f"{NODE}/describe_parameters", DescribeParameters, names=names).descriptors
    assert [descriptor.name for descriptor in described if descriptor.description] == names


def test_with_calibration_and_a_ball_every_topic_has_metres(bench, scene, clip):
    kinds = {
        "intercepts": Intercepts,
        "point": PointStamped,
        "path": PathMessage,
        "markers": MarkerArray,
        "debug_image": Image,
    }
    heard = {topic: bench.rig.listen(topic, kind) for topic, kind in kinds.items()}
    bench.calibrate(messages.info_message(Header(0, ""), scene.camera), ball="tennis", plane=[1, 0, 0, 0])
    answers = bench.play(clip)
    bench.rig.wait(lambda: answers[-1].header in [m.header for m in heard["debug_image"]], "the last image")
    errors = [
        min(math.dist(xyz(found.position), truth.position) for truth in truths)
        for answer, (_, truths) in zip(answers, clip)
        for found in answer.objects
        if found.seen
    ]
    assert np.median(errors) < 0.1
    crossings = [event for message in heard["intercepts"] for event in message.intercepts]
    assert crossings
    assert all(abs(event.position.x) < 1e-3 and stamp_ns(event.stamp) > EPOCH_NS for event in crossings)
    assert heard["point"]
    assert any(path.poses for path in heard["path"])
    assert {"ball", "intercept"} <= {marker.ns for message in heard["markers"] for marker in message.markers}
    assert max(np.any(Decoder().decode(m) != f.image, -1).sum() for m, (f, _) in zip(heard["debug_image"], clip)) > 100
    for subscription in list(bench.rig.node.subscriptions)[-len(kinds) :]:
        bench.rig.node.destroy_subscription(subscription)


def test_a_problem_is_reported_even_if_the_node_is_held_up_before_its_next_report(rig):
    diagnostics = Diagnostics(rig.node)
    rig.status("rig")
    diagnostics.warn("once", "it happened once")
    time.sleep(1.1 * HOLD_S)
    rig.status("rig", lambda status: status.message == "it happened once")
    rig.status("rig", lambda status: status.message == "OK")
