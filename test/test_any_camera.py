"""What real cameras send, through the decoder and the real pipeline."""

import dataclasses
import json
import math

import cv2
import numpy as np
import pytest
from image_messages import image_message
from short_throw import SCENE, footage

from fastobj_predictor import Camera, Frame, InputError, Pipeline, Settings, overlay
from fastobj_predictor.evaluation.labels import from_truth
from fastobj_predictor.evaluation.scoring import score
from fastobj_predictor.io.encodings import ENCODINGS, Decoder
from fastobj_predictor.io.records import to_record
from fastobj_predictor.result import Status

PERIOD_NS = 40_000_000


def run(frames):
    pipeline = Pipeline()
    return [pipeline.process(frame) for frame in frames]


def sightings(results):
    return {index: found for index, result in enumerate(results) for found in result.objects if found.seen}


def numbers(value):
    if dataclasses.is_dataclass(value):
        return [number for part in vars(value).values() for number in numbers(part)]
    return [] if value is None else np.ravel(value).tolist()


@pytest.mark.parametrize(
    ("encoding", "layout"),
    [
        ("rgba8", {"padding": 5}),
        ("8UC3", {}),
        ("yuv422", {}),
        ("yuv422_yuy2", {"padding": 32}),
        ("nv12", {"padding": 32}),
        ("nv21", {}),
        ("bayer_rggb8", {}),
        ("bayer_gbrg16", {"bits": 12}),
        ("mono16", {"bits": 10, "big_endian": True}),
    ],
)
def test_encodings_give_the_tracks_of_bgr8(encoding, layout):
    decoder, frames = Decoder(), footage()[0][8:23]
    expected = sightings(run(frames))
    found = sightings(
        run(Frame(decoder.decode(image_message(f.image, encoding, **layout)), f.stamp_ns) for f in frames)
    )
    both = expected.keys() & found.keys()
    assert len(both) >= max(len(expected) - 1, len(found) - 1, 6)
    assert len({found[index].id for index in both}) == 1
    assert np.median([math.dist((found[i].x, found[i].y), (expected[i].x, expected[i].y)) for i in both]) < 0.7


def test_velocities_stay_right_when_frames_are_lost():
    kept = [pair for index, pair in enumerate(zip(*footage())) if index % 5 != 4]
    errors = [
        math.dist((found.vx, found.vy), (truth.vx, truth.vy)) / math.hypot(truth.vx, truth.vy)
        for index, found in sightings(run(frame for frame, _ in kept)).items()
        for truth in kept[index][1]
        if truth.visible
    ]
    assert len(errors) > 8
    assert np.mean(np.array(errors) < 0.1) >= 0.85


def test_stale_stamps_are_dropped_and_a_loop_starts_afresh():
    frames, truths = footage()
    results = run([*frames[:20], frames[19], frames[18], *frames[20:]])
    assert [result.status for result in results[20:22]] == [Status.DROPPED] * 2
    assert [f.x for f in sightings(results).values()] == [f.x for f in sightings(run(frames)).values()]
    looped = run([*(Frame(f.image, f.stamp_ns + 60 * 10**9) for f in frames), *frames])[len(frames) :]
    assert looped[0].status is Status.RESET
    assert score(looped, map(from_truth, truths))["figures"]["recall"] > 0.85


def random_steps(rng, count):
    """Mostly one period, with repeats, stragglers, bursts, pauses and jumps."""
    odd = [0, 1, -1, 1000, -PERIOD_NS, PERIOD_NS // 50, 5 * PERIOD_NS, 10**9, -(10**10), 10**13, -(10**18), 10**18]
    return [
        int(rng.choice(odd)) if rng.random() < 0.15 else int(PERIOD_NS * rng.uniform(0.8, 1.2)) for _ in range(count)
    ]


def random_camera(rng, width, height):
    focal, lenses = (
        width * rng.uniform(0.3, 3),
        [("plumb_bob", ()), ("plumb_bob", (-0.3, 0.1, 0.01)), ("equidistant", ())],
    )
    return Camera(width, height, focal, focal, width / 2, height / 2, *lenses[rng.integers(3)])


@pytest.mark.parametrize("seed", range(24))
def test_no_size_encoding_stride_or_stamp_brings_an_exception_or_a_nan(seed):
    rng = np.random.default_rng(seed)
    width, height = (int(rng.choice([16, 17, 34, 97, 240, 334, 480])) for _ in range(2))
    encoding = str(rng.choice(ENCODINGS))
    if encoding.startswith(("yu", "uy", "nv")):
        width, height = width // 2 * 2, height // 2 * 2
    settings = Settings(
        background="knn" if seed % 8 == 7 else "fast",
        object_radius=SCENE.object_radius * (seed % 2),
        plane=(1.0, 0.0, 0.2, 0.0) * (seed % 2),
        horizon=rng.choice([0.05, 0.5, 5.0]),
        stamp_offset=rng.choice([0, -0.03, 0.02]),
        readout=rng.choice([0, 0.02]),
    )
    camera = random_camera(rng, width, height) if seed % 2 else None
    pipeline, decoder, stamp_ns, results = Pipeline(settings, camera), Decoder(), int(rng.choice([0, 2 * 10**18])), []
    for frame, step in zip(footage()[0], random_steps(rng, 30)):
        stamp_ns, size = max(stamp_ns + step, 0), (64, 48) if rng.random() < 0.03 else (width, height)
        picture = cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
        if rng.random() < 0.06:
            picture = rng.integers(0, rng.choice([1, 256]), picture.shape, np.uint8)  # black, or pure noise
        image = decoder.decode(image_message(picture, encoding, int(rng.integers(9)), rng.random() < 0.5))
        try:
            results.append(result := pipeline.process(Frame(image, stamp_ns)))
        except InputError:
            assert camera and size != (width, height)
            continue
        surfaces = pipeline.surfaces()
        assert np.isfinite([number for part in (*result.objects, *surfaces) for number in numbers(part)]).all()
        assert all((np.diff(found.future.t) > 0).all() and found.radius > 0 for found in result.objects)
        assert json.loads(json.dumps(to_record(0, result), allow_nan=False))["stamp_ns"] == stamp_ns
        assert overlay.draw(image, result, surfaces).shape == (size[1], size[0], 3)
    assert json.dumps(score(results, settings=settings), allow_nan=False)
