"""`fastobj benchmark intercepts`: the error of the intercept against the time left, on a labelled recording."""

import argparse
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=Path, metavar="INPUT", help="A recording, with X,Y,Z labels in a .csv of the same name."
    )
    parser.add_argument("--picture", type=Path, metavar="F.png", help="Plot both errors.")
    options.add_source(parser)
    options.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from fastobj_predictor.benchmarks.intercepts import TIMES_LEFT_S, intercept_errors, plot
    from fastobj_predictor.evaluation.labels import read_labels
    from fastobj_predictor.io.clips import check_png
    from fastobj_predictor.io.replay import replay
    from fastobj_predictor.pipeline import Pipeline

    check_png(args.picture, "benchmark")
    options.check_distinct([args.input, args.input.with_suffix(".csv"), args.camera_info], [args.picture])
    settings, labels = options.settings_from(args), read_labels(args.input.with_suffix(".csv"))
    source = options.source_from(args, args.input, settings)
    if not (settings.plane and settings.radius_m and source.camera):
        raise InputError("intercepts need --plane, a calibration, and --ball or --object-radius")
    results = (result for _, result in replay(Pipeline(settings, source.camera), source, progress=True))
    errors = intercept_errors(((r, labels(i, r.stamp_ns)) for i, r in enumerate(results)), settings.plane)
    if not len(errors):
        raise InputError(f"{args.input}: no labelled flight crosses the plane")
    rows = []
    for left, both in zip(TIMES_LEFT_S, errors.transpose(1, 0, 2)):
        if len(known := both[~np.isnan(both[:, 0])]):
            cm, ms = np.median(known, 0)
            rows.append({"Seconds left": f"{left:.2f}", "Flights": len(known), "cm": f"{cm:.1f}", "ms": f"{ms:.1f}"})
    print_table("Median error of the intercept", rows)
    if args.picture:
        plot(errors, args.picture)
