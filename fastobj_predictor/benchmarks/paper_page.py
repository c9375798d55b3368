"""The page of `fastobj benchmark paper`: its tables, its plot and its image strip."""

import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fastobj_predictor.benchmarks.report import Row, tiled
from fastobj_predictor.io.clips import check_png, grid, write_png
from fastobj_predictor.io.model_folder import ModelFolder
from fastobj_predictor.io.output import check_file, opens_with, replacing, signing
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.markdown import table

PAGE, PLOT, STRIP = "paper-benchmark.md", "images/paper-errors.png", "images/paper-strip.png"
OURS, THEIRS, BLACK, PUBLISHED = "Ours", "Their model, trained here", "All-black frames", "Published"
BLURS = {"Strong": 1.0, "Moderate": 0.75, "Weak": 0.5, "Sharp": 0.01}  # the paper names them but gives no shutters
# The paper's tables 2, 3 and 6 (PE, SSE, SSIM, ms on a GPU), 4 and 5.
_PUBLISHED = {
    "fdb1": ("107.52", "4.40", "0.948", "12 (GPU)"),
    "fdb2": ("178.86", "10.61", "0.855", "23 (GPU)"),
    "fdb3": ("211.44", "13.81", "0.809", ""),
    "ftb": ("", "10.75", "0.980", ""),
}
_PUBLISHED_BLURS = ("470.52", "264.27", "7.65", "1338.03")
_PUBLISHED_DIVISION = {"Direction × speed": ("107.52", "16.46"), "Velocity directly": ("3144.60", "116.36")}
_COLUMNS = ("PE", "SSE", "SSIM", "ms a frame")
_STRIP_STEPS = 6
_is_page = opens_with(r"# The first paper, reproduced and compared\n\nMade by `fastobj benchmark paper")

_TEXT = """# The first paper, reproduced and compared

Made by `fastobj benchmark paper{flags} --out docs`, on {machine}.

The paper is *Future-Frame Prediction for Fast-Moving Objects with Motion Blur*. Two frames go in, and the rest of a
clip comes out: 18 frames of one to three drifting balls (FDB), or 8 of a thrown ball (FTB). Each set has {clips}
clips here. "Ours" is `--model fdb` or `ftb`: see [Future frames](future-frames.md). {budget}
The published model needs torch: `pip install ".[train]"`.

PE is the mean squared position error per axis in px², with FDB's bounces unfolded. SSE and SSIM are of grey images
from 0 to 1. Times are of one CPU thread and include everything from the two frames to the drawn ones.

## Where the data differs from theirs

- The published figures are of the authors' own renderings. No row here was measured on those very images.
- The paper gives PE no unit. Here it is px², the stricter reading.
- The simulator has FDB's size, walls, speeds, 16 sub-steps and shutters, but a ball of its own, with a smooth edge.
  `--model fdb` was fitted to the authors' ball, and their model was trained here on the simulator's.
- The paper gives only FTB's size. Its ball, gravity, walls and throws are chosen here, so its published row is no
  yardstick.
- Both models count the balls themselves; the paper's was told the number.
{authors}
## On the simulator's clips

{simulated}

## Error against time step

![PE, SSE and SSIM against the time step]({plot})

## Blur strength

PE on the simulator's FDB1, with the median in brackets. The paper gives no shutters; here they are 1, 0.75 and 0.5 of
the frame time, and 2 sub-steps for sharp. Sharp frames do not show whether the ball bounced between them.

{blurs}

## Direction × speed

Their encoder reads a velocity's sign and size separately. This is against a head that reads it directly, on the
simulator's FDB1. The velocity error here is per axis in (px a frame)², over all predicted frames; the paper gives no
unit.

{division}

## Images

The first clip of each set: the two frames that go in, then {steps} predicted ones up to the last. Each set's rows are
{rows}.

![Truth and forecasts]({strip})
"""
_AUTHORS = """
## On the authors' paths

Their own paths, shutters and ball, blurred again by their rule. The plot and the images show these.

{}
"""


@dataclass(frozen=True)
class Run:
    """One model on one data set."""

    errors: dict[str, Array]  # pe, sse and ssim, with the time step on the last axis
    ms: float | None  # for each predicted frame
    first: Image  # the first clip's predicted frames


Runs = Mapping[str, Mapping[str, Run]]  # by data set, then by model


def check_outputs(out: Path) -> None:
    """Call it before the work."""
    check_file(out / PAGE, _is_page)
    for name in (PLOT, STRIP):
        check_png(out / name, "benchmark")


def write(out: Path, text: str, runs: Runs, first_clips: Mapping[str, Image]) -> None:
    _plot(runs, out / PLOT)
    write_png(out / STRIP, _strip(runs, first_clips), "benchmark")
    with replacing(out / PAGE, _is_page) as temporary:
        temporary.write_text(text, encoding="utf-8")


def page(
    simulated: Runs,
    authors: Runs,
    blurs: Mapping[str, Sequence[Array]],
    division: Mapping[str, tuple[Array, float]],
    theirs: ModelFolder | None,
    flags: str,
    clips: int,
) -> str:
    """The Markdown, of a run with these flags and so many clips of each set."""
    cpu = Path("/proc/cpuinfo")
    processor = re.search(r"model name\s*: (.*)", cpu.read_text() if cpu.exists() else "")
    blur_rows = [{"Model": PUBLISHED, **dict(zip(BLURS, _PUBLISHED_BLURS))}]
    for name, errors in blurs.items():
        blur_rows.append({"Model": name, **{k: f"{e.mean():.1f} ({np.median(e):.1f})" for k, e in zip(BLURS, errors)}})
    rows = [(f"{PUBLISHED}: {name.lower()}", *figures) for name, figures in _PUBLISHED_DIVISION.items()]
    rows += [(name, f"{pe.mean():.1f}", f"{velocity:.1f}") for name, (pe, velocity) in division.items()]
    return _TEXT.format(
        budget=_budget(theirs),
        authors=_AUTHORS.format(table(figures_of(authors))) if authors else "",
        simulated=table(figures_of(simulated)),
        blurs=table(blur_rows),
        division=table([dict(zip(("Model", "PE", "Velocity error"), row)) for row in rows]),
        rows="the truth, ours and their model" if theirs else "the truth and ours",
        machine=processor[1] if processor else platform.machine(),
        **{"plot": PLOT, "strip": STRIP, "steps": _STRIP_STEPS, "flags": flags, "clips": clips},
    )


def _budget(theirs: ModelFolder | None) -> str:
    if theirs is None:
        return "Their model was left out of this run."
    runs = " and ".join(
        f"{part.steps:,} steps for {name.upper()} (`{part.command}`)" for name, part in theirs.parts.items()
    )
    return f"Their model was trained for {runs}. The paper took 700 and 140 epochs on two GPUs."


def figures_of(runs: Runs) -> list[Row]:
    rows: list[Row] = []
    for data, models in runs.items():
        rows.append({"Data": data.upper(), "Model": PUBLISHED, **dict(zip(_COLUMNS, _PUBLISHED[data]))})
        for name, run in models.items():
            means = {key: values.mean() for key, values in run.errors.items()} | {"ms": run.ms}
            forms = zip(_COLUMNS, map(means.get, ("pe", "sse", "ssim", "ms")), (1, 2, 3, 2))
            cells = {column: "" if value is None else f"{value:.{places}f}" for column, value, places in forms}
            rows.append({"Data": "", "Model": name, **cells})
    return rows


def _plot(runs: Runs, path: Path) -> None:
    """A column for each data set, and a row for each figure."""
    figure = Figure((11, 6.5), layout="constrained")
    styles = {OURS: "C0-", THEIRS: "C1-", BLACK: "k:"}
    for column, (data, models) in zip(figure.subplots(3, len(runs), sharex="col", squeeze=False).T, runs.items()):
        for axes, key in zip(column, ("pe", "sse", "ssim")):
            for name, run in models.items():
                if key in run.errors:
                    means = run.errors[key].mean(0)
                    axes.plot(np.arange(len(means)) + 1, means, styles[name], label=name)
            axes.set(ylabel=key.upper(), yscale="log" if key == "pe" else "linear")
            axes.grid(alpha=0.25)
        column[0].set_title(data.upper())
        column[-1].set(xlabel="frames ahead", xticks=range(2, len(means) + 1, 2))
    lines = figure.axes[len(runs)].get_legend_handles_labels()
    figure.legend(*lines, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=3, frameon=False)
    with signing(path, "benchmark") as temporary:
        figure.savefig(temporary, dpi=90, bbox_inches="tight")


def _strip(runs: Runs, first_clips: Mapping[str, Image]) -> Image:
    """BGR."""
    blocks = []
    for data, models in runs.items():
        truth = first_clips[data]
        steps = [0, 1, *np.linspace(2, len(truth) - 1, _STRIP_STEPS).round().astype(int)]
        forecasts = (np.concatenate([0 * truth[:2], run.first]) for name, run in models.items() if name != BLACK)
        blocks.append([grid(np.array([truth, *forecasts])[:, steps])])
    return tiled(blocks, 10)
