"""What fine-tuning needs to know about a kind of model, and how a fitted model is written."""

import abc
import io
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from fastobj_predictor.io.model_folder import FINETUNED, ModelFolder, Part, digest, write_card
from fastobj_predictor.support.arrays import Array

LOSSES = {"L_NR": ("NR",), "L_NP": ("NP",), "L_PF": ("NP", "NR")}  # of the prediction network, as the paper names them

Files = Mapping[str, bytes]
Errors = dict[str, float]
"""By name. Lower is better, and one that could not be measured is infinite."""


class Tuner(abc.ABC):
    """A model and some footage, which has been read and cut into a part to fit and a part to hold back."""

    base: ModelFolder
    fitted: int  # detections
    held_back: int
    slack: ClassVar[Mapping[str, float]] = {}
    """Errors that are only watched, and how far each may rise. The rest must not rise at all."""

    @abc.abstractmethod
    def variants(self) -> Iterator[tuple[str, Files]]:
        """The new files of each way to fit the model."""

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
