"""Whether the node keeps up with a stereo pair."""

import subprocess
import time

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from fastobj_predictor.benchmarks.options import PairOptions
from fastobj_predictor.benchmarks.report import Row, print_table
from fastobj_predictor.benchmarks.ros.feed import FRAME_ID, Feed
from fastobj_predictor.benchmarks.ros.rig import Rig
from fastobj_predictor.io.wire import NS_PER_S, Header
from fastobj_predictor.ros import messages
from fastobj_predictor.simulation.rig_scene import BASELINE_M, RigScene, RigSpec
from fastobj_predictor.simulation.scene import SceneSpec

LEAST_SHARE = 0.97  # of the pairs: answered, and with both images used
LAP_S, LAST_ANSWER_S = 4.0, 0.3  # the footage is played to and fro, so that a moving camera's has no cut
SHUTTER = 0.35


def run(options: PairOptions) -> int:
    """Play lobs at their own rate, whether or not the answers keep up. The cameras' own work is on the same cores."""
    spec = SceneSpec(options.width, options.height, options.fps, shutter=SHUTTER, motion="thrower")
    scene, count = RigScene(spec, RigSpec(options.mount, "stereo")), round(options.seconds * options.fps)
    lap = [(frame.image, frame.others[0].image) for frame, _ in scene.frames(min(round(LAP_S * spec.fps), count))]
    lap += lap[-2:0:-1]
    info = messages.info_message(Header(0, FRAME_ID), scene.camera)
    info.p[3] = -scene.camera.fx * BASELINE_M
    with Rig() as rig:
        rig.start("perception_node", log=subprocess.DEVNULL, further_topics="right/image")
        feed, rights = Feed(rig), rig.node.create_publisher(Image, "right/image", 10)
        infos = rig.node.create_publisher(CameraInfo, "right/camera_info", 1)
        feed.connect()
        rig.wait(lambda: rights.get_subscription_count() and infos.get_subscription_count(), "the subscriptions")
        feed.describe(scene.camera)
        infos.publish(info)
        rig.meet()
        began = time.perf_counter()
        for index in range(count):
            (left, right), stamp_ns = lap[index % len(lap)], round((1 + index / spec.fps) * NS_PER_S)
            feed.send(left, stamp_ns)
            rights.publish(messages.image_message(Header(stamp_ns, FRAME_ID), right))
            rig.pause(began + (index + 1) / spec.fps - time.perf_counter())
        rate = count / (time.perf_counter() - began)
        rig.pause(LAST_ANSWER_S)
        paired = int(rig.counts()[f"used {rig.namespace}/right/image"]) / count
    times, answered = list(feed.latencies_ms.values()) or [np.inf], len(feed.latencies_ms) / count
    row: Row = {"images": f"2 x {spec.width}x{spec.height}", "mount": options.mount, "Hz": f"{rate:.1f}"}
    row |= {"answered": f"{answered:.1%}", "with both": f"{paired:.1%}"}
    row |= {"median ms": f"{np.median(times):.2f}", "p99 ms": f"{np.percentile(times, 99):.2f}"}
    print_table("The left image to `predictions`", [row])
    held = min(answered, paired, rate / spec.fps) >= LEAST_SHARE
    print(f"The mark of {LEAST_SHARE:.0%} {'holds' if held else 'is missed'}.")
    return int(not held)
