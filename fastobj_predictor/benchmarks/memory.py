"""The peak memory of each command that reads a recording, at two lengths."""

import tempfile
from pathlib import Path

from tqdm import tqdm

from fastobj_predictor.benchmarks.commands import COMMANDS, run_command, run_named
from fastobj_predictor.benchmarks.options import MemoryOptions
from fastobj_predictor.benchmarks.report import Row, mark, print_table
from fastobj_predictor.errors import InputError

LONGER, FPS = 10, 30
MOST_GROWTH = 1.25  # of a command that needs only a few images at a time; allocators and indexes take a little
MOST_FINETUNE_MB = 1000  # it keeps the pixels of each streak, up to a fixed number of them


def run(options: MemoryOptions) -> int:
    peaks: dict[str, list[float]] = {name: [] for name in COMMANDS if name.startswith(tuple(options.only.split(",")))}
    if not peaks:
        raise InputError(f"--only {options.only!r} begins none of: {', '.join(COMMANDS)}")
    for seconds in (options.seconds, LONGER * options.seconds):
        with tempfile.TemporaryDirectory() as folder:
            clip = Path(folder, "clip.mp4")
            run_command("simulate", "--seconds", seconds, "--fps", FPS, "--objects", options.objects, "--out", clip)
            for name in tqdm(peaks, f"{seconds:g} s", unit="command", disable=None):
                # The shorter run is made twice, because the first may compile, which takes more memory than the job.
                for _ in range(1 if peaks[name] else 2):
                    _, peak = run_named(name, clip, round(seconds * FPS) - 10)
                peaks[name].append(peak)
    rows: list[Row] = [
        {"Command": name, f"{options.seconds:g} s": f"{short:.0f}", f"{LONGER * options.seconds:g} s": f"{long:.0f}"}
        | {"Mark": mark(within_mark(name, short, long))}
        for name, (short, long) in peaks.items()
    ]
    return print_table("Peak resident memory in MB, on 640x480 H.264 at 30 Hz", rows)


def within_mark(name: str, short_mb: float, long_mb: float) -> bool:
    """Whether a command takes no more on the longer recording than its job needs."""
    return long_mb <= (MOST_FINETUNE_MB if name.startswith("finetune") else MOST_GROWTH * short_mb)
