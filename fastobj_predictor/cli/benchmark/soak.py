"""`fastobj benchmark soak`: many frames through the real node, with faults mixed in."""

import argparse
from dataclasses import dataclass

from fastobj_predictor.cli import options
from fastobj_predictor.cli.needs_ros import require_ros
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.settings import Checked, setting

MEMORY_GROWTH = 0.05
LATENCY_GROWTH = 0.15


@dataclass(frozen=True)
class Options(Checked):
    """How long to run."""

    frames: int = setting(200_000, "How many healthy frames to send.", limits=(100, 10**8))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_fields(parser, Options)


def run(args: argparse.Namespace) -> int:
    frames = Options(**options.given_fields(args, Options)).frames
    require_ros()
    from statistics import median

    from fastobj_predictor.benchmarks.ros.soak import soak

    laps = soak(frames)
    rows = [
        {"frames": lap.frames, "median ms": f"{lap.median_ms:.2f}", "over a fresh node": f"{lap.over_fresh:.2f}"}
        | {"memory MB": f"{lap.memory_mb:.1f}", "private MB": f"{lap.private_mb:.1f}"}
        for lap in laps
    ]
    print_table("Image to `predictions`, 640x480; every fault comes once in each row", rows)
    memory = max(max(lap.memory_mb / laps[1].memory_mb, lap.private_mb / laps[1].private_mb) for lap in laps[1:]) - 1
    latency = median(lap.over_fresh for lap in laps[-3:]) / median(lap.over_fresh for lap in laps[1:4]) - 1
    steady = memory <= MEMORY_GROWTH and latency <= LATENCY_GROWTH
    print(f"{'Steady' if steady else 'NOT steady'}: memory {memory:+.1%}, latency {latency:+.1%}, and no crash")
    return 0 if steady else 1
