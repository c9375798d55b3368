import numpy as np
import pytest

from fastobj_predictor import InputError, Settings
from fastobj_predictor.papers.future_errors import image_errors, position_errors
from fastobj_predictor.papers.paper_balls import DATA_SETS, FDB, ball_clips, blurred_frames
from fastobj_predictor.papers.two_frames.predictor import ClipPredictor
from fastobj_predictor.simulation.scene import Scene, SceneSpec


@pytest.fixture(scope="module")
def fdb():
    return ClipPredictor(Settings(model="fdb"))


def drifting(*balls):
    """One clip of balls that start at x, y and move by vx, vy a sub-step."""
    (low, high), start = np.array(FDB.walls), np.array(balls, float)[:, None]
    straight = start[..., :2] + start[..., 2:] * np.arange(20 * 16)[:, None]
    positions = (high - np.abs((straight - low) % (2 * (high - low)) - (high - low))).reshape(1, -1, 20, 16, 2)
    return blurred_frames(FDB, positions[:, :, :2], np.array([0.8])), positions


@pytest.mark.parametrize(
    "balls",
    [
        [(12, 20, -1.1, 0.7)],
        [(30, 30, 1.2, 0.5)],
        [(14, 12, -0.9, -1.0)],
        [(20, 20, 0.9, 0.9), (20, 36, 1.0, -0.8), (45, 25, -1.3, 0.3)],
    ],
    ids=["a bounce in the first frame", "in the second", "a corner", "crossing"],
)
def test_two_frames_give_the_next_eighteen(fdb, balls):
    frames, positions = drifting(*balls)
    future = fdb.predict(frames, 18)
    assert future.positions.shape == (1, len(balls), 18, 16, 2)
    assert position_errors(future.positions, positions[:, :, 2:], FDB).mean() < 107.52 / 10


@pytest.mark.parametrize(("name", "published_pe"), [("fdb1", 107.52), ("fdb3", 211.44), ("ftb", 1.0)])
def test_the_rooms_models_have_a_tenth_of_the_papers_position_error_and_beat_black_frames(name, published_pe):
    clips = ball_clips(name, 12, seed=4)
    truth = clips["frames"][:, 2:]
    future = ClipPredictor(Settings(model=name[:3])).predict(clips["frames"][:, :2], truth.shape[1])
    errors = position_errors(future.positions, clips["positions"][:, :, 2:], DATA_SETS[name].room)
    assert errors.mean() < published_pe / 10
    ours, black = (image_errors(guess[:3], truth[:3])["sse"].mean() for guess in (future.frames, 0 * truth))
    assert ours < black / 2


def test_clips_with_fewer_objects_are_padded_and_noise_gives_a_bounded_answer(fdb):
    frames, _ = drifting((30, 30, 1.2, 0.5))
    future = fdb.predict(np.concatenate([0 * frames, frames]), 2)
    assert np.isnan(future.positions).all((1, 2, 3, 4)).tolist() == [True, False]
    assert not future.frames[0].any()
    noise = np.random.default_rng(0).integers(0, 256, frames.shape, np.uint8)
    assert ClipPredictor(Settings(model="fdb", max_objects=3)).predict(noise, 2).positions.shape[1] <= 3


def test_the_default_model_continues_a_throw_in_an_unknown_room():
    frames, truths = zip(*Scene(SceneSpec(width=480, height=360)).frames(30))
    shown = [bool(truth) and truth[0].visible for truth in truths]
    start = next(index for index in range(26) if all(shown[index : index + 4])) + 1
    clip = np.array([[frame.image[..., ::-1] for frame in frames[start : start + 3]]])
    future, truth = ClipPredictor().predict(clip[:, :2], 1), truths[start + 2][0]
    assert np.hypot(*(future.positions[0, 0, 0, 7:9].mean(0) - (truth.x, truth.y))) < truth.radius / 2
    box = np.s_[0, :, max(int(truth.y) - 50, 0) : int(truth.y) + 50, max(int(truth.x) - 50, 0) : int(truth.x) + 50]
    ours, repeated = (
        ((guess[box] - clip[:, 2:][box].astype(float)) ** 2).sum() for guess in (future.frames, clip[:, 1:2])
    )
    assert ours < repeated / 2


def test_another_size_than_the_rooms_is_refused(fdb):
    with pytest.raises(InputError, match="takes 64x64 images, not 48x32"):
        fdb.predict(np.zeros((1, 2, 32, 48, 3), np.uint8), 1)
