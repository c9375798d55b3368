"""With `world_frame`, every metre that goes in or comes out is in that frame."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from fastobj_predictor import Frame, InputError, Pipeline, Settings
from fastobj_predictor.simulation.scene import Scene, SceneSpec
from fastobj_predictor.stabilization.rigid import Rigid

SETTINGS = Settings(world_frame="odom", ball="tennis")
SCENE = Scene(SceneSpec(seed=2))
FOOTAGE = list(SCENE.frames(130))


def watch(pipeline, pose=lambda index: SCENE.pose, count=None):
    return [pipeline.process(replace(frame, pose=pose(i))) for i, (frame, _) in enumerate(FOOTAGE[:count])]


def has_metres(result):
    return any(found.position is not None for found in result.objects)


@pytest.fixture(scope="module")
def learned():
    pipeline = Pipeline(replace(SETTINGS, plane=(0, 0, 1, 0.3), crossing="against"), SCENE.camera)
    return pipeline, watch(pipeline)


def test_positions_intercepts_bounces_and_surfaces_are_in_the_world(learned):
    pipeline, results = learned
    pairs = [(r.objects[-1], t[-1]) for r, (_, t) in zip(results, FOOTAGE) if r.objects and t and t[-1].visible]
    assert np.median([np.linalg.norm(found.position - SCENE.in_world(truth.position)) for found, truth in pairs]) < 0.1
    intercepts = [found.intercept for found, _ in pairs if found.intercept]
    assert len(intercepts) > 20
    assert all(event.position[2] == pytest.approx(0.3, abs=0.01) and event.velocity[2] < 0 for event in intercepts)
    assert np.median([abs(found.bounce.position[2] - 0.033) for found, _ in pairs if found.bounce]) < 0.05
    assert np.abs(pipeline.surfaces()[0].corners[:, 2]).max() < 0.06


def test_a_stated_surface_is_in_the_world():
    pipeline = Pipeline(replace(SETTINGS, surfaces=(0, 0, 1, 0, 0.75, 0.3), learn_venue=False), SCENE.camera)
    bounces = [found.bounce for result in watch(pipeline, count=50) for found in result.objects if found.bounce]
    assert bounces and np.median([event.position[2] for event in bounces]) == pytest.approx(0.033, abs=0.005)


def test_a_saved_venue_is_in_the_world_and_holds_for_a_camera_that_stands_elsewhere(learned, tmp_path):
    learned[0].save_venue(path := tmp_path / "hall.yaml")
    saved = yaml.safe_load(path.read_text())
    assert saved["world_frame"] == "odom" and saved["gravity"] == pytest.approx([0, 0, -9.81], abs=0.01)
    assert saved["surfaces"][0]["point"][2] == pytest.approx(0.033, abs=0.05)
    elsewhere = np.eye(4)
    elsewhere[:3, :3], elsewhere[:3, 3] = Rotation.from_rotvec([0.1, 0.2, 1.0]).as_matrix(), (1, -2, 0.4)
    pipeline = Pipeline(replace(SETTINGS, venue=str(path)), SCENE.camera)
    watch(pipeline, lambda index: None if index < 2 else elsewhere @ SCENE.pose, count=4)
    assert np.abs(pipeline.surfaces()[0].corners[:, 2]).max() < 0.06
    with pytest.raises(InputError, match="the venue is in the frame odom"):
        Pipeline(Settings(venue=str(path)))


def test_without_a_pose_there_are_pixels_and_a_warning():
    pipeline = Pipeline(SETTINGS, SCENE.camera)
    results = watch(pipeline, lambda index: None, count=50)
    assert any(result.objects for result in results) and not any(map(has_metres, results))
    assert "no pose" in pipeline.warnings["pose"] and not pipeline.metric


@pytest.mark.parametrize("pose", [np.eye(3), 2 * np.eye(4), np.full((4, 4), np.nan), np.diag([1.0, 1, -1, 1])])
def test_a_pose_that_is_no_rigid_motion_is_refused(pose):
    with pytest.raises(InputError, match="a pose must be"):
        Pipeline(SETTINGS, SCENE.camera).process(Frame(FOOTAGE[0][0].image, 0, pose=pose))


def test_a_wrong_ball_is_named_with_the_radius_that_fits():
    pipeline = Pipeline(replace(SETTINGS, ball="table_tennis"), SCENE.camera)
    watch(pipeline)
    assert pipeline.radius_m == pytest.approx(0.033, rel=0.08)
    assert "not the stated 0.02 m" in pipeline.warnings["size"]


@pytest.mark.parametrize("seed", range(5))
def test_a_plane_moves_with_its_points_and_comes_back(seed):
    rng = np.random.default_rng(seed)
    motion = Rigid(Rotation.random(random_state=seed).as_matrix(), rng.normal(0, 3, 3))
    plane, points = rng.normal(0, 2, 4), rng.normal(0, 2, (4, 3))
    moved = motion.plane(plane)
    assert motion.points(points) @ moved[:3] - moved[3] == pytest.approx(points @ plane[:3] - plane[3])
    assert motion.inverse().plane(moved) == pytest.approx(plane)
