"""`fastobj finetune`: fit a model to the user's footage, without labels."""

import argparse
import json
import math
import shlex
import tempfile
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.errors import InputError
from fastobj_predictor.finetune.options import FIXED, for_tuning
from fastobj_predictor.support.markdown import table

REPORT, FORMAT_VERSION = "finetune.json", 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="Videos, folders of images or bags, from one fixed camera.",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="The folder to write, for --model.")
    options.add_source(parser)
    options.add_settings(parser, FIXED)


def _own_files(folder: Path) -> list[str]:
    from fastobj_predictor.io.model_folder import CARD, recorded_files
    from fastobj_predictor.io.output import opens_with

    is_report = opens_with(r'\{\n  "format_version": 1,\n  "sightings": \{\n    "fitted": ')
    earlier = (folder / CARD).is_file() and (folder / REPORT).is_file() and is_report(folder / REPORT)
    return [REPORT, *recorded_files(folder)] if earlier else []


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.io.model import VENUE_FILE
    from fastobj_predictor.io.model_folder import CARD, open_model
    from fastobj_predictor.io.output import replacing_folder

    settings = for_tuning(options.settings_from(args, FIXED))
    sources = [options.source_from(args, path, settings) for path in args.inputs]
    if len({path.resolve() for path in args.inputs}) < len(args.inputs):
        raise InputError("a recording is given twice, so its flights could not be held back")
    base = open_model(settings.model)
    options.check_distinct([*args.inputs, args.camera_info, args.settings, base.path], [args.out])
    if args.out.is_char_device() or args.out.is_fifo():
        raise InputError(f"cannot write {args.out}: a model is a folder")
    names = [REPORT, CARD, VENUE_FILE, *(name for part in base.parts.values() for name in part.files)]
    with replacing_folder(args.out, _own_files, names) as folder, tempfile.TemporaryDirectory() as scratch:
        from fastobj_predictor.finetune.tuner import BEFORE, error_rows, try_variants, write_model
        from fastobj_predictor.papers.paper_tuner import make_tuner

        tuner = make_tuner(sources, settings)
        trial = try_variants(tuner, Path(scratch))
        errors = {one: {k: v for k, v in own.items() if math.isfinite(v)} for one, own in trial.errors.items()}
        command = shlex.join(["fastobj", "finetune", *(path.name for path in args.inputs)])
        write_model(folder, tuner.base, trial.files[trial.chosen], command, errors[trial.chosen])
        # Version 1 of the format has its own word for detections.
        detections = {"fitted": tuner.fitted, "held_back": tuner.held_back}
        report = {"format_version": FORMAT_VERSION, "sightings": detections, "chosen": trial.chosen, "errors": errors}
        (folder / REPORT).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    print(f"\nErrors on {tuner.held_back} detections that were held back, after fitting to {tuner.fitted}\n")
    print(table(error_rows(trial.errors, trial.chosen)))
    if trial.chosen == BEFORE:
        print(f"\nNothing did better, so {args.out} is the model {settings.model} unchanged.")
    else:
        print(f"\nWrote {args.out}. Pass it as --model, with the same calibration and ball size.")
