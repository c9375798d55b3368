"""`fastobj train correction`: the prediction network, from simulated flights."""

import argparse

from fastobj_predictor.cli.train.common import add_training, run_training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training(parser)


def run(args: argparse.Namespace) -> None:
    import torch

    from fastobj_predictor.training.correction import CorrectionTask

    run_training(args, "correction", lambda: CorrectionTask(torch.initial_seed()))
