"""The whole pipeline on simulated images, against the simulator's truth."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from fastobj_predictor import Frame, InputError, Pipeline, Settings
from fastobj_predictor.evaluation.labels import from_truth
from fastobj_predictor.evaluation.scoring import score
from fastobj_predictor.perception.explain import TRUSTED_FRAMES
from fastobj_predictor.result import Status
from fastobj_predictor.simulation.ball import Paint
from fastobj_predictor.simulation.scene import Scene, SceneSpec
from fastobj_predictor.simulation.sensor import SensorSpec


def run(count=90, settings=None, **spec):
    pipeline, results, labels = Pipeline(settings), [], []
    for frame, truths in Scene(SceneSpec(**spec)).frames(count):
        results.append(pipeline.process(frame))
        labels.append(from_truth(truths))
    return results, score(results, labels)["figures"]


@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"shutter": 0.03},
        {"sensor": SensorSpec(noise=4, crf=23)},
        {"width": 1280, "height": 720, "fps": 50.0},
        {"motion": "swing"},
        {"shake_deg": 1.5},
        {"shake_deg": 2.0, "seed": 13, "sensor": SensorSpec(crf=20)},
    ],
    ids=["streak", "sharp", "noisy", "720p", "swing", "shaking camera", "shaking in a bare room"],
)
def test_it_finds_the_ball_and_nothing_else(spec):
    figures = run(**spec)[1]
    assert figures["recall"] >= 0.93 and figures["precision"] >= 0.95
    assert figures["position_px"] < 1
    assert figures["near_px"] < 0.5 * figures["kalman_near_px"]


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_ball_among_people_and_in_front_of_them(seed):
    figures = run(people=2, seed=seed)[1]
    assert figures["recall"] >= 0.85 and figures["precision"] >= 0.97


@pytest.mark.parametrize("seed", [11, 13, 15])
def test_people_in_a_bare_room_are_not_taken_for_a_moving_camera(seed):
    pipeline = Pipeline()
    for frame, _ in Scene(SceneSpec(people=3, seed=seed, sensor=SensorSpec(crf=20))).frames(40):
        assert pipeline.process(frame).status is not Status.RESET
        assert pipeline.shot.optics.plain


def test_a_large_patterned_ball_is_not_taken_for_a_person():
    panels = Paint(np.full(3, 235.0), np.array([120.0, 30, 20]), marked=0.4, stripes=4, spin=8)
    scene, pipeline = Scene(SceneSpec(seed=1, look=panels)), Pipeline()
    scene.object_radius = 0.11  # a football
    results, labels = zip(*((pipeline.process(frame), from_truth(truths)) for frame, truths in scene.frames(70)))
    figures = score(results, labels)["figures"]
    assert figures["recall"] >= 0.9 and figures["precision"] >= 0.97


def test_a_known_ball_is_followed_without_the_encoder_but_not_for_ever():
    pipeline = Pipeline()
    unchecked = [
        pipeline.process(frame) and [one.unchecked for one in pipeline.shot.detections]
        for frame, _ in Scene().frames(90)
    ]
    assert np.median(np.concatenate(unchecked)) >= 1
    assert np.concatenate(unchecked).max() == TRUSTED_FRAMES


@pytest.mark.parametrize("speed", [0.1, 1, 6, 20])
def test_a_long_pan_is_followed_and_gives_no_objects(speed):
    room, pipeline = Scene(SceneSpec(2400, 480, seed=3, varied=True)).backdrop, Pipeline()
    for i in range(40):
        image = cv2.warpAffine(room, np.array([[1.0, 0, -speed * max(i - 8, 0)], [0, 1, 0]]), (640, 480))
        result = pipeline.process(Frame(image, i * 33_000_000))
        assert result.status is Status.PROCESSED and not result.objects
    assert pipeline.shot.optics.to_frame(np.array([[320.0, 240]]))[0] == pytest.approx([320 - 31 * speed, 240], abs=1)


@pytest.mark.parametrize("speed", [6, 20])
def test_marks_on_a_wall_too_bare_to_follow_are_no_objects(speed):
    wall, pipeline = np.full((480, 1200, 3), 150, np.uint8), Pipeline()
    wall[380:, 500:600] = 40  # too little for the stabilizer
    for place in ((420, 100), (600, 200)):
        cv2.circle(wall, place, 5, (255, 255, 255), -1, cv2.LINE_AA)
    for i in range(24):
        left = speed * max(i - 8, 0)
        assert not pipeline.process(Frame(wall[:, left : left + 640], i * 33_000_000)).objects


def test_a_spot_that_turns_with_the_camera_is_no_object():
    room, pipeline = Scene(SceneSpec(1200, 480, seed=4, varied=True)).backdrop, Pipeline()
    for i in range(30):
        left = 20 * max(i - 8, 0)
        image = cv2.circle(room[:, left : left + 640].copy(), (200, 400), 6, (255, 255, 255), -1, cv2.LINE_AA)
        assert not pipeline.process(Frame(image, i * 33_000_000)).objects


def test_nothing_is_compiled_once_it_is_warm():
    script = """
from numba.core.registry import CPUDispatcher
import gc
from fastobj_predictor import Pipeline, Settings
from fastobj_predictor.simulation.scene import Scene, SceneSpec
scenes = [Scene(SceneSpec(320, 240, objects=3, people=2, posts=1, wall=True, shake_deg=shake)) for shake in (0, 2)]
frames = [frame for scene in scenes for frame, _ in scene.frames(120)]
pipeline = Pipeline(Settings(object_radius=0.033, plane=(1.0, 0.0, 0.0, 0.0)), scenes[0].camera)
kernels = [one for one in gc.get_objects() if type(one) is CPUDispatcher]
before = [len(one.overloads) for one in kernels]
for frame in frames:
    pipeline.process(frame, may_keep=frame.stamp_ns % 2 == 0)
print(*(one.__name__ for one, count in zip(kernels, before) if len(one.overloads) > count))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


def test_it_follows_sixteen_objects():
    results, figures = run(45, objects=24, width=960, height=720)  # thrown from two spots, so many begin as one blob
    assert max(sum(found.seen for found in result.objects) for result in results) >= 16
    assert figures["recall"] >= 0.9 and figures["precision"] >= 0.95


def test_people_alone_give_no_objects():
    assert not any(result.objects for result in run(60, objects=0, people=3)[0])


def test_the_exposure_is_read_from_the_streaks():
    assert run(40, shutter=0.6)[0][-1].exposure_s == pytest.approx(0.6 / 30, rel=0.05)


def test_the_knn_background_works_too():
    assert run(settings=Settings(background="knn"))[1]["recall"] >= 0.9


def test_the_same_frames_give_the_same_objects():
    first, second = ([(o.id, o.x, o.y) for result in run(30)[0] for o in result.objects] for _ in range(2))
    assert first and first == second


def test_a_scene_cut_is_a_reset_without_false_objects():
    pipeline = Pipeline()
    room = [frame.image for frame, _ in Scene(SceneSpec(objects=0)).frames(8)]
    images = [*room, *(image[::-1] for image in room)]
    results = [pipeline.process(Frame(image, i * 33_000_000)) for i, image in enumerate(images)]
    assert results[8].status is Status.RESET
    assert not any(result.objects for result in results)


@pytest.mark.parametrize(
    ("shape", "flakes"), [((480, 640, 3), 0), ((1440, 2560), 0), ((60, 80), 0.01), ((80, 107), 0.06)]
)
def test_noise_and_confetti_say_that_they_are_too_much(shape, flakes):
    rng, pipeline = np.random.default_rng(0), Pipeline()
    for i in range(12):
        image = np.kron(rng.random(shape) < flakes, np.full((6, 6), 200)) if flakes else rng.integers(256, size=shape)
        result = pipeline.process(Frame(image.astype(np.uint8), i * 33_000_000))
        assert i < 2 or result.status is Status.OVERLOADED
    assert len(result.objects) <= pipeline.settings.max_objects


@pytest.mark.parametrize(
    "image", [np.zeros((99, 99), np.float32), np.zeros((99, 99, 4), np.uint8), np.zeros((4, 99), np.uint8), None]
)
def test_a_wrong_image_is_refused(image):
    with pytest.raises(InputError, match="an image"):
        Pipeline().process(Frame(image, 0))


def test_refused_settings_change_nothing():
    pipeline = Pipeline()
    with pytest.raises(InputError, match="no_such_venue"):
        pipeline.configure(Settings(venue="no_such_venue.yaml", horizon=1.0), None)
    assert pipeline.settings == Settings()
