"""How one object looks in a gap: as the frames on both sides show it, and changing from the one to the other."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from fastobj_predictor.gaps.links import Link
from fastobj_predictor.gaps.recorder import Moment
from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.blur import Shape
from fastobj_predictor.imagery.likeness import Likeness
from fastobj_predictor.imagery.occluders import Occluders
from fastobj_predictor.imagery.scenes import take_out
from fastobj_predictor.imagery.shadows import Shadow
from fastobj_predictor.perception.decoder import to_levels
from fastobj_predictor.perception.detection import colour_of, path_of
from fastobj_predictor.prediction.forecast import STREAK_POINTS
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.tracking.track import vague

VIEWS = 4  # frames on each side that are learned from; a spin needs two
Streaks = tuple[Array, Array]  # centres (frames, exposure, xy) and radii


class Edge(NamedTuple):
    """The frame on one side of a gap, in BGR, and what a `Painter` made of it."""

    image: Image
    scene: Image  # without the objects that the pipeline reported
    beyond: Sequence["Edge"] = ()  # the next frames, away from the gap
    shadows: Mapping[int, Shadow] = MappingProxyType({})  # by id: those that the scene is without
    occluders: Occluders | None = None


class Figure:
    """Of one link."""

    def __init__(
        self, link: Link, runs: Sequence[Sequence[Moment]], edges: Sequence[Edge], centres: Array, radii: Array
    ) -> None:
        """Takes it out of both edges' scenes, where its likeliest path has these streaks. `runs` begin at the gap."""
        self._span, self._occluders = (runs[0][0].time, runs[1][0].time), edges[1].occluders
        ids = {detection.trail.id for detection in link.detections}
        self._shadows = [next((edge.shadows[ident] for ident in ids if ident in edge.shadows), None) for edge in edges]
        self._discs: list[Array | None] = [None, None]  # x, y and the log of the radius, as each edge shows them
        # The other side shows what was really behind it, where the painter may have had to guess.
        further = [
            one.scene for edge in edges for one in edge.beyond[: VIEWS - 1] if one.scene.shape == edge.scene.shape
        ]
        for edge, other, path, radius in zip(edges, (edges[1].scene, edges[0].scene.copy()), centres, radii):
            take_out(edge.scene, [other, *further], path, radius)
        self._ends = [self._learned(link, side, runs[side], edges[side]) for side in (0, 1) if link[side]]

    def pinned(self, streaks: Streaks, ends: Streaks, through: Array) -> Streaks:
        """A path's streaks `through` the gap, moved so that those at its two ends lie on what the edges show."""
        own = np.column_stack([ends[0].mean(1), np.log(ends[1])])
        first, last = (np.zeros(3) if disc is None else disc - end for disc, end in zip(self._discs, own))
        moves = first + through[:, None] * (last - first)
        return streaks[0] + moves[:, None, :2], streaks[1] * np.exp(moves[:, 2])

    def draw(self, image: Image, scene: Image, path: Array, radius: float, share: float) -> None:
        """On a scene that lies this share of the way through the gap."""
        known = [(shadow, weight) for shadow, weight in zip(self._shadows, (1 - share, share)) if shadow]
        for shadow, weight in known:
            offset = np.average([one.offset for one, _ in known], 0, [own for _, own in known])
            shadow.moved(offset - shadow.offset).draw(image, path.mean(0), weight)
        appearance = self._ends[0].towards(self._ends[-1], share)
        appearance.draw(image, path, radius, time=float(np.interp(share, (0, 1), self._span)))
        if self._occluders:
            self._occluders.cover(image, scene, path, radius, appearance.shape.reach(radius))

    def _learned(self, link: Link, side: int, run: Sequence[Moment], edge: Edge) -> Appearance:
        """From the frames on one side, towards the gap."""
        nearest = link.after[0] if side else link.before[-1]
        appearance = Appearance.plain(to_levels(np.array(colour_of(nearest.streak))))
        appearance.shape = Shape(softness=float(np.median([one.streak.softness for one in link.detections])))
        likeness = Likeness(appearance)
        for moment, view in reversed(list(zip(run, [edge, *edge.beyond][:VIEWS]))):
            for detection in moment.detections:
                if detection.trail.key == nearest.trail.key and not vague(streak := detection.streak):
                    path = moment.optics.to_frame(path_of(streak, STREAK_POINTS))
                    likeness.learn(view.image, view.scene, path, streak.radius, moment.time)
                    if view is edge:
                        path, radius = likeness.outline.of(path, streak.radius)
                        self._discs[side] = np.append(path.mean(0), math.log(radius))
        return appearance
