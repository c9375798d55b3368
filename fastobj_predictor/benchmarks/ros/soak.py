"""Many frames through one perception node, as fast as it answers, with faults mixed in."""

import itertools
import signal
import subprocess
import time
from collections.abc import Callable

import numpy as np
from sensor_msgs.msg import Image as ImageMessage
from std_srvs.srv import Trigger
from tqdm import tqdm

from fastobj_predictor.benchmarks.options import SoakOptions
from fastobj_predictor.benchmarks.report import Row, print_table
from fastobj_predictor.benchmarks.ros import empty_node
from fastobj_predictor.benchmarks.ros.feed import Feed
from fastobj_predictor.benchmarks.ros.latency import memory_mb
from fastobj_predictor.benchmarks.ros.rig import Rig
from fastobj_predictor.errors import InputError
from fastobj_predictor.io.wire import NS_PER_S
from fastobj_predictor.ros.image_input import SILENCE_S
from fastobj_predictor.ros.image_subscription import DEPTH_SKIPPING
from fastobj_predictor.simulation.scene import Scene, SceneSpec
from fastobj_predictor.support.arrays import Image

CLIP_FRAMES = 300  # rendering is slower than the node, so one clip is played again and again
FAULT_FRAMES = 30
FLOOD_FRAMES = 40  # more than the 32 MiB of a camera's shared memory holds
FLOOD_TRIES, FLOOD_S = 20, 0.8
LAPS = 10  # each has every fault; the first fills the node's buffers, and is left out of the comparison
MEMORY_GROWTH, LATENCY_GROWTH = 0.05, 0.15


class _Soak:
    def __init__(self, rig: Rig) -> None:
        self.rig, self.scene = rig, Scene(SceneSpec(objects=2, people=1))
        self.clip = itertools.cycle([frame.image for frame, _ in self.scene.frames(CLIP_FRAMES)])
        self.stamp_ns, self.period_ns = 10**18, round(NS_PER_S / self.scene.spec.fps)
        self.rng, self.reliable = np.random.default_rng(0), True
        self.node = self.start()
        self.feed = Feed(rig)
        self.feed.connect()

    def start(self, *remap: str) -> "subprocess.Popen[bytes]":
        return self.rig.start("perception_node", remap, object_radius=self.scene.object_radius, plane="1,0,0,0")

    def beside_fresh(self, name: str, frames: int) -> float:
        """A machine's speed wanders by more than any drift that matters, so a new node is the yardstick."""
        topics = (f"{topic}:={name}/{topic}" for topic in ("image", "camera_info", "predictions"))
        node, fresh, pairs = self.start(f"__node:={name}", *topics), Feed(self.rig, f"{name}/", self.reliable), []
        fresh.connect()
        self.feed.connect()  # so that both begin with no background
        for image in itertools.islice(self.clip, 2 * frames):
            self.stamp_ns += self.period_ns
            for feed in (self.feed, fresh):
                feed.describe(self.scene.camera)
            pairs.append([feed.ask(image, self.stamp_ns) for feed in (self.feed, fresh)])
        self.rig.stop(node)
        old, new = np.median(pairs[frames:], 0)
        return float(old / new)

    def step(self, change: Callable[[Image], Image] = lambda image: image) -> float:
        self.stamp_ns += self.period_ns
        self.feed.describe(self.scene.camera)
        return self.feed.ask(change(next(self.clip)), self.stamp_ns)

    def play(self, change: Callable[[Image], Image] = lambda image: image) -> None:
        for _ in range(FAULT_FRAMES):
            self.step(change)

    def bad_messages(self) -> None:
        for encoding in ("bgr8", "16UC1", ""):
            self.feed.send_message(ImageMessage(height=480, width=640, step=1920, encoding=encoding))

    def bad_stamps(self) -> None:
        self.feed.send(next(self.clip), self.stamp_ns - 1)
        for jump_s in (-60, 3600):
            self.stamp_ns += jump_s * NS_PER_S
            self.play()

    def other_images(self) -> None:
        self.play(lambda image: image[::2, ::2, 1])
        self.play(lambda image: self.rng.integers(0, 256, image.shape, np.uint8))

    def flood(self) -> None:
        """It fills the node's queue, and brings all of the camera's shared memory into the node's resident size.

        DDS throws a flood away if the node was frozen while it held a lock, or for a second. It is then sent again.
        """
        for _ in range(FLOOD_TRIES):
            skipped, began = int(self.rig.counts()["skipped"]), time.monotonic()
            self.node.send_signal(signal.SIGSTOP)
            for _ in range(FLOOD_FRAMES):
                self.stamp_ns += self.period_ns
                self.feed.send(next(self.clip), self.stamp_ns)
            self.node.send_signal(signal.SIGCONT)
            quick = time.monotonic() - began < FLOOD_S
            self.feed.connect()  # best-effort images are still lost for a moment
            if quick and int(self.rig.counts()["skipped"]) >= skipped + DEPTH_SKIPPING - 1:
                return
        raise InputError(f"none of {FLOOD_TRIES} floods of images reached the node: the machine is too busy")

    def camera_restart(self) -> None:
        self.rig.pause(SILENCE_S + 1)
        self.reliable = not self.reliable
        self.feed.change_reliability(self.reliable)

    def stalled_consumer(self) -> None:
        consumer = self.rig.start(["-m", empty_node.__name__], ["image:=debug_image", "predictions:=unused"])
        self.rig.wait(lambda: self.rig.node.count_subscribers("debug_image"), "the consumer")
        self.play()
        consumer.send_signal(signal.SIGSTOP)
        self.play()
        self.rig.stop(consumer)

    def commands(self) -> None:
        for values in ({"horizon": 1.0}, {"model": "missing"}, {"horizon": -1.0}, {"horizon": 0.5}):
            self.rig.set_parameters("perception_node", **values)
            self.play()
        self.rig.call("perception_node/reset", Trigger)


FAULTS = (
    _Soak.bad_messages,
    _Soak.bad_stamps,
    _Soak.other_images,
    _Soak.flood,
    _Soak.camera_restart,
    _Soak.stalled_consumer,
    _Soak.commands,
)


def run(options: SoakOptions) -> int:
    """Each healthy frame must be answered. Raises InputError if the node fails."""
    rows, over_fresh, sizes = list[Row](), [], []
    stretch = -(-options.frames // (LAPS * len(FAULTS)))
    with Rig() as rig, tqdm(total=stretch * LAPS * len(FAULTS), unit="frame", disable=None) as bar:
        soak = _Soak(rig)
        for lap in range(1, LAPS + 1):
            times: list[float] = []
            for fault in FAULTS:
                fault(soak)
                times += [soak.step() for _ in range(stretch)]
                soak.feed.forget()
                bar.update(stretch)
            over_fresh.append(soak.beside_fresh(f"fresh{lap}", min(stretch, CLIP_FRAMES)))
            sizes.append(memory_mb(soak.node.pid))
            rows.append(
                {"frames": lap * len(times), "median ms": f"{np.median(times):.2f}"}
                | {"over a fresh node": f"{over_fresh[-1]:.2f}"}
                | {name: f"{size:.1f}" for name, size in zip(("memory MB", "private MB"), sizes[-1])}
            )
        if failed := rig.counts().get("failed"):
            raise InputError(f"{failed} images raised an unexpected exception in the node")
    print_table("Image to `predictions`, 640x480; every fault comes once in each row", rows)
    memory = np.divide(sizes[1:], sizes[1]).max() - 1
    latency = np.median(over_fresh[-3:]) / np.median(over_fresh[1:4]) - 1
    steady = memory <= MEMORY_GROWTH and latency <= LATENCY_GROWTH
    print(f"{'Steady' if steady else 'NOT steady'}: memory {memory:+.1%}, latency {latency:+.1%}, and no crash")
    return 0 if steady else 1
