"""A CSV file as a spreadsheet or a person saves it."""

import csv
import functools
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.text import read_text, to_number

_DELIMITERS = ",;\t|"
_PREAMBLE_LINES = 20  # of titles and notes that may stand above the header
_EMPTY = ("", "na", "n/a", "nan", "null", "none", "-")


class Table:
    """The rows under the first line that `is_header` accepts. Column names have single spaces for `_` and `-`."""

    def __init__(self, path: Path, is_header: Callable[[set[str]], bool], expected: str) -> None:
        self.path, self._lines = path, io.StringIO(read_text(path)).readlines()
        for number, line in enumerate(self._lines[:_PREAMBLE_LINES], 1):
            for delimiter in _DELIMITERS:
                self._start, self._delimiter = number, delimiter
                self._header: list[str] = next(self._reader([line[:10_000]]), [])
                self.columns = [re.sub(r"[\s_-]+", " ", cell).strip() for cell in self._header]
                if is_header({column.lower() for column in self.columns}):
                    return
        raise InputError(f"{path}: found no header line; expected {expected}")

    def _reader(self, lines: list[str], strict: bool = False) -> Any:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=strict)

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row that holds something: where it is, for messages, and a cell for each column."""
        reader, width = self._reader(self._lines[self._start :], strict=True), len(self.columns)
        try:
            for row in reader:
                place, cells = f"{self.path} line {self._start + reader.line_num}", [cell.strip() for cell in row]
                if not any(cells) or re.match(r"#(\s|$)", cells[0]) or row == self._header:
                    continue
                if any(cells[width:]):
                    raise InputError(f"{place}: {len(cells)} cells under {width} columns; is there a decimal comma?")
                yield place, ["" if cell.lower() in _EMPTY else cell for cell in cells + [""] * (width - len(cells))]
        except csv.Error as error:
            raise InputError(f"{self.path} line {self._start + reader.line_num}: {error}") from None

    def number(self, cell: str, name: str) -> float:
        """A cell's value. A decimal comma is taken where commas do not part the cells."""
        if not cell:
            raise InputError(f"{name} has no value")
        if "," in cell and (self._delimiter == "," or self._has_points):
            raise InputError(f"{name} is {cell!r}, which is ambiguous here; use a decimal point and no thousands mark")
        return to_number(cell.replace(",", ".").replace("−", "-"), name)

    @functools.cached_property
    def _has_points(self) -> bool:
        return any(re.search(r"\d\.\d", line) for line in self._lines[self._start :])
