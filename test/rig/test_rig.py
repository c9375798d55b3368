"""Further cameras, depth, and a camera that travels, on painted images of true flights."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from flights import CAMERA, ROOM, at
from scipy.spatial.transform import Rotation

from fastobj_predictor import Frame, InputError, Pipeline, Settings, SideFrame
from fastobj_predictor.simulation import ball, flight, throws
from fastobj_predictor.simulation.scene import Scene, SceneSpec

# The world is the first camera's optical frame at rest, turned so that z is up.
TO_WORLD = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 1.0], [0, 0, 0, 1]])
WALL, PAINT = Scene(SceneSpec(seed=3)).backdrop, ball.Paint(np.array([50.0, 225, 210]), np.zeros(3))
TIMES, WORLD = np.arange(-4, 30) / 50, Settings(world_frame="odom")


def pose(place=(0, 0, 0), turn=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), place
    return matrix


def lob(radius, start=(-0.5, 0.3, 4.0), velocity=(1.0, -3.2, -3.0)):
    air = replace(ROOM, planes=np.zeros((0, 4)), radius=radius)
    return radius, flight.fly(air, np.array(start), np.array(velocity), np.zeros(3), 0.7)


def seen_from(view, points):
    return (points - view[:3, 3]) @ view[:3, :3]


def shoot(balls, t, view=lambda t: pose()):
    """The wall is far away, so it only turns."""
    homography = CAMERA.matrix @ view(t)[:3, :3].T @ np.linalg.inv(CAMERA.matrix)
    image = cv2.warpPerspective(WALL, homography, (640, 480), borderMode=cv2.BORDER_REFLECT)
    times = t + np.linspace(-0.003, 0.003, 9)
    for radius, path in balls if t > 0.003 else ():
        places = np.array([seen_from(view(one), at(path, one)[:3]) for one in times])
        ball.paint(image, PAINT, throws.project(CAMERA, places, radius), times, False, CAMERA)
    return image


def aside(balls, t, view, told=None):
    image = shoot(balls, t, lambda t: view)
    return SideFrame("second", image, stamp(t), CAMERA, view if told is None else told)


def stamp(t):
    return round(1e9 * (t + 1))


def misses(pipeline, balls, frames, to_frame=TO_WORLD):
    """For each ball, the 3D errors from its fifth image on; infinite without metres."""
    errors = []
    for t, frame in zip(TIMES, frames):
        places = [found.position for found in pipeline.process(frame).objects if found.position is not None]
        truths = [to_frame[:3] @ [*at(path, t)[:3], 1] for _, path in balls]
        errors += [[min((np.linalg.norm(p - truth) for p in places), default=np.inf) for truth in truths]] * int(
            t > 0.09
        )
    return np.transpose(errors)


@pytest.mark.parametrize(
    ("view", "lag", "most_m"),
    [(pose((0.15, 0, 0)), 0.0, 0.04), (pose((2.5, -0.3, 0.8), (0, -0.85, 0)), 0.007, 0.01)],
    ids=["stereo", "apart and unsynchronised"],
)
def test_a_second_camera_ranges_two_balls_of_unknown_sizes(view, lag, most_m):
    balls = [lob(0.03), lob(0.08, (0.5, 0.5, 3.6), (-0.4, -3.6, -2.5))]
    others = [replace(one, pose=TO_WORLD @ view) for one in (aside(balls, t - lag, view) for t in TIMES)]
    frames = [Frame(shoot(balls, t), stamp(t), pose=TO_WORLD, others=(one,)) for t, one in zip(TIMES, others)]
    assert np.median(misses(Pipeline(WORLD, CAMERA), balls, frames), 1).max() < most_m


def test_without_a_world_frame_a_second_cameras_pose_is_in_the_firsts_and_it_may_fail():
    balls, view = [lob(0.05)], pose((0.3, 0, 0))
    frames = [Frame(shoot(balls, t), stamp(t), others=(aside(balls, t, view),) * int(t < 0.3)) for t in TIMES]
    assert misses(Pipeline(camera=CAMERA), balls, frames, np.eye(4)).max() < 0.06


def test_a_camera_with_a_wrong_pose_is_left_out_and_named():
    balls, view = [lob(0.033)], pose((0.3, 0, 0))
    frames = [Frame(shoot(balls, t), 0, others=(aside(balls, t, view, pose((0.3, 0, 0), (0.1, 0, 0))),)) for t in TIMES]
    pipeline = Pipeline(Settings(ball="tennis", gravity=(0, 1, 0)), CAMERA)
    for lap in range(4):
        stamps = [stamp(t + lap * 1.5) for t in TIMES]
        lapped = [replace(f, stamp_ns=ns, others=(replace(f.others[0], stamp_ns=ns),)) for f, ns in zip(frames, stamps)]
        assert np.median(misses(pipeline, balls, lapped, np.eye(4))) < 0.12
    assert "check its pose" in pipeline.warnings["second"]


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_depth_is_used_where_it_shows_the_ball_and_not_the_wall(dtype):
    balls, rng, frames = [lob(0.09)], np.random.default_rng(0), []
    rows, columns = np.indices((480, 640))
    for index, t in enumerate(TIMES):
        depth, place = np.full((480, 640), 6.0), at(balls[0][1], max(t, 0))[None, :3]
        x, y, radius = throws.project(CAMERA, place, 0.09)[0]
        off = np.hypot(columns - x, rows - y) / radius
        if t > 0 and index % 3:  # else it shows the wall, or a hole
            depth[off < 1] = place[0, 2] - 0.09 * np.sqrt(1 - off[off < 1] ** 2) + rng.normal(0, 0.02)
        elif index % 2:
            depth[off < 1.2] = 0
        depth = (1000 * depth).astype(dtype) if dtype is np.uint16 else np.where(depth, depth, np.nan).astype(dtype)
        frames.append(Frame(shoot(balls, t), stamp(t), pose=TO_WORLD, depth=depth))
    errors = misses(Pipeline(WORLD, CAMERA), balls, frames)
    assert np.median(errors) < 0.02 and errors.max() < 0.1


@pytest.mark.parametrize("depth", [np.zeros((240, 320), np.uint16), np.zeros((480, 640)), "near"])
def test_what_is_no_depth_image_is_refused(depth):
    with pytest.raises(InputError, match="depth must be"):
        Pipeline(camera=CAMERA).process(Frame(WALL, 0, depth=depth))


@pytest.mark.parametrize("turning", [0.0, 0.5])
def test_a_camera_that_drives_and_turns_gives_metres_in_the_world(turning):
    def view(t):
        return pose((0.8 * t, 0, 0.6 * t + 0.5 * t * t), (0, -turning * t, 0))

    balls, pipeline = [lob(0.05)], Pipeline(replace(WORLD, object_radius=0.05), CAMERA)
    frames = [Frame(shoot(balls, t, view), stamp(t), pose=TO_WORLD @ view(t)) for t in TIMES]
    assert np.median(misses(pipeline, balls, frames[:-1])) < 0.07
    (found,) = pipeline.process(frames[-1]).objects
    velocity = (at(balls[0][1], TIMES[-1] + 0.005) - at(balls[0][1], TIMES[-1] - 0.005))[:3] / 0.01
    assert found.id == 1 and found.free and np.linalg.norm(found.velocity - TO_WORLD[:3, :3] @ velocity) < 0.2
