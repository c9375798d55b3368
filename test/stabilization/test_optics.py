import cv2
import numpy as np
import pytest
from known_results import ball

from fastobj_predictor.perception.detection import Detection, path_of
from fastobj_predictor.stabilization.optics import Optics
from fastobj_predictor.stabilization.reprojection import as_seen


def turned(rng):
    return np.eye(3) + rng.normal(0, 1, (3, 3)) * [[0.1, 0.1, 30], [0.1, 0.1, 30], [5e-5, 5e-5, 0]]


@pytest.mark.parametrize("seed", range(10))
def test_a_streak_is_carried_as_its_path_is_and_comes_back(seed):
    rng = np.random.default_rng(seed)
    optics = Optics(anchor=turned(rng))
    streak = Detection(*rng.uniform(0, 480, 2), *rng.normal(0, 10, 2), *rng.normal(0, 2, 2), 6.0)
    streak = streak._replace(**dict(zip(("centre_x", "centre_y"), path_of(streak, 3)[1])))
    (stabilized,) = optics.carry([streak], stabilized=True)
    assert path_of(stabilized, 9) == pytest.approx(optics.to_stabilized(path_of(streak, 9)), abs=0.1)
    assert (stabilized.centre_x, stabilized.centre_y) == pytest.approx(path_of(stabilized, 3)[1])
    assert optics.carry([stabilized], stabilized=False)[0] == pytest.approx(streak, abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_forecasts_spread_is_carried_as_samples_of_it_are(seed):
    rng = np.random.default_rng(seed)
    view, stabilized = turned(rng), ball(0.1, cov=(4.0, 1.5, 2.0))
    seen = as_seen(stabilized, Optics(anchor=view), None)
    samples = rng.multivariate_normal(stabilized.future.pixels[-1], [[4, 1.5], [1.5, 2]], 50_000)
    samples = cv2.perspectiveTransform(samples[None], view)[0]
    assert seen.future.pixels[-1] == pytest.approx(samples.mean(0), abs=0.05)
    assert seen.future.cov[-1] == pytest.approx(np.cov(samples.T).ravel()[[0, 1, 3]], abs=0.12)
    assert stabilized.future.cov[-1].tolist() == [4.0, 1.5, 2.0]
