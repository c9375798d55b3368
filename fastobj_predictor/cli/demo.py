"""`fastobj demo`: the real nodes on the simulator or on a video."""

import argparse
from pathlib import Path

from fastobj_predictor.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", type=Path, metavar="VIDEO", help="Or a bag. Default: the simulator.")
    parser.add_argument("--out", type=Path, default=Path("out/demo.mp4"), metavar="F.mp4", help="Default: %(default)s.")


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.benchmarks.ros import demo

    ahead = args.out.with_name(f"{args.out.stem}_future{args.out.suffix}")
    options.check_distinct([args.input], [args.out, ahead])
    demo.run(args.input, args.out, ahead)
