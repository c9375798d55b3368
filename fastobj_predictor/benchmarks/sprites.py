"""The second paper's model on unseen Shapes and Moving MNIST clips, beside a cross-fade and optical flow."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from fastobj_predictor.benchmarks.options import GapOptions
from fastobj_predictor.benchmarks.report import Row, mark, print_table, sample_cells, tiled
from fastobj_predictor.imagery.blending import cross_fade, flow_interpolation
from fastobj_predictor.io.clips import grid, write_png
from fastobj_predictor.papers.inbetween_errors import sample_errors, sprite_figures
from fastobj_predictor.papers.inbetween_model import InbetweenModel, infer
from fastobj_predictor.papers.sprites import FRAMES, PAPER_CLIPS, Clip, clip_makers
from fastobj_predictor.support.arrays import Image

SAMPLES = 10
IMAGE_CLIPS = 2  # for each model
MOST_OF_FADE = 0.5  # the best sample's error on the paper's clips, over a cross-fade's
MOST_OF_ONE = 0.7  # and on open-ended clips, over one sample's
MODEL, FADE, FLOW = "model", "cross-fade", "optical flow"

Figures = dict[str, dict[str, float]]


def run(options: GapOptions, names: Sequence[str], image: Path | None) -> int:
    models = [(model, clip_makers(model.data, options.digits)["test"]) for model in map(InbetweenModel, names)]
    rows, verdicts, panels = list[Row](), [], []
    for model, make in models:
        for open_ended in (False, True):
            rng, title = np.random.default_rng(2 * options.seed), model.data + ", open-ended" * open_ended
            clips = [make(rng, open_ended) for _ in range(options.clips or PAPER_CLIPS[model.data]["test"])]
            figures = measure(model, clips)
            rows += [{"Clips": title, "Method": method, **sample_cells(own)} for method, own in figures.items()]
            verdicts.append((title, *marks(figures, open_ended)))
        panels.append([grid(image_rows(model, clip, seed)) for seed, clip in enumerate(clips[:IMAGE_CLIPS])])
    print_table("Samples of the three middle frames", rows)
    print()
    for title, other, ratio, most in verdicts:
        share = f"the best of {SAMPLES} has {ratio:.2f} of the error of {other} (at most {most})"
        print(f"{mark(ratio <= most):4} {title}: {share}")
    if image:
        write_png(image, tiled(panels, 12), "benchmark")
    return int(not all(ratio <= most for *_, ratio, most in verdicts))


def _guesses(model: InbetweenModel, clip: Clip, seed: int) -> dict[str, Image]:
    gap = (clip.frames[0], clip.frames[-1], FRAMES - 2)
    samples = infer(model.generator, *gap, SAMPLES, seed)
    return {MODEL: samples, FADE: cross_fade(*gap)[None], FLOW: flow_interpolation(*gap)[None]}


def measure(model: InbetweenModel, clips: Sequence[Clip]) -> Figures:
    """By method, the means of `sample_errors` and `sprite_figures`."""
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seed, clip in enumerate(tqdm(clips, model.data, unit="clip", leave=False, disable=None)):
        for method, samples in _guesses(model, clip, seed).items():
            for name, error in sample_errors(samples, clip.frames[1:-1]).items():
                values[method][name].append(error)
            for name, outcomes in sprite_figures(samples, clip).items():
                values[method][name] += outcomes
    return {method: {k: float(np.mean(v)) for k, v in lists.items() if v} for method, lists in values.items()}


def marks(figures: Figures, open_ended: bool) -> tuple[str, float, float]:
    """The ratio that this kind of clip is judged by: its name, its value and its greatest allowed value."""
    if open_ended:
        return "one sample", figures[MODEL]["best"] / figures[MODEL]["one"], MOST_OF_ONE
    return "a cross-fade", figures[MODEL]["best"] / figures[FADE]["best"], MOST_OF_FADE


def image_rows(model: InbetweenModel, clip: Clip, seed: int) -> Image:
    """RGB (rows, frames, H, W, 3): the truth, the best sample, the first two, the cross-fade and optical flow."""
    guesses = _guesses(model, clip, seed)
    best = min(guesses[MODEL], key=lambda sample: sample_errors(sample[None], clip.frames[1:-1])["one"])
    middles = [clip.frames[1:-1], best, *guesses[MODEL][:2], *guesses[FADE], *guesses[FLOW]]
    rows = np.array([[clip.frames[0], *middle, clip.frames[-1]] for middle in middles])
    return np.broadcast_to(rows, (*rows.shape[:-1], 3))
