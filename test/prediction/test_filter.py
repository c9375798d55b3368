import numpy as np
import pytest
import torch

from fastobj_predictor.prediction import correction
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.covariance import shear, transform
from fastobj_predictor.prediction.measurement import expect
from fastobj_predictor.prediction.physics import BOUNCING, advance
from fastobj_predictor.prediction.swing import swinging
from fastobj_predictor.support.algebra import invert
from fastobj_predictor.training.correction import CorrectionNetwork
from fastobj_predictor.venue.surface import Surface

FLOOR = Surface(np.array([0, -1.0, 0]), np.array([0, 0.5, 3]), stated=True, tilt_std=1e-4, point_std=1e-4)
WORLD = x.World(
    np.array([500.0, 510, 320, 240, 0.03]), 0.01, 0.02, 1.0, np.inf, FLOOR.row()[None], correction.no_correction()
)


def random_estimate(seed):
    rng, estimate = np.random.default_rng(seed), np.zeros((x.ESTIMATE_ROWS, x.STATES))
    estimate[x.MEAN, : x.SPRING] = [0, 0, 3, 0, 2, 0, 0, 9.8, 0, 0.05, 0, 0, 0, 0] + rng.normal(0, 1, 14) * (
        [0.3, 0.1, 0.3, 3, 0.5, 1, 1, 1, 1, 0.01, 0.01, 1, 1, 1]
    )
    return estimate


def moved(estimate, seconds):
    estimate = estimate.copy()
    advance(estimate, seconds, WORLD, BOUNCING, np.full(x.EVENT_COLUMNS, np.nan))
    return estimate


@pytest.mark.parametrize("seed", range(10))
def test_inversion_agrees_with_numpy(seed):
    root = np.random.default_rng(seed).normal(0, 1, (7, 9))
    matrix = root @ root.T
    inverse = matrix.copy()
    assert invert(inverse) == pytest.approx(np.linalg.slogdet(matrix)[1])
    assert inverse @ matrix == pytest.approx(np.eye(7), abs=1e-8)
    assert invert(-matrix) == np.inf


@pytest.mark.parametrize("seed", range(8))
def test_covariance_through_a_bounce_is_that_of_many_flights(seed):
    estimate, rng = random_estimate(seed), np.random.default_rng(seed)
    stds = np.array([0.01] * 3 + [0.05] * 3 + [0.1] * 3 + [0.003, 0] + [0.1] * 3 + [0] * 4)
    ends = []
    for _ in range(400):
        one = estimate.copy()
        one[x.MEAN] += stds * rng.normal(0, 1, x.STATES)
        ends.append(moved(one, 0.35)[x.MEAN, :3])
    certain = moved(estimate, 0.35)
    estimate[: x.STATES] = np.diag(stds**2)
    added = (moved(estimate, 0.35) - certain)[:3, :3]
    assert certain[x.METADATA, x.IMPACT_TIME] > 0
    assert np.sqrt(added.diagonal()) == pytest.approx(np.std(ends, 0), rel=0.2)


@pytest.mark.parametrize("seed", range(8))
def test_the_measurements_derivatives_are_right(seed):
    estimate = random_estimate(seed)
    estimate[x.MEAN, x.DELTA_V :], estimate[x.METADATA, x.IMPACT_TIME] = (0.5, -4, 0.2), -0.002 * (seed + 1)
    jacobian = expect(estimate, WORLD)[1]
    for column in (*range(x.SPRING), *range(x.DELTA_V, x.STATES)):
        nudged = estimate.copy()
        nudged[x.MEAN, column] += 1e-6
        measured = (expect(nudged, WORLD)[0] - expect(estimate, WORLD)[0]) / 1e-6
        assert measured[[0, 1, 2, 3, 6]] == pytest.approx(jacobian[[0, 1, 2, 3, 6], column], abs=0.01, rel=0.01)


@pytest.mark.parametrize("ago", [0.0, 0.015])
def test_a_strings_derivatives_are_right(ago):
    estimate, jacobian = random_estimate(0), np.zeros((3, x.STATES))
    state, metadata = estimate[x.MEAN], estimate[x.METADATA]
    state[x.SWAY : x.DELTA_V], metadata[x.ANCHOR : x.ANCHOR + 3] = (10, -30, 2, 300), (0.2, 0.1, 3.1)
    pull = swinging(state, metadata, ago, jacobian)
    nudged = np.array([swinging(state + step, metadata, ago, jacobian.copy()) for step in 1e-6 * np.eye(x.STATES)])
    assert pytest.approx(jacobian, abs=0.01) == (nudged - pull).T / 1e-6


def test_maps_of_the_covariance_agree_with_numpy():
    rng, estimate = np.random.default_rng(0), random_estimate(0)
    root, matrix, direction = *rng.normal(0, 1, (2, x.STATES, x.STATES)), rng.normal(0, 1, x.STATES)
    estimate[: x.STATES] = root @ root.T
    transform(estimate, matrix)
    shear(estimate, direction, x.SIZE)
    root = (np.eye(x.STATES) + np.outer(direction, np.eye(x.STATES)[x.SIZE])) @ matrix @ root
    assert estimate[: x.STATES] == pytest.approx(root @ root.T)


def test_the_filter_runs_the_network_that_torch_trains():
    torch.manual_seed(0)
    network, state = CorrectionNetwork(), random_estimate(0)[x.MEAN]
    torch.nn.init.normal_(network.layers[-1].weight)
    weights = correction.pack({name: value.numpy() for name, value in network.state_dict().items()})
    expected = network(torch.tensor(correction.features(state)[: correction.FEATURES]).float()).detach().numpy()
    assert correction.correct(weights, state)[: correction.OUTPUTS] == pytest.approx(expected, abs=1e-5)


def test_a_ball_that_lies_behind_a_corner_still_arrives():
    for seed in range(600):  # about one in a hundred would go back to its bounces for ever
        rng, estimate = np.random.default_rng(seed), random_estimate(seed)
        estimate[: x.STATES] = np.eye(x.STATES)
        estimate[x.MEAN, x.VELOCITY : x.GRAVITY] *= 10 ** rng.uniform(-1, 1)
        normals = [normal / np.linalg.norm(normal) for normal in rng.normal(size=(3, 3))]
        corner = np.array([Surface(n, estimate[x.MEAN, :3] + 0.3 * n, stated=True).row() for n in normals])
        advance(estimate, 0.1, WORLD._replace(surfaces=corner), BOUNCING, np.full(x.EVENT_COLUMNS, np.nan))
        assert estimate[x.METADATA, x.CLOCK] == pytest.approx(0.1)
