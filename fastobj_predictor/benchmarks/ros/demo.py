"""The camera player and the two nodes at work, watched from outside as a user's node would."""

import os
import statistics
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from sensor_msgs.msg import Image

from fastobj_predictor.benchmarks.ros.rig import START_S, Rig
from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.scoring import Scorer
from fastobj_predictor.io.encodings import Decoder
from fastobj_predictor.io.frames import DEFAULT_FPS
from fastobj_predictor.io.source import open_source
from fastobj_predictor.io.video import VideoWriter
from fastobj_predictor.io.wire import read_image
from fastobj_predictor.msg import Predictions
from fastobj_predictor.ros.messages import result_from

SIMULATED = {"frames": 300, "objects": 2}
BALL = "tennis"  # what the simulator throws
PLANE = "1,0,0,0.5"  # half a metre right of the camera's axis, which most throws cross
BACKLOG = 60  # images that may wait for the video's encoder
ENCODER_NICENESS = 10  # of its thread, so that making the video does not slow the nodes that it shows


def run(recording: Path | None, out: Path, ahead: Path) -> None:
    """Run the nodes until the footage ends. `debug_image` goes into `out`, and `future_image` into `ahead`."""
    source = open_source(recording) if recording else None
    # Counted, since a file may declare more frames than it holds.
    fps, frames = (source.fps, sum(1 for _ in source)) if source else (DEFAULT_FPS, SIMULATED["frames"])
    player: dict[str, Any] = {"source": str(recording)} if recording else SIMULATED
    with VideoWriter(out, fps, command="demo") as video, VideoWriter(ahead, fps, command="demo") as future:
        figures, arrivals = _watch(player, {} if recording else {"ball": BALL, "plane": PLANE}, video, future)

    rate_hz = (len(arrivals) - 1) * 1e9 / (arrivals[-1][0] - arrivals[0][0])
    latency_ms = statistics.median(age for _, age in arrivals) / 1e6
    print(f"\nRate            {rate_hz:.1f} Hz; {figures['frames']} of {frames} images answered")
    print(f"Latency         {figures['ms_p50']:.2f} ms in the pipeline; {latency_ms:.1f} ms since the stamp")
    print(f"Objects         {figures['flights']} followed")
    for name, seconds in (("near_px", 0.1), ("far_px", 0.3)):
        error = f"none: no object stayed in view for {seconds} s"
        if figures[name] is not None:
            yardstick = f"a constant-velocity Kalman filter has {figures[f'kalman_{name}']:.1f} px"
            error = f"{figures[name]:.1f} px from where it was seen {seconds} s later; {yardstick}"
        print(f"Forecast error  {error}")
    print(f"Video           {out}")
    print(f"Future frames   {ahead}")


def _watch(
    player: dict[str, Any], perception: dict[str, Any], video: VideoWriter, future: VideoWriter
) -> tuple[dict[str, Any], list[tuple[int, int]]]:
    """The Scorer's figures, and each answer's time of arrival and age since its image's stamp, in nanoseconds."""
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
    return scorer.summary()["figures"], arrivals
