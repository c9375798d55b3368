"""`fastobj train encoder`: the motion encoder, from simulated clips."""

import argparse
from dataclasses import dataclass

from fastobj_predictor.cli.train import add_training, run_training
from fastobj_predictor.settings import Checked, setting


@dataclass(frozen=True)
class EncoderData(Checked):
    """How much to simulate."""

    examples: int = setting(
        500_000, "How many crops to simulate; the encoder's take 8 kB each.", limits=(200, 20_000_000)
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training(parser, EncoderData)


def run(args: argparse.Namespace, part: str = "encoder") -> None:
    import torch

    from fastobj_predictor.training.encoder import EncoderTask

    run_training(args, part, lambda data: EncoderTask(part, data.examples, torch.initial_seed()), EncoderData)
