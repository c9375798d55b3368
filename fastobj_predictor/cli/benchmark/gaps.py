"""The half of `fastobj benchmark inbetween` that cuts frames out of flights."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from fastobj_predictor.benchmarks import gaps as g
from fastobj_predictor.cli import options
from fastobj_predictor.cli.tables import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.evaluation.labels import read_labels
from fastobj_predictor.gaps.sampler import HIT
from fastobj_predictor.imagery import overlay
from fastobj_predictor.io.clips import write_png
from fastobj_predictor.io.frames import Source
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.simulation.scene import SceneSpec
from fastobj_predictor.support.arrays import Image

ROOM_FRAMES = 240  # of each simulated room
VIEW_PX = 220  # the width of one frame in the image


def measure(args: argparse.Namespace, rooms: int, passes: int, seed: int, image: Path | None) -> bool:
    """Print the tables, for the recordings named or else for simulated rooms, and say whether the marks hold."""
    settings, groups = options.settings_from(args, skip=["model"]), dict[str, list[g.Cut]]()
    labelled = [
        (options.source_from(args, path, settings), read_labels(path.with_suffix(".csv"))) for path in args.inputs
    ]
    simulated = [g.Simulated(SceneSpec(seed=seed + room, wall=room % 2 == 1), ROOM_FRAMES) for room in range(rooms)]
    footage: Sequence[tuple[Source, g.Labels]] = labelled or [(source, source.labels) for source in simulated]
    shown: dict[bool | None, Image] = {}
    for source, labels in footage:
        pipeline, count = Pipeline(settings, source.camera), 0
        for phase in range(passes):
            for cut, views in g.cuts(pipeline, source, labels, phase * g.EVERY // passes):
                kind = {None: "", False: ", no bounce", True: ", bounce"}[cut.bounces]
                groups.setdefault(source.path.name + kind, []).append(cut)
                if image and cut.bounces not in shown:
                    shown[cut.bounces] = _panel(views)
                count += 1
        if not count:
            raise InputError(f"{source.path}: no object is labelled as visible on both sides of a cut")
    groups = dict(sorted(groups.items()))
    rows = [_figures(name, method, scored) for name, scored in groups.items() for method in g.METHODS]
    print_table(f"{g.CUT} frames cut out, where the images differ", rows)
    verdicts = [_verdict(name, scored) for name, scored in groups.items()]
    print_table(
        f"The best of {g.SAMPLES}: at most {g.MOST_OF_FADE} of a cross-fade, {g.MOST_OF_FLOW} of flow", verdicts
    )
    if image:
        write_png(image, np.vstack(list(shown.values())), "benchmark")
    return all(row["Mark"] == "ok" for row in verdicts)


def _figures(name: str, method: str, scored: Sequence[g.Cut]) -> dict[str, object]:
    figures = g.pooled(scored, method)
    return {
        "Footage": name,
        "Method": method,
        "Best ×1000": f"{1000 * figures['best']:.2f}",
        "One ×1000": f"{1000 * figures['one']:.2f}",
        "Energy score": f"{figures['energy']:.4f}",
        "Diversity": f"{figures['diversity']:.4f}",
    }


def _verdict(name: str, scored: Sequence[g.Cut]) -> dict[str, object]:
    ours, fade, flow, empty = (g.pooled(scored, method)["best"] + 1e-12 for method in g.METHODS)
    errors = [error for cut in scored for error in cut.errors_px]
    hit = [HIT in cut.ways and not cut.kind_found for cut in scored if cut.bounces is not None]
    found = [cut.kind_found for cut in scored if cut.bounces is not None]
    return {
        "Footage": name,
        "Cuts": len(scored),
        "Of cross-fade": f"{ours / fade:.2f}",
        "Of flow": f"{ours / flow:.2f}",
        "Empty scene, of cross-fade": f"{empty / fade:.2f}",
        "Kind found %": f"{100 * np.mean(found):.0f}" if found else "",
        "Taken for a hit %": f"{100 * np.mean(hit):.0f}" if found else "",
        "Path px": f"{np.median(errors):.1f}" if errors else "",
        "Median ms": f"{np.median([cut.fill_ms for cut in scored]):.0f}",
        "Mark": "ok" if ours <= g.MOST_OF_FADE * fade and ours <= g.MOST_OF_FLOW * flow else "MISS",
    }


def _panel(views: dict[str, Image]) -> Image:
    """A row each for the truth, the likeliest sample, the cross-fade and optical flow."""
    rows = []
    for name in (g.TRUTH, g.OURS, g.FADE, g.FLOW):
        frames = views[name][0]
        size = VIEW_PX, max(VIEW_PX * frames.shape[1] // frames.shape[2], 1)
        cells = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]
        rows.append(np.hstack([np.pad(cell, [(0, 2), (0, 2), (0, 0)], constant_values=255) for cell in cells]))
        overlay.caption(rows[-1], "likeliest sample" if name == g.OURS else name, 0, 0)
    return np.pad(np.vstack(rows), [(0, 10), (0, 0), (0, 0)], constant_values=255)
