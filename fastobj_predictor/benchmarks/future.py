"""Future frames of labelled recordings against the true ones or, with no recordings, the pace of their node."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from fastobj_predictor.benchmarks.footage import labelled
from fastobj_predictor.benchmarks.report import Row, mark, print_table, tiled
from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.future_frames import median_image, moments
from fastobj_predictor.imagery.options import FutureOptions
from fastobj_predictor.imagery.replayed import outcomes, replayed_for, with_stamped_rate
from fastobj_predictor.io.clips import write_png
from fastobj_predictor.io.frames import Source
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Image

MOST_OF_REPEAT = 0.5
SHOWN, CELL = 3, (200, 150)  # forecasts of each recording in the image, and a view's largest width and height


def run(options: FutureOptions, settings: Settings, sources: Sequence[Source], image: Path | None) -> int:
    if not sources:
        from fastobj_predictor.benchmarks.ros.future_rate import measure

        return print_table("Two balls at 1280×720, through DDS", measure())
    rows, shares, strips = list[Row](), [], []
    for source, labels in labelled([*map(with_stamped_rate, sources)]):
        frames = max(round(options.lookahead * source.fps), 1)
        drawn = outcomes(replayed_for(source, settings, frames), frames, source.fps, options)
        scored = moments(drawn, labels, median_image(source, source.count or 0))
        kept = [(one.errors, one.pixels, [_fitted(view) for view in one.views if image]) for one in scored]
        if not kept:
            raise InputError(
                f"{source.path}: no object is labelled for long enough to look {options.lookahead} s ahead"
            )
        errors, pixels, views = zip(*kept)
        mean = {name: sum(one[name] for one in errors) / sum(pixels) for name in errors[0]}
        forecast, repeat, empty = mean["forecast"], mean["repeat"], min(mean["scene"], mean["median"])
        shares.append({"Of last frame": forecast / (repeat + 1e-9), "Of empty": forecast / (empty + 1e-9)})
        levels = {"Forecast": forecast, "Last frame": repeat, "Empty background": empty}
        rows.append(
            {"Recording": source.path.name, "Frames": len(kept)}
            | {name: f"{level:.0f}" for name, level in levels.items()}
            | {name: f"{share:.2f}" for name, share in shares[-1].items()}
            | {"Mark": mark(forecast <= MOST_OF_REPEAT * repeat and forecast < empty)}
        )
        strips.append([views[(2 * i + 1) * len(views) // (2 * SHOWN)] for i in range(SHOWN)])
    rows.append({"Recording": "Mean", **{name: f"{np.mean([one[name] for one in shares]):.2f}" for name in shares[0]}})
    missed = print_table(f"Mean squared error in levels around the object, {options.lookahead} s ahead", rows)
    if image:
        write_png(image, tiled([[tiled([three], 4) for three in strip] for strip in strips], 16), "benchmark")
    return missed


def _fitted(view: Image) -> Image:
    scale = min(CELL[0] / view.shape[1], CELL[1] / view.shape[0])
    return cv2.resize(view, [max(int(side * scale), 1) for side in view.shape[1::-1]], interpolation=cv2.INTER_AREA)
