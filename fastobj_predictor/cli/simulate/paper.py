"""`fastobj simulate paper`: the first paper's data sets."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.settings import Checked, setting

TEST_CLIPS = 100
SPLITS = ("test", "train")


@dataclass(frozen=True)
class BallOptions(Checked):
    """Which clips to make."""

    data: str = setting("fdb1", "Drifting balls, or the thrown ball.", choices=("fdb1", "fdb2", "fdb3", "ftb"))
    split: str = setting("test", "Each has its own paths.", choices=SPLITS)
    clips: int = setting(0, "How many; 0 for as many as the paper has in the split.", limits=(0, 5000))
    shutter: float = setting(0.0, "The exposure as a share of the frame time; 0 draws it from 0.5 to 1.", limits=(0, 1))
    seed: int = setting(0, "Chooses the paths.", limits=(0, 2**31 - 1))


def add_clips_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="F",
        help="An .npz with labels, a folder of images, or the first 16 clips as an .mp4, a .gif or a .png grid.",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_clips_output(parser)
    options.add_fields(parser, BallOptions)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.io.clips import check_output, write_clips
    from fastobj_predictor.papers.paper_balls import DATA_SETS, ball_clips

    chosen = BallOptions(**options.given_fields(args, BallOptions))
    check_output(args.out, "simulate paper")
    count = chosen.clips or (TEST_CLIPS if chosen.split == "test" else DATA_SETS[chosen.data].training_clips)
    clips = ball_clips(chosen.data, count, 2 * chosen.seed + SPLITS.index(chosen.split), chosen.shutter or None)
    write_clips(args.out, clips["frames"], clips, "simulate paper")
    print(f"{args.out}: {count} clips of {chosen.data}")
