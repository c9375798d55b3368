import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fastobj_predictor import Camera
from fastobj_predictor.stabilization.pose_refinement import PoseRefinement
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.stabilization.stabilizer import Matches

CAMERA = Camera(640, 480, 550.0, 550.0, 319.5, 239.5)


def errors(seed, jitter):
    """Of the given and of the refined rotations, in radians, for a camera that drives and turns past near things."""
    rng, refinement, rows = np.random.default_rng(seed), PoseRefinement(), []
    velocity, rate = np.array([0.2, 0.1, 1.0]) * rng.uniform(0.5, 1.5, 3), rng.normal(0, 0.2, 3)
    poses = [Rigid(Rotation.from_rotvec(rate * t).as_matrix(), velocity * t) for t in np.arange(120) / 60]
    for last, pose in itertools.pairwise(poses):
        ends = rng.uniform(0, 1, (200, 2)) * (640, 480)
        points = np.column_stack([(ends - (319.5, 239.5)) / 550, np.ones(200)]) * rng.uniform(1, 8, (200, 1))
        before = last.inverse().after(pose).points(points)
        starts = before[:, :2] / before[:, 2:] * 550 + (319.5, 239.5) + rng.normal(0, 0.2, (200, 2))
        starts[:30] += 6  # someone walks by
        given = Rigid(Rotation.from_rotvec(rng.normal(0, jitter, 3)).as_matrix() @ pose.rotation, pose.translation)
        refined = refinement.refined(given, Matches(starts, ends, np.tile([1.0, 0, 1], (200, 1))), CAMERA, 1 / 60)
        rows.append([Rotation.from_matrix(one @ pose.rotation.T).magnitude() for one in (given.rotation, refined)])
    return np.mean(rows[60:], 0)


@pytest.mark.parametrize("seed", range(4))
def test_the_images_take_most_of_the_jitter_out_of_poses(seed):
    given, refined = errors(seed, 0.004)
    assert refined < 0.4 * given


@pytest.mark.parametrize("seed", range(4))
def test_parallax_does_not_spoil_poses_that_are_right(seed):
    assert errors(seed, 0.0)[1] < 1e-4
