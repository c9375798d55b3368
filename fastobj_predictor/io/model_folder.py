"""A model is a folder: `model.yaml`, which says how each part was made, and the parts' weights. No torch, no pickle."""

import dataclasses
import hashlib
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array

FORMAT_VERSION = 1
CARD = "model.yaml"
FINETUNED = "finetune"  # the part that holds the files which were fitted to a user's footage
SHIPPED = Path(__file__).parents[1] / "models"
MAX_ARRAY_BYTES = 2**31  # unpacked; a file that claims more is refused before any of it is read


@dataclass(frozen=True)
class Part:
    """The record of one training run."""

    command: str
    seed: int
    steps: int
    figures: dict[str, float]
    """On validation data."""
    settings: dict[str, Any]
    """What is needed to rebuild the network."""
    files: dict[str, str]
    """The SHA-256 of each file, by its name."""


@dataclass(frozen=True)
class ModelFolder:
    """A folder whose card has been read."""

    path: Path
    kind: str
    parts: dict[str, Part]

    def file(self, name: str) -> Path:
        """The path of a weights file, once it is known to be the one that the card records."""
        digests = [part.files[name] for part in self.parts.values() if name in part.files]
        if not digests or not (self.path / name).is_file():
            raise InputError(f"the model {self.path} has no {name}")
        if digest(self.path / name) not in digests:
            raise InputError(f"{self.path / name} is damaged: its checksum is not the one in {CARD}")
        return self.path / name

    def weights(self, part: str) -> dict[str, Array]:
        """The arrays of `<part>.npz`, with half precision widened to single."""
        arrays = read_arrays(self.file(f"{part}.npz"))
        if not all(value.dtype.kind in "biuf" and np.isfinite(value).all() for value in arrays.values()):
            raise InputError(f"{part}.npz in {self.path} is damaged: not all of its weights are finite numbers")
        return {key: value.astype(np.float32) if value.dtype == np.float16 else value for key, value in arrays.items()}


def digest(path: Path) -> str:
    """A file's SHA-256."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_arrays(path: Path) -> dict[str, Array]:
    """Every array of an .npz file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARRAY_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_ARRAY_BYTES >> 30} GiB")
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except (OSError, ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a readable .npz file: {error}") from error


def shipped_models() -> list[str]:
    """The names of the models that come with the package."""
    return sorted(card.parent.name for card in SHIPPED.glob(f"*/{CARD}"))


def open_model(name: str | Path, kind: str | None = None) -> ModelFolder:
    """Open a shipped model by its name, or else a folder by its path. With `kind`, refuse a model of another kind."""
    path = SHIPPED / name if name in shipped_models() else Path(name).expanduser()
    if not (path / CARD).is_file():
        raise InputError(f"the model {name} is neither one of {', '.join(shipped_models())} nor a folder with a {CARD}")
    try:
        card = yaml.safe_load((path / CARD).read_bytes())
        version = card["format_version"]
        if version <= FORMAT_VERSION:
            parts = {key: Part(**part) for key, part in card["parts"].items()}
            if not all(isinstance(part.files, dict) and isinstance(part.settings, dict) for part in parts.values()):
                raise TypeError("files and settings are mappings")
            model = ModelFolder(path, card["kind"], parts)
    except (OSError, yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path / CARD} is damaged: it cannot be read as a model's card") from error
    if not version <= FORMAT_VERSION:
        raise InputError(f"{path / CARD} has format version {version}; this release reads up to {FORMAT_VERSION}")
    if kind is not None and model.kind != kind:
        raise InputError(f"the model {name} is of the kind {model.kind!r}, and {kind!r} is needed here")
    return model


def existing_parts(folder: Path, kind: str) -> dict[str, Part]:
    """The parts that a folder already holds, if it is a model."""
    return open_model(folder, kind).parts if (folder / CARD).exists() else {}


def recorded_files(folder: Path) -> list[str]:
    """A model's card, and the files that are still as it records them."""
    parts = open_model(folder).parts.values()
    files = [(folder / name, recorded) for part in parts for name, recorded in part.files.items()]
    return [CARD, *(file.name for file, recorded in files if file.is_file() and digest(file) == recorded)]


def write_card(folder: Path, kind: str, parts: Mapping[str, Part]) -> None:
    """Write a folder's model.yaml."""
    records = {name: dataclasses.asdict(part) for name, part in sorted(parts.items())}
    card = {"format_version": FORMAT_VERSION, "kind": kind, "parts": records}
    (folder / CARD).write_text(yaml.safe_dump(card, sort_keys=False, width=200), encoding="utf-8")
