"""`fastobj compile`: what a first start would do, ahead of it."""

import argparse
import time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    started = time.perf_counter()
    from fastobj_predictor.pipeline import Pipeline

    Pipeline()
    print(f"The pipeline is ready, after {time.perf_counter() - started:.0f} s.")
