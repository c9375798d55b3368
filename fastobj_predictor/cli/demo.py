"""`fastobj demo`: the real nodes on the simulator or on a video."""

import argparse
from pathlib import Path
from typing import Any

from fastobj_predictor.cli import options
from fastobj_predictor.cli.needs_ros import require_ros

SIMULATED = {"frames": 300, "objects": 2}
BALL = "tennis"  # what the simulator throws
PLANE = "1,0,0,0.5"  # half a metre right of the camera's axis, which most throws cross


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", type=Path, metavar="VIDEO", help="Or a bag. Default: the simulator.")
    parser.add_argument("--out", type=Path, default=Path("out/demo.mp4"), metavar="F.mp4", help="Default: %(default)s.")


def run(args: argparse.Namespace) -> None:
    require_ros()
    from fastobj_predictor.benchmarks.ros.demo import watch
    from fastobj_predictor.io.frames import DEFAULT_FPS
    from fastobj_predictor.io.source import open_source
    from fastobj_predictor.io.video import VideoWriter

    ahead = args.out.with_name(f"{args.out.stem}_future{args.out.suffix}")
    options.check_distinct([args.input], [args.out, ahead])
    source = open_source(args.input) if args.input else None
    # Counted, since a file may declare more frames than it holds.
    fps, frames = (source.fps, sum(1 for _ in source)) if source else (DEFAULT_FPS, SIMULATED["frames"])
    player: dict[str, Any] = {"source": str(args.input)} if args.input else SIMULATED
    with VideoWriter(args.out, fps, command="demo") as video, VideoWriter(ahead, fps, command="demo") as future:
        watched = watch(player, {} if args.input else {"ball": BALL, "plane": PLANE}, video, future)

    figures = watched.figures
    print(f"\nRate            {watched.rate_hz:.1f} Hz; {figures['frames']} of {frames} images answered")
    print(f"Latency         {figures['ms_p50']:.2f} ms in the pipeline; {watched.latency_ms:.1f} ms since the stamp")
    print(f"Objects         {figures['flights']} followed")
    for name, seconds in (("near_px", 0.1), ("far_px", 0.3)):
        error = f"none: no object stayed in view for {seconds} s"
        if figures[name] is not None:
            yardstick = f"a constant-velocity Kalman filter has {figures[f'kalman_{name}']:.1f} px"
            error = f"{figures[name]:.1f} px from where it was seen {seconds} s later; {yardstick}"
        print(f"Forecast error  {error}")
    print(f"Video           {args.out}")
    print(f"Future frames   {ahead}")
