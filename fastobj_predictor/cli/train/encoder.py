"""`fastobj train encoder`: the motion encoder, from simulated clips."""

import argparse

from fastobj_predictor.cli.options import given_fields
from fastobj_predictor.cli.train.common import add_training, run_training
from fastobj_predictor.training.options import EncoderOptions, Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training(parser, EncoderOptions)


def run(args: argparse.Namespace, part: str = "encoder") -> None:
    import torch

    from fastobj_predictor.training.encoder import EncoderTask

    workers = Options(**given_fields(args, Options)).workers
    run_training(args, part, lambda own: EncoderTask(part, own, torch.initial_seed(), workers), EncoderOptions)
