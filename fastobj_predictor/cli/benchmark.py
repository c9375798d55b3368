"""`fastobj benchmark KIND`: each kind's flags. A kind that has marks exits with 1 if one is missed."""

import argparse
import importlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastobj_predictor.benchmarks import options as own
from fastobj_predictor.cli import options
from fastobj_predictor.finetune.options import FIXED
from fastobj_predictor.imagery.options import FutureOptions

_LABELLED = "A recording, with labels in a .csv of the same name"


@dataclass(frozen=True)
class Benchmark:
    """Calls `run` of a module in benchmarks/, with those of `options`, `settings`, `sources`, `image` and `models`
    that the kind has flags for."""

    module: str
    declared: Any = None  # the dataclass of its options
    inputs: str = ""  # the help of INPUT, --picture and a repeatable --model
    image: str = ""
    models: str = ""
    input_count: int | str = "*"
    skip: Collection[str] = ()  # settings that have no flag

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        if self.models:
            parser.add_argument("--model", action="append", metavar="NAME", help=self.models)
        if self.image:
            parser.add_argument("--picture", type=Path, metavar="F.png", help=self.image)
        if self.declared:
            options.add_fields(parser, self.declared)
        if self.inputs:
            parser.add_argument("inputs", nargs=self.input_count, type=Path, metavar="INPUT", help=self.inputs)
            options.add_source(parser)
            options.add_settings(parser, self.skip)

    def run(self, args: argparse.Namespace) -> int | None:
        from fastobj_predictor.io.clips import check_png

        given = {"options": self.declared(**options.given_fields(args, self.declared))} if self.declared else {}
        if self.models:
            given["models"] = args.model or []
        if self.image:
            check_png(args.picture, "benchmark")
            options.check_distinct([*args.inputs, args.camera_info], [args.picture])
            given["image"] = args.picture
        if self.inputs:
            given["settings"] = settings = options.settings_from(args, self.skip)
            given["sources"] = [options.source_from(args, path, settings) for path in args.inputs]
        return importlib.import_module(f"fastobj_predictor.benchmarks.{self.module}").run(**given)


KINDS = {
    "future": Benchmark(
        "future",
        FutureOptions,
        f"{_LABELLED}. With none, the node is timed at 720p and 50 Hz.",
        image="Draw present, forecast and truth, a few times.",
    ),
    "paper": Benchmark("paper", own.PageOptions),
    "finetune": Benchmark(
        "finetune", own.VenueOptions, "Recordings to fit on the first part of, and score on the rest.", skip=FIXED
    ),
    "inbetween": Benchmark(
        "inbetween",
        own.GapOptions,
        f"{_LABELLED}, to measure on in place of anything simulated.",
        image="Also draw the first clips: sprites, if measured.",
        models="A model of sprites; repeatable. Default: shapes and mnist.",
        skip=["model"],
    ),
    "stages": Benchmark("stages", inputs=f"{_LABELLED}. With none, simulated throws among people."),
    "intercepts": Benchmark(
        "intercepts",
        inputs="A recording, with X,Y,Z labels in a .csv of the same name.",
        image="Plot both errors.",
        input_count=1,
    ),
    "speed": Benchmark("speed", own.SpeedOptions),
    "memory": Benchmark("memory", own.MemoryOptions),
    "pair": Benchmark("ros.pair_rate", own.PairOptions),
    "soak": Benchmark("ros.soak", own.SoakOptions),
    "bags": Benchmark("bags", own.BagOptions),
}
