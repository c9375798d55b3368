"""`fastobj benchmark inbetween`: how well missing frames are inferred. Exits 1 if a mark is missed."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, setting

# Heading, scale and decimals of each figure.
COLUMNS = {
    "best": ("Best ×1000", 1000, 2),
    "one": ("One ×1000", 1000, 2),
    "energy": ("Energy score", 1, 4),
    "diversity": ("Diversity", 1, 4),
    "whole": ("Whole %", 100, 1),
    "kind": ("Kind found %", 100, 1),
    "bounce": ("Bounce found %", 100, 1),
}
IMAGE_CLIPS = 2  # for each model


@dataclass(frozen=True)
class Trial(Checked):
    """Which clips to measure on."""

    on: str = setting(
        "all", "The paper's sprites, flights with frames cut out, or both.", choices=("all", "sprites", "flights")
    )
    rooms: int = setting(4, "Simulated rooms to cut frames out of.", limits=(1, 100))
    passes: int = setting(2, "Runs over each flight, with the cuts in other places.", limits=(1, 8))
    clips: int = setting(0, "Clips of each kind; 0 for as many as the paper tests on.", limits=(0, 10_000))
    digits: str = setting("", "MNIST's images, if the model was trained on a file of them.")
    seed: int = setting(0, "Chooses the clips.", limits=(0, 2**31 - 1))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recordings(
        parser, "A recording, with labels in a .csv of the same name, to measure on in place of anything simulated."
    )
    parser.add_argument(
        "--model", action="append", metavar="NAME", help="A model of sprites; repeatable. Default: shapes and mnist."
    )
    parser.add_argument(
        "--picture", type=Path, metavar="F.png", help="Also draw the first clips: sprites, if measured."
    )
    options.add_fields(parser, Trial)
    options.add_source(parser)
    options.add_settings(parser, skip=["model"])


def run(args: argparse.Namespace) -> int:
    from fastobj_predictor.io.clips import check_png

    trial = Trial(**options.given_fields(args, Trial))
    check_png(args.picture, "benchmark")
    on = "flights" if args.inputs else "sprites" if args.model else trial.on
    if trial.on not in ("all", on) or (args.inputs and args.model):
        raise InputError("INPUT is for flights, and --model for sprites")
    held = on == "flights" or _sprites(args.model or ["shapes", "mnist"], trial, args.picture)
    if on != "sprites":
        from fastobj_predictor.cli.benchmark.gaps import measure

        held &= measure(args, trial.rooms, trial.passes, trial.seed, args.picture if on == "flights" else None)
    return 0 if held else 1


def _sprites(names: list[str], trial: Trial, image: Path | None) -> bool:
    """Print the table of the second paper's models, and say whether their marks hold."""
    import numpy as np

    from fastobj_predictor.benchmarks.sprites import SAMPLES, image_rows, marks, measure
    from fastobj_predictor.io.clips import grid, write_png
    from fastobj_predictor.papers.digits import PAPER_CLIPS, clip_makers
    from fastobj_predictor.papers.inbetween_model import InbetweenModel

    models = [(model, clip_makers(model.data, trial.digits)["test"]) for model in map(InbetweenModel, names)]
    rows, verdicts, panels = [], [], []
    for model, make in models:
        for open_ended in (False, True):
            rng, title = np.random.default_rng(2 * trial.seed), model.data + ", open-ended" * open_ended
            clips = [make(rng, open_ended) for _ in range(trial.clips or PAPER_CLIPS[model.data]["test"])]
            figures = measure(model, clips)
            for method, row in figures.items():
                cells = {
                    heading: f"{row[key] * scale:.{places}f}" if key in row else ""
                    for key, (heading, scale, places) in COLUMNS.items()
                }
                rows.append({"Clips": title, "Method": method, **cells})
            verdicts.append((title, *marks(figures, open_ended)))
        panels.append([grid(image_rows(model, clip, seed)) for seed, clip in enumerate(clips[:IMAGE_CLIPS])])
    print_table("Samples of the three middle frames", rows)
    print()
    for title, other, ratio, most in verdicts:
        word = "ok  " if ratio <= most else "MISS"
        print(f"{word} {title}: the best of {SAMPLES} has {ratio:.2f} of the error of {other} (at most {most})")
    if image:
        margin = [(0, 12), (0, 12), (0, 0)]
        write_png(
            image,
            np.vstack([np.hstack([np.pad(p, margin, constant_values=255) for p in row]) for row in panels]),
            "benchmark",
        )
    return all(ratio <= most for _, _, ratio, most in verdicts)
