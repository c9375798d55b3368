"""Frames are cut out of labelled footage and inferred, beside a cross-fade and optical flow."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fastobj_predictor.evaluation.labels import USUAL_RADIUS_PX, Label, LabelFile
from fastobj_predictor.frame import Frame, bgr
from fastobj_predictor.gaps.filling import Filled, Gap, fill
from fastobj_predictor.gaps.recording import steps
from fastobj_predictor.gaps.sampler import BOUNCE, DIRECT
from fastobj_predictor.imagery.blending import cross_fade, flow_interpolation
from fastobj_predictor.io.frames import Relayed, Source, Unreadable
from fastobj_predictor.papers.inbetween_errors import sample_errors
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.support.arrays import Array, Image

SAMPLES, CUT = 8, 3
EVERY = 8  # frames from one cut to the next, so that five are seen in between
MOST_OF_FADE, MOST_OF_FLOW = 0.25, 0.5  # the best sample's error, over theirs
DIFFERENT_LEVELS = 12  # in the mean of 3 x 3 pixels, which noise and compression stay below
MARGIN_RADII, MARGIN_PX = 3.0, 12  # around the object's path
TRUTH = "truth"
METHODS = OURS, FADE, FLOW, EMPTY = "sampled paths", "cross-fade", "optical flow", "empty scene"

Views = dict[str, Image]
"""Around the path, by method and for TRUTH: (samples, frames with both ends, H, W, BGR)."""


@dataclass(frozen=True)
class Cut:
    """One object in one cut."""

    figures: dict[str, dict[str, float]]  # by method, `sample_errors` where the images differ
    pixels: int  # how many those are
    bounces: bool | None  # truly; None if the labels do not say
    modes: Sequence[str]  # in the samples
    errors_px: Sequence[float]  # of the likeliest sample, wherever the object is labelled visible; infinite if missed
    fill_ms: float  # for all of the cut's objects

    @property
    def kind_found(self) -> bool:
        return (BOUNCE if self.bounces else DIRECT) in self.modes


def cuts(pipeline: Pipeline, source: Source, labels: LabelFile, phase: int = 0) -> Iterator[tuple[Cut, Views]]:
    """Cut three of every eight frames out, from `phase` + 1 on, and score every object that is visible at both ends.

    Whether the pipeline has found the object makes no difference.
    """
    latest: dict[int, Image] = {}  # so that a cut's truth is at hand

    def keeping() -> Iterator[Frame | Unreadable]:
        for index, entry in enumerate(source.entries()):
            latest.pop(index - 3 * EVERY, None)
            if isinstance(entry, Frame):
                latest[index] = bgr(entry.image)
            yield entry

    kept = Relayed(source, keeping)
    pipeline.forget_venue()
    for stop, _, gap in steps(pipeline, kept, lambda index: index > phase and (index - phase - 1) % EVERY < CUT):
        numbers = range(stop - CUT - 1, stop + 1)
        if not gap or (numbers[0] - phase) % EVERY or not all(number in latest for number in numbers):
            continue
        rows = [{label.id: label for label in labels(number, 0) if label.pixel} for number in numbers]
        ids = [key for key in rows[0].keys() & rows[-1].keys() if rows[0][key].visible and rows[-1][key].visible]
        if ids and gap.edges[0].image.shape == gap.edges[1].image.shape:
            truth = np.array([latest[number] for number in numbers])
            yield from _scored(replace(gap, frames=CUT), truth, [[row.get(key) for row in rows] for key in ids])


def _scored(gap: Gap, truth: Image, objects: list[list[Label | None]]) -> Iterator[tuple[Cut, Views]]:
    began = time.perf_counter()
    filled = fill(gap, SAMPLES)
    fill_ms = 1e3 * (time.perf_counter() - began)
    guesses = {
        OURS: filled.frames,
        FADE: cross_fade(truth[0], truth[-1], CUT)[None],
        FLOW: flow_interpolation(truth[0], truth[-1], CUT)[None],
        EMPTY: cross_fade(gap.edges[0].scene, gap.edges[1].scene, CUT)[None],
    }
    for labels in objects:
        path = [label for label in labels if label]
        places = np.array([label.pixel for label in path])
        travel = np.abs(np.diff(places, axis=0)).max()
        margin = MARGIN_RADII * (path[0].radius or USUAL_RADIUS_PX) + MARGIN_PX + travel / 2
        (left, top), (right, bottom) = np.array([places.min(0) - margin, places.max(0) + margin]).clip(0).astype(int)
        whole = truth[:, top:bottom, left:right]
        views = {name: guess[:, :, top:bottom, left:right] for name, guess in guesses.items()}
        # A sample's own mistakes count too, wherever it makes them.
        differing = np.any([_differs(guess, whole[1:-1]) for guess in (*views[FADE], *views[OURS])], axis=0)
        if differing.any():
            figures = {name: sample_errors(view[:, differing], whole[1:-1][differing]) for name, view in views.items()}
            views = {name: np.array([[whole[0], *one, whole[-1]] for one in view]) for name, view in views.items()}
            bounces = None if path[0].bounces is None else path[-1].bounces != path[0].bounces
            modes, errors = _nearest(filled, labels[1:-1])
            yield Cut(figures, int(differing.sum()), bounces, modes, errors, fill_ms), views | {TRUTH: whole[None]}


def _differs(frames: Image, truth: Image) -> Array:
    return np.array([cv2.blur(cv2.absdiff(a, b), (3, 3)).max(2) > DIFFERENT_LEVELS for a, b in zip(frames, truth)])


def _nearest(filled: Filled, labels: Sequence[Label | None]) -> tuple[list[str], list[float]]:
    """The modes and the errors of the inferred object that keeps nearest to the labels of the missing frames."""
    visible = {at: label.pixel for at, label in enumerate(labels) if label and label.visible}
    if not visible or not len(filled.ids):
        return [], [np.inf] * len(visible)
    errors = np.linalg.norm(filled.positions[0][:, list(visible)] - np.array(list(visible.values())), axis=2)
    nearest = errors.sum(1).argmin()
    return filled.ways[:, nearest].tolist(), errors[nearest].tolist()


def pooled(scored: Sequence[Cut], method: str) -> dict[str, float]:
    """A method's figures over several cuts, in which each pixel counts alike."""
    weights = [cut.pixels for cut in scored]
    return {
        name: float(np.average([cut.figures[method][name] for cut in scored], weights=weights))
        for name in scored[0].figures[method]
    }
