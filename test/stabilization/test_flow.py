"""The optical flow, and the background that is carried along it."""

import cv2
import numpy as np
import pytest

from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.candidates import X, Y, find_candidates
from fastobj_predictor.perception.reduce import read_only
from fastobj_predictor.stabilization.flow import grid_for, improve
from fastobj_predictor.stabilization.stabilizer import Stabilizer


def texture(rng, shape):
    layers = (cv2.GaussianBlur(rng.normal(0, 40 * blur, shape), (0, 0), blur) for blur in (2, 4, 10))
    return np.clip(128 + sum(layers), 0, 255).astype(np.uint8)


@pytest.mark.parametrize("seed", range(6))
def test_it_finds_a_shift_with_a_roll_and_a_zoom(seed):
    rng = np.random.default_rng(seed)
    before, move = texture(rng, (180, 320)), cv2.getRotationMatrix2D((160, 90), rng.normal(0, 0.5), rng.normal(1, 0.01))
    move[:, 2] += rng.uniform(-7, 7, 2)
    grid = grid_for(before.shape)
    flow = np.zeros_like(grid)
    improve(flow, before, cv2.warpAffine(before, move, (320, 180), borderMode=cv2.BORDER_REFLECT), 1.0)
    true = grid - cv2.transform(grid, cv2.invertAffineTransform(move))
    assert np.abs(flow - true)[1:-1, 1:-1].mean() < 0.12


def test_it_does_not_follow_what_is_new():
    before = texture(np.random.default_rng(0), (120, 160))
    flow = np.zeros_like(grid_for(before.shape))
    improve(flow, before, cv2.circle(before.copy(), (80, 60), 6, 255, -1), 1.0)
    assert np.abs(flow).max() < 0.3


def test_only_the_ball_is_new_where_the_ground_passes_faster_than_the_wall():
    room, stabilizer = texture(np.random.default_rng(1), (360, 700, 3)), Stabilizer()
    rows, columns = np.indices((360, 480), np.float32)

    def scenery(n):
        return cv2.remap(room, columns + n * (2 + np.maximum(rows - 180, 0) / 40), rows, cv2.INTER_LINEAR)

    background = Background(read_only(scenery(0)))
    for n in range(1, 9):
        ball = (30 * n + 100, 250)
        view = background.subtract(read_only(cv2.circle(scenery(n), ball, 8, (0, 0, 255), -1)), stabilizer.register)
        best = find_candidates(background.mask, view.factor)[0][:1]
        background.look_behind(best)
        behind = view.background[245:255, ball[0] - 5 : ball[0] + 5].copy()
        background.learn(view)
        assert not background.cut
    assert best[0, [X, Y]] == pytest.approx(ball, abs=1.5)
    assert np.abs(behind - scenery(8)[245:255, ball[0] - 5 : ball[0] + 5].astype(float)).mean() < 5
    assert np.count_nonzero(background.mask) < 0.01 * background.mask.size
