"""How the benchmarks show what they found: tables, and sheets of images."""

from collections.abc import Mapping, Sequence

import numpy as np

from fastobj_predictor.support.arrays import Image
from fastobj_predictor.support.markdown import table

Row = dict[str, object]
# Heading, scale and decimals of each figure of inferred frames.
_SAMPLE_COLUMNS = {
    "best": ("Best ×1000", 1000, 2),
    "one": ("One ×1000", 1000, 2),
    "energy": ("Energy score", 1, 4),
    "diversity": ("Diversity", 1, 4),
    "whole": ("Whole %", 100, 1),
    "kind": ("Kind found %", 100, 1),
    "bounce": ("Bounce found %", 100, 1),
}


def print_table(title: str, rows: Sequence[Row]) -> int:
    """The keys are the headings. Returns the exit code: 1 if a row's `Mark` is missed."""
    print(f"\n{title}\n\n{table(rows)}", flush=True)
    return int(any(row.get("Mark") == mark(False) for row in rows))


def mark(met: bool) -> str:
    return "ok" if met else "MISS"


def sample_cells(figures: Mapping[str, float]) -> Row:
    """Of `sample_errors` and `sprite_figures`."""
    columns = ((figures[key], *column) for key, column in _SAMPLE_COLUMNS.items() if key in figures)
    return {heading: f"{value * scale:.{places}f}" for value, heading, scale, places in columns}


def tiled(rows: Sequence[Sequence[Image]], gap_px: int) -> Image:
    """BGR images of any sizes, in rows and columns on white."""
    heights = [max(cell.shape[0] for cell in row) + gap_px for row in rows]
    widths = [max(cell.shape[1] for cell in column) + gap_px for column in zip(*rows)]
    sheet = np.full((sum(heights), sum(widths), 3), 255, np.uint8)
    for top, row in zip(np.cumsum([0, *heights]), rows):
        for left, cell in zip(np.cumsum([0, *widths]), row):
            sheet[top : top + cell.shape[0], left : left + cell.shape[1]] = cell
    return sheet
