"""`fastobj train room`: a model for one room, fitted in seconds and without torch."""

import argparse
import shlex
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.settings import Checked, setting

SIMULATED = ("fdb1", "ftb")
SIMULATED_CLIPS = 200


@dataclass(frozen=True)
class RoomOptions(Checked):
    """What the room is learned from."""

    data: str = setting("fdb1", "fdb1 or ftb from the simulator, or an .npz of one ball as `simulate paper` writes it.")
    seed: int = setting(0, "Chooses the simulator's training split.", limits=(0, 2**31 - 1))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("runs/room"), metavar="FOLDER", help="Default: %(default)s.")
    options.add_fields(parser, RoomOptions)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.io.model_folder import read_arrays
    from fastobj_predictor.papers.paper_balls import ball_clips
    from fastobj_predictor.papers.two_frames.room_fit import fit_room

    chosen = RoomOptions(**options.given_fields(args, RoomOptions))
    if chosen.data in SIMULATED:
        clips = ball_clips(chosen.data, SIMULATED_CLIPS, 2 * chosen.seed + 1)  # odd seeds are the training splits
    else:
        options.check_distinct([chosen.data], [args.out])
        clips = read_arrays(Path(chosen.data))
    command = shlex.join(["fastobj", "train", "room", "--data", Path(chosen.data).name, "--seed", str(chosen.seed)])
    figures = fit_room(clips, args.out, command, chosen.seed)
    print(f"wrote {args.out}:", ", ".join(f"{name} {value:g}" for name, value in figures.items()))
