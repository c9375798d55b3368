"""Fine-tuning of any kind of model: fit every variant, score each on what was held back, and choose one."""

import abc
import io
import math
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from tqdm import tqdm

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import FINETUNED, ModelFolder, Part, digest, write_card
from fastobj_predictor.support.arrays import Array

LOSSES = {"L_NR": ("NR",), "L_NP": ("NP",), "L_PF": ("NP", "NR")}  # of the prediction network, as the paper names them

Files = Mapping[str, bytes]
Errors = dict[str, float]
"""By name. Lower is better, and one that could not be measured is infinite."""
BEFORE = "No fine-tuning"
PLAIN_WORDS = {
    "Venue": "air and surfaces",
    "L_EF": "reading of streaks",
    "L_NR": "forces, from images",
    "L_NP": "forces, from velocities",
    "L_PF": "forces, from both",
}


class Tuner(abc.ABC):
    """A model and some footage, which has been read and cut into a part to fit and a part to hold back."""

    base: ModelFolder
    fitted: int  # detections
    held_back: int
    slack: ClassVar[Mapping[str, float]] = {}
    """Errors that are only watched, and how far each may rise. The rest must not rise at all."""

    @abc.abstractmethod
    def variants(self) -> Iterator[tuple[str, Files]]:
        """Each variant's name and new files."""

    @abc.abstractmethod
    def errors(self, models: Sequence[Path]) -> list[Errors]:
        """On the part that is held back."""


def archived(arrays: Mapping[str, Array]) -> bytes:
    """As an .npz file."""
    file, named = io.BytesIO(), dict[str, Any](arrays)
    np.savez_compressed(file, **named)
    return file.getvalue()


def write_model(folder: Path, base: ModelFolder, files: Files, command: str = "", errors: Errors | None = None) -> Path:
    """A new folder: `base`, with some files replaced or added. Its card keeps the record of the earlier training."""
    folder.mkdir()
    kept = {name: [file for file in part.files if file not in files] for name, part in base.parts.items()}
    for file in (file for names in kept.values() for file in names):
        shutil.copyfile(base.file(file), folder / Path(file).name)
    for file, content in files.items():
        (folder / file).write_bytes(content)
    parts = {**base.parts, FINETUNED: Part(command, 0, 0, errors or {}, {"base": base.path.resolve().name}, {})}
    kept[FINETUNED] = [*kept.get(FINETUNED, ()), *files]
    digests = {name: {file: digest(folder / Path(file).name) for file in names} for name, names in kept.items()}
    write_card(folder, base.kind, {name: replace(part, files=digests[name]) for name, part in parts.items()})
    return folder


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


def error_rows(errors: Mapping[str, Errors], chosen: str) -> list[dict[str, object]]:
    """A table for people."""
    rows: list[dict[str, object]] = []
    for one, own in errors.items():
        words = "; ".join(PLAIN_WORDS[part] for part in one.split(" + ") if part in PLAIN_WORDS)
        cells = {name: f"{error:.3g}" if math.isfinite(error) else "none" for name, error in own.items()}
        rows.append({"Fitted": one, "What changes": words, **cells, "Chosen": "yes" if one == chosen else ""})
    return rows
