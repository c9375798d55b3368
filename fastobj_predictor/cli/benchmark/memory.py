"""`fastobj benchmark memory`: the peak memory of each command that reads a recording, at two lengths."""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, setting

LONGER, FPS = 10, 30
MOST_GROWTH = 1.25  # of a command that needs only a few images at a time; allocators and indexes take a little
MOST_FINETUNE_MB = 1000  # it keeps the pixels of each streak, up to a fixed number of them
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


@dataclass(frozen=True)
class Options(Checked):
    """What to measure."""

    seconds: float = setting(12.0, "The length of the shorter recording.", limits=(1, 360))
    objects: int = setting(1, "How many are thrown side by side.", limits=(1, 16))
    only: str = setting("", "Measure only the rows whose names begin so, as in track,evaluate.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_fields(parser, Options)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from fastobj_predictor.benchmarks.command_times import run_command

    chosen = Options(**options.given_fields(args, Options))
    peaks: dict[str, list[float]] = {name: [] for name in COMMANDS if name.startswith(tuple(chosen.only.split(",")))}
    if not peaks:
        raise InputError(f"--only {chosen.only!r} begins none of: {', '.join(COMMANDS)}")
    for seconds in (chosen.seconds, LONGER * chosen.seconds):
        with tempfile.TemporaryDirectory() as folder:
            clip, frames = Path(folder, "clip.mp4"), round(seconds * FPS)
            run_command("simulate", "--seconds", seconds, "--fps", FPS, "--objects", chosen.objects, "--out", clip)
            for number, name in enumerate(tqdm(peaks, f"{seconds:g} s", unit="command", disable=None)):
                given = {"clip": clip, "out": Path(folder, str(number)), "gap": f"{frames - 10}:{frames - 7}"}
                # The shorter run is made twice, because the first may compile, which takes more memory than the job.
                for _ in range(1 if peaks[name] else 2):
                    peak = run_command(*(word.format(**given) for word in COMMANDS[name].split()))[1]
                peaks[name].append(peak)
    rows = [
        {"Command": name, f"{chosen.seconds:g} s": f"{short:.0f}", f"{LONGER * chosen.seconds:g} s": f"{long:.0f}"}
        | {"Mark": "ok" if within_mark(name, short, long) else "MISS"}
        for name, (short, long) in peaks.items()
    ]
    print_table("Peak resident memory in MB, on 640x480 H.264 at 30 Hz", rows)
    return int(any(row["Mark"] == "MISS" for row in rows))


def within_mark(name: str, short_mb: float, long_mb: float) -> bool:
    """Whether a command takes no more on the longer recording than its job needs."""
    return long_mb <= (MOST_FINETUNE_MB if name.startswith("finetune") else MOST_GROWTH * short_mb)
