"""Tables of figures, for the benchmarks."""

from collections.abc import Mapping, Sequence

from fastobj_predictor.support.markdown import table


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    """The keys are the headings."""
    print(f"\n{title}\n\n{table(rows)}", flush=True)
