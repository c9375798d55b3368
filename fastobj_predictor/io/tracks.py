"""Writes results as JSON Lines, as CSV or as a bag."""

import contextlib
import csv
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.output import replacing
from fastobj_predictor.io.records import Record, to_record
from fastobj_predictor.result import Result

Write = Callable[[int, Result], object]
"""Takes a frame's number and its result."""

_SPACE = ("X", "Y", "Z", "VX", "VY", "VZ")
CSV_COLUMNS = (
    *("frame", "stamp", "stamp_ns", "status", "latency_ms"),
    *("id", "seen", "confidence", "x", "y", "radius", "vx", "vy", *_SPACE),
    *(f"{event}_{name}" for event in ("intercept", "bounce") for name in ("t", "t_std", "x", "y", *_SPACE)),
    "version",
)


@contextlib.contextmanager
def open_tracks(path: Path | None, frame_id: str = "camera") -> Iterator[Write]:
    """A writer for the format that the name implies. Without a name, JSON Lines go to standard output."""
    if path is None:
        yield _lines(sys.stdout)
        return
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".json", ".ndjson", ".csv") or path.is_char_device() or path.is_fifo():
        with replacing(path) as fresh, fresh.open("w", encoding="utf-8", newline="") as file:
            yield _rows(file) if suffix == ".csv" else _lines(file)
    else:
        raise InputError(f"cannot write {path}: name it .jsonl, .csv or .mcap, or with no suffix for a bag's folder")


def _lines(file: TextIO) -> Write:
    return lambda index, result: file.write(json.dumps(to_record(index, result), allow_nan=False) + "\n")


def _rows(file: TextIO) -> Write:
    """A row for each object, or one without an id for a frame that has none."""
    table = csv.DictWriter(file, CSV_COLUMNS, extrasaction="ignore")
    table.writeheader()

    def write(index: int, result: Result) -> None:
        record = to_record(index, result)
        table.writerows(record | _flat(found) for found in record["objects"] or [{}])

    return write


def _flat(found: Record) -> Record:
    row = found | dict(zip(_SPACE, found.get("position", []) + found.get("velocity", [])))
    for event in found.keys() & {"intercept", "bounce"}:
        row |= {f"{event}_{name}": value for name, value in _flat(found[event]).items()}
    return row
