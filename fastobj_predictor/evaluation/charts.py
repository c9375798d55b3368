"""The report's charts, as SVG. Variants go by letter, so that no user's text reaches matplotlib's markup."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from fastobj_predictor.evaluation.intercepts import CAUGHT_CM, LEADS_S
from fastobj_predictor.support.arrays import Array

Summaries = Sequence[dict[str, Any]]
Drawing = Callable[[Any, dict[str, Any], str, int], None]
_GREY = "#777777"


def charts(summaries: Summaries) -> dict[str, bytes]:
    """Each chart by its title, for the runs on one recording."""
    drawings = INTERCEPT_CHARTS if any(summary["intercepts"] for summary in summaries) else {}
    others = {"Error against horizon": _errors, "Coverage of the ellipses": _coverage, "Latency": _latency}
    made = {}
    for title, drawing in (drawings | others).items():
        figure, svg = Figure((4.2, 3.2)), io.BytesIO()
        draw(figure.add_axes((0.16, 0.16, 0.8, 0.8)), drawing, summaries)
        figure.savefig(svg, format="svg", metadata={"Date": None})
        made[title] = svg.getvalue()
    return made


def draw(axes: Any, drawing: Drawing, summaries: Summaries) -> None:
    """One chart, with lines for each run."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    for index, summary in enumerate(summaries):
        drawing(axes, summary, ascii_uppercase[index] if len(summaries) > 1 else "fastobj", index)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, fontsize=8)


def _by_time_left(axes: Any, summary: dict[str, Any], name: str, index: int, key: str, label: str) -> None:
    """A column of the intercepts' rows: a share, or a median with its 90th percentile."""

    def line(rows: list[dict[str, Any]], column: str) -> Array:
        points = np.array([(row["left_s"], row[column]) for row in rows], float).reshape(-1, 2)
        return (points * (1, 100 if key == "caught" else 1)).T

    if index == 0 and summary["rival"]:
        axes.plot(*line(summary["rival"]["intercepts"], key), "s--", color=_GREY, markersize=3, label="ballistic fit")
    axes.plot(*line(summary["intercepts"], key), "o-", color=f"C{index}", markersize=4, label=name)
    axes.set(xlabel="seconds left", ylabel=label, xlim=(0, 1.05 * LEADS_S[-1]))
    if key == "caught":
        axes.set_ylim(-2, 102)
        return
    high = line(summary["intercepts"], key.replace("median", "p90"))
    axes.plot(*high, ":", color=f"C{index}", label=f"{name}, 90th percentile")
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    axes.yaxis.set_major_locator(FixedLocator([0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.autoscale(axis="y")
    axes.set_ylim(0, max(axes.get_ylim()[1], 10))


INTERCEPT_CHARTS: dict[str, Drawing] = {
    "Place of the intercept": partial(_by_time_left, key="median_cm", label="median error in cm"),
    "Time of the intercept": partial(_by_time_left, key="median_ms", label="median error in ms"),
    "Caught": partial(_by_time_left, key="caught", label=f"% of all flights within {CAUGHT_CM:g} cm"),
}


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
