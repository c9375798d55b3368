"""What real cameras send, through the decoder and the real pipeline."""

import dataclasses
import json
import math
import re
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from image_messages import image_message
from short_throw import SCENE, footage

from fastobj_predictor import Camera, Frame, InputError, Pipeline, Settings
from fastobj_predictor.evaluation.labels import from_truth
from fastobj_predictor.evaluation.scoring import score
from fastobj_predictor.imagery import overlay
from fastobj_predictor.io import wire
from fastobj_predictor.io.encodings import ENCODINGS, Decoder
from fastobj_predictor.io.records import to_record
from fastobj_predictor.result import Status
from fastobj_predictor.simulation.scene import Scene, SceneSpec

PERIOD_NS = 40_000_000


def run(frames, settings=None, camera=None):
    pipeline = Pipeline(settings, camera)
    return [pipeline.process(frame) for frame in frames]


def detections(results):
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
    expected = detections(run(frames))
    found = detections(
        run(Frame(decoder.decode(image_message(f.image, encoding, **layout)), f.stamp_ns) for f in frames)
    )
    both = expected.keys() & found.keys()
    assert len(both) >= max(len(expected) - 1, len(found) - 1, 6)
    assert len({found[index].id for index in both}) == 1
    assert np.median([math.dist((found[i].x, found[i].y), (expected[i].x, expected[i].y)) for i in both]) < 0.7


@pytest.mark.parametrize("seed", range(3))
def test_velocities_stay_right_when_a_random_fifth_of_the_frames_is_lost(seed):
    lost = np.random.default_rng(seed).choice(150, 30, replace=False)
    frames = Scene(SceneSpec(objects=2, seed=seed, wall=seed == 1)).frames(150)
    kept = [pair for index, pair in enumerate(frames) if index not in lost]
    results, errors, known = run(frame for frame, _ in kept), [], set()
    for result, (_, truths) in zip(results, kept):
        for truth in (truth for truth in truths if truth.visible):
            near = [o for o in result.objects if math.dist((o.x, o.y), (truth.x, truth.y)) < truth.radius + 3]
            miss = min((math.dist((o.vx, o.vy), (truth.vx, truth.vy)) for o in near), default=math.inf)
            errors += [miss / math.hypot(truth.vx, truth.vy)] * (truth.id in known)  # from the second detection on
            known.add(truth.id)
    assert len(errors) > 80
    assert np.mean(np.array(errors) < 0.1) >= 0.85


def test_stale_stamps_are_dropped_and_a_loop_starts_afresh():
    frames, truths = footage()
    results = run([*frames[:20], frames[19], frames[18], *frames[20:]])
    assert [result.status for result in results[20:22]] == [Status.DROPPED] * 2
    assert [f.x for f in detections(results).values()] == [f.x for f in detections(run(frames)).values()]
    looped = run([*(Frame(f.image, f.stamp_ns + 60 * 10**9) for f in frames), *frames])[len(frames) :]
    assert looped[0].status is Status.RESET
    assert score(looped, map(from_truth, truths))["figures"]["recall"] > 0.85


@pytest.mark.parametrize(("taken", "shown"), [(25, 30), (24, 30), (25, 60), (30, 60), (29, 30)])
def test_a_image_shown_twice_is_no_stop_and_keeps_the_velocity(taken, shown):
    clip = list(Scene(SceneSpec(480, 360, fps=taken)).frames(2 * taken))
    ticks = [clip[tick * taken // shown] for tick in range(2 * shown)]
    results = run(Frame(frame.image, tick * 10**9 // shown) for tick, (frame, _) in enumerate(ticks))
    assert Status.REPEATED in {result.status for result in results}
    assert len({each.id for result in results for each in result.objects}) == len({t.id for _, ts in clip for t in ts})
    errors = [
        math.dist((found.vx, found.vy), (truth.vx, truth.vy)) / math.hypot(truth.vx, truth.vy)
        for result, (_, truths) in zip(results, ticks)
        for truth in truths
        for found in result.objects
        if found.seen and truth.visible and result.status is Status.PROCESSED
    ]
    assert len(errors) > taken / 2 and np.median(errors) < 0.05 and np.mean(np.array(errors) < 0.25) > 0.9


def test_flicker_and_a_light_switched_on_bring_no_objects():
    gains = (1 + 0.06 * np.sin(2.2 * np.arange(24))) * np.repeat([1, 1.7], 12)
    empty = [frame.image for frame in footage()[0][:4]]
    results = run(Frame(cv2.convertScaleAbs(empty[i % 4], alpha=gain), i * PERIOD_NS) for i, gain in enumerate(gains))
    assert not any(result.objects for result in results)


def test_stamp_offset_moves_forecasts_to_true_time():
    frames, truths = footage()
    settings = Settings(stamp_offset=-0.04)  # stamped one frame after mid-exposure
    index, found = list(detections(run(frames, settings)).items())[4]
    (later,) = truths[index + 3]
    forecast = [np.interp(0.08, found.future.t, column) for column in found.future.pixels.T]
    assert math.dist(forecast, (later.x, later.y)) < 0.2 * math.hypot(later.vx, later.vy) * 0.04


def test_distortion_is_honoured_in_metres_and_pixels_stay_the_images_own():
    frames, settings = footage()[0], Settings(object_radius=SCENE.object_radius)
    lens = dataclasses.replace(SCENE.camera, distortion=(-0.3, 0.08))
    sources = lens.undistort(np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height)))).astype(np.float32)
    bent = [Frame(cv2.remap(f.image, sources, None, cv2.INTER_CUBIC), f.stamp_ns) for f in frames]
    ideal, real = detections(run(frames, settings, SCENE.camera)), detections(run(bent, settings, lens))
    pairs = [(ideal[index], real[index]) for index in sorted(ideal.keys() & real.keys())]
    assert len(pairs) > 10
    assert max(math.dist(lens.distort(np.array([a.x, a.y])), (b.x, b.y)) for a, b in pairs) < 1.5
    bearings = [math.dist(a.position[:2] / a.position[2], b.position[:2] / b.position[2]) * lens.fx for a, b in pairs]
    assert max(bearings) < 1.5 < 0.3 * max(math.dist((a.x, a.y), (b.x, b.y)) for a, b in pairs)


def test_readout_corrects_a_rolling_shutter():
    speed, readout, (height, _, _) = 600.0, 0.035, SCENE.backdrop.shape
    frames = [Frame(SCENE.backdrop.copy(), index * PERIOD_NS) for index in range(16)]
    for index, frame in enumerate(frames[4:]):
        # The row at which the shutter meets a ball that rolls down the image.
        row = (30 + speed * (index * 0.04 - readout / 2)) / (1 - speed * readout / height)
        cv2.circle(frame.image, (200 * 16, round(row * 16)), 7 * 16, (60, 230, 240), -1, cv2.LINE_AA, 4)
    told, untold = (list(detections(run(frames, Settings(readout=value))).values())[-1].vy for value in (readout, 0))
    assert told == pytest.approx(speed, rel=0.02)
    assert untold > 1.04 * speed


def random_steps(rng, count):
    """Mostly one period, with repeats, stragglers, bursts, pauses and jumps."""
    odd = [0, 1, -1, 1000, -PERIOD_NS, PERIOD_NS // 50, 5 * PERIOD_NS, 10**9, -(10**10), 10**13, -(10**18), 10**18]
    return [
        int(rng.choice(odd)) if rng.random() < 0.15 else int(PERIOD_NS * rng.uniform(0.8, 1.2)) for _ in range(count)
    ]


def random_camera(rng, width, height):
    """A usual one, or one with any focal length, oblong pixels, its centre off the image and a lens that folds."""
    lenses = [("plumb_bob", ()), ("plumb_bob", (-0.3, 0.1, 0.01)), ("equidistant", ())]
    if rng.random() < 0.5:
        focal = width * rng.uniform(0.3, 3)
        return Camera(width, height, focal, focal, width / 2, height / 2, *lenses[rng.integers(3)])
    lenses += [("rational_polynomial", tuple(rng.normal(0, 2, 8))), ("equidistant", tuple(rng.normal(0, 2, 4)))]
    focals = width * 10 ** rng.uniform(-2, 3) * rng.uniform(0.5, 2, 2)
    return Camera(width, height, *focals, *rng.uniform(-1, 2, 2) * (width, height), *lenses[rng.integers(2, 5)])


def published(result, surfaces, pipeline):
    """The node's messages as text, where there is ROS to read them."""
    if not (find_spec("rclpy") and find_spec("fastobj_predictor.msg")):
        return ""
    from fastobj_predictor.msg import Intercepts, Predictions, TrackedObjects
    from rclpy.serialization import deserialize_message

    from fastobj_predictor.ros.markers import markers_message

    result = dataclasses.replace(result, stamp_ns=result.stamp_ns % 10**18)  # a header's seconds have 32 bits
    header, metric = wire.Header(result.stamp_ns, "camera"), pipeline.metric
    packers = {TrackedObjects: wire.pack_objects, Predictions: wire.pack_predictions, Intercepts: wire.pack_intercepts}
    read = [deserialize_message(pack(header, result, metric), kind) for kind, pack in packers.items()]
    return repr([*read, markers_message(header, result, surfaces, pipeline.radius_m if metric else None)])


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
        max_objects=128,
        horizon=rng.choice([0.05, 0.5, 5.0]),
        stamp_offset=rng.choice([0, -0.03, 0.02]),
        readout=rng.choice([0, 0.02]),
    )
    camera = random_camera(rng, width, height) if seed % 2 else None
    pipeline, decoder, stamp_ns, results = Pipeline(settings, camera), Decoder(), int(rng.choice([0, 2 * 10**18])), []
    for frame, step in zip(footage()[0], random_steps(rng, 30)):
        stamp_ns, size = max(stamp_ns + step, 0), (64, 48) if rng.random() < 0.03 else (width, height)
        canvas = cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
        if rng.random() < 0.06:
            canvas = rng.integers(0, rng.choice([1, 256]), canvas.shape, np.uint8)  # black, or pure noise
        image = decoder.decode(image_message(canvas, encoding, int(rng.integers(9)), rng.random() < 0.5))
        try:
            results.append(result := pipeline.process(Frame(image, stamp_ns)))
        except InputError:
            assert camera and size != (width, height)
            continue
        surfaces = pipeline.surfaces()
        assert np.isfinite([number for part in (*result.objects, *surfaces) for number in numbers(part)]).all()
        assert all((np.diff(found.future.t) > 0).all() and found.radius > 0 for found in result.objects)
        assert json.loads(json.dumps(to_record(0, result), allow_nan=False))["stamp_ns"] == stamp_ns
        if result.objects and len(results) % 4 == 0:  # reading them back is slow
            assert not re.search(r"\b(nan|inf)\b", published(result, surfaces, pipeline))
        assert overlay.draw(image, result, surfaces).shape == (size[1], size[0], 3)
    assert json.dumps(score(results, settings=settings), allow_nan=False)
