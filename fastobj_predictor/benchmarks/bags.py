"""Measures the commands on bags, each in a process of its own, as a user runs them."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastobj_predictor.benchmarks.command_times import run_command
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.bag_writer import write_frames
from fastobj_predictor.io.source import open_source
from fastobj_predictor.io.video import VideoWriter
from fastobj_predictor.simulation.scene import Scene, SceneSpec

FORMATS = {"MCAP": ".mcap", "SQLite": ".db3", "ROS 1": ".bag"}
LONGER = 10


def measure(folder: Path, spec: SceneSpec, seconds: float) -> Iterator[tuple[str, list[dict[str, object]]]]:
    """The titles and rows of two tables. `folder` takes the recordings."""
    scene, count, original = Scene(spec), max(round(seconds * spec.fps), 2), folder / "original.mcap"
    with VideoWriter(folder / "video.mkv", spec.fps) as video:
        for frame, _ in scene.frames(count):
            video.write(frame.image)
    # The bags take the video's stamps, which its container rounds to milliseconds.
    write_frames(original, open_source(folder / "video.mkv"))
    expected = _tracks(folder / "video.mkv")
    rows: list[dict[str, object]] = []
    for name, suffix in FORMATS.items():
        write_frames(bag := folder / f"same{suffix}", open_source(original))
        found = _tracks(bag)
        bag.unlink()
        same = f"{sum(a == b for a, b in zip(found, expected))} of {count}"
        rows.append({"Bag": name, "Frames": same, "Objects in them": sum(map(len, found))})
    yield "Frames with the lossless video's objects and forecasts, digit for digit", rows
    rows = []
    cases = [*((name, "") for name in FORMATS), ("MCAP", "jpeg")]
    for (name, codec), repeats in itertools.product(cases, (1, LONGER)):
        bag = folder / f"timed{FORMATS[name]}"
        write_frames(bag, _repeated(open_source(original), repeats, spec.fps), scene.camera, codec)
        elapsed, peak_mb = run_command("evaluate", bag, "--object-radius", scene.object_radius, "--out", folder)
        bag.unlink()
        steady = json.loads((folder / "evaluation.json").read_text())["runs"][0]["times_real_time"]
        length = repeats * count / spec.fps
        rows.append(
            {
                "Bag": name,
                "Images": codec or "raw",
                "Length": f"{length:g} s",
                "Times real time": f"{steady:.1f}",
                "With start-up and report": f"{length / elapsed:.1f}",
                "Peak memory": f"{peak_mb:.0f} MB",
            }
        )
    yield "`fastobj evaluate` on short and long bags", rows


def _repeated(frames: Iterable[Frame], times: int, fps: float) -> Iterator[Frame]:
    images = (frame.image for _ in range(times) for frame in frames)
    return (Frame(image, round(index * 1e9 / fps)) for index, image in enumerate(images, 1))


def _tracks(recording: Path) -> list[list[object]]:
    run_command("track", recording, "--out", out := recording.with_name("tracks.jsonl"))
    return [json.loads(line)["objects"] for line in out.read_text().splitlines()]
