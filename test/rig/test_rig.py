"""Further cameras, depth, and a camera that travels, on the simulator's rigs."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from fastobj_predictor import Frame, InputError, Pipeline, Settings
from fastobj_predictor.io.transforms import pose_matrix
from fastobj_predictor.simulation.rig_scene import SECOND, RigScene, RigSpec
from fastobj_predictor.simulation.scene import SceneSpec

WORLD, LOBS = Settings(world_frame="odom"), SceneSpec(480, 360, fps=50, shutter=0.3, motion="thrower", seed=3)
PITCHED = 0, 0, 0, 0.05, 0, 0, 1
SETTLING = 4  # images of each ball


@functools.cache
def footage(rig, posed=True):
    """One lob of each size of ball."""
    scene = RigScene(replace(LOBS, objects=len(rig.sizes)), rig)
    return scene, list(scene.frames(55, posed))


def misses(pipeline, shots, to_world=None):
    """For each ball, the 3D errors while it is visible; infinite without metres."""
    errors = {}
    for frame, truths in shots:
        places = [found.position for found in pipeline.process(frame).objects if found.position is not None]
        places = [to_world(place) for place in places] if to_world else places
        for truth in filter(lambda truth: truth.visible, truths):
            gaps = (np.linalg.norm(place - truth.position) for place in places)
            errors.setdefault(truth.id, []).append(min(gaps, default=np.inf))
    assert min(map(len, errors.values())) > 20
    return [np.array(each[SETTLING:]) for each in errors.values()]


@pytest.mark.parametrize(("second", "most_m"), [("stereo", 0.03), ("apart", 0.01)])
def test_a_second_camera_ranges_two_balls_of_unknown_sizes(second, most_m):
    scene, shots = footage(RigSpec(second=second, sizes=(1.0, 2.4)))
    small, large = misses(Pipeline(WORLD, scene.camera), shots)
    assert max(np.median(small), np.median(large)) < most_m


def test_without_a_world_frame_a_second_cameras_pose_is_in_the_firsts_and_it_may_fail():
    scene, shots = footage(RigSpec(second="apart", sizes=(1.5,)), posed=False)
    shots = [
        (replace(frame, others=frame.others * (index < 35)), truths) for index, (frame, truths) in enumerate(shots)
    ]
    assert misses(Pipeline(camera=scene.camera), shots, scene.in_world)[0][SETTLING:].max() < 0.06  # it sees it later


def test_a_camera_with_a_wrong_pose_is_left_out_and_named():
    scene, shots = footage(RigSpec(second="stereo"))
    pipeline = Pipeline(replace(WORLD, ball="tennis"), scene.camera)

    def later(frame, seconds):
        stamp_ns = frame.stamp_ns + round(seconds * 1e9)
        side = replace(frame.others[0], stamp_ns=stamp_ns, pose=frame.others[0].pose @ pose_matrix(PITCHED))
        return replace(frame, stamp_ns=stamp_ns, others=(side,))

    for lap in range(4):
        assert np.median(misses(pipeline, [(later(frame, 1.8 * lap), truths) for frame, truths in shots])) < 0.12
    assert "check its pose" in pipeline.warnings[SECOND]


@pytest.mark.parametrize("in_metres", [False, True])
def test_depth_is_used_where_it_shows_the_ball_and_not_the_wall(in_metres):
    scene, shots = footage(RigSpec(depth=True, sizes=(2.7,)))
    read = [frame.depth[round(truth.y), round(truth.x)] for frame, truths in shots for truth in truths if truth.visible]
    assert min(read) == 0 and max(read) > 5000  # holes, and the wall
    if in_metres:
        shots = [(replace(f, depth=np.where(f.depth, f.depth / 1000, np.nan).astype("f4")), t) for f, t in shots]
    (errors,) = misses(Pipeline(WORLD, scene.camera), shots)
    assert np.median(errors) < 0.02 and errors.max() < 0.1


@pytest.mark.parametrize("depth", [np.zeros((180, 240), np.uint16), np.zeros((360, 480)), "near"])
def test_what_is_no_depth_image_is_refused(depth):
    with pytest.raises(InputError, match="depth must be"):
        Pipeline().process(Frame(np.zeros((360, 480), np.uint8), 0, depth=depth))


@pytest.mark.parametrize(("mount", "most"), [("drive", 0.07), ("wrist", 0.1)])
def test_a_camera_that_travels_and_turns_gives_metres_in_the_world(mount, most):
    scene, shots = footage(RigSpec(mount))
    pipeline, last = Pipeline(replace(WORLD, ball="tennis"), scene.camera), 47
    assert np.median(misses(pipeline, shots[:last])) < most
    (found,), (truth,) = pipeline.process(shots[last][0]).objects, shots[last][1]
    before, after = scene.in_world(truth.flight.at(last / LOBS.fps + np.array([-0.005, 0.005]))[:, :3])
    assert found.id == 1 and found.free and np.linalg.norm(found.velocity - (after - before) / 0.01) < 0.25
