"""Image to `predictions` through DDS: the perception node beside an empty one, on the same images."""

import itertools
import subprocess
import time
from dataclasses import dataclass

import numpy as np
import psutil

from fastobj_predictor.benchmarks.ros import empty_node
from fastobj_predictor.benchmarks.ros.feed import Feed
from fastobj_predictor.benchmarks.ros.rig import Rig
from fastobj_predictor.io.wire import NS_PER_S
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
    empty_ms: float  # medians too
    tuned_empty_ms: float  # with the perception node's settings of the allocator
    ready_s: float  # from the start of the process to its first answer
    memory_mb: float  # resident at the end
    private_mb: float  # the same without the libraries' code and DDS's shared memory
    idle_cpu: float  # share of a core while no image comes


def measure(scene: Scene, reliable: bool, turns: int) -> Latency:
    """Play a calibrated scene at its own rate, whether or not the answers keep up."""
    images = [frame.image for frame, _ in scene.frames(TURN_FRAMES)]
    period_ns = round(NS_PER_S / scene.spec.fps)
    with Rig() as rig:
        ours, empty, tuned = feeds = [Feed(rig, prefix, reliable) for prefix in ("", "empty/", "tuned/")]
        for name, feed in (("empty", empty), ("tuned", tuned)):
            remap = [f"image:={name}/image", f"predictions:={name}/predictions", f"__node:={name}"]
            rig.start(["-m", empty_node.__name__], remap, reliable=reliable, tuned=feed is tuned)
            feed.connect()
        started = time.perf_counter()
        node = psutil.Process(
            rig.start("perception_node", log=subprocess.DEVNULL, object_radius=scene.object_radius).pid
        )
        ours.connect()
        ready_s = time.perf_counter() - started

        for turn, feed in itertools.product(range(turns), feeds):
            began = time.perf_counter()
            for index, image in enumerate(images):
                feed.send(image, (1 + turn * TURN_FRAMES + index) * period_ns)
                feed.describe(scene.camera)  # after the image, as image_transport does
                rig.pause(began + (index + 1) * period_ns / NS_PER_S - time.perf_counter())
        node.cpu_percent()
        rig.pause(IDLE_S)
        times = [list(feed.latencies_ms.values()) or [np.inf] for feed in feeds]
        return Latency(
            answered=len(ours.latencies_ms) / (turns * TURN_FRAMES),
            median_ms=np.median(times[0]),
            p99_ms=np.percentile(times[0], 99),
            empty_ms=np.median(times[1]),
            tuned_empty_ms=np.median(times[2]),
            ready_s=ready_s,
            idle_cpu=node.cpu_percent() / 100,
            memory_mb=node.memory_info().rss / MB,
            private_mb=(node.memory_info().rss - node.memory_info().shared) / MB,
        )
