"""`fastobj benchmark bags`: whether bags give a video's tracks, and the time and memory that evaluating one takes."""

import argparse
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, setting


@dataclass(frozen=True)
class BagOptions(Checked):
    """The footage that is measured."""

    seconds: float = setting(6.0, "The short bags' length; the long ones are ten times that.", limits=(0.1, 60))
    height: int = setting(720, "Of the 16:9 image, in pixels.", limits=(90, 2160))
    fps: float = setting(30.0, "Frames a second.", limits=(5, 240))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_fields(parser, BagOptions)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.benchmarks.bags import LONGER, measure
    from fastobj_predictor.simulation.scene import SceneSpec

    chosen = BagOptions(**options.given_fields(args, BagOptions))
    spec = SceneSpec(chosen.height * 16 // 9, chosen.height, chosen.fps)
    needed = 3 * spec.width * spec.height * chosen.seconds * chosen.fps * (LONGER + 2)
    with tempfile.TemporaryDirectory() as folder:
        if shutil.disk_usage(folder).free < needed:
            raise InputError(
                f"the bags need {needed / 1e9:.1f} GB in {Path(folder).parent}; lower --seconds or set TMPDIR"
            )
        for title, rows in measure(Path(folder), spec, chosen.seconds):
            print_table(title, rows)
