"""Fits every variant, scores each on what was held back, and picks the best one that is worse in nothing."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from fastobj_predictor.errors import InputError
from fastobj_predictor.finetune.tuner import Errors, Files, Tuner, write_model

BEFORE = "No fine-tuning"


class Trial(NamedTuple):
    """The variants by name, of which the first is BEFORE."""

    files: dict[str, Files]
    models: dict[str, Path]
    errors: dict[str, Errors]
    chosen: str


def try_variants(tuner: Tuner, scratch: Path) -> Trial:
    """Each is written under `scratch`, and scored as it is loaded from there."""
    files: dict[str, Files] = {BEFORE: {}}
    files.update(iter(tqdm(tuner.variants(), "fitting", unit="variant", disable=None)))
    models = {name: write_model(scratch / str(i), tuner.base, own) for i, (name, own) in enumerate(files.items())}
    errors = dict(zip(models, tuner.errors(list(models.values()))))
    return Trial(files, models, errors, choose(errors, tuner.slack))


def choose(errors: Mapping[str, Errors], slack: Mapping[str, float]) -> str:
    """The variant that is worse than BEFORE in nothing, and has the least errors relative to it."""
    before = {name: error for name, error in errors[BEFORE].items() if math.isfinite(error)}
    judged = before.keys() - slack.keys()
    if not judged:
        raise InputError("the flights that were held back are too short to check a forecast on: give more footage")
    sound = [
        one for one, own in errors.items() if all(own[name] <= before[name] + slack.get(name, 0) for name in before)
    ]
    return min(sound, key=lambda one: math.fsum(errors[one][name] / (before[name] + 1e-9) for name in judged))


def table(errors: Mapping[str, Errors], chosen: str) -> list[dict[str, object]]:
    """Rows for people."""
    return [
        {"Fitted": one, **{name: f"{error:.3g}" if math.isfinite(error) else "none" for name, error in own.items()}}
        | {"Chosen": "yes" if one == chosen else ""}
        for one, own in errors.items()
    ]
