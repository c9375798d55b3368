"""The intercepts of `fastobj evaluate`, as a table and an image for the docs."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from fastobj_predictor.benchmarks.report import Row, print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.charts import INTERCEPT_CHARTS, draw
from fastobj_predictor.evaluation.runs import Job, evaluate
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.output import signing
from fastobj_predictor.settings import Settings

_COLUMNS = {"cm": ("median_cm", "{:.1f}"), "ms": ("median_ms", "{:.1f}"), "Caught": ("caught", "{:.0%}")}


def run(settings: Settings, sources: Sequence[Source], image: Path | None) -> None:
    (source,) = sources
    if not (settings.plane and source.camera):
        raise InputError("intercepts need --plane and a calibration")
    job = Job(source.path, lambda *_: source, "", settings, source.path.with_suffix(".csv"))
    summary = evaluate(job, progress=True).summary
    if not summary["intercepts"]:
        raise InputError(f"{source.path}: no labelled flight crosses the plane")
    rows: list[Row] = []
    for own, rival in zip(summary["intercepts"], summary["rival"]["intercepts"]):
        cells = {
            prefix + heading: "none" if row[key] is None else form.format(row[key])
            for prefix, row in (("", own), ("Fit: ", rival))
            for heading, (key, form) in _COLUMNS.items()
        }
        rows += [{"Seconds left": f"{own['left_s']:.2f}", "Flights": own["count"], **cells}] if own["count"] else []
    print_table(f"Median errors of {summary['figures']['crossed']} intercepts, beside a ballistic fit", rows)
    if image:
        figure = Figure((11, 3), layout="tight")
        for axes, drawing in zip(figure.subplots(1, len(INTERCEPT_CHARTS)), INTERCEPT_CHARTS.values()):
            draw(axes, drawing, [summary])
        with signing(image, "benchmark") as temporary:
            figure.savefig(temporary, format="png")
