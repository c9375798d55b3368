"""Times the commands from start to exit, each in a process of its own, as a user runs them."""

import os
import subprocess
import sys
import time
from pathlib import Path

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.video import VideoWriter
from fastobj_predictor.simulation.scene import Scene


def command_seconds(folder: Path, scene: Scene, frames: int) -> dict[str, float]:
    """By command, on an H.264 clip of so many frames. `folder` takes the files."""
    with VideoWriter(clip := folder / "clip.mp4", scene.spec.fps) as video:
        for frame, _ in scene.frames(frames):
            video.write(frame.image)
    gap = f"{frames // 2}:{frames // 2 + 3}"
    commands: dict[str, list[object]] = {
        "--help": ["--help"],
        "track": ["track", clip, "--out", folder / "tracks.jsonl"],
        "track --video": ["track", clip, "--video", folder / "tracks.mp4"],
        "evaluate": ["evaluate", clip, "--out", folder / "report"],
        "predict": ["predict", clip, "--frames", 3, "--out", folder / "future.npz"],
        "inbetween": ["inbetween", clip, "--missing", gap, "--samples", 8, "--out", folder / "gap.npz"],
    }
    return {name: run_command(*words)[0] for name, words in commands.items()}


def run_command(*words: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    started, command = time.perf_counter(), [sys.executable, "-m", "fastobj_predictor", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        complaint = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise InputError(f"fastobj {words[0]} failed: {complaint}")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6
