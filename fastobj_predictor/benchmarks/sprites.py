"""The second paper's model on unseen Shapes and Moving MNIST clips, beside a cross-fade and optical flow."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from fastobj_predictor.imagery.blending import cross_fade, flow_interpolation
from fastobj_predictor.papers.inbetween_errors import sample_errors, sprite_figures
from fastobj_predictor.papers.inbetween_model import InbetweenModel, infer
from fastobj_predictor.papers.sprites import FRAMES, Clip
from fastobj_predictor.support.arrays import Image

SAMPLES = 10
MOST_OF_FADE = 0.5  # the best sample's error on the paper's clips, over a cross-fade's
MOST_OF_ONE = 0.7  # and on open-ended clips, over one sample's
MODEL, FADE, FLOW = "model", "cross-fade", "optical flow"

Figures = dict[str, dict[str, float]]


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
