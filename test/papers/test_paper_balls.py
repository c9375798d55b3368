import numpy as np
import pytest

from fastobj_predictor.papers.paper_balls import FDB, FTB, GAMMA, ball_clips, ball_paths, blurred_frames, exposed


@pytest.mark.parametrize("room", [FDB, FTB])
def test_balls_stay_between_the_walls(room):
    paths = ball_paths(room, 200, np.random.default_rng(0))
    assert (paths >= np.float32(room.walls[0])).all()
    assert (paths <= np.float32(room.walls[1])).all()


def test_drifting_balls_keep_their_speed_through_bounces():
    speeds = np.linalg.norm(np.diff(ball_paths(FDB, 50, np.random.default_rng(1)).reshape(50, -1, 2), axis=1), axis=2)
    assert speeds[:, :50].max(axis=1) == pytest.approx(speeds[:, -50:].max(axis=1), abs=1e-4)
    assert 1.15 <= np.median(speeds, axis=1).min() < speeds.max() <= 1.56


def test_a_thrown_ball_falls_and_comes_back_from_the_right_wall():
    paths = ball_paths(FTB, 50, np.random.default_rng(2)).reshape(50, -1, 2).astype(float)
    assert np.diff(paths[:, :20, 1], 2).mean() == pytest.approx(FTB.gravity, rel=0.01)
    assert paths[:, -1, 0] - paths[:, -2, 0] == pytest.approx(-0.7 * (paths[:, 1, 0] - paths[:, 0, 0]), abs=1e-3)


def test_the_shutter_opens_around_the_middle():
    opened = [np.flatnonzero(row).tolist() for row in exposed(np.array([1.0, 0.5, 0.01]))]
    assert opened == [list(range(16)), list(range(4, 12)), [7, 8]]


def test_a_streak_lies_on_the_exposed_path_and_holds_the_same_light_at_any_shutter():
    path = np.stack([10.3 + 1.5 * np.arange(16), np.full(16, 30.0)], axis=1)
    frames = blurred_frames(FDB, np.broadcast_to(path, (2, 1, 1, 16, 2)), np.array([0.5, 1.0]))
    light = ((frames[:, 0, :, :, 2] / 255) ** GAMMA).sum(axis=1)
    assert light @ np.arange(64) / light.sum(axis=1) == pytest.approx(path[:, 0].mean(), abs=0.05)
    assert light[0].sum() == pytest.approx(light[1].sum(), rel=0.02)
    assert np.count_nonzero(light[1]) - np.count_nonzero(light[0]) == 8 * 1.5


def test_a_seed_gives_the_same_paths_at_any_shutter():
    short, long = (ball_clips("fdb2", 2, 3, shutter) for shutter in (0.5, 1.0))
    assert short["positions"].shape == (2, 2, 20, 16, 2)
    assert np.array_equal(short["positions"], long["positions"])
    assert np.count_nonzero(short["frames"]) < np.count_nonzero(long["frames"])
