import cv2
import numpy as np
import pytest

from fastobj_predictor.perception import candidates as c
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.detection import Detection, legendre, packed, unpacked
from fastobj_predictor.perception.levels import gain_and_noise
from fastobj_predictor.perception.reduce import read_only, shrink
from fastobj_predictor.perception.refine import MOST_STEPS, refine
from fastobj_predictor.simulation.ball import Paint, paint
from fastobj_predictor.stabilization.homography import fit_homography

ORANGE = np.array([30.0, 130, 245])


def room(rng):
    return cv2.GaussianBlur(rng.integers(20, 140, (240, 320, 3), np.uint8), (0, 0), 2)


def with_ball(image, path, radius, colour=ORANGE):
    image = image.copy()
    paint(image, Paint(colour, colour), np.column_stack([path, np.full(len(path), radius)]), np.zeros(len(path)))
    return read_only(image)


def guess_of(path, radius, rng):
    coefficients = legendre(path) * [[1], [1], [0]] + rng.normal(0, 0.15 * radius, (3, 2))
    return Detection(*coefficients.ravel(), radius * rng.uniform(0.85, 1.15), *[0.3 * radius] * 7)


def refined(view, guess, *others):
    streaks = packed([guess, *others])
    refine(view, streaks, 0, MOST_STEPS, 0)
    return unpacked(streaks)[0]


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


def test_a_ball_that_touches_a_moving_outline_is_a_candidate_of_its_own():
    still = room(np.random.default_rng(0))
    background, image = Background(read_only(still), 2), still.copy()
    cv2.rectangle(image, (100, 40), (180, 200), (255, 255, 255), 2)
    background.subtract(with_ball(image, np.linspace((110, 100), (130, 100), 30), 7))
    boxes = c.find_candidates(background.mask, 2)[0]
    assert np.abs(boxes[:, : c.SCORE] - (120, 100, 1, 0, 17, 7)).max(1).min() < 4


@pytest.mark.parametrize("seed", range(5))
def test_gain_and_noise_are_the_medians(seed):
    rng = np.random.default_rng(seed)
    mean, gain = rng.uniform(30, 150, (3, 90, 120)).astype(np.float32), rng.uniform(0.5, 1.5, 3)
    small = np.rint(mean * gain[:, None, None] + rng.normal(0, 2, mean.shape)).astype(np.uint8)
    small[:, :5] = 255
    found, _, noise = gain_and_noise(small, mean, np.ones(3, np.float32))
    assert noise == pytest.approx(2 * 1.58, rel=0.12)  # the median length of three Gaussians
    assert found == pytest.approx(gain, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_a_homography_is_found_among_edges_and_outliers(seed):
    rng = np.random.default_rng(seed)
    lens = np.diag([550.0, 550, 1])
    truth = lens @ cv2.Rodrigues(rng.normal(0, 0.01, 3))[0] @ np.linalg.inv(lens)
    starts, angles = rng.uniform((-320, -240), (320, 240), (48, 2)), rng.uniform(0, 7, 16)
    exact, across = cv2.perspectiveTransform(starts[None], truth)[0], np.column_stack([np.cos(angles), np.sin(angles)])
    ends, tensors = exact + rng.normal(0, 0.1, exact.shape), np.tile([1.0, 0, 1], (48, 1))
    ends[:16] += rng.normal(0, 3, (16, 1)) * across[:, ::-1] * (1, -1)  # these slide along their edges
    tensors[:16] = across[:, [0, 0, 1]] * across[:, [0, 1, 1]]
    ends[-10:] += rng.normal(0, 15, (10, 2))
    found, agreeing = fit_homography(starts, ends, tensors, 320.0, 0.8)
    assert 60 / 80 <= round(agreeing, 6) <= 62 / 80  # an edge counts once and a corner twice
    assert np.abs(cv2.perspectiveTransform(starts[None], found)[0] - exact).max() < 0.4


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
    assert np.abs(background.image[95:104, 95:104].astype(int) - moved[95:104, 95:104]).max() <= 1


@pytest.mark.parametrize("seed", range(10))
def test_the_encoders_outputs_map_to_the_image_and_back(seed):
    rng = np.random.default_rng(seed)
    angle, coefficients = rng.uniform(0, 7), rng.normal(0, 20, (3, 2))
    box = np.array([*rng.normal(0, 9, 2), np.cos(angle), np.sin(angle), 30, 6, 1])
    outputs = np.zeros((1, crops.OUTPUTS), np.float32)
    outputs[0, :7] = crops.to_outputs(box, coefficients, 5.0)
    assert unpacked(crops.to_streaks(box[None], outputs))[0][:7] == pytest.approx([*coefficients.ravel(), 5], abs=1e-3)


@pytest.mark.parametrize("seed", range(15))
def test_refinement_reads_centre_slope_and_radius(seed):
    rng = np.random.default_rng(seed)
    still, radius, tau = room(rng), rng.uniform(4, 20), np.linspace(-1, 1, 200)[:, None]
    slope = rng.uniform(0.7, 3) * radius * np.array([np.cos(seed), np.sin(seed)])
    path = (160, 120) + slope * tau + rng.uniform(-0.15, 0.15) * slope[::-1] * [1, -1] * tau**2
    streak = guess_of(path, radius, rng)
    streak = refined(Background(read_only(still)).subtract(with_ball(still, path, radius)), streak)
    assert streak[:4] == pytest.approx(legendre(path)[:2].ravel(), abs=0.15 + 0.02 * radius)
    assert streak.radius == pytest.approx(radius, rel=0.03)


def test_refinement_finds_the_corner_of_a_bounce():
    rng = np.random.default_rng(0)
    still, tau = room(rng), np.linspace(-1, 1, 201)
    path = np.column_stack([160 + 30 * tau, 120 - 16 * np.abs(tau)])
    streak = guess_of(path, 6, rng)
    streak = streak._replace(bend_y=-7.0)
    streak = refined(Background(read_only(still)).subtract(with_ball(still, path, 6)), streak)
    assert (streak.centre_x, streak.centre_y) == pytest.approx([160, 120], abs=0.7)


def test_an_explained_streak_does_not_disturb_one_that_crosses_it():
    rng = np.random.default_rng(0)
    still, under, over = room(rng), np.linspace((130, 120), (190, 120), 99), np.linspace((160, 100), (180, 150), 99)
    view = Background(read_only(still)).subtract(with_ball(with_ball(still, under, 7), over, 6, ORANGE[::-1]))
    first, second = guess_of(under, 7, rng), guess_of(over, 6, rng)
    second = refined(view, second, refined(view, first))
    assert second[:4] == pytest.approx(legendre(over)[:2].ravel(), abs=0.5)
