"""Fits a model to one room, from labelled clips of one ball: its appearance from images, the venue from paths."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from fastobj_predictor.errors import InputError
from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.blur import LEAST_SOFTNESS_PX, Shape, patterns_along
from fastobj_predictor.imagery.pixels import pixels_near
from fastobj_predictor.io.frames import DEFAULT_FPS
from fastobj_predictor.io.model import KIND, VENUE_FILE
from fastobj_predictor.io.model_folder import CARD, Part, digest, open_model, recorded_files, write_card
from fastobj_predictor.io.output import replacing_folder
from fastobj_predictor.io.venue_file import save_venue
from fastobj_predictor.papers.paper_balls import SUB_STEPS, exposed
from fastobj_predictor.papers.two_frames.fit import PATTERNS
from fastobj_predictor.papers.two_frames.room_model import PART, RoomModel
from fastobj_predictor.papers.two_frames.room_venue import venue_from_labels
from fastobj_predictor.perception.decoder import LINEAR
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.venue.venue import Venue

APPEARANCE_CLIPS = 200  # the first frame of so many gives the appearance
BACKGROUND_CLIPS = 30


def fit_room(clips: Mapping[str, Array], out: Path, command: str, seed: int) -> dict[str, float]:
    """Write a model folder, and return the fit's figures."""
    with replacing_folder(out, _own_files, [CARD, f"{PART}.npz", VENUE_FILE]) as folder:
        room, venue, figures, count = _fitted(clips)
        folder.mkdir()
        room.save(folder)
        save_venue(venue, folder / VENUE_FILE)
        files = {file.name: digest(file) for file in sorted(folder.iterdir())}
        write_card(folder, KIND, {PART: Part(command, seed, 0, figures, {"clips": count}, files)})
    return figures


def _own_files(folder: Path) -> list[str]:
    """A model that has gained other parts since is more than this command wrote."""
    return recorded_files(folder) if (folder / CARD).exists() and set(open_model(folder).parts) == {PART} else []


def _fitted(clips: Mapping[str, Array]) -> tuple[RoomModel, Venue, dict[str, float], int]:
    """The room, its venue, the fit's figures and the number of clips."""
    frames, positions, shutter = _checked(clips)
    open_ = exposed(shutter)
    paths = [steps[-1:] if "frames" not in clips else _blurred(steps[m]) for steps, m in zip(positions[:, 0], open_)]
    background = np.asarray(np.median(frames[:BACKGROUND_CLIPS, [0, -1]], axis=(0, 1)), np.uint8)
    appearance, radius, offset, residual = fit_appearance(frames[:APPEARANCE_CLIPS, 0], background, paths)
    speeds = SUB_STEPS * np.median(np.linalg.norm(np.diff(positions[:, 0], axis=1), axis=2), axis=1)
    usual = np.array([speeds.min(), speeds.max()]), float(open_.mean())
    room = RoomModel(background, appearance.weights, radius, appearance.shape.softness, offset, DEFAULT_FPS, *usual)
    venue = venue_from_labels(positions.reshape(len(positions), -1, 2) + offset, room)
    figures = {"radius_px": round(radius, 3), "look_misfit": round(residual, 4), "surfaces": len(venue.surfaces)}
    return room, venue, figures, len(frames)


def _checked(clips: Mapping[str, Array]) -> tuple[Image, Array, Array]:
    """BGR frames, positions (clips, frames, sub-steps, xy) and shutters. `sharp` frames show their last sub-step."""
    frames = clips.get("frames", clips.get("sharp", np.empty(0)))
    positions, shutter = (clips.get(name, np.empty(0)) for name in ("positions", "shutter"))
    if frames.dtype != np.uint8 or frames.ndim != 5 or frames.shape[4] != 3 or not frames.size:
        raise InputError("the clips need `frames` or `sharp`: uint8 and (clips, frames, H, W, 3)")
    shape = (*frames.shape[:2], SUB_STEPS, 2)
    if positions.shape not in (shape, (shape[0], 1, *shape[1:])) or shutter.shape != shape[:1]:
        raise InputError(f"the clips need `positions` of one ball, {shape}, and a `shutter` for each")
    if any(labels.dtype.kind != "f" or not np.isfinite(labels).all() for labels in (positions, shutter)):
        raise InputError("the clips' positions and shutters must be finite floating-point numbers")
    return frames[..., ::-1], positions.reshape(shape).astype(float), shutter


def _blurred(steps: Array) -> Array:
    """Each sharp frame stands for the time from half a step before it to half a step after."""
    steps = np.vstack([2 * steps[0] - steps[1], steps, 2 * steps[-1] - steps[-2]])
    return np.asarray(steps[1:] + steps[:-1]) / 2


def fit_appearance(frames: Image, background: Image, paths: list[Array]) -> tuple[Appearance, float, Array, float]:
    """The appearance, radius and offset that explain the frames best, and the share of their change that is left."""
    reaches = []
    for frame, path in zip(frames, paths):
        y, x = np.nonzero((frame != background).any(2))
        reaches.append(np.hypot(x[:, None] - path[:, 0], y[:, None] - path[:, 1]).min(1).max(initial=0.0))
    if not (reach := float(np.median(reaches))):
        raise InputError("the clips show nothing but their background")
    places = [pixels_near(path, reach + 1, background) for path in paths[: len(frames)]]
    light = np.vstack([LINEAR[frame[y, x]] for frame, (x, y) in zip(frames, places)])
    backdrop = np.vstack([LINEAR[background[y, x]] for x, y in places])

    def solved(numbers: Array) -> tuple[Appearance, float, Array, float]:
        radius, offset = float(np.exp(numbers[0])), numbers[2:]
        shape = Shape(softness=LEAST_SOFTNESS_PX + float(abs(numbers[1])))
        streaks = [patterns_along(x, y, path + offset, radius, shape) for (x, y), path in zip(places, paths)]
        blurred = np.hstack(streaks)[:PATTERNS].T.astype(float)
        own = light - (1 - blurred[:, :1]) * backdrop
        weights = np.linalg.lstsq(blurred, own, rcond=None)[0]
        residual = ((own - blurred @ weights) ** 2).sum() / ((light - backdrop) ** 2).sum()
        return Appearance(weights, shape), radius, offset, float(residual)

    start = np.array([np.log(0.9 * reach), 0.2, 0, 0])
    simplex = {"initial_simplex": start + 0.15 * np.eye(5, 4), "xatol": 0.003, "maxfev": 300}
    return solved(minimize(lambda numbers: solved(numbers)[-1], start, method="Nelder-Mead", options=simplex).x)
