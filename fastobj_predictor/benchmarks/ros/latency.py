"""Image to `predictions` through DDS: the perception node beside an empty one, on the same images."""

import itertools
import subprocess
import time

import numpy as np
import psutil

from fastobj_predictor.benchmarks.report import Row
from fastobj_predictor.benchmarks.ros import empty_node
from fastobj_predictor.benchmarks.ros.feed import Feed
from fastobj_predictor.benchmarks.ros.rig import Rig
from fastobj_predictor.simulation.scene import Scene

TURN_FRAMES = 100  # the nodes take turns on these, so that a busy moment of the machine falls on both alike
IDLE_S = 1.0


def measure(scene: Scene, reliable: bool, seconds: float) -> Row:
    """Play a calibrated scene at its own rate, whether or not the answers keep up."""
    images = [frame.image for frame, _ in scene.frames(TURN_FRAMES)]
    turns = max(round(seconds * scene.spec.fps / TURN_FRAMES), 1)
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
            feed.play(images, scene.spec.fps, 1 + turn * TURN_FRAMES, scene.camera)
        node.cpu_percent()
        rig.pause(IDLE_S)
        times = [list(feed.latencies_ms.values()) or [np.inf] for feed in feeds]
        (median_ms, empty_ms, tuned_ms), (resident, private) = map(np.median, times), memory_mb(node.pid)
        return {
            "Hz": f"{scene.spec.fps:g}",
            "objects": scene.spec.objects,
            "camera": "reliable" if reliable else "best-effort",
            "answered": f"{len(ours.latencies_ms) / (turns * TURN_FRAMES):.1%}",
            "median ms": f"{median_ms:.2f}",
            "p99 ms": f"{np.percentile(times[0], 99):.2f}",
            "empty node ms": f"{empty_ms:.2f}",
            "ratio": f"{median_ms / empty_ms:.2f}",
            "tuned empty ms": f"{tuned_ms:.2f}",  # with the perception node's settings of the allocator
            "ready s": f"{ready_s:.1f}",  # from the start of the process to its first answer
            "memory MB": f"{resident:.0f}",
            "private MB": f"{private:.0f}",
            "idle CPU": f"{node.cpu_percent() / 100:.0%}",  # of a core, while no image comes
        }


def memory_mb(pid: int) -> tuple[float, float]:
    """A process's resident size, and the private part of it: without the libraries' code and DDS's shared memory."""
    memory = psutil.Process(pid).memory_info()
    return memory.rss / 1e6, (memory.rss - memory.shared) / 1e6
