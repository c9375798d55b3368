import cv2
import numpy as np
import pytest

from fastobj_predictor.perception import candidates as c
from fastobj_predictor.perception import crops
from fastobj_predictor.perception import streak as s
from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.reduce import read_only, shrink
from fastobj_predictor.perception.refine import MOST_STEPS, refine
from fastobj_predictor.simulation.ball import Look, paint

ORANGE = np.array([30.0, 130, 245])
NONE = np.empty((0, s.COLUMNS))


def room(rng):
    return cv2.GaussianBlur(rng.integers(20, 140, (240, 320, 3), np.uint8), (0, 0), 2)


def with_ball(picture, path, radius, colour=ORANGE):
    picture = picture.copy()
    paint(picture, Look(colour, colour), np.column_stack([path, np.full(len(path), radius)]), np.zeros(len(path)))
    return read_only(picture)


def guess_of(path, radius, rng):
    streak = np.zeros(s.COLUMNS)
    streak[: s.RADIUS] = (s.legendre(path) * [[1], [1], [0]] + rng.normal(0, 0.15 * radius, (3, 2))).ravel()
    streak[s.RADIUS], streak[s.SOFTNESS], streak[s.STD : s.STD + 7] = radius * rng.uniform(0.85, 1.15), 1, 0.3 * radius
    return streak


@pytest.mark.parametrize("factor", range(1, 8))
def test_shrinking_takes_the_mean_of_each_block(factor):
    image = np.random.default_rng(factor).integers(0, 256, (45, 59, 3), np.uint8)
    rows, columns = 45 // factor, 59 // factor
    planes = np.empty((3, rows, columns), np.uint8)
    shrink(read_only(image), factor, planes)
    blocks = image[: rows * factor, : columns * factor].reshape(rows, factor, columns, factor, 3).mean((1, 3))
    assert np.abs(planes - blocks.transpose(2, 0, 1)).max() < 0.7


def test_a_streak_is_one_candidate_along_its_own_axis():
    still = room(np.random.default_rng(0))
    background = Background(read_only(still), 2)
    background.subtract(with_ball(still, np.linspace((100, 80), (160, 125), 60), 6))
    (box,), overloaded = c.find_candidates(background.mask, 2)
    assert not overloaded
    assert box[[c.X, c.Y]] == pytest.approx([130, 102.5], abs=1)
    assert abs(box[c.AXIS_X] * 0.8 + box[c.AXIS_Y] * 0.6) > 0.999


def test_a_change_of_gain_shows_nothing_new():
    still = room(np.random.default_rng(0))
    background = Background(read_only(still))
    background.subtract(read_only(cv2.convertScaleAbs(still, alpha=1.4)))
    assert not background.mask.any()


def test_what_comes_to_rest_becomes_background():
    still = room(np.random.default_rng(0))
    background, moved = Background(read_only(still)), with_ball(still, np.array([[99.0, 99.0]]), 9)
    for _ in range(8):
        background.learn(background.subtract(moved))
    assert not background.mask.any()
    assert np.abs(background.behind[95:104, 95:104].astype(int) - moved[95:104, 95:104]).max() <= 1


@pytest.mark.parametrize("seed", range(10))
def test_the_encoders_outputs_map_to_the_picture_and_back(seed):
    rng = np.random.default_rng(seed)
    angle, coefficients = rng.uniform(0, 7), rng.normal(0, 20, (3, 2))
    box = np.array([*rng.normal(0, 9, 2), np.cos(angle), np.sin(angle), 30, 6, 1])
    outputs = np.zeros((1, crops.OUTPUTS), np.float32)
    outputs[0, :7] = crops.to_outputs(box, coefficients, 5.0)
    assert crops.to_streaks(box[None], outputs)[0, :7] == pytest.approx([*coefficients.ravel(), 5], abs=1e-3)


@pytest.mark.parametrize("seed", range(15))
def test_refinement_reads_centre_slope_and_radius(seed):
    rng = np.random.default_rng(seed)
    still, radius, tau = room(rng), rng.uniform(4, 20), np.linspace(-1, 1, 200)[:, None]
    slope = rng.uniform(0.7, 3) * radius * np.array([np.cos(seed), np.sin(seed)])
    path = (160, 120) + slope * tau + rng.uniform(-0.15, 0.15) * slope[::-1] * [1, -1] * tau**2
    streak = guess_of(path, radius, rng)
    refine(Background(read_only(still)).subtract(with_ball(still, path, radius)), streak, NONE, MOST_STEPS)
    assert streak[: s.BEND] == pytest.approx(s.legendre(path)[:2].ravel(), abs=0.15 + 0.02 * radius)
    assert streak[s.RADIUS] == pytest.approx(radius, rel=0.03)


def test_refinement_finds_the_corner_of_a_bounce():
    rng = np.random.default_rng(0)
    still, tau = room(rng), np.linspace(-1, 1, 201)
    path = np.column_stack([160 + 30 * tau, 120 - 16 * np.abs(tau)])
    streak = guess_of(path, 6, rng)
    streak[s.BEND + 1] = -7
    refine(Background(read_only(still)).subtract(with_ball(still, path, 6)), streak, NONE, MOST_STEPS)
    assert streak[s.CENTRE : s.CENTRE + 2] == pytest.approx([160, 120], abs=0.7)


def test_an_explained_streak_does_not_disturb_one_that_crosses_it():
    rng = np.random.default_rng(0)
    still, under, over = room(rng), np.linspace((130, 120), (190, 120), 99), np.linspace((160, 100), (180, 150), 99)
    view = Background(read_only(still)).subtract(with_ball(with_ball(still, under, 7), over, 6, ORANGE[::-1]))
    first, second = guess_of(under, 7, rng), guess_of(over, 6, rng)
    refine(view, first, NONE, MOST_STEPS)
    refine(view, second, first[None], MOST_STEPS)
    assert second[: s.BEND] == pytest.approx(s.legendre(over)[:2].ravel(), abs=0.5)
