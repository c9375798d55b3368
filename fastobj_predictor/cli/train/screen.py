"""`fastobj train screen`: the pre-classifier, which chooses which blobs the encoder is shown."""

import argparse

from fastobj_predictor.cli.train import encoder

add_arguments = encoder.add_arguments


def run(args: argparse.Namespace) -> None:
    encoder.run(args, "screen")
