import numpy as np
import pytest

from fastobj_predictor.errors import InputError
from fastobj_predictor.papers.future_errors import image_errors, position_errors
from fastobj_predictor.papers.future_model import PaperModel
from fastobj_predictor.papers.paper_balls import DATA_SETS, FDB, ball_clips, blurred_frames


@pytest.fixture(scope="module")
def model():
    return PaperModel()


@pytest.mark.parametrize("name", ["fdb1", "ftb"])
def test_the_next_frames_show_the_ball_where_it_goes(model, name):
    truth = ball_clips(name, 12, seed=4)
    future = model.predict(truth["frames"][:, :2], 2)
    assert np.median(position_errors(future.positions, truth["positions"][:, :, 2:4], DATA_SETS[name].room)) < 3**2
    drawn, black = (image_errors(k * future.frames, truth["frames"][:, 2:4])["sse"].mean() for k in (1, 0))
    assert drawn < 0.5 * black


def test_balls_are_counted_read_from_the_top_and_padded_with_nan(model):
    starts = np.array([[10.0, 50.0], [8.0, 14.0]])[:, None]
    paths = (starts + np.arange(32)[:, None] * [1.25, 0.1]).reshape(1, 2, 2, 16, 2).repeat(3, axis=0)
    paths[1, 1:] = paths[2] = np.nan
    future = model.predict(blurred_frames(FDB, paths, np.full(3, 0.8)), 1)
    assert np.isfinite(future.positions).all(axis=(2, 3, 4)).tolist() == [[True, True], [True, False], [False, False]]
    assert future.positions[0, :, 0, 0, 1] == pytest.approx([17.2, 53.2], abs=5)
    assert not future.frames[2].any()


def test_the_ablation_reads_velocity_with_another_head(model):
    clips = ball_clips("fdb1", 4)["frames"][:, :2]
    assert not np.allclose(PaperModel(divided=False).predict(clips, 1).positions, model.predict(clips, 1).positions)


@pytest.mark.parametrize(
    ("shape", "frames", "cause"),
    [
        ((1, 2, 48, 64, 3), 1, "64x64 or 160x120"),
        ((1, 3, 64, 64, 3), 1, "clips, 2"),
        ((1, 2, 64, 64, 3), 10**6, "1000"),
    ],
)
def test_wrong_input_is_refused(model, shape, frames, cause):
    with pytest.raises(InputError, match=cause):
        model.predict(np.zeros(shape, np.uint8), frames)
