"""A CSV file as a spreadsheet or a person saves it."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.text import naming, read_text, to_number

_DELIMITERS = ",;\t|"  # `csv.Sniffer` takes the decimal commas of a table with semicolons for its delimiter
_PREAMBLE_LINES = 20  # of titles and notes that may stand above the header
_EMPTY = ("", "na", "n/a", "nan", "null", "none", "-")


class Table:
    """The rows under the first line that `is_header` accepts. Column names have single spaces for `_` and `-`."""

    def __init__(self, path: Path, is_header: Callable[[set[str]], bool], expected: str) -> None:
        with naming(path):
            self.path, lines = path, io.StringIO(read_text(path)).readlines()
        for (number, line), delimiter in itertools.product(enumerate(lines[:_PREAMBLE_LINES], 1), _DELIMITERS):
            self._header: list[str] = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            self.columns = [re.sub(r"[\s_-]+", " ", cell).strip() for cell in self._header]
            if is_header({column.lower() for column in self.columns}):
                self._start, self._delimiter, self._lines = number, delimiter, lines[number:]
                self._decimal_comma = delimiter != "," and not re.search(r"\d\.\d", "".join(self._lines))
                return
        raise InputError(f"{path}: found no header line; expected {expected}")

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row that holds something: where it is, for messages, and a cell for each column."""
        reader = csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        width = len(self.columns)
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
        if "," in cell and not self._decimal_comma:
            raise InputError(f"{name} is {cell!r}, which is ambiguous here; use a decimal point and no thousands mark")
        return to_number(cell.replace(",", ".").replace("−", "-"), name)
