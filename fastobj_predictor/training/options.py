"""How a training run goes, whatever it trains. Free of torch, so that the command line can read it quickly."""

from dataclasses import dataclass

from fastobj_predictor.settings import Checked, setting


@dataclass(frozen=True)
class Options(Checked):
    """The trainer's settings."""

    out: str = setting("", "The model folder to write; runs/KIND if not given. Other parts in it are kept.")
    steps: int = setting(
        0, "The budget, in optimiser steps; 0 for the kind's own, which suits a CPU.", limits=(0, 10**9)
    )
    seed: int = setting(0, "Decides the first weights and every batch.", limits=(0, 2**32 - 1))
    device: str = setting("cpu", "Where to train.", choices=("cpu", "cuda"))
    bfloat16: bool = setting(False, "Compute in bfloat16 where that is safe: quicker on hardware that has it.")
    workers: int = setting(1, "Processes that simulate the data. The weights do not depend on it.", limits=(1, 256))
    checkpoints: int = setting(10, "How often in the run to validate and save a checkpoint.", limits=(1, 10**6))
    resume: bool = setting(False, "Go on from the checkpoint in the folder, if there is one.")
    pause_after: float = setting(0.0, "Save and stop after this many minutes; 0 never.", limits=(0.0, 1e6))


@dataclass(frozen=True)
class FootageOptions(Checked):
    """Of all that learns from simulated clips."""

    footage: str = setting("", "A folder of videos in which nothing flies. Simulated objects are drawn over them too.")


@dataclass(frozen=True)
class EncoderOptions(FootageOptions):
    """The motion encoder and the pre-classifier."""

    examples: int = setting(
        500_000, "How many crops to simulate; the encoder's take 8 kB each.", limits=(200, 20_000_000)
    )
    batch: int = setting(128, "Crops in a step. A GPU takes thousands in the same time.", limits=(2, 65_536))
    start: str = setting("", "A model whose weights to go on from, at a lower rate, in place of random ones.")


@dataclass(frozen=True)
class ConfirmationOptions(FootageOptions):
    """The confirmation network."""

    clips: int = setting(1400, "How many clips to simulate and track; each takes 0.3 s.", limits=(40, 1_000_000))
    model: str = setting("default", "The model whose encoder finds the streaks. Train this part after that one.")
