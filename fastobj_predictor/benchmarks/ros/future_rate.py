"""Whether future_frames_node keeps up with a camera, and what it costs perception."""

import statistics
import subprocess

import psutil
from sensor_msgs.msg import Image

from fastobj_predictor.benchmarks.report import Row
from fastobj_predictor.benchmarks.ros.feed import Feed
from fastobj_predictor.benchmarks.ros.rig import START_S, Rig
from fastobj_predictor.simulation.scene import Scene, SceneSpec

FRAMES, TURNS = 100, 5
SETTLE_S = 0.5


def measure() -> list[Row]:
    """Play a scene at its own rate: to perception alone, and then with future frames beside it."""
    scene = Scene(SceneSpec(1280, 720, 50.0, objects=2))
    images = [frame.image for frame, _ in scene.frames(FRAMES)] * TURNS
    with Rig() as rig:
        feed, painted = Feed(rig), list[None]()
        rig.node.create_subscription(Image, "future_image", lambda _: painted.append(None), 100, raw=True)
        rig.start("perception_node", log=subprocess.DEVNULL)

        def play(title: str) -> Row:
            feed.connect()
            rig.pause(SETTLE_S)
            painted.clear()
            rate = feed.play(images, scene.spec.fps)
            rig.pause(SETTLE_S)
            answers = list(feed.latencies_ms.values())
            return {
                "Nodes": title,
                "Images": f"{len(images)} at {rate:.1f} Hz",
                "Predictions": len(answers),
                "Their latency, ms": f"{statistics.median(answers or [float('inf')]):.2f}",
                "Future frames": len(painted),
            }

        alone = play("perception")
        node = psutil.Process(rig.start("future_frames_node", log=subprocess.DEVNULL).pid)
        rig.wait(lambda: rig.node.count_subscribers(f"{rig.namespace}/image") > 1, "future_frames_node", START_S)
        before = sum(node.cpu_times()[:2])
        both = play("and future frames")
        return [alone, both | {"CPU ms for each": f"{1e3 * (sum(node.cpu_times()[:2]) - before) / len(images):.1f}"}]
