"""The report's charts, as SVG. Variants go by letter, so that no user's text reaches matplotlib's markup."""

import io
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.figure import Figure

Summaries = Sequence[dict[str, Any]]
_GREY = "#777777"


def charts(summaries: Summaries) -> dict[str, bytes]:
    """Each chart by its title, for the runs on one recording."""
    drawings = {"Error against horizon": _errors, "Coverage of the ellipses": _coverage, "Latency": _latency}
    made = {}
    for title, draw in drawings.items():
        figure, svg = Figure((4.2, 3.2)), io.BytesIO()
        axes = figure.add_axes((0.16, 0.16, 0.8, 0.8))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        for index, summary in enumerate(summaries):
            draw(axes, summary, ascii_uppercase[index] if len(summaries) > 1 else "fastobj", index)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, fontsize=8)
        figure.savefig(svg, format="svg", metadata={"Date": None})
        made[title] = svg.getvalue()
    return made


def _rows(summary: dict[str, Any]) -> list[dict[str, Any]]:
    return list(summary["against_labels"] or summary["against_sightings"])


def _errors(axes: Any, summary: dict[str, Any], name: str, index: int) -> None:
    keys = ("horizon_s", "median_px", "p90_px", "kalman_px")
    ahead, median, high, kalman = np.array([[row[key] for key in keys] for row in _rows(summary)], float).T
    if index == 0:
        axes.plot(ahead, kalman, "s--", color=_GREY, markersize=3, label="constant-velocity Kalman filter, median")
    axes.plot(ahead, median, "o-", color=f"C{index}", markersize=4, label=f"{name}, median")
    axes.plot(ahead, high, ":", color=f"C{index}", label=f"{name}, 90th percentile")
    axes.set(xlabel="seconds ahead", ylabel="error in px", xlim=(0, 1.05 * ahead[-1]))
    axes.autoscale(axis="y")
    axes.set_ylim(bottom=0)


def _coverage(axes: Any, summary: dict[str, Any], name: str, index: int) -> None:
    horizon = summary["pictured_horizon_s"]
    coverage = next(row["coverage"] for row in _rows(summary) if row["horizon_s"] == horizon)
    if index == 0:
        axes.plot((0, 100), (0, 100), "--", color=_GREY, label="calibrated")
    stated, found = 100 * np.array([list(coverage), list(coverage.values())], float)
    axes.plot(stated, found, "o-", color=f"C{index}", markersize=4, label=f"{name}, {horizon} s ahead")
    axes.set(xlabel="% that the ellipse claims to hold", ylabel="% that it held", xlim=(0, 102), ylim=(0, 102))


def _latency(axes: Any, summary: dict[str, Any], name: str, index: int) -> None:
    shares = [f"{100 * float(share):g}" for share in summary["latency_ms"]]
    axes.plot(shares, list(summary["latency_ms"].values()), "o-", color=f"C{index}", markersize=4, label=name)
    axes.set(xlabel="percentile of frames", ylabel="ms")
    axes.autoscale(axis="y")
    axes.set_ylim(bottom=0)
