"""`fastobj train inbetween`."""

import argparse

from fastobj_predictor.cli.train.common import add_training, run_training
from fastobj_predictor.training.options import InbetweenOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training(parser, InbetweenOptions)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.papers.inbetween_task import InbetweenTask

    run_training(args, "inbetween", InbetweenTask, InbetweenOptions)
