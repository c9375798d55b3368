"""The encoder's examples: simulated clips, passed through the real background and candidate stages, then labelled."""

import functools
import itertools

import cv2
import numpy as np
from tqdm import tqdm

from fastobj_predictor.perception import crops
from fastobj_predictor.perception.background import Background, View
from fastobj_predictor.perception.candidates import (
    AXIS_X,
    AXIS_Y,
    HALF_LENGTH,
    HALF_WIDTH,
    X,
    Y,
    boxes_of,
    find_candidates,
)
from fastobj_predictor.perception.detection import Detection, legendre, packed
from fastobj_predictor.perception.encoder import ENCODER, PRECLASSIFIER, SIDES
from fastobj_predictor.perception.reduce import read_only
from fastobj_predictor.perception.samples import mark_explained
from fastobj_predictor.simulation.scene import Scene, SceneSpec, Truth
from fastobj_predictor.stabilization.stabilizer import Stabilizer
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.workers import in_processes
from fastobj_predictor.training.clips import REDUCTIONS, is_plain, random_spec

CLIP_FRAMES = 14
SHARE = 2500  # examples from one seed, so that the number of processes does not matter
BLOBS_PER_FRAME = {ENCODER: 7, PRECLASSIFIER: 16}
STABILIZED_SHARE = 0.25  # of unsteady cameras; the rest show what the stabilizer lets pass
KEPT_SHARE = 0.5  # of a frame's crops, which are much alike
RECENT_SHARE = 0.15  # of busy frames, in which tracks also take the last frame for a background
CROP_SCALE = 40  # crops are kept as int8, in steps of 1/40
# Labels: the seven geometric outputs, then these.
IS_OBJECT, SHUTTER, LABELS = 7, 8, 9
_INSTANTS = np.linspace(-1, 1, 9)[:, None]


def make_examples(
    part: str, count: int, seed: int, footage: str = "", processes: int = 1, share: int = SHARE
) -> dict[str, Array]:
    """`count` crops with their features and labels."""
    data: dict[str, Array] = {
        "crops": np.empty((count, SIDES[part], SIDES[part], crops.CHANNELS), np.int8),
        "features": np.empty((count, crops.FEATURES), np.float32),
        "labels": np.empty((count, LABELS), np.float32),
    }
    shares = [range(start, min(start + share, count)) for start in range(0, count, share)]
    with tqdm(desc="simulating", total=count, unit="crop", disable=None) as bar:
        for number, columns in in_processes(functools.partial(_simulate, part, seed, footage), shares, processes):
            for column, values in zip(data.values(), columns):
                column[shares[number].start : shares[number].stop] = values
            bar.update(len(shares[number]))
    return data


def _simulate(part: str, seed: int, footage: str, share: range) -> list[Array]:
    cv2.setNumThreads(1)  # the images are too small to share out
    rng, wanted = np.random.default_rng([seed, share.start]), len(share)
    cuts: list[tuple[Array, Array, Array]] = []
    while sum(len(cut[0]) for cut in cuts) < wanted:
        cuts += _clip(rng, random_spec(rng, footage), part)
    return [np.concatenate(column)[:wanted] for column in zip(*cuts)]


def _clip(rng: np.random.Generator, spec: SceneSpec, part: str) -> list[tuple[Array, Array, Array]]:
    examples, background, earlier, factor = [], None, [], rng.choice(REDUCTIONS)
    scene, register = Scene(spec), Stabilizer().register if spec.parallax or rng.random() < STABILIZED_SHARE else None
    for frame, truths in scene.frames(CLIP_FRAMES):
        streaks = _streaks([(truth.streak, truth.radius) for truth in truths])
        if background is None or background.cut:
            background, earlier = Background(read_only(frame.image), factor), list(streaks)
            continue
        view = background.subtract(read_only(frame.image), register)
        if background.cut:
            continue
        blobs = find_candidates(background.mask, view.factor)[0]
        blobs = blobs[np.argsort(np.arange(len(blobs)) * rng.random(len(blobs)))[: BLOBS_PER_FRAME[part]]]
        # Tracks ask for a crop where they expect their object: about right, or where it has gone, or on a decoy.
        decoys = _streaks([(path[:, :2], path[0, 2]) for path in scene.decoys if rng.random() < 0.45])
        gone = [streak for streak in earlier if rng.random() < 0.15]
        guesses = boxes_of(packed([*streaks[:5], *streaks[:2], *decoys, *gone]))
        boxes = np.concatenate([blobs, _jitter(rng, guesses.copy()), _jitter(rng, _ball_sized(rng, blobs[:2]))])
        if part == PRECLASSIFIER:  # it is shown blobs only
            boxes = boxes[: len(blobs) + len(streaks)]
        boxes = boxes[rng.random(len(boxes)) < KEPT_SHARE]
        background.look_behind(boxes)
        examples.append(_cut(view, boxes, truths, streaks, spec, part))
        if part == ENCODER and (recent := background.recent(view)) and rng.random() < RECENT_SHARE:
            examples.append(_cut(recent, _jitter(rng, guesses), truths, streaks, spec, part))
        for streak in itertools.compress(streaks, rng.random(len(streaks)) < 0.8):
            mark_explained(background.mask, view.factor, streak)
        background.learn(view)
        earlier = [*earlier[:2], *streaks]
    return examples


def _cut(
    view: View, boxes: Array, truths: list[Truth], streaks: list[Detection], spec: SceneSpec, part: str
) -> tuple[Array, Array, Array]:
    """The crops, features and labels of those boxes that are in the image and have a clear answer."""
    boxes = boxes[(np.abs(boxes[:, X : Y + 1] / [spec.width, spec.height] - 0.5) < 0.5).all(1)]
    labels = np.reshape([_label(box, truths, streaks, spec) for box in boxes], (-1, LABELS))
    clear = np.isfinite(labels[:, IS_OBJECT])
    images, features = crops.cut_crops(view, boxes[clear], SIDES[part])
    return np.rint(images * CROP_SCALE).astype(np.int8), features, labels[clear]


def _streaks(paths: list[tuple[Array, float]]) -> list[Detection]:
    return [Detection(*np.append(legendre(path), radius).tolist()) for path, radius in paths]


def _jitter(rng: np.random.Generator, boxes: Array) -> Array:
    errors = rng.normal(0, 1, (5, len(boxes))) * rng.choice([0.15, 0.5, 1], len(boxes))
    boxes[:, X : Y + 1] += 0.6 * (errors[:2] * np.sqrt(boxes[:, HALF_WIDTH] * boxes[:, HALF_LENGTH])).T
    roundness = boxes[:, HALF_WIDTH] / boxes[:, HALF_LENGTH]
    angle = (
        np.arctan2(boxes[:, AXIS_Y], boxes[:, AXIS_X])
        + errors[2] * roundness
        + np.pi * rng.integers(2, size=len(boxes))
    )
    boxes[:, AXIS_X], boxes[:, AXIS_Y] = np.cos(angle), np.sin(angle)
    boxes[:, HALF_LENGTH : HALF_WIDTH + 1] *= np.exp(0.25 * errors[3:].T)
    return boxes


def _ball_sized(rng: np.random.Generator, blobs: Array) -> Array:
    boxes = blobs.copy()
    boxes[:, X : Y + 1] += rng.uniform(-1, 1) * boxes[:, AXIS_X : AXIS_Y + 1] * boxes[:, HALF_LENGTH, None]
    boxes[:, HALF_WIDTH] = np.exp(rng.uniform(0.8, 3))
    boxes[:, HALF_LENGTH] = boxes[:, HALF_WIDTH] * np.exp(1.5 * rng.random() ** 2)
    return boxes


def _label(box: Array, truths: list[Truth], streaks: list[Detection], spec: SceneSpec) -> Array:
    """The object nearest to the middle of the crop; no object; or NaN where neither answer would be wrong."""
    label, nearest = np.zeros(LABELS), np.inf
    for truth, streak in zip(truths, streaks):
        if (
            abs(truth.x - box[X]) + abs(truth.y - box[Y])
            > 4 * (box[HALF_LENGTH] + truth.radius) + 2 * np.abs(streak[2:4]).sum()
        ):
            continue
        outputs = crops.to_outputs(box, np.reshape(streak[:6], (3, 2)), truth.radius)
        path = outputs[:2] + _INSTANTS * outputs[2:4]
        size = crops.USUAL_RADIUS * np.exp(outputs[crops.LOG_RADIUS])
        gap = np.abs(path).max(1).min() - size
        distance = gap + 0.3 * np.abs(outputs[:2]).max()
        if gap < 0.55 and size > 0.05 and distance < nearest:
            nearest = distance
            plain = gap < 0.3 and 0.08 < size < 0.9 and is_plain(truth, spec)
            label[:] = *np.clip(outputs, -2, 2), 1 if plain else np.nan, spec.shutter
    return label
