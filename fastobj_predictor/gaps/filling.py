"""The missing frames themselves: the scene is blended across the gap, and each object is drawn along its sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.gaps.backgrounds import backgrounds_between
from fastobj_predictor.gaps.figures import Edge, Figure
from fastobj_predictor.gaps.links import Link, links
from fastobj_predictor.gaps.path import Path
from fastobj_predictor.gaps.recorder import Moment
from fastobj_predictor.gaps.sampler import sample_paths
from fastobj_predictor.gaps.turning import swerves
from fastobj_predictor.imagery.blending import shares
from fastobj_predictor.imagery.future import MAX_OUTPUT_BYTES
from fastobj_predictor.imagery.painter import LARGEST_RADIUS
from fastobj_predictor.perception.samples import overlap
from fastobj_predictor.prediction.state import World
from fastobj_predictor.result import Status
from fastobj_predictor.support.arrays import Array, Image

LEAST_STEP = 0.12  # of a gap; the flow over a shorter time says too little about it, and its noise would be magnified
_EXPOSURE = np.linspace(-1, 1, 9)  # enough to keep a bounce's corner
_ENDS = np.array([0.0, 1.0])
_MIDDLE = len(_EXPOSURE) // 2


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
    edges = [edge._replace(scene=edge.scene.copy()) for edge in gap.edges]
    start, end = (edge.scene for edge in edges)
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
    objects = [one for one in objects if not any(_is_piece(one[0], link, paths[0].path) for link, paths in objects)]
    runs = gap.before[::-1], gap.after
    figures = [Figure(link, runs, edges, *_streaks(gap, paths[0].path, _ENDS)) for link, paths in objects]
    size, through = (start.shape[1], start.shape[0]), shares(gap.frames)
    turns = swerves(gap.before, gap.after, through, size)
    # A camera's turn is known better than flow would find it, and must not be counted twice.
    scenes = backgrounds_between({0: start, 1: end} | ({} if turns else _beyond(gap)), gap.frames)
    for scene, turn in zip(scenes, turns):
        scene[:] = cv2.warpPerspective(scene, turn, size, borderMode=cv2.BORDER_REPLICATE)
    frames, positions = np.repeat(scenes[None], samples, 0), np.empty((samples, len(objects), gap.frames, 2))
    for index, images in enumerate(frames):
        drawn = [
            (figure, *figure.pinned(_streaks(gap, path, through, turns), _streaks(gap, path, _ENDS), through))
            for figure, path in zip(figures, (paths[index].path for _, paths in objects))
        ]
        positions[index] = np.reshape([centres[:, _MIDDLE] for _, centres, _ in drawn], positions.shape[1:])
        for at, (image, scene, share) in enumerate(zip(images, scenes, through.tolist())):
            for figure, centres, radii in sorted(drawn, key=lambda entry: entry[2][at]):  # from far to near
                if radii[at] < LARGEST_RADIUS * max(image.shape):
                    figure.draw(image, scene, centres[at], radii[at], share)
    chosen = [[paths[index] for _, paths in objects] for index in range(samples)]
    return Filled(
        frames,
        np.array([[one.probability for one in row] for row in chosen]).prod(1),
        np.array([link.id for link, _ in objects], int),
        np.array([[one.mode for one in row] for row in chosen], str),
        positions,
    )


def _is_piece(lone: Link, whole: Link, path: Path) -> bool:
    """Whether an object that goes or comes is a second track of another, or a part of its kinked streak."""
    if all(lone) or not all(whole):
        return False
    piece, other = (lone.before[-1], whole.before[-1]) if lone.before else (lone.after[0], whole.after[0])
    column, row = path.discs(np.array(piece.time))[0].tolist()
    return bool(overlap(piece.streak, other.streak._replace(x=column, y=row)))


def _beyond(gap: Gap) -> dict[float, Image]:
    """The scenes next to the edges that show the motion there, by their time as a share of the gap."""
    start, end, scenes = gap.before[-1].time, gap.after[0].time, {}
    for side, (edge, run) in enumerate(zip(gap.edges, (gap.before[-2:], gap.after[:2]))):
        if not edge.beyond or edge.beyond[0].scene.shape != edge.scene.shape or len(run) < 2:
            continue
        moved_on = run[1].result.status not in (Status.RESET, Status.REPEATED)
        if moved_on and run[1].time - run[0].time >= LEAST_STEP * (end - start):
            scenes[(run[side].time - start) / (end - start)] = edge.beyond[0].scene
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
