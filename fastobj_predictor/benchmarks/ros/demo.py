"""The camera player and the two nodes at work, watched from outside as a user's node would."""

import os
import statistics
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from sensor_msgs.msg import Image

from fastobj_predictor.benchmarks.ros.rig import START_S, Rig
from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.scoring import Scorer
from fastobj_predictor.io.encodings import Decoder
from fastobj_predictor.io.video import VideoWriter
from fastobj_predictor.io.wire import read_image
from fastobj_predictor.msg import Predictions
from fastobj_predictor.ros.messages import result_from

BACKLOG = 60  # images that may wait for the video's encoder
ENCODER_NICENESS = 10  # of its thread, so that making the video does not slow the nodes that it shows


@dataclass(frozen=True)
class Watched:
    """What came out of the node."""

    rate_hz: float
    latency_ms: float  # the median, from an image's stamp to the arrival of its predictions
    figures: dict[str, Any]  # the Scorer's


def watch(player: dict[str, Any], perception: dict[str, Any], video: VideoWriter, future: VideoWriter) -> Watched:
    """Run the nodes with these parameters until the footage ends. Write `debug_image` and `future_image` as videos."""
    scorer, decoder = Scorer(), Decoder()
    arrivals: list[tuple[int, int]] = []
    writing: deque[Future[None]] = deque()
    with Rig() as rig, ThreadPoolExecutor(1, initializer=os.nice, initargs=(ENCODER_NICENESS,)) as encoder:

        def on_predictions(message: Predictions) -> None:
            now_ns, result = time.time_ns(), result_from(message)
            arrivals.append((now_ns, now_ns - result.stamp_ns))
            scorer.add(result)

        def on_image(writer: VideoWriter, data: bytes) -> None:
            header, fields = read_image(data, compressed=False)
            writing.append(encoder.submit(writer.write, decoder.decode(fields), header.stamp_ns))
            while writing and (writing[0].done() or len(writing) > BACKLOG):
                writing.popleft().result()

        rig.node.create_subscription(Predictions, "predictions", on_predictions, BACKLOG)
        for topic, writer in (("debug_image", video), ("future_image", future)):
            rig.node.create_subscription(Image, topic, partial(on_image, writer), BACKLOG, raw=True)
        rig.start("perception_node", **perception)
        rig.start("future_frames_node")
        # What is published before this process has been discovered is lost, and a short video is soon over.
        for name in ("perception_node", "future_frames_node"):
            rig.status(name, seconds=START_S)
        camera = rig.start("camera_player", subscribers=2, **player)
        rig.wait(lambda: camera.poll() == 0, "the end of the footage", float("inf"))
        for written in writing:
            written.result()
    if len(arrivals) < 2:
        raise InputError(f"the node answered {len(arrivals)} images, which is too few to show anything")
    rate_hz = (len(arrivals) - 1) * 1e9 / (arrivals[-1][0] - arrivals[0][0])
    return Watched(rate_hz, statistics.median(age for _, age in arrivals) / 1e6, scorer.summary()["figures"])
