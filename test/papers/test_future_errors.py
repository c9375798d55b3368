import runpy
from pathlib import Path

import numpy as np
import pytest

from fastobj_predictor.papers.future_errors import image_errors, position_errors, unfolded
from fastobj_predictor.papers.paper_balls import FDB, ball_clips

EXAM = Path(__file__).parents[3] / "shared/exam/check_fdb.py"


def folded(straight):
    low, high = np.array(FDB.walls)
    return high - np.abs((straight - low) % (2 * (high - low)) - (high - low))


def test_unfolding_gives_back_the_straight_line():
    rng = np.random.default_rng(0)
    for _ in range(20):
        straight = rng.uniform(10, 50, 2) + rng.uniform(-1.5, 1.5, 2) * np.arange(300)[:, None]
        assert unfolded(folded(straight)[:, 0], 4.52, 58.95)[:-3] == pytest.approx(straight[:-3, 0], abs=1.5)


def test_a_slow_guess_falls_behind_through_the_walls_whatever_the_order_of_balls():
    time = np.arange(288)[:, None]
    truth, guess = (
        np.array([folded([20, 30] + time * [speed, 0]), folded([50, 12] + time * [0, -1.3])]).reshape(1, 2, 18, 16, 2)
        for speed in (1.3, 1.1)
    )
    errors = position_errors(guess[:, ::-1], truth, FDB)
    assert errors[0].mean() == pytest.approx(np.mean((0.2 * time[15::16]) ** 2) / 2, rel=0.02)
    assert not errors[1].any()


def test_image_errors_are_on_grey_from_0_to_1():
    black = np.zeros((1, 2, 16, 16, 3), np.uint8)
    guess = black.copy()
    guess[0, 1, 8, 5:8] = 255
    errors = image_errors(guess, black)
    assert errors["sse"][0] == pytest.approx([0, 3])
    assert errors["ssim"][0, 1] < errors["ssim"][0, 0] == 1


@pytest.mark.skipif(not EXAM.exists(), reason="needs the exam")
def test_agrees_with_the_exam_also_on_a_missed_ball():
    exam = runpy.run_path(str(EXAM))
    truth, guess = ball_clips("fdb3", 3, 0), ball_clips("fdb3", 3, 1)
    guess["positions"][0, 2] = np.nan
    theirs = np.mean([exam["position_errors"](*pair) for pair in zip(guess["positions"], truth["positions"])])
    assert position_errors(guess["positions"], truth["positions"], FDB).mean() == pytest.approx(theirs, rel=1e-4)
    ours = [values.mean() for values in image_errors(guess["frames"], truth["frames"]).values()]
    assert ours == pytest.approx(exam["picture_errors"](guess["frames"], truth["frames"]))
