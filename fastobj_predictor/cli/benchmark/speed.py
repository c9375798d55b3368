"""`fastobj benchmark speed`: the time of each stage, of each command and, where ROS is present, of the node."""

import argparse
import itertools
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastobj_predictor.cli import options
from fastobj_predictor.cli.needs_ros import require_ros
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, setting

if TYPE_CHECKING:
    from fastobj_predictor.simulation.scene import Scene

# Image sizes, each with the rate in Hz at which the node is fed.
RATES = {(320, 240): 50.0, (640, 480): 50.0, (1280, 720): 50.0, (1920, 1080): 25.0, (3840, 2160): 8.0}
USUAL = ((640, 480), (1280, 720), (1920, 1080)), (1,)
FULL = tuple(RATES), (0, 1, 4, 16)
NODE_SIZE = (1280, 720)
SHAKE_DEG = 1.5


@dataclass(frozen=True)
class Options(Checked):
    """What to measure."""

    full: bool = setting(False, "Time everything from 320x240 to 4K, with 0, 1, 4 and 16 objects.")
    stages: bool = setting(True, "Time the pipeline's stages, its threads, and what is made of its results.")
    commands: bool = setting(True, "Time the commands, from start to exit.")
    node: bool = setting(True, "Time the node; without --full at 1280x720 and 50 Hz.")
    frames: int = setting(60, "Frames for each row of times.", limits=(10, 300))
    seconds: int = setting(10, "How long each camera feeds each node.", limits=(2, 600))
    seed: int = setting(0, "Chooses the simulated room.", limits=(0, 2**31 - 1))

    def scene(self, size: tuple[int, int], objects: int, **rest: Any) -> "Scene":
        from fastobj_predictor.simulation.scene import Scene, SceneSpec

        return Scene(SceneSpec(*size, objects=objects, seed=self.seed, **rest))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_fields(parser, Options)


def run(args: argparse.Namespace) -> None:
    chosen, ros = Options(**options.given_fields(args, Options)), True
    try:
        require_ros()
    except InputError as error:
        print(f"The node and its markers are not timed: {error}")
        ros = False
    if chosen.stages:
        _stages(chosen, ros)
    if chosen.commands:
        _commands(chosen)
    if chosen.node and ros:
        _node(chosen)


def _row(size: tuple[int, int], figures: Mapping[str, float], **labels: object) -> dict[str, object]:
    return {"picture": "{}x{}".format(*size), **labels} | {name: f"{value:.2f}" for name, value in figures.items()}


def _stages(chosen: Options, ros: bool) -> None:
    from fastobj_predictor.benchmarks.stage_times import HEADER, Bench

    others: dict[str, Callable[[Any], object]] = {}
    if ros:
        from fastobj_predictor.ros.markers import markers_message

        others["markers"] = lambda result: markers_message(HEADER, result, (), 0.033)
    stages, threads, around = [], [], []
    for size, objects in itertools.product(*(FULL if chosen.full else USUAL)):
        bench = Bench(chosen.scene(size, objects), chosen.frames)
        stages.append(_row(size, bench.stages(), objects=objects))
        around.append(_row(size, bench.surroundings(others), objects=objects))
        if objects == 1:
            threads.append(_row(size, bench.threads(), camera="still"))
            bench = Bench(chosen.scene(size, objects, shake_deg=SHAKE_DEG), chosen.frames)
            threads.append(_row(size, bench.threads(), camera="shaking"))
    print_table("Milliseconds a frame, from the decoded image to the forecasts", stages)
    print_table("The same with one object, by threads", threads)
    print_table("Milliseconds a frame, before and after the pipeline", around)


def _commands(chosen: Options) -> None:
    from fastobj_predictor.benchmarks.command_times import command_seconds

    rows = []
    for size, objects in itertools.product(*(FULL if chosen.full else USUAL)):
        with tempfile.TemporaryDirectory() as folder:
            seconds = command_seconds(Path(folder), chosen.scene(size, objects), chosen.frames)
        rows.append(_row(size, seconds, objects=objects))
    print_table(f"Seconds from start to exit, on {chosen.frames} frames", rows)


def _node(chosen: Options) -> None:
    from fastobj_predictor.benchmarks.ros.latency import TURN_FRAMES, measure

    sizes, counts = FULL if chosen.full else ((NODE_SIZE,), (1,))
    cases = [(NODE_SIZE, 1, False), *itertools.product(sizes, counts, [True])]
    rows = []
    for size, objects, reliable in cases:
        turns = max(round(chosen.seconds * RATES[size] / TURN_FRAMES), 1)
        node = measure(chosen.scene(size, objects, fps=RATES[size]), reliable, turns)
        labels = {"Hz": f"{RATES[size]:g}", "objects": objects, "camera": "reliable" if reliable else "best-effort"}
        times = {"median ms": node.median_ms, "p99 ms": node.p99_ms, "empty node ms": node.empty_ms}
        times |= {"ratio": node.median_ms / node.empty_ms, "tuned empty ms": node.tuned_empty_ms}
        rows.append(
            _row(size, times, **labels, answered=f"{node.answered:.1%}")
            | {"ready s": f"{node.ready_s:.1f}", "memory MB": f"{node.memory_mb:.0f}"}
            | {"private MB": f"{node.private_mb:.0f}", "idle CPU": f"{node.idle_cpu:.0%}"}
        )
    print_table("Image to `predictions`", rows)
