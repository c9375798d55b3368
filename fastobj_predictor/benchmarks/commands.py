"""Measures the commands' time and memory, each in a process of its own, as a user runs them."""

import subprocess
import sys
from pathlib import Path

from fastobj_predictor.errors import InputError

# By name: the command line, whose files are in one folder.
COMMANDS = {
    "track": "track {clip} --out {out}.jsonl",
    "track to a bag": "track {clip} --out {out}.mcap",
    "track --smooth": "track {clip} --smooth --out {out}.csv",
    "track --video": "track {clip} --video {out}.mp4",
    "evaluate": "evaluate {clip} --out {out}",
    "predict .npz": "predict {clip} --frames 3 --out {out}.npz",
    "predict .mp4": "predict {clip} --frames 3 --out {out}.mp4",
    "inbetween --missing": "inbetween {clip} --missing {gap} --out {out}.npz",
    "inbetween .mp4": "inbetween {clip} --out {out}.mp4",
    "finetune": "finetune {clip} --out {out}",
    "finetune --background knn": "finetune {clip} --background knn --out {out}",
}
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


def run_named(name: str, clip: Path, missing: int) -> tuple[float, float]:
    """One of COMMANDS, whose output goes beside the clip. `missing` is the first of three frames to infer."""
    given = {"clip": clip, "out": clip.with_name(str([*COMMANDS].index(name))), "gap": f"{missing}:{missing + 3}"}
    return run_command(*(word.format(**given) for word in COMMANDS[name].split()))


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
