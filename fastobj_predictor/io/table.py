"""A CSV file as a spreadsheet or a person saves it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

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
                cells = next(self._reader([line[:10_000]]), [])
                self.columns = [re.sub(r"[\s_-]+", " ", cell).strip() for cell in cells]
                if is_header({column.lower() for column in self.columns}):
                    return
        raise InputError(f"{path}: found no header line; expected {expected}")

    def _reader(self, lines: list[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row that holds something: where it is, for messages, and a cell for each column."""
        for number, line in enumerate(self._lines[self._start :], self._start + 1):
            place = f"{self.path} line {number}"
            try:
                cells = [cell.strip() for cell in next(self._reader([line]), [])]
            except csv.Error as error:
                raise InputError(f"{place}: {error}") from None
            if not any(cells) or cells[0].startswith("#") or line == self._lines[self._start - 1]:
                continue
            if any(cells[len(self.columns) :]):
                raise InputError(
                    f"{place}: {len(cells)} cells under {len(self.columns)} columns; is there a decimal comma?"
                )
            cells += [""] * (len(self.columns) - len(cells))
            yield place, ["" if cell.lower() in _EMPTY else cell for cell in cells]

    def number(self, cell: str, name: str) -> float:
        """A cell's value. A decimal comma is taken where commas do not part the cells."""
        cell = cell.replace("−", "-")
        if self._delimiter != "," and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) and self._points():
            raise InputError(f"{name} is {cell!r}, which is ambiguous here; save numbers without thousands separators")
        return to_number(cell if self._delimiter == "," else cell.replace(",", "."), name)

    def _points(self) -> bool:
        return any(re.search(r"\d\.\d", line) for line in self._lines[self._start : self._start + 1000])
