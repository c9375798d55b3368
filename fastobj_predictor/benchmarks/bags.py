"""Whether bags give a video's tracks, and the time and memory that evaluating one takes."""

import itertools
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastobj_predictor.benchmarks.commands import run_command
from fastobj_predictor.benchmarks.footage import Simulated, write_video
from fastobj_predictor.benchmarks.options import BagOptions
from fastobj_predictor.benchmarks.report import Row, print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.bag_writer import write_frames
from fastobj_predictor.io.source import open_source
from fastobj_predictor.simulation.scene import Scene, SceneSpec

FORMATS = {"MCAP": ".mcap", "SQLite": ".db3", "ROS 1": ".bag"}
LONGER = 10


def run(options: BagOptions) -> None:
    spec = SceneSpec(options.height * 16 // 9, options.height, options.fps)
    count = max(round(options.seconds * spec.fps), 2)
    needed = 3 * spec.width * spec.height * count * (LONGER + 2)
    if shutil.disk_usage(home := tempfile.gettempdir()).free < needed:
        raise InputError(f"the bags need {needed / 1e9:.1f} GB in {home}; lower --seconds or set TMPDIR")
    with tempfile.TemporaryDirectory() as folder:
        video = write_video(Path(folder, "video.mkv"), Simulated(spec, count), spec.fps)
        # The bags take the video's stamps, which its container rounds to milliseconds.
        write_frames(original := Path(folder, "original.mcap"), open_source(video))
        title = "Frames with the lossless video's objects and forecasts, digit for digit"
        print_table(title, [*_compared(original, _tracks(video))])
        print_table("`fastobj evaluate` on short and long bags", [*_timed(original, Scene(spec), count)])


def _compared(original: Path, expected: list[list[object]]) -> Iterator[Row]:
    for name, suffix in FORMATS.items():
        write_frames(bag := original.with_name(f"same{suffix}"), open_source(original))
        found = _tracks(bag)
        bag.unlink()
        same = f"{sum(a == b for a, b in zip(found, expected))} of {len(expected)}"
        yield {"Bag": name, "Frames": same, "Objects in them": sum(map(len, found))}


def _timed(original: Path, scene: Scene, count: int) -> Iterator[Row]:
    folder, fps, cases = original.parent, scene.spec.fps, [*((name, "") for name in FORMATS), ("MCAP", "jpeg")]
    for (name, codec), repeats in itertools.product(cases, (1, LONGER)):
        bag, length = folder / f"timed{FORMATS[name]}", repeats * count / fps
        write_frames(bag, _repeated(open_source(original), repeats, fps), scene.camera, codec)
        elapsed, peak_mb = run_command("evaluate", bag, "--object-radius", scene.object_radius, "--out", folder)
        bag.unlink()
        steady = json.loads((folder / "evaluation.json").read_text())["runs"][0]["times_real_time"]
        yield {
            "Bag": name,
            "Images": codec or "raw",
            "Length": f"{length:g} s",
            "Times real time": f"{steady:.1f}",
            "With start-up and report": f"{length / elapsed:.1f}",
            "Peak memory": f"{peak_mb:.0f} MB",
        }


def _repeated(frames: Iterable[Frame], times: int, fps: float) -> Iterator[Frame]:
    images = (frame.image for _ in range(times) for frame in frames)
    return (Frame(image, round(index * 1e9 / fps)) for index, image in enumerate(images, 1))


def _tracks(recording: Path) -> list[list[object]]:
    run_command("track", recording, "--out", out := recording.with_name("tracks.jsonl"))
    return [json.loads(line)["objects"] for line in out.read_text().splitlines()]
