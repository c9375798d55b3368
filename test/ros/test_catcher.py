"""The example in docs/catcher.md, run as it stands."""

import re
import subprocess
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PointStamped
from ros_samples import xyz

from fastobj_predictor.benchmarks.ros.feed import Feed
from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.simulation.scene import Scene

PLANE_X = 0.5
START_NS = 10**18


def test_the_catcher_is_sent_to_where_and_when_the_ball_crosses(rig, tmp_path):
    code = re.search("```python\n(.*?)```", (Path(__file__).parents[2] / "docs/catcher.md").read_text(), re.S)[1]
    assert len(code.splitlines()) <= 30
    (tmp_path / "catcher.py").write_text(code)
    rig.start([str(tmp_path / "catcher.py")], log=subprocess.DEVNULL)
    rig.start("perception_node", ball="tennis", plane=[1.0, 0.0, 0.0, PLANE_X])
    scene, feed, goals = Scene(), Feed(rig), rig.listen("net_goal", PointStamped)
    rig.wait(lambda: rig.node.count_subscribers("intercepts"), "the catcher")
    feed.connect()

    crossings, last = [], {}
    for frame, truths in scene.frames(150):
        feed.describe(scene.camera)
        feed.ask(frame.image, START_NS + frame.stamp_ns)
        for truth in truths:
            now = np.array([frame.stamp_ns / 1e9, *truth.position])
            before, last[truth.id] = last.get(truth.id, now), now
            if (before[1] - PLANE_X) * (now[1] - PLANE_X) < 0:
                crossings.append(before + (now - before) * (PLANE_X - before[1]) / (now[1] - before[1]))

    told = np.array([((stamp_ns(goal.header.stamp) - START_NS) / 1e9, *xyz(goal.point)) for goal in goals])
    misses = np.array([min(goal - np.array(crossings), key=lambda miss: abs(miss[0])) for goal in told])
    assert len(misses) >= 3
    assert np.median(np.abs(misses[:, 0])) < 0.01
    assert np.median(np.linalg.norm(misses[:, 1:], axis=1)) < 0.15  # the net's opening
