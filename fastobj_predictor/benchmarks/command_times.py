"""Measures the commands' time and memory, each in a process of its own, as a user runs them."""

import subprocess
import sys
from pathlib import Path

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.video import VideoWriter
from fastobj_predictor.simulation.scene import Scene

# Linux starts a process's peak memory at its parent's, so a small process stands between us and the command.
_METER = """
import resource, signal, subprocess, sys, time
started = time.perf_counter()
command = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
signal.signal(signal.SIGTERM, lambda *_: command.terminate())
status = command.wait()
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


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
    command = [sys.executable, "-c", _METER, sys.executable, "-m", "fastobj_predictor", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as meter:
        try:
            figures, complaint = meter.communicate()
        finally:
            meter.terminate()  # if we are being stopped
    if meter.returncode:
        raise InputError(f"fastobj {words[0]} failed: {complaint}")
    seconds, kibibytes = map(float, figures.split())
    return seconds, kibibytes * 1024 / 1e6
