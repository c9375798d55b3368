"""`fastobj train confirmation`: the network that decides which tracks are objects."""

import argparse

from fastobj_predictor.cli.options import given_fields
from fastobj_predictor.cli.train.common import add_training, run_training
from fastobj_predictor.training.options import ConfirmationOptions, Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training(parser, ConfirmationOptions)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.training.confirmation import ConfirmationTask

    workers = Options(**given_fields(args, Options)).workers
    run_training(args, "confirmation", lambda own: ConfirmationTask(own, workers), ConfirmationOptions)
