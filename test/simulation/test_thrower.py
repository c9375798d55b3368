import json

import numpy as np
import pytest

from fastobj_predictor.cli.main import main
from fastobj_predictor.evaluation.labels import read_labels
from fastobj_predictor.simulation import throws
from fastobj_predictor.simulation.flight import GRAVITY, STEP_S
from fastobj_predictor.simulation.scene import Scene, SceneSpec


@pytest.fixture(scope="module", params=throws.THROWN_S)
def throw(request):
    """A scene without air, and the frames and truths of its first throw."""
    scene = Scene(SceneSpec(320, 240, motion=request.param, drag=0.0, radius=0.06, shake_deg=2.0, seed=1))
    frames = scene.frames(60, posed=True)
    return scene, [(frame, truth) for frame, truths in frames for truth in truths if truth.id == 0]


def test_a_ball_falls_freely_from_its_release_on_and_not_before(throw):
    scene, seen = throw
    flight = seen[0][1].flight
    points, release = scene.in_world(flight.rows[:, :3]), round((flight.release_s - flight.start_s) / STEP_S)
    pushed = np.linalg.norm(np.diff(points, 2, axis=0) / STEP_S**2 - [0, 0, -GRAVITY], axis=1)
    assert np.median(pushed[:release]) > 5 and pushed[release : release + 400].max() < 1e-3
    assert pushed[release - 3 : release + 3].max() < 200  # it leaves at the hand's velocity
    assert [truth.free for _, truth in seen] == [frame.stamp_ns / 1e9 >= flight.release_s for frame, _ in seen]
    assert {(truth.free, truth.visible) for _, truth in seen} - {(True, False)} == {(False, False), (True, True)}


def test_it_falls_into_a_basket_in_front_of_the_camera(throw):
    scene, seen = throw
    height, flight = scene.pose[2, 3] - 0.15, seen[0][1].flight
    t, *point = scene.crossing(flight, (0, 0, 1, height))
    assert np.allclose(point, scene.in_world(flight.at(np.array([t]))[0, :3]))
    assert np.allclose(point, [0.6, 0, height], atol=0.26) and scene.crossing(flight, (0, 0, 1, 9)) is None


def test_each_frames_pose_puts_the_ball_where_the_image_has_it(throw):
    scene, seen = throw
    assert scene.pose[2, 2] > 0.15  # it looks up
    for frame, truth in seen:
        optical = np.linalg.solve(frame.pose, [*scene.in_world(truth.position), 1])
        assert np.allclose(throws.project(scene.camera, optical[None], 0)[0, :2], [truth.x, truth.y], atol=0.01)


def test_the_command_writes_the_pose_and_does_not_score_a_held_ball(tmp_path):
    flags = "--motion thrower --seconds 1.5 --width 320 --height 240 --radius 0.1 --sharpen 1 --blur-px 0.7 --tone 0.8"
    assert not main(["simulate", "scene", "--out", str(tmp_path / "lob.mp4"), *flags.split()])
    setup = json.loads((tmp_path / "lob.json").read_text())
    assert np.allclose(np.array(setup["pose"])[:3, :3] @ setup["down"], [0, 0, -1]) and setup["object_radius"] == 0.1
    scored = [label.visible for labels in read_labels(tmp_path / "lob.csv").frames.values() for label in labels]
    assert not any(scored[:15]) and all(scored[18:24])
