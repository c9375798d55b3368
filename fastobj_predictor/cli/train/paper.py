"""`fastobj train paper`."""

import argparse

from fastobj_predictor.cli.train.common import add_training, run_training
from fastobj_predictor.training.options import PaperOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training(parser, PaperOptions)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.papers.paper_task import PaperTask

    run_training(args, "paper", PaperTask, PaperOptions)
