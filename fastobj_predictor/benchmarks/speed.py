"""The time of each stage, of each command and, where ROS is present, of the node."""

import itertools
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from fastobj_predictor.benchmarks.commands import run_command, run_named
from fastobj_predictor.benchmarks.footage import Simulated, write_video
from fastobj_predictor.benchmarks.options import SpeedOptions
from fastobj_predictor.benchmarks.report import Row, print_table
from fastobj_predictor.benchmarks.stage_times import HEADER, Bench
from fastobj_predictor.errors import InputError
from fastobj_predictor.result import Result
from fastobj_predictor.simulation.scene import Scene, SceneSpec

# Image sizes, each with the rate in Hz at which the node is fed.
RATES = {(320, 240): 50.0, (640, 480): 50.0, (1280, 720): 50.0, (1920, 1080): 25.0, (3840, 2160): 8.0}
USUAL = ((640, 480), (1280, 720), (1920, 1080)), (1,)
FULL = tuple(RATES), (0, 1, 4, 16)
NODE_SIZE = (1280, 720)
SHAKE_DEG = 1.5
TIMED = ("track", "track --video", "evaluate", "predict .npz", "inbetween --missing")  # of `commands.COMMANDS`
HEADINGS = {"predict .npz": "predict", "inbetween --missing": "inbetween"}


def run(options: SpeedOptions) -> None:
    sizes, counts = FULL if options.full else USUAL
    specs = [SceneSpec(*size, objects=objects, seed=options.seed) for size, objects in itertools.product(sizes, counts)]
    others: dict[str, Callable[[Result], object]] = {}
    try:
        from fastobj_predictor.benchmarks.ros import latency
        from fastobj_predictor.ros.markers import markers_message

        others["markers"] = lambda result: markers_message(HEADER, result, (), 0.033)
    except InputError as error:
        print(f"The node and its markers are not timed: {error}")
        options = replace(options, node=False)
    if options.stages:
        _stages(specs, options.frames, others)
    if options.commands:
        rows = [_row(spec, _command_seconds(spec, options.frames), objects=spec.objects) for spec in specs]
        print_table(f"Seconds from start to exit, on {options.frames} frames", rows)
    if options.node:
        usual, rows = SceneSpec(*NODE_SIZE, objects=1, seed=options.seed), []
        for spec, reliable in [(usual, False), *((spec, True) for spec in (specs if options.full else [usual]))]:
            scene = Scene(replace(spec, fps=RATES[spec.width, spec.height]))
            rows.append(_row(spec, {}) | latency.measure(scene, reliable, options.seconds))
        print_table("Image to `predictions`", rows)


def _row(spec: SceneSpec, figures: Mapping[str, float], **labels: object) -> Row:
    return {"image": f"{spec.width}x{spec.height}", **labels} | {key: f"{value:.2f}" for key, value in figures.items()}


def _stages(specs: list[SceneSpec], frames: int, others: Mapping[str, Callable[[Result], object]]) -> None:
    stages, threads, around = [], [], []
    for spec in specs:
        bench = Bench(Scene(spec), frames)
        stages.append(_row(spec, bench.stages(), objects=spec.objects))
        around.append(_row(spec, bench.surroundings(others), objects=spec.objects))
        if spec.objects == 1:
            threads.append(_row(spec, bench.threads(), camera="still"))
            bench = Bench(Scene(replace(spec, shake_deg=SHAKE_DEG)), frames)
            threads.append(_row(spec, bench.threads(), camera="shaking"))
    print_table("Milliseconds a frame, from the decoded image to the forecasts", stages)
    print_table("The same with one object, by threads", threads)
    print_table("Milliseconds a frame, before and after the pipeline", around)


def _command_seconds(spec: SceneSpec, frames: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        clip = write_video(Path(folder, "clip.mp4"), Simulated(spec, frames), spec.fps)
        seconds = {HEADINGS.get(name, name): run_named(name, clip, frames // 2)[0] for name in TIMED}
    return {"--help": run_command("--help")[0], **seconds}
