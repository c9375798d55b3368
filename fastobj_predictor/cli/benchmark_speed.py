"""`fastobj benchmark speed`: each stage's time and, where ROS is present, the node's latency."""

import argparse
import itertools
from dataclasses import dataclass

from fastobj_predictor.cli import options
from fastobj_predictor.cli.needs_ros import require_ros
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import check_fields, setting

USUAL = ((640, 480), (1280, 720), (1920, 1080)), (1,)
FULL = ((320, 240), *USUAL[0], (3840, 2160)), (0, 1, 4, 16)
NODE_CAMERA = (1280, 720, 50.0)


@dataclass(frozen=True)
class Options:
    """What to measure."""

    full: bool = setting(False, "Time the stages from 320x240 to 4K, with 0, 1, 4 and 16 objects.")
    stages: bool = setting(True, "Time the pipeline's stages.")
    node: bool = setting(True, "Time the node, at 1280x720 and 50 Hz.")
    frames: int = setting(60, "Frames for each row of stage times.", limits=(10, 300))
    seconds: int = setting(10, "How long each camera feeds each node.", limits=(2, 600))
    objects: int = setting(1, "How many balls the node is shown at once.", limits=(0, 32))
    seed: int = setting(0, "Chooses the simulated room.", limits=(0, 2**31 - 1))

    def __post_init__(self) -> None:
        check_fields(self)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_fields(parser, Options)


def run(args: argparse.Namespace) -> None:
    chosen = Options(**options.given_fields(args, Options))
    if chosen.stages:
        _stages(chosen)
    if chosen.node:
        try:
            require_ros()
        except InputError as error:
            print(f"The node is not timed: {error}")
        else:
            _node(chosen)


def _stages(chosen: Options) -> None:
    from fastobj_predictor.evaluation.stage_times import measure
    from fastobj_predictor.simulation.scene import Scene, SceneSpec

    rows = []
    for (width, height), objects in itertools.product(*(FULL if chosen.full else USUAL)):
        times = measure(Scene(SceneSpec(width, height, objects=objects, seed=chosen.seed)), chosen.frames)
        figures = {"median": times.median, "p99": times.p99, **times.stages}
        figures |= {"read once": times.read_once, "OpenCV recipe": times.opencv}
        rows.append({"picture": f"{width}x{height}", "objects": objects} | {k: f"{v:.2f}" for k, v in figures.items()})
    print_table("Milliseconds a frame, from the decoded picture to the forecasts", rows)


def _node(chosen: Options) -> None:
    from fastobj_predictor.ros.harness.latency import TURN_FRAMES, measure
    from fastobj_predictor.simulation.scene import Scene, SceneSpec

    scene, rows = Scene(SceneSpec(*NODE_CAMERA, objects=chosen.objects, seed=chosen.seed)), []
    for name, reliable in (("reliable", True), ("best-effort", False)):
        node = measure(scene, reliable, round(chosen.seconds * scene.spec.fps / TURN_FRAMES))
        rows.append(
            {
                "camera": name,
                "answered": f"{node.answered:.1%}",
                "median ms": f"{node.median_ms:.2f}",
                "p99 ms": f"{node.p99_ms:.2f}",
                "empty node ms": f"{node.empty_ms:.2f}",
                "ratio": f"{node.median_ms / node.empty_ms:.2f}",
                "tuned empty ms": f"{node.tuned_empty_ms:.2f}",
                "ready s": f"{node.ready_s:.1f}",
                "memory MB": f"{node.memory_mb:.0f}",
                "private MB": f"{node.private_mb:.0f}",
                "idle CPU": f"{node.idle_cpu:.0%}",
            }
        )
    print_table("Image to `predictions`, {}x{} at {:g} Hz".format(*NODE_CAMERA), rows)
