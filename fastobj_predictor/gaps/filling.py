"""The missing frames themselves: the scene is blended across the gap, and each object is drawn along its sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.gaps.backgrounds import backgrounds_between
from fastobj_predictor.gaps.links import Link, links
from fastobj_predictor.gaps.path import Path
from fastobj_predictor.gaps.recorder import Moment
from fastobj_predictor.gaps.sampler import sample_paths
from fastobj_predictor.gaps.turning import swerves
from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.blending import shares
from fastobj_predictor.imagery.future import MAX_OUTPUT_BYTES
from fastobj_predictor.imagery.painter import LARGEST_RADIUS, around
from fastobj_predictor.perception.decoder import to_levels
from fastobj_predictor.perception.detection import colour_of
from fastobj_predictor.prediction.state import World
from fastobj_predictor.result import Status
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.tracking.track import vague

LEAST_STEP = 0.12  # of a gap; the flow over a shorter time says too little about it, and its noise would be magnified
_EXPOSURE = np.linspace(-1, 1, 9)  # enough to keep a bounce's corner
_MIDDLE = len(_EXPOSURE) // 2


class Edge(NamedTuple):
    """The frame on one side of a gap, in BGR."""

    image: Image
    scene: Image  # without the objects that the pipeline reported as seen
    beyond: Image | None = None  # the next scene, away from the gap


@dataclass(frozen=True)
class Gap:
    """So many frames, evenly spaced between two runs of frames that were seen."""

    frames: int
    before: Sequence[Moment]
    after: Sequence[Moment]
    edges: tuple[Edge, Edge]
    worlds: Sequence[World] = ()  # see `sample_paths`


class Filled(NamedTuple):
    """Samples of a gap, the likeliest first."""

    frames: Image  # (samples, frames, H, W, BGR)
    probability: Array  # (samples,) that every object has the mode that it has in this sample
    ids: Array  # (objects,)
    ways: Array  # (samples, objects) of sampler.MODES; named as in the .npz file
    positions: Array  # (samples, objects, frames, xy) at mid-exposure


def fill(gap: Gap, samples: int = 8, seed: int = 0) -> Filled:
    """Infer the frames."""
    start, end = (edge.scene.copy() for edge in gap.edges)
    if start.shape != end.shape:
        sizes = (f"{image.shape[1]}x{image.shape[0]}" for image in (start, end))
        raise InputError("the image before the gap is {}, and the one after it {}".format(*sizes))
    if samples * gap.frames * start.size > MAX_OUTPUT_BYTES:
        raise InputError(f"{samples} samples of {gap.frames} such frames exceed {MAX_OUTPUT_BYTES >> 30} GiB")
    span, rng = (gap.before[-1].time, gap.after[0].time), np.random.default_rng(seed)
    objects = [
        (link, paths)
        for link in links(gap.before, gap.after, start.size / 3)
        if (paths := sample_paths(link, span, (span[1] - span[0]) / (gap.frames + 1), samples, rng, gap.worlds))
    ]
    appearances = [_take_out(gap, link, paths[0].path, (start, end)) for link, paths in objects]
    size = start.shape[1], start.shape[0]
    turns = swerves(gap.before, gap.after, shares(gap.frames), size)
    # A camera's turn is known better than flow would find it, and must not be counted twice.
    scenes = backgrounds_between({0: start, 1: end} | ({} if turns else _beyond(gap)), gap.frames)
    for scene, turn in zip(scenes, turns):
        scene[:] = cv2.warpPerspective(scene, turn, size, borderMode=cv2.BORDER_REPLICATE)
    frames, positions = np.repeat(scenes[None], samples, 0), np.empty((samples, len(objects), gap.frames, 2))
    for index, images in enumerate(frames):
        streaks = [_streaks(gap, paths[index].path, shares(gap.frames), turns) for _, paths in objects]
        positions[index] = np.reshape([centres[:, _MIDDLE] for centres, _ in streaks], positions.shape[1:])
        for at, image in enumerate(images):
            far_to_near = sorted(zip(appearances, streaks), key=lambda pair: pair[1][1][at])
            for appearance, (centres, radii) in far_to_near:
                if radii[at] < LARGEST_RADIUS * max(image.shape):
                    appearance[at].draw(image, centres[at], radii[at])
    chosen = [[paths[index] for _, paths in objects] for index in range(samples)]
    return Filled(
        frames,
        np.array([[one.probability for one in row] for row in chosen]).prod(1),
        np.array([link.id for link, _ in objects], int),
        np.array([[one.mode for one in row] for row in chosen], str),
        positions,
    )


def _beyond(gap: Gap) -> dict[float, Image]:
    """The scenes next to the edges that show the motion there, by their time as a share of the gap."""
    start, end, scenes = gap.before[-1].time, gap.after[0].time, {}
    for side, (edge, run) in enumerate(zip(gap.edges, (gap.before[-2:], gap.after[:2]))):
        if edge.beyond is None or edge.beyond.shape != edge.scene.shape or len(run) < 2:
            continue
        moved_on = run[1].result.status not in (Status.RESET, Status.REPEATED)
        if moved_on and run[1].time - run[0].time >= LEAST_STEP * (end - start):
            scenes[(run[side].time - start) / (end - start)] = edge.beyond
    return scenes


def _streaks(gap: Gap, path: Path, through: Array, turns: Sequence[Array] = ()) -> tuple[Array, Array]:
    """The centres (frames, exposure, xy) and radii, in the frames that lie `through` the gap, from 0 to 1."""
    start, end = gap.before[-1], gap.after[0]
    times = start.time + through * (end.time - start.time)
    times = np.array([end.row_time(centre[1], time) for centre, time in zip(path.discs(times)[0], times)])
    centres, radii = path.discs(times[:, None] + path.world.half_exposure * _EXPOSURE)
    if not (start.optics.plain and end.optics.plain):
        share = through[:, None, None]
        centres = (1 - share) * start.optics.to_frame(centres) + share * end.optics.to_frame(centres)
    for streak, turn in zip(centres, turns):
        streak[:] = cv2.perspectiveTransform(streak[None], turn)[0]
    return centres, np.maximum(radii[:, _MIDDLE], 0.5)


def _take_out(gap: Gap, link: Link, likeliest: Path, scenes: tuple[Image, Image]) -> list[Appearance]:
    """Remove an object from both scenes. Returns its appearance in each missing frame, as light and spin change it."""
    ids = {detection.trail.id for detection in link.detections}
    centres, radii = _streaks(gap, likeliest, np.array([0.0, 1.0]))
    places = [around(path, radius, scenes[0]) for path, radius in zip(centres, radii)]
    still = gap.before[-1].optics.view is None and gap.after[0].optics.view is None
    weights = []
    softness = float(np.median([detection.streak.softness for detection in link.detections]))
    for side, moment in enumerate((gap.before[-1], gap.after[0])):
        # The other side shows what was really behind it, where the painter may have had to guess.
        if still or not any(found.seen and found.id in ids for found in moment.result.objects):
            clear = ~np.isin(*(y * scenes[0].shape[1] + x for x, y in (places[side], places[1 - side])))
            x, y = (values[clear] for values in places[side])
            scenes[side][y, x] = scenes[1 - side][y, x]
        if link[side]:
            nearest = link.after[0] if side else link.before[-1]
            appearance = Appearance(Appearance.plain(to_levels(np.array(colour_of(nearest.streak)))).weights, softness)
            if any(nearest is detection for detection in moment.detections) and not vague(nearest.streak):
                appearance.learn(gap.edges[side].image, scenes[side], centres[side], radii[side])
            weights.append(appearance.weights)
    return [Appearance((1 - share) * weights[0] + share * weights[-1], softness) for share in shares(gap.frames)]
