"""`fastobj benchmark future`: future frames of labelled recordings against the true ones. Exits 1 on a missed mark."""

import argparse
from pathlib import Path
from typing import Any

from fastobj_predictor.cli import options
from fastobj_predictor.cli.needs_ros import require_ros
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.imagery.options import FutureOptions

MOST_OF_REPEAT = 0.5
SHOWN, CELL = 3, (200, 150)  # moments of each recording in the image, and a view's width and height


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recordings(
        parser, "A recording, with labels in a .csv of the same name. With none, the node is timed at 720p and 50 Hz."
    )
    parser.add_argument("--picture", type=Path, metavar="F.png", help="Draw present, forecast and truth, a few times.")
    options.add_fields(parser, FutureOptions)
    options.add_source(parser)
    options.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    return _score(args) if args.inputs else _time_node()


def _time_node() -> int:
    require_ros()
    from fastobj_predictor.benchmarks.ros.future_rate import measure
    from fastobj_predictor.simulation.scene import Scene, SceneSpec

    print_table("Two balls at 1280×720, through DDS", measure(Scene(SceneSpec(1280, 720, 50.0, objects=2))))
    return 0


def _score(args: argparse.Namespace) -> int:
    import numpy as np

    from fastobj_predictor.evaluation.future_frames import median_image, moments
    from fastobj_predictor.evaluation.labels import read_labels
    from fastobj_predictor.imagery.replayed import outcomes, replayed_for
    from fastobj_predictor.io.clips import check_png, write_png

    settings, style = options.settings_from(args), FutureOptions(**options.given_fields(args, FutureOptions))
    check_png(args.picture, "benchmark")
    errors, strips = {}, []
    for path, labels in [(path, read_labels(path.with_suffix(".csv"))) for path in args.inputs]:
        source = options.source_from(args, path, settings)
        frames = max(round(style.lookahead * source.fps), 1)
        replayed = replayed_for(source, settings, frames)
        scored = moments(outcomes(replayed, frames, source.fps, style), labels, median_image(source, source.count or 0))
        kept = [
            (moment.errors, moment.pixels, _cells(moment.views) if args.picture else np.empty(0)) for moment in scored
        ]
        if not kept:
            raise InputError(f"{path}: no object is labelled for long enough to look {style.lookahead} s ahead")
        total = {name: sum(entry[0][name] for entry in kept) / sum(entry[1] for entry in kept) for name in kept[0][0]}
        errors[path.name] = (len(kept), total["forecast"], total["repeat"], min(total["scene"], total["median"]))
        strips.append([kept[(2 * i + 1) * len(kept) // (2 * SHOWN)][2] for i in range(SHOWN)])
    rows = [_row(name, *figures) for name, figures in errors.items()]
    shares = np.mean([np.divide(figures[1], np.add(figures[2:], 1e-9)) for figures in errors.values()], axis=0)
    rows.append({"Recording": "Mean", "Of last frame": f"{shares[0]:.2f}", "Of empty": f"{shares[1]:.2f}"})
    print_table(f"Mean squared error in levels around the object, {style.lookahead} s ahead", rows)
    if args.picture:
        write_png(args.picture, np.vstack([np.hstack(strip) for strip in strips]), "benchmark")
    return int(any(row.get("Mark") == "MISS" for row in rows))


def _row(name: str, count: int, forecast: float, repeat: float, empty: float) -> dict[str, object]:
    return {
        "Recording": name,
        "Frames": count,
        "Forecast": f"{forecast:.0f}",
        "Last frame": f"{repeat:.0f}",
        "Empty background": f"{empty:.0f}",
        "Of last frame": f"{forecast / (repeat + 1e-9):.2f}",
        "Of empty": f"{forecast / (empty + 1e-9):.2f}",
        "Mark": "ok" if forecast <= MOST_OF_REPEAT * repeat and forecast < empty else "MISS",
    }


def _cells(views: Any) -> Any:
    """Three views of one size, scaled to fit their cells, side by side."""
    import cv2
    import numpy as np

    (height, width), cells = views[0].shape[:2], np.full((3, CELL[1] + 4, CELL[0] + 4, 3), 255, np.uint8)
    scale = min(CELL[0] / width, CELL[1] / height)
    size = max(int(width * scale), 1), max(int(height * scale), 1)
    for cell, view in zip(cells, views):
        cell[: size[1], : size[0]] = cv2.resize(view, size, interpolation=cv2.INTER_AREA)
    return np.pad(np.hstack(list(cells)), [(0, 0), (0, 16), (0, 0)], constant_values=255)
