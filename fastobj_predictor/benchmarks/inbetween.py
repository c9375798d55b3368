"""How well missing frames are inferred: of the second paper's sprites, and of flights with frames cut out."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from fastobj_predictor.benchmarks import gaps as g
from fastobj_predictor.benchmarks.footage import Simulated, labelled
from fastobj_predictor.benchmarks.options import GapOptions
from fastobj_predictor.benchmarks.report import Row, mark, print_table, sample_cells, tiled
from fastobj_predictor.errors import InputError
from fastobj_predictor.gaps.sampler import HIT
from fastobj_predictor.imagery import overlay
from fastobj_predictor.io.clips import write_png
from fastobj_predictor.io.frames import Source
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.settings import Settings
from fastobj_predictor.simulation.scene import SceneSpec
from fastobj_predictor.support.arrays import Image

ROOM_FRAMES = 240  # of each simulated room
VIEW_PX = 220  # the width of one frame in the image


def run(options: GapOptions, settings: Settings, sources: list[Source], image: Path | None, models: list[str]) -> int:
    on = "flights" if sources else "sprites" if models else options.on
    if options.on not in ("all", on) or (sources and models):
        raise InputError("INPUT is for flights, and --model for sprites")
    if on == "flights":
        return _flights(options, settings, sources, image)
    from fastobj_predictor.benchmarks import sprites  # only these need torch

    missed = sprites.run(options, models or ["shapes", "mnist"], image)
    return missed if on == "sprites" else missed | _flights(options, settings, sources, None)


def _flights(options: GapOptions, settings: Settings, sources: Sequence[Source], image: Path | None) -> int:
    rooms = (SceneSpec(seed=options.seed + room, wall=room % 2 == 1) for room in range(options.rooms))
    groups, shown = dict[str, list[g.Cut]](), dict[bool | None, Image]()
    for source, labels in labelled(sources, (Simulated(room, ROOM_FRAMES) for room in rooms)):
        pipeline, count = Pipeline(settings, source.camera), 0
        for phase in range(options.passes):
            for cut, views in g.cuts(pipeline, source, labels, phase * g.EVERY // options.passes):
                kind = {None: "", False: ", no bounce", True: ", bounce"}[cut.bounces]
                groups.setdefault(source.path.name + kind, []).append(cut)
                if image and cut.bounces not in shown:
                    shown[cut.bounces] = _panel(views)
                count += 1
        if not count:
            raise InputError(f"{source.path}: no object is labelled as visible on both sides of a cut")
    groups = dict(sorted(groups.items()))
    rows: list[Row] = [
        {"Footage": name, "Method": method, **sample_cells(g.pooled(scored, method))}
        for name, scored in groups.items()
        for method in g.METHODS
    ]
    print_table(f"{g.CUT} frames cut out, where the images differ", rows)
    title = f"The best of {g.SAMPLES}: at most {g.MOST_OF_FADE} of a cross-fade, {g.MOST_OF_FLOW} of flow"
    missed = print_table(title, [_verdict(name, scored) for name, scored in groups.items()])
    if image:
        write_png(image, tiled([[panel] for panel in shown.values()], 10), "benchmark")
    return missed


def _verdict(name: str, scored: Sequence[g.Cut]) -> Row:
    ours, fade, flow, empty = (g.pooled(scored, method)["best"] + 1e-12 for method in g.METHODS)
    errors = [error for cut in scored for error in cut.errors_px]
    hit = [HIT in cut.modes and not cut.kind_found for cut in scored if cut.bounces is not None]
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
        "Mark": mark(ours <= g.MOST_OF_FADE * fade and ours <= g.MOST_OF_FLOW * flow),
    }


def _panel(views: dict[str, Image]) -> Image:
    """A row each for the truth, the likeliest sample, the cross-fade and optical flow."""
    rows = []
    for name in (g.TRUTH, g.OURS, g.FADE, g.FLOW):
        frames = views[name][0]
        size = VIEW_PX, max(VIEW_PX * frames.shape[1] // frames.shape[2], 1)
        rows.append(tiled([[cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]], 2))
        overlay.caption(rows[-1], "likeliest sample" if name == g.OURS else name, 0, 0)
    return np.vstack(rows)
