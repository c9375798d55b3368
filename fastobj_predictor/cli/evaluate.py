"""`fastobj evaluate`: how good the forecasts are on a user's recordings."""

import argparse
import dataclasses
import functools
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fastobj_predictor.cli import options
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Settings

MISSED = 3  # the exit code for a requirement that does not hold; 1 is bad input, and 2 bad usage
MOST_COMPARED = 7  # more lines than this cannot be told apart in a chart
PRINTED = ("recall", "precision", "near_px", "far_px", "kalman_far_px", "cover90")
PRINTED_IN_SPACE = ("caught", "catch_cm", "catch_ms", "space_cm", "range_bias_cm", "space90", "far_cm")
FIGURES_OPENING = r'\{\n "version": 1,\n "fastobj": '
PAGE_OPENING = r"<!doctype html>\n(.*\n){4}.*default-src 'none'; img-src data:.*\n<title>Forecast evaluation</title>"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="Videos, folders of images or bags.")
    add("--out", type=Path, required=True, metavar="FOLDER", help="Where evaluation.json and report.html go.")
    truth = parser.add_mutually_exclusive_group().add_argument
    truth("--labels", type=Path, action="append", metavar="F.csv", help="A label file. Give it once for each INPUT.")
    truth("--pose-topic", metavar="T", help="A topic in the bag that holds the object's true position.")
    add("--camera-pose", metavar="X,Y,Z,QX,QY,QZ,QW", help="The optical frame in the poses' frame, if tf lacks it.")
    add(
        "--compare",
        action="append",
        default=[],
        metavar="OTHER",
        help="Run again with a change: a model, a settings file F.yaml, or NAME=VALUE. May be repeated.",
    )
    add(
        "--require",
        action="append",
        default=[],
        metavar="TEST",
        help=f"Exit with {MISSED} unless, say, 'far_px<=10' holds on every INPUT. May be repeated.",
    )
    add("--jobs", type=int, metavar="N", help="How many runs go at once. Default: one for each core.")
    options.add_source(parser, sensors=True)
    options.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    from fastobj_predictor.evaluation.figures import Requirement, shown
    from fastobj_predictor.io.output import opens_with, replacing
    from fastobj_predictor.io.text import to_number

    _check(args)
    requirements = [Requirement.parse(text) for text in args.require]
    settings = options.settings_from(args)
    variants = [("the settings as given", settings), *((other, _changed(settings, other)) for other in args.compare)]
    pose = tuple(to_number(text, "--camera-pose") for text in args.camera_pose.split(",")) if args.camera_pose else ()
    with (
        replacing(args.out / "evaluation.json", opens_with(FIGURES_OPENING)) as figures,
        replacing(args.out / "report.html", opens_with(PAGE_OPENING)) as page,
    ):
        from fastobj_predictor.evaluation import report
        from fastobj_predictor.evaluation.runs import Job, evaluate_all

        opener = functools.partial(options.source_from, args)
        pairs = zip(args.inputs, args.labels or [None] * len(args.inputs))
        jobs = [
            Job(path, opener, *variant, labels, args.pose_topic, pose) for path, labels in pairs for variant in variants
        ]
        runs = evaluate_all(jobs, args.jobs or os.cpu_count() or 1)
        recordings = [runs[first : first + len(variants)] for first in range(0, len(runs), len(variants))]
        checks = [need.check(own.summary) for own, *_ in recordings for need in requirements]
        figures.write_text(report.to_json(runs, checks), encoding="utf-8")
        page.write_text(report.to_html(recordings, checks), encoding="utf-8", errors="replace")
    for done in runs:
        _print(done.summary, bool(args.compare))
    print(f"Report: {args.out / 'report.html'}")
    missed = [check for check in checks if not check["holds"]]
    for check in missed:
        value = shown(check["figure"], check["value"])
        print(f"{check['input']}: missed {check['requirement']}: {value}", file=sys.stderr)
    return MISSED if missed else 0


def _print(summary: dict[str, Any], compared: bool) -> None:
    from fastobj_predictor.evaluation.advice import on_scale
    from fastobj_predictor.evaluation.figures import shown

    def listed(names: Sequence[str], prefix: str = "") -> str:
        return ", ".join(f"{name} {shown(name, figures[prefix + name])}" for name in names if name in figures)

    title, figures = summary["input"] + (f", {summary['variant']}" if compared else ""), summary["figures"]
    print(f"{title}, against {'labels' if summary['labels'] else 'later detections'}: {listed(PRINTED)}")
    if summary["footage"]["metric"]:
        crossed = f", {figures['crossed']} flights cross" if "crossed" in figures else ""
        print(f"  in space{crossed}: {listed(PRINTED_IN_SPACE)}")
        print(f"  a ballistic fit: {listed(PRINTED_IN_SPACE, 'rival_')}")
    for sentence in on_scale(summary["scale"]):
        print(f"  {sentence}")


def _check(args: argparse.Namespace) -> None:
    if args.labels and len(args.labels) != len(args.inputs):
        raise InputError(f"give --labels once for each of the {len(args.inputs)} inputs, in the same order")
    if args.camera_pose and not args.pose_topic:
        raise InputError("--camera-pose needs --pose-topic")
    if len(args.compare) > MOST_COMPARED:
        raise InputError(f"--compare may be given {MOST_COMPARED} times at most")
    if args.jobs is not None and args.jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {args.jobs}")
    for path in (*args.inputs, *(args.labels or ())):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")


def _changed(settings: Settings, other: str) -> Settings:
    from fastobj_predictor.io.settings_file import parse_value, read_settings

    name, equals, text = other.partition("=")
    if not equals or Path(other).exists():
        if other.endswith((".yaml", ".yml")):
            return options.overridden(settings, read_settings(other))
        return options.overridden(settings, {"model": other})
    field = next((field for field in dataclasses.fields(Settings) if field.name == name.replace("-", "_")), None)
    if field is None:
        raise InputError(f"--compare {other}: there is no setting {name!r}")
    return options.overridden(settings, {field.name: parse_value(field, text)})
