import numpy as np
import pytest

from fastobj_predictor.perception import decoder
from fastobj_predictor.perception.detection import Detection, legendre, path_of
from fastobj_predictor.simulation.ball import Paint, paint


def coverage(path, radius, softness):
    """Of 120 x 120 pixels. With the unit vectors for coefficients, a corner's weights are its position."""
    shape = np.column_stack([np.linspace(-1, 1, len(path)), path, np.zeros(len(path))])
    buffer, covered = np.empty((decoder.BUFFER_SIZE // decoder.CAPACITY, decoder.CAPACITY), np.float32), []
    for y in range(120):
        buffer[0, :120], buffer[1] = range(120), y
        decoder.sweep(buffer.ravel(), 120, shape, np.array([1, 0, 0, 1, 0, 0, radius, softness]))
        covered.append(buffer.ravel()[decoder.COVERAGE :][:120].clip(0, 1))
    return np.array(covered)


def random_path(rng):
    streak = Detection(*rng.uniform(58, 62, 2), *rng.normal(0, rng.choice([0.01, 3, 12]), 2), *rng.normal(0, 2, 2), 1.0)
    return path_of(streak, 5)


@pytest.mark.parametrize("seed", range(20))
def test_coverage_adds_up_to_the_discs_area_whatever_the_path(seed):
    rng = np.random.default_rng(seed)
    path, radius = random_path(rng), rng.uniform(2.5, 15)
    covered = coverage(path, radius, 1.0)
    assert covered.sum() == pytest.approx(np.pi * radius**2, rel=0.01)
    centroid = [(covered.sum(axis) * np.arange(120)).sum() / covered.sum() for axis in (0, 1)]
    assert centroid == pytest.approx((path[1:] + path[:-1]).mean(0) / 2, abs=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_the_closed_form_matches_adding_up_sharp_frames(seed):
    rng = np.random.default_rng(seed)
    path, radius, white = random_path(rng), rng.uniform(4, 12), np.full(3, 255.0)
    steps = (np.arange(400) + 0.5) / 100
    discs = np.column_stack([*(np.interp(steps, range(5), axis) for axis in path.T), np.full(400, radius)])
    image = np.zeros((120, 120, 3), np.uint8)
    paint(image, Paint(white, white, shading=0.0), discs, steps)
    assert np.abs(decoder.LINEAR[image[..., 0]] - coverage(path, radius, 0.5)).max() < 0.03


@pytest.mark.parametrize("seed", range(10))
def test_the_gradient_is_that_of_the_coverage(seed):
    rng = np.random.default_rng(seed)
    numbers = np.array(
        [0, 0, *rng.normal(0, 10, 2), *rng.normal(0, 2, 2), rng.uniform(4, 9), 1.5, *[0] * 8, 0.6, 0.8, 1.3]
    )
    buffer = np.zeros(decoder.BUFFER_SIZE, np.float32)
    buffer[: decoder.COVERAGE] = rng.uniform(-20, 20, decoder.COVERAGE)

    def rows(at):
        decoder.sweep(buffer, decoder.CAPACITY, decoder.ARC, at)
        return buffer[decoder.COVERAGE :].reshape(-1, decoder.CAPACITY).copy()

    for exact, step in zip(rows(numbers)[decoder.PATTERNS :], 0.01 * np.eye(8, len(numbers))):
        measured = (rows(numbers + step)[0] - rows(numbers - step)[0]) / 0.02
        assert np.abs(measured - exact).mean() < 0.02 * np.abs(exact).mean() + 1e-5


@pytest.mark.parametrize("seed", range(6))
def test_each_blurred_pattern_is_the_mean_of_that_pattern_on_a_moving_ellipse(seed):
    rng = np.random.default_rng(seed)
    slope, radius, radial, elongation = rng.normal(0, 6, 2), 8.0, np.array([0.6, -0.8]), rng.uniform(1, 1.5)
    buffer = np.zeros(decoder.BUFFER_SIZE, np.float32)
    buffer[: decoder.COVERAGE] = rng.uniform(-16, 16, decoder.COVERAGE)
    points = buffer[: decoder.COVERAGE].reshape(2, -1).T.copy()
    numbers = np.array([0, 0, *slope, 0, 0, radius, 0.05, *[0] * 8, *radial, elongation])
    decoder.sweep(buffer, decoder.CAPACITY, decoder.ARC, numbers)
    offsets = points - np.linspace(-1, 1, 800)[:, None, None] * slope
    x, y = np.moveaxis(offsets - (1 - 1 / elongation) * (offsets @ radial)[..., None] * radial, -1, 0) / radius
    patterns = np.array([1 + 0 * x, 1 - 2 * x * x - 2 * y * y, x, y, x * x - y * y, 2 * x * y]) * (x * x + y * y < 1)
    blurred = buffer[decoder.COVERAGE : decoder.GRADIENT].reshape(decoder.PATTERNS, -1)
    assert np.abs(blurred - patterns.mean(1)).mean(1).max() < 0.002


def test_legendre_undoes_path_of():
    streak = Detection(*np.random.default_rng(0).normal(0, 9, 7))
    assert legendre(path_of(streak, 9)).ravel() == pytest.approx(streak[:6])
