"""How far off an intercept is, by the time that is left until it happens."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fastobj_predictor.benchmarks.footage import labelled
from fastobj_predictor.benchmarks.report import Row, print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.detection import Detections
from fastobj_predictor.evaluation.labels import Label
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.output import signing
from fastobj_predictor.io.replay import replay
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.result import Result
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array

TIMES_LEFT_S = np.arange(0.05, 0.61, 0.05)
FITTED_LABELS = 5  # a parabola through this many true positions gives the true crossing
REACH_S = 0.15  # and it is trusted this far beyond them, since a ball often leaves the image just before


def run(settings: Settings, sources: Sequence[Source], image: Path | None) -> None:
    ((source, labels),) = labelled(sources)
    if not (settings.plane and settings.radius_m and source.camera):
        raise InputError("intercepts need --plane, a calibration, and --ball or --object-radius")
    results = (result for _, result in replay(Pipeline(settings, source.camera), source, progress=True))
    errors = intercept_errors(((r, labels(i, r.stamp_ns)) for i, r in enumerate(results)), settings.plane)
    if not len(errors):
        raise InputError(f"{source.path}: no labelled flight crosses the plane")
    rows: list[Row] = []
    for left, both in zip(TIMES_LEFT_S, errors.transpose(1, 0, 2)):
        if len(known := both[~np.isnan(both[:, 0])]):
            cm, ms = np.median(known, 0)
            rows.append({"Seconds left": f"{left:.2f}", "Flights": len(known), "cm": f"{cm:.1f}", "ms": f"{ms:.1f}"})
    print_table("Median error of the intercept", rows)
    if image:
        plot(errors, image)


def intercept_errors(frames: Iterable[tuple[Result, Sequence[Label]]], plane: Sequence[float]) -> Array:
    """(flights, TIMES_LEFT_S, cm and ms). NaN where the ball was not yet in view, infinite where nothing was told."""
    detections, paths, told = Detections(), defaultdict(list), defaultdict(list)
    for index, (result, labels) in enumerate(frames):
        now = result.stamp_ns / 1e9
        for label in labels:
            if label.position is not None:
                paths[label.id].append((now, *label.position))
        for detection in detections.add(index, 0.0, labels, result.objects):
            event = detection.report and detection.report.intercept
            if detection.scored and event and event.position is not None:
                told[detection.id].append((now, now + event.t, *event.position))
            elif detection.scored:
                told[detection.id].append((now, *[np.inf] * 4))
    errors = []
    for ident, guesses in told.items():
        if (crossing := _crossing(np.array(paths[ident]), np.array(plane))) is not None:
            rows = np.array(guesses)
            gaps = np.abs(crossing[0] - rows[:, 0] - TIMES_LEFT_S[:, None])
            misses = rows[gaps.argmin(1), 1:] - crossing
            sizes = np.column_stack([100 * np.linalg.norm(misses[:, 1:], axis=1), 1000 * np.abs(misses[:, 0])])
            errors.append(np.where(gaps.min(1, keepdims=True) < 0.02, sizes, np.nan))
    return np.reshape(errors, (-1, len(TIMES_LEFT_S), 2))


def _crossing(path: Array, plane: Array) -> Array | None:
    """Time and place at which a path (time, xyz) first crosses the plane."""
    nearest = path[np.argsort(np.abs(path[:, 1:] @ plane[:3] - plane[3]))[:FITTED_LABELS]]
    if len(nearest) < FITTED_LABELS:
        return None
    start = nearest[0, 0]
    parabola = np.polyfit(nearest[:, 0] - start, nearest[:, 1:], 2)
    t = min(np.roots(parabola @ plane[:3] - [0, 0, plane[3]]), key=abs, default=np.inf)
    return np.array([start + t.real, *np.polyval(parabola, t.real)]) if not t.imag and abs(t) < REACH_S else None


def plot(errors: Array, path: Path) -> None:
    """The median and the quartiles of both errors."""
    figure = Figure((8, 3), layout="tight")
    for axes, values, label in zip(
        figure.subplots(1, 2), errors.T, ("error of the place, cm", "error of the time, ms")
    ):
        # By rank, since an error may be infinite; np.nanquantile's keyword for that differs between NumPy 1.21 and 2.
        ranks = np.rint(np.outer((~np.isnan(values)).sum(1) - 1, (0.25, 0.5, 0.75))).astype(int)
        low, median, high = np.take_along_axis(np.sort(values), ranks, 1).T
        axes.fill_between(TIMES_LEFT_S, low, high, alpha=0.2, label="quartiles")
        axes.plot(TIMES_LEFT_S, median, "o-", label="median")
        axes.set(xlabel="seconds left", ylabel=label, yscale="log")
        axes.grid(alpha=0.25)
        axes.legend(frameon=False)
    with signing(path, "benchmark") as temporary:
        figure.savefig(temporary, format="png")
