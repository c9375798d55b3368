"""The whole pipeline on simulated pictures, against the simulator's truth."""

import numpy as np
import pytest

from fastobj_predictor import Frame, InputError, Pipeline, Settings
from fastobj_predictor.evaluation.labels import from_truth
from fastobj_predictor.evaluation.scoring import score
from fastobj_predictor.result import Status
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
    ],
    ids=["streak", "sharp", "noisy", "720p", "swing", "shaking camera"],
)
def test_it_finds_the_ball_and_nothing_else(spec):
    figures = run(**spec)[1]
    assert figures["recall"] >= 0.93 and figures["precision"] >= 0.95
    assert figures["position_px"] < 1
    assert figures["near_px"] < 0.5 * figures["kalman_near_px"]


def test_it_finds_the_ball_among_people_once_it_is_clear_of_them():
    figures = run(people=2)[1]  # a fifth of these sightings are of a new ball that is still in front of someone
    assert figures["recall"] >= 0.75 and figures["precision"] >= 0.97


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
    pictures = [*room, *(picture[::-1] for picture in room)]
    results = [pipeline.process(Frame(picture, i * 33_000_000)) for i, picture in enumerate(pictures)]
    assert results[8].status is Status.RESET
    assert not any(result.objects for result in results)


@pytest.mark.parametrize("kind", ["noise", "confetti"])
def test_a_picture_full_of_motion_says_that_it_is_overloaded(kind):
    rng, pipeline = np.random.default_rng(0), Pipeline()
    for i in range(12):
        if kind == "noise":
            picture = rng.integers(0, 256, (480, 640, 3), np.uint8)
        else:
            picture = np.kron(rng.random((80, 107)) < 0.06, np.full((6, 6), 200)).astype(np.uint8)
        result = pipeline.process(Frame(picture, i * 33_000_000))
    assert result.status is Status.OVERLOADED
    assert len(result.objects) <= pipeline.settings.max_objects


@pytest.mark.parametrize(
    "image", [np.zeros((99, 99), np.float32), np.zeros((99, 99, 4), np.uint8), np.zeros((4, 99), np.uint8), None]
)
def test_a_wrong_picture_is_refused(image):
    with pytest.raises(InputError, match="picture"):
        Pipeline().process(Frame(image, 0))


def test_refused_settings_change_nothing():
    pipeline = Pipeline()
    with pytest.raises(InputError, match="no_such_venue"):
        pipeline.configure(Settings(venue="no_such_venue.yaml", horizon=1.0), None)
    assert pipeline.settings == Settings()
