"""Image to `predictions` through DDS: the perception node beside an empty one, on the same pictures."""

import itertools
import subprocess
import time
from dataclasses import dataclass

import numpy as np
import psutil

from fastobj_predictor.io.wire import NS_PER_S
from fastobj_predictor.ros.harness import empty_node
from fastobj_predictor.ros.harness.feed import Feed
from fastobj_predictor.ros.harness.rig import Rig
from fastobj_predictor.simulation.scene import Scene

TURN_FRAMES = 100  # the nodes take turns on these, so that a busy moment of the machine falls on both alike
IDLE_S = 1.0
MB = 1e6


@dataclass(frozen=True)
class Latency:
    """One camera's figures."""

    answered: float  # share of the images
    median_ms: float
    p99_ms: float
    empty_median_ms: float
    ready_s: float  # from the start of the process to its first answer
    memory_mb: float  # resident at the end, the shared-memory segments that it has touched included
    idle_cpu: float  # share of a core while no image comes


def measure(scene: Scene, reliable: bool, turns: int) -> Latency:
    """Play a calibrated scene at its own rate, whether or not the answers keep up."""
    images = [frame.image for frame, _ in scene.frames(TURN_FRAMES)]
    period_ns = round(NS_PER_S / scene.spec.fps)
    with Rig() as rig:
        ours, empty = Feed(rig, "", reliable), Feed(rig, "empty/", reliable)
        remap = ["image:=empty/image", "predictions:=empty/predictions"]
        rig.start(["-m", empty_node.__name__], remap, reliable=reliable)
        empty.connect()
        started = time.perf_counter()
        node = psutil.Process(
            rig.start("perception_node", log=subprocess.DEVNULL, object_radius=scene.object_radius).pid
        )
        ours.connect()
        ready_s = time.perf_counter() - started

        for turn, feed in itertools.product(range(turns), (ours, empty)):
            began = time.perf_counter()
            for index, image in enumerate(images):
                feed.describe(scene.camera)
                feed.send(image, (1 + turn * TURN_FRAMES + index) * period_ns)
                rig.pause(began + (index + 1) * period_ns / NS_PER_S - time.perf_counter())
        node.cpu_percent()
        rig.pause(IDLE_S)
        times, floor = (list(feed.latencies_ms.values()) or [np.inf] for feed in (ours, empty))
        median, p99 = np.percentile(times, [50, 99])
        answered, memory = len(ours.latencies_ms) / (turns * TURN_FRAMES), node.memory_info().rss / MB
        return Latency(answered, median, p99, float(np.median(floor)), ready_s, memory, node.cpu_percent() / 100)
