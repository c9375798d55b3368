"""`fastobj benchmark finetune`: the paper's table of losses. On a simulated venue, exits 1 if a mark is missed."""

import argparse
import dataclasses
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.cli.finetune import FIXED, tuning_settings
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, setting

MOST_POSITION, MOST_SSE = 0.5, 2 / 3  # of the errors without fine-tuning


@dataclass(frozen=True)
class VenueOptions(Checked):
    """The simulated venue, for when no recording is given."""

    air: str = setting(
        "wind", "What bends the flights. The paper's model has its own room.", choices=("wind", "spin", "calm")
    )
    seconds: float = setting(60.0, "Of footage to fine-tune on.", limits=(5, 600))
    unseen: float = setting(20.0, "Seconds of other flights to score on.", limits=(2, 600))
    seed: int = setting(0, "Of the room and its flights.", limits=(0, 2**31))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recordings(parser, "Recordings to fit on the first part of, and score on the rest.")
    options.add_fields(parser, VenueOptions)
    options.add_source(parser)
    options.add_settings(parser, FIXED)


def run(args: argparse.Namespace) -> int:
    from fastobj_predictor.benchmarks import finetune as benchmark
    from fastobj_predictor.finetune import held_back
    from fastobj_predictor.finetune.streak_tuner import StreakTuner
    from fastobj_predictor.finetune.trial import BEFORE, table, try_variants
    from fastobj_predictor.io.model_folder import open_model
    from fastobj_predictor.papers.tuners import make_tuner

    settings, chosen = tuning_settings(args), VenueOptions(**options.given_fields(args, VenueOptions))
    spec, base = dataclasses.replace(benchmark.VENUES[chosen.air], seed=chosen.seed), open_model(settings.model)
    sources = [options.source_from(args, path, settings) for path in args.inputs]
    if not sources and base.kind == "paper":
        if "ftb" not in base.parts:
            raise InputError(f"the model {settings.model} has no networks for the thrown ball (ftb)")
        sources = [benchmark.thrown(round(chosen.seconds), chosen.seed, 0)[0]]  # a throw and its pause take a second
    tuner = make_tuner(sources or [benchmark.filmed(spec, chosen.seconds)], settings)
    with tempfile.TemporaryDirectory() as scratch:
        trial = try_variants(tuner, Path(scratch))
        models, errors, position = list(trial.models.values()), trial.errors, held_back.FAR
        if isinstance(tuner, StreakTuner):
            footage = tuner.footage if args.inputs else [benchmark.unseen(spec, chosen.unseen)]
            rows = [*errors.values()] if args.inputs else held_back.forecast_errors(models, settings, footage)
            images = held_back.image_errors(models, settings, footage)
            errors = {name: row | image for name, row, image in zip(errors, rows, images)}
        elif not args.inputs:
            (rows, black), position = benchmark.paper_errors(models, chosen.seed), "PE"
            errors = dict(zip(errors, rows)) | {"Black frames": black}
    scored = f"{tuner.held_back} later ones" if args.inputs else "unseen flights, against the truth"
    print_table(f"Fitted to {tuner.fitted} detections, and scored on {scored}", table(errors, trial.chosen))
    if args.inputs:
        return 0
    marks = {position: MOST_POSITION, "SSE": MOST_SSE}
    shares = {name: errors[trial.chosen][name] / errors[BEFORE][name] for name in marks}
    met = {name: shares[name] <= most for name, most in marks.items()}
    print()
    for name, most in marks.items():
        print(f"{name}: {shares[name]:.2f} of before, where the mark is {most:.2f}: {'ok' if met[name] else 'MISS'}")
    return int(not all(met.values()))
