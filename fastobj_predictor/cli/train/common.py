"""What every kind of `fastobj train` shares."""

import argparse
import dataclasses
import os
import pkgutil
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fastobj_predictor.cli.options import add_fields, given_fields
from fastobj_predictor.training.options import Options

NO_EFFECT_ON_WEIGHTS = ("out", "workers", "checkpoints", "resume", "pause_after")


class Training(NamedTuple):
    """A command that trains one Task."""

    kind: str
    task: str  # MODULE:CLASS in this package, by name because importing it takes torch
    declared: Any = None  # the dataclass of its settings

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_training(parser, self.declared)

    def run(self, args: argparse.Namespace) -> None:
        run_training(args, self.kind, pkgutil.resolve_name(f"fastobj_predictor.{self.task}"), self.declared)


def add_training(parser: argparse.ArgumentParser, declared: Any = None) -> None:
    """The trainer's flags, and those of the kind's own dataclass of settings."""
    if declared:
        add_fields(parser, declared)
    add_fields(parser.add_argument_group("training"), Options)


def run_training(args: argparse.Namespace, kind: str, make_task: Callable[..., Any], declared: Any = None) -> None:
    """Train `make_task()`, or `make_task(settings)` for a kind that declares settings."""
    from fastobj_predictor.training.trainer import train

    options = Options(**given_fields(args, Options))
    own = [declared(**given_fields(args, declared))] if declared else []
    words = ["fastobj", "train", kind, *(word for settings in (*own, options) for word in _flags(settings))]
    processes = int(os.environ.get("WORLD_SIZE", 1))
    if processes > 1:
        words[:1] = ["torchrun", f"--nproc-per-node={processes}", "--no-python", "fastobj"]
    train(lambda: make_task(*own), options, shlex.join(words))


def _flags(settings: Any) -> list[str]:
    """The flags that give these settings. Of a path only the name is kept: the card travels to other machines."""
    words = []
    for field in dataclasses.fields(settings):
        value, name = getattr(settings, field.name), field.name.replace("_", "-")
        if field.name in NO_EFFECT_ON_WEIGHTS or (value == field.default and name != "seed"):
            continue
        if isinstance(value, bool):
            words.append(f"--{name}" if value else f"--no-{name}")
        else:
            words += [f"--{name}", ",".join(map(str, value)) if isinstance(value, tuple) else Path(str(value)).name]
    return words
