"""Figures as a Markdown table, which reads well in a terminal and can be pasted into the docs."""

from collections.abc import Mapping, Sequence


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    """The keys are the headings."""
    headings = list(dict.fromkeys(key for row in rows for key in row))
    lines = [headings, *([str(row.get(key, "")) for key in headings] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for line in lines:
        print("|", " | ".join(cell.rjust(width) for cell, width in zip(line, widths)), "|", flush=True)
