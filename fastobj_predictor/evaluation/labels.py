"""What is known to be true of a frame, and the CSV files that say so."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.table import Table
from fastobj_predictor.io.text import to_integer
from fastobj_predictor.support.arrays import Array

if TYPE_CHECKING:
    from fastobj_predictor.simulation.scene import Truth

USUAL_RADIUS_PX = 8.0  # for labels that give none
COLUMNS = ("frame", "id", "status", "x", "y", "radius", "vx", "vy", "X", "Y", "Z", "bounces")
_EXPECTED = "frame,id,status,x,y,radius or TrackNet's Frame,Visibility,X,Y"
_ALIASES = {"file name": "frame", "filename": "frame", "x coordinate": "x", "y coordinate": "y", "ball": "visibility"}
_TRACKNET_HIDDEN = 3  # its visibilities: 0 absent, 1 clear, 2 hard to see, 3 hidden
_NEW_RALLY_FRAMES = 15  # TrackNet has no ids: a ball that returns after so long is a new one


@dataclass(frozen=True)
class Label:
    """One object at mid-exposure. One that is not `visible` is neither scored nor makes a report false."""

    id: int
    visible: bool
    pixel: tuple[float, float] | None = None  # None stands for the whole frame
    radius: float | None = None  # px
    speed: float = 0.0  # px/s
    position: Array | None = None  # m, in the frame of the results
    bounces: int | None = None  # so far in its flight


UNLABELLED = (Label(0, False),)


@dataclass(frozen=True)
class LabelFile:
    """Labels by frame number, and what holds for a frame that has no row."""

    frames: Mapping[int, Sequence[Label]]
    otherwise: Sequence[Label] = ()

    def __call__(self, index: int, _stamp_ns: int, _pose: Array | None = None) -> Sequence[Label]:
        return self.frames.get(index, self.otherwise)


def from_truth(truths: Iterable["Truth"]) -> list[Label]:
    """The simulator's truth about one frame, as labels."""
    return [Label(t.id, t.visible, (t.x, t.y), t.radius, math.hypot(t.vx, t.vy), t.position, t.bounces) for t in truths]


def write_truth(file: TextIO, index: int, truths: Iterable["Truth"]) -> None:
    """Add the rows of one simulated frame to a label file. Frame 0 begins with the header."""
    table = csv.writer(file)
    if index == 0:
        table.writerow(COLUMNS)
    for t in truths:
        numbers = (f"{value:.4f}" for value in (t.x, t.y, t.radius, t.vx, t.vy, *t.position))
        table.writerow([index, t.id, "visible" if t.visible else "ignore", *numbers, t.bounces])


def read_labels(path: str | Path, names: Sequence[str] = ()) -> LabelFile:
    """Read either kind of label file. `names` are a folder's images in order, for labels that name files."""
    table = Table(Path(path), lambda found: {"frame", "x", "y"} <= {_ALIASES.get(c, c) for c in found}, _EXPECTED)
    columns, numbers = _columns(table), {name: index for index, name in enumerate(names)}
    tracknet = "visibility" in columns
    frames: dict[int, list[Label]] = defaultdict(list)
    for place, cells in table.rows():
        row = {column: cell for column, cell in zip(columns, cells) if cell}
        try:
            labels = frames[_frame(row.get("frame", ""), numbers, table)]
            label = _tracknet_label(row, table) if tracknet else _label(row, table)
            if label and label.visible and any(other.visible and other.id == label.id for other in labels):
                raise InputError(f"frame {row['frame']} has object {label.id} twice")
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        labels.extend([label] if label else [])
    return LabelFile(_with_rallies(frames), UNLABELLED) if tracknet else LabelFile(dict(frames))


def _columns(table: Table) -> list[str]:
    """Names in lower case, but for X, Y and Z, whose capitals tell metres from pixels where a file has both."""
    both = "Z" in table.columns or "z" in table.columns
    if both and not {"x", "y", "X", "Y", "Z"} <= set(table.columns):
        raise InputError(f"{table.path}: a file with metres needs columns x, y for pixels and X, Y, Z for metres")
    columns = [c if both and c in ("X", "Y", "Z") else _ALIASES.get(c.lower(), c.lower()) for c in table.columns]
    for name in (*COLUMNS, "visibility"):
        if columns.count(name) > 1:
            raise InputError(f"{table.path}: two columns are called {name}; pixels are x, y and metres are X, Y, Z")
    return columns


def _frame(cell: str, numbers: Mapping[str, int], table: Table) -> int:
    if named := re.search(r"[^/\\]*?(\d*)\.[A-Za-z]+$", cell):
        if numbers and named[0] not in numbers:
            raise InputError(f"the folder has no image {named[0]}")
        return numbers[named[0]] if numbers else to_integer(named[1], f"the number in {cell}")
    if (index := to_integer(table.number(cell, "frame"), "frame")) < 0:
        raise InputError(f"frames count from 0, so there is no frame {index}")
    return index


def _label(row: dict[str, str], table: Table) -> Label:
    def numbers(*names: str) -> list[float]:
        return [table.number(row.get(name, ""), name) for name in names]

    status = row.get("status", "visible").lower()
    if status not in ("visible", "ignore"):
        raise InputError(f"status must be visible or ignore, not {row['status']!r}")
    identity = to_integer(numbers("id")[0], "id") if "id" in row else 0
    if status == "ignore" and "x" not in row and "y" not in row:
        return Label(identity, False)
    x, y = numbers("x", "y")
    radius = numbers("radius")[0] if "radius" in row else None
    if radius is not None and radius <= 0:
        raise InputError(f"radius must be above 0, not {radius}")
    speed = math.hypot(*numbers("vx", "vy")) if "vx" in row else 0.0
    position = np.array(numbers("X", "Y", "Z")) if row.keys() & {"X", "Y", "Z"} else None
    bounces = to_integer(numbers("bounces")[0], "bounces") if "bounces" in row else None
    return Label(identity, status == "visible", (x, y), radius, speed, position, bounces)


def _tracknet_label(row: dict[str, str], table: Table) -> Label | None:
    visibility = table.number(row.get("visibility", ""), "visibility")
    if visibility not in range(_TRACKNET_HIDDEN + 1):
        raise InputError(f"visibility must be 0, 1, 2 or 3, not {row['visibility']}")
    if visibility in (0, _TRACKNET_HIDDEN):
        return UNLABELLED[0] if visibility else None
    x, y = (table.number(row.get(name, ""), name) for name in "xy")
    if 0 < x < 1 and 0 < y < 1:
        raise InputError(f"x and y are {x} and {y}, which look like shares of the image; give pixels")
    return Label(0, True, (x, y))


def _with_rallies(frames: dict[int, list[Label]]) -> dict[int, list[Label]]:
    rally, last, numbered = 0, 0, {}
    for index, labels in sorted(frames.items()):
        if any(label.visible for label in labels):
            rally, last = rally + (index - last > _NEW_RALLY_FRAMES), index
        numbered[index] = [replace(label, id=rally) for label in labels]
    return numbered
