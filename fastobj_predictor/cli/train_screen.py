"""`fastobj train screen`: the small network that chooses which blobs the encoder is shown."""

import argparse

from fastobj_predictor.cli import train_encoder

add_arguments = train_encoder.add_arguments


def run(args: argparse.Namespace) -> None:
    train_encoder.run(args, "screen")
