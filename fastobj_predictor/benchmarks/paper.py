"""The first paper's experiments, on any model that continues two-frame clips."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from fastobj_predictor.benchmarks import paper_page as page
from fastobj_predictor.benchmarks.options import PageOptions
from fastobj_predictor.benchmarks.paper_page import BLACK, BLURS, OURS, THEIRS, Run
from fastobj_predictor.benchmarks.report import print_table
from fastobj_predictor.errors import InputError
from fastobj_predictor.imagery.future import Future
from fastobj_predictor.io.model_folder import read_arrays
from fastobj_predictor.papers.future_errors import future_errors, image_errors, position_errors
from fastobj_predictor.papers.paper_balls import DATA_SETS, FDB, ROOMS, SUB_STEPS, Room, ball_clips
from fastobj_predictor.papers.two_frames.predictor import ClipPredictor
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array, Image

Continue = Callable[[Image, int], Future]
Clips = Mapping[str, Array]


def run(options: PageOptions) -> None:
    out = Path(options.out)
    page.check_outputs(out)
    given = [name for name, data in DATA_SETS.items() if options.data and data.room is FDB]
    authors_clips = {name: read_clips(Path(options.data), name, options.clips) for name in given}
    models: dict[str, dict[str, Continue]] = {
        room: {OURS: ClipPredictor(Settings(model=room)).predict} for room in ROOMS
    }
    theirs, division = None, {}
    if options.paper_model:
        import torch

        from fastobj_predictor.papers.future_model import PaperModel

        torch.set_num_threads(1)
        theirs = PaperModel(options.paper_model)
        for room in theirs.networks:
            models[room][THEIRS] = theirs.predict
        if "fdb" in theirs.networks and theirs.folder.parts["fdb"].settings.get("ablation"):
            for name, divided in (("direction × speed", True), ("velocity directly", False)):
                model = PaperModel(options.paper_model, divided).predict
                division[f"Trained here: {name}"] = path_errors(model, options.clips)

    firsts = {}

    def measured(name: str, clips: Clips) -> dict[str, Run]:
        firsts[name], room = clips["frames"][0].copy(), DATA_SETS[name].room
        runs = {key: _scored(model, clips, room) for key, model in models["fdb" if room is FDB else "ftb"].items()}
        return runs | {BLACK: _black(clips)}

    simulated = {name: measured(name, ball_clips(name, options.clips)) for name in DATA_SETS}
    print_table("The simulator's clips", page.figures_of(simulated))
    if authors := {name: measured(name, clips) for name, clips in authors_clips.items()}:
        print_table("The authors' paths", page.figures_of(authors))
    blurs = {
        name: [path_errors(model, options.clips, shutter)[0] for shutter in BLURS.values()]
        for name, model in models["fdb"].items()
    }
    division[OURS] = path_errors(models["fdb"][OURS], options.clips)

    flags = " --data FOLDER" * bool(options.data) + f" --clips {options.clips}" * (options.clips != PageOptions.clips)
    text = page.page(simulated, authors, blurs, division, theirs.folder if theirs else None, flags, options.clips)
    page.write(out, text, simulated | authors, firsts)
    print(f"\nwrote {out / page.PAGE}")


def _scored(model: Continue, clips: Clips, room: Room) -> Run:
    """Two frames in, and the rest of each clip out."""
    frames, truth = clips["frames"], clips["frames"][:, 2:]
    model(frames[:1, :2], 1)  # compiling is not timed
    started = time.process_time()
    future = model(frames[:, :2], truth.shape[1])
    ms = 1e3 * (time.process_time() - started) / (truth.shape[0] * truth.shape[1])
    return Run(future_errors(*future, truth, clips["positions"][:, :, 2:], room), ms, future.frames[0].copy())


def _black(clips: Clips) -> Run:
    """The forecast that nothing is there."""
    nothing = np.zeros_like(clips["frames"][:, 2:])
    return Run(image_errors(nothing, clips["frames"][:, 2:]), None, nothing[0])


def path_errors(model: Continue, count: int, shutter: float | None = None) -> tuple[Array, float]:
    """On FDB1: each clip's position error, and the mean squared error of the velocity per axis, in (px a frame)²."""
    clips = ball_clips("fdb1", count, shutter=shutter)
    truth = clips["positions"][:, :, 2:]
    positions = model(clips["frames"][:, :2], truth.shape[2]).positions
    velocities = (np.diff(np.nan_to_num(path[:, 0]), axis=2) * SUB_STEPS for path in (positions, truth))
    return position_errors(positions, truth, FDB).mean(1), float(np.mean(np.subtract(*velocities) ** 2))


def read_clips(folder: Path, name: str, count: int) -> Clips:
    """The first clips of a data set that lies in a folder."""
    path, data = folder / f"{name}.npz", DATA_SETS[name]
    arrays, room = read_arrays(path), data.room
    frames, positions = (arrays.get(key, np.empty(0)) for key in ("frames", "positions"))
    shapes = (room.frames, room.height, room.width, 3), (len(frames), data.balls, room.frames, SUB_STEPS, 2)
    if (frames.shape[1:], positions.shape) != shapes or frames.dtype != np.uint8 or not len(frames):
        raise InputError(f"{path} does not hold frames and positions as `fastobj simulate paper --data {name}` writes")
    return {"frames": frames[:count], "positions": positions[:count]}
