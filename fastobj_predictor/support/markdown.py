"""Figures as a Markdown table, which reads well in a terminal and can be pasted into the docs."""

from collections.abc import Mapping, Sequence


def table(rows: Sequence[Mapping[str, object]]) -> str:
    """The keys are the headings."""
    headings = list(dict.fromkeys(key for row in rows for key in row))
    lines = [headings, *([str(row.get(key, "")) for key in headings] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(cell.rjust(width) for cell, width in zip(line, widths))} |" for line in lines)
