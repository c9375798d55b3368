"""The example in docs/catcher.md, run as it stands."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from fastobj_predictor.msg import Intercepts
from geometry_msgs.msg import PointStamped
from ros_samples import xyz
from scipy.spatial.transform import Rotation

from fastobj_predictor.benchmarks.ros.feed import FRAME_ID, Feed
from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages
from fastobj_predictor.simulation.scene import Scene, SceneSpec

PAGE = (Path(__file__).parents[2] / "docs/catcher.md").read_text()
RIM = (0, 0, 1, 0.75)
START_NS = 10**18


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.S)


def stated_pose():
    height, *angles = map(float, re.search(r"--z (\S+) --roll (\S+) --pitch (\S+) --yaw (\S+)", PAGE).groups())
    pose = np.eye(4)
    pose[:3, :3], pose[2, 3] = Rotation.from_euler("xyz", angles).as_matrix(), height
    return pose


def seconds(stamp):
    return (stamp_ns(stamp) - START_NS) / 1e9


@pytest.mark.parametrize("file, frame_id", [(0, "base"), (1, FRAME_ID)], ids=["world_frame", "gravity"])
def test_the_basket_is_sent_to_where_and_when_each_ball_falls_in(rig, tmp_path, file, frame_id):
    scene = Scene(SceneSpec(motion="thrower"))
    assert np.allclose(stated_pose(), scene.pose, atol=1e-3)
    if frame_id != FRAME_ID:
        mount = pytest.importorskip("tf2_ros").StaticTransformBroadcaster(rig.node)
        mount.sendTransform(messages.transform_message(Header(0, FRAME_ID), frame_id, stated_pose()))
    (code,) = blocks("python")
    assert len(code.splitlines()) <= 30
    (tmp_path / "catcher.py").write_text(code)
    rig.start([str(tmp_path / "catcher.py")], log=subprocess.DEVNULL)
    rig.start("perception_node", **yaml.safe_load(blocks("yaml")[file])["/**"]["ros__parameters"])
    feed, goals = Feed(rig), rig.listen("basket_goal", PointStamped)
    rig.wait(lambda: rig.node.count_subscribers("intercepts"), "the catcher")
    answers, flights = rig.listen("intercepts", Intercepts), {}
    feed.connect()

    for frame, truths in scene.frames(170):  # three throws
        feed.describe(scene.camera)
        feed.ask(frame.image, START_NS + frame.stamp_ns)
        flights |= {truth.id: truth.flight for truth in truths}

    crossings = np.array([scene.crossing(flight, RIM) for flight in flights.values()])
    offered = [seconds(answer.header.stamp) for answer in answers if any(hit.free for hit in answer.intercepts)]
    assert not [t for t in offered for flight in flights.values() if flight.start_s <= t < flight.release_s]
    assert {goal.header.frame_id for goal in goals} == {frame_id}
    told = np.array([(seconds(goal.header.stamp), *xyz(goal.point)) for goal in goals])
    if frame_id == FRAME_ID:
        told[:, 1:] = scene.in_world(told[:, 1:])
    throws = np.abs(told[:, :1] - crossings[:, 0]).argmin(1)
    misses = told - crossings[throws]
    assert set(throws) == {0, 1, 2}
    assert np.median(np.abs(misses[:, 0])) < 0.01
    assert np.median(np.linalg.norm(misses[:, 1:], axis=1)) < 0.15  # the basket's opening
    assert all(np.linalg.norm(misses[throws == throw][-1, 1:]) < 0.1 for throw in range(3))
