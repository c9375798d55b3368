"""Writes results as JSON Lines, as CSV or as a bag."""

import contextlib
import csv
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from fastobj_predictor.errors import InputError
from fastobj_predictor.io import wire
from fastobj_predictor.io.output import growing, is_stream, opens_with, replacing
from fastobj_predictor.io.records import Record, to_record
from fastobj_predictor.result import InferredObject, Result, Status

Write = Callable[[int | None, Result], object]
"""Takes a frame's number, None if it was lost, and its result."""

_PACKAGE = "fastobj_predictor/msg/"
_TOPICS = {
    "/objects": ("TrackedObjects", wire.pack_objects),
    "/predictions": ("Predictions", wire.pack_predictions),
    "/intercepts": ("Intercepts", wire.pack_intercepts),
}
_INFERRED_TOPIC = "/inferred"  # apart, so that nothing takes hindsight for what the node knew
_SPACE = ("X", "Y", "Z", "VX", "VY", "VZ")
CSV_COLUMNS = (
    *("frame", "stamp", "stamp_ns", "status", "latency_ms"),
    *("id", "seen", "inferred", "confidence", "x", "y", "radius", "vx", "vy", *_SPACE),
    *(f"{event}_{name}" for event in ("intercept", "bounce") for name in ("t", "t_std", "x", "y", *_SPACE)),
    *("version", "free", "frame_id"),  # new columns go last, so that the others keep their places
)
_is_lines = opens_with(r'\{"version": 1, "frame": \w+, "stamp": [^,]+, "stamp_ns": -?\d+, "status": ')
_is_table = opens_with(r"frame,stamp,stamp_ns,status,latency_ms,id,seen,[\w,]+,version(,free,frame_id)?\r\n")


@contextlib.contextmanager
def open_tracks(path: Path | None, frame_id: str, metric: Callable[[], bool], live: bool = False) -> Iterator[Write]:
    """A writer for the format that the name implies. Without a name, JSON Lines go to standard output.

    `frame_id` is that of the metres. `metric` says whether the pipeline gives any at present, for empty messages.
    `live` lines can be read as they come.
    """
    if path is None:
        write = _lines(sys.stdout, frame_id)
        yield lambda index, result: (write(index, result), live and sys.stdout.flush())
        return
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".json", ".ndjson", ".csv") or is_stream(path):
        is_own, writer = (_is_table, _rows) if suffix == ".csv" else (_is_lines, _lines)
        with (
            (growing if live else replacing)(path, is_own) as fresh,
            fresh.open("w", 1 if live else -1, "utf-8", newline="") as file,
        ):
            yield writer(file, frame_id)
    elif path.suffix in (".mcap", ".db3", ""):
        with _bag(path, frame_id, metric) as write:
            yield write
    else:
        raise InputError(
            f"cannot write {path}: name it .jsonl, .csv, .mcap or .db3, or with no suffix for a bag folder"
        )


@contextlib.contextmanager
def _bag(path: Path, frame_id: str, metric: Callable[[], bool]) -> Iterator[Write]:
    """The node's three topics, recorded at the images' stamps, so that they line up with the images' own bag."""
    from fastobj_predictor.io.bag_writer import writing_bag  # rosbags takes 0.3 s to import

    files = (Path(__file__).parents[1] / "definitions").glob("*.msg")
    definitions = {_PACKAGE + file.stem: file.read_text(encoding="utf-8") for file in files}
    topics = {topic: _PACKAGE + kind for topic, (kind, _) in _TOPICS.items()}
    topics[_INFERRED_TOPIC] = topics["/objects"]
    with writing_bag(path, definitions, topics.items()) as bag:

        def write(_index: int | None, result: Result) -> None:
            header = wire.Header(result.stamp_ns, frame_id)
            inferred = tuple(found for found in result.objects if isinstance(found, InferredObject))
            if inferred:
                data = wire.pack_objects(header, replace(result, objects=inferred), metric())
                bag.write_bytes(_INFERRED_TOPIC, topics[_INFERRED_TOPIC], result.stamp_ns, data)
                result = replace(result, objects=tuple(o for o in result.objects if not isinstance(o, InferredObject)))
            for topic, (_, pack) in _TOPICS.items() if result.status is not Status.DROPPED else ():
                bag.write_bytes(topic, topics[topic], result.stamp_ns, pack(header, result, metric()))

        yield write


def _lines(file: TextIO, frame_id: str) -> Write:
    return lambda index, result: file.write(json.dumps(to_record(index, result, frame_id), allow_nan=False) + "\n")


def _rows(file: TextIO, frame_id: str) -> Write:
    """A row for each object, or one without an id for a frame that has none."""
    table = csv.DictWriter(file, CSV_COLUMNS, extrasaction="ignore")
    table.writeheader()

    def write(index: int | None, result: Result) -> None:
        record = to_record(index, result, frame_id)
        table.writerows(record | _flat(found) for found in record["objects"] or [{}])

    return write


def _flat(found: Record) -> Record:
    row = found | dict(zip(_SPACE, found.get("position", []) + found.get("velocity", [])))
    for event in found.keys() & {"intercept", "bounce"}:
        row |= {f"{event}_{name}": value for name, value in _flat(found[event]).items()}
    return row
