"""`fastobj benchmark paper`: the first paper's experiments, as a page with a plot and an image strip."""

import argparse
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.settings import Checked, Settings, setting


@dataclass(frozen=True)
class PaperTrial(Checked):
    """What is measured, and on what."""

    clips: int = setting(100, "Clips of each set.", limits=(1, 1000))
    data: str = setting("", "A folder with fdb1.npz to fdb3.npz of the authors' paths, to measure on as well.")
    paper_model: str = setting("paper", "The published model's weights; empty to leave it out.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("out"), metavar="FOLDER", help="Where the page goes. Default: %(default)s."
    )
    options.add_fields(parser, PaperTrial)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.benchmarks import paper as bench
    from fastobj_predictor.benchmarks import paper_page as page
    from fastobj_predictor.io.clips import check_png, write_png
    from fastobj_predictor.io.output import check_file, opens_with, replacing
    from fastobj_predictor.papers.paper_balls import DATA_SETS, FDB, ball_clips
    from fastobj_predictor.papers.two_frames.predictor import ClipPredictor

    trial = PaperTrial(**options.given_fields(args, PaperTrial))
    is_page = opens_with(r"# The first paper, reproduced and compared\n\nMade by `fastobj benchmark paper")
    check_file(args.out / page.PAGE, is_page)
    for name in (page.PLOT, page.STRIP):
        check_png(args.out / name, "benchmark")
    given = [name for name, data in DATA_SETS.items() if trial.data and data.room is FDB]
    authors_clips = {name: bench.read_clips(Path(trial.data), name, trial.clips) for name in given}
    models: dict[str, dict[str, bench.Continue]] = {
        room: {page.OURS: ClipPredictor(Settings(model=room)).predict} for room in ("fdb", "ftb")
    }
    theirs, division = None, {}
    if trial.paper_model:
        import torch

        from fastobj_predictor.papers.future_model import PaperModel

        torch.set_num_threads(1)
        theirs = PaperModel(trial.paper_model)
        for room in theirs.networks:
            models[room][page.THEIRS] = theirs.predict
        if "fdb" in theirs.networks and theirs.folder.parts["fdb"].settings.get("ablation"):
            for name, divided in (("direction × speed", True), ("velocity directly", False)):
                model = PaperModel(trial.paper_model, divided).predict
                division[f"Trained here: {name}"] = bench.path_errors(model, trial.clips)

    firsts = {}

    def measured(name: str, clips: bench.Clips) -> dict[str, bench.Run]:
        firsts[name], room = clips["frames"][0].copy(), DATA_SETS[name].room
        runs = {key: bench.run(model, clips, room) for key, model in models["fdb" if room is FDB else "ftb"].items()}
        return runs | {page.BLACK: bench.black(clips)}

    simulated = {name: measured(name, ball_clips(name, trial.clips)) for name in DATA_SETS}
    print_table("The simulator's clips", page.figures_of(simulated))
    if authors := {name: measured(name, clips) for name, clips in authors_clips.items()}:
        print_table("The authors' paths", page.figures_of(authors))
    blurs = {
        name: [bench.path_errors(model, trial.clips, shutter)[0] for shutter in bench.BLURS.values()]
        for name, model in models["fdb"].items()
    }
    division[page.OURS] = bench.path_errors(models["fdb"][page.OURS], trial.clips)

    flags = " --data FOLDER" * bool(trial.data) + f" --clips {trial.clips}" * (trial.clips != PaperTrial.clips)
    facts = {"command": f"fastobj benchmark paper{flags} --out docs", "machine": _processor(), "clips": trial.clips}
    text = page.page(simulated, authors, blurs, division, theirs.folder if theirs else None, **facts)
    page.plot(simulated | authors, args.out / page.PLOT)
    write_png(args.out / page.STRIP, page.strip(simulated | authors, firsts), "benchmark")
    with replacing(args.out / page.PAGE, is_page) as temporary:
        temporary.write_text(text, encoding="utf-8")
    print(f"\nwrote {args.out / page.PAGE}")


def _processor() -> str:
    facts = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", facts.read_text() if facts.exists() else "")
    return name[1] if name else platform.machine()
