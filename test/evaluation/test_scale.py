"""The ballistic fit and the check against gravity, on noisy bearings of true paths."""

import numpy as np
import pytest

from fastobj_predictor.evaluation.advice import on_scale
from fastobj_predictor.evaluation.ballistic import Bearing, fit
from fastobj_predictor.evaluation.scale import ScaleCheck
from fastobj_predictor.gaps.recorder import Trail

RADIUS, FOCAL, PERIOD = 0.033, 500, 1 / 60
DOWN = np.array([0, np.cos(0.3), np.sin(0.3)])


def flown(acceleration, velocity=(1.0, -3.5, -3.0), frames=45):
    """`acceleration` is a function of the frame's number, the position and the velocity."""
    position, velocity, points = np.array([-0.5, 0.2, 4.0]), np.array(velocity), []
    for n in range(frames):
        points.append(position)
        change = acceleration(n, position, velocity) * PERIOD
        position, velocity = position + (velocity + change / 2) * PERIOD, velocity + change
    return np.array(points)


def bearings(points, rng, start=0.0):
    noisy = points[:, :2] / points[:, 2:] + rng.normal(0, 0.3 / FOCAL, (len(points), 2))
    radii = RADIUS / points[:, 2] * np.exp(rng.normal(0, 0.03, len(points)))
    return [Bearing(start + n * PERIOD, *noisy[n], radii[n], 0.3 / FOCAL, 0.03) for n in range(len(points))]


def checked(path, radius, down, count=4):
    check, rng = ScaleCheck(), np.random.default_rng(0)
    for number in range(count):
        trail = Trail(np.empty(0), number + 1)
        for bearing in bearings(path, rng, 5.0 * number):
            check.add(bearing.time, {trail: bearing}, np.eye(3))
    return check.summary(radius, down)


def falling(_n, _position, velocity):
    return 9.81 * DOWN - 0.02 * np.linalg.norm(velocity) * velocity


def thrown(n, position, velocity):
    return np.array([0, -14.0, -12]) if n < 15 else falling(n, position, velocity)


def test_the_fits_errors_are_as_large_as_it_states():
    points, rng = flown(lambda *_: 9.81 * DOWN, frames=25), np.random.default_rng(0)
    truth = np.concatenate([points[0], (1.0, -3.5, -3.0), 9.81 * DOWN]) / RADIUS
    arcs = [fit(bearings(points, rng), 0.0, np.zeros(3), 1e-12 * np.eye(3)) for _ in range(60)]
    squares = [(error := arc.mean.ravel() - truth) @ np.linalg.solve(arc.covariance, error) for arc in arcs]
    assert np.mean(squares) == pytest.approx(9, rel=0.35)


@pytest.mark.parametrize("down", [DOWN, None])
@pytest.mark.parametrize("path", [flown(falling), flown(thrown, (0.5, 0, 0), 55)], ids=["free", "from a hand"])
def test_a_wrong_size_is_exposed_and_the_right_one_advised(path, down):
    scale = checked(path, 0.02, down)
    assert (scale["fitting_radius_m"], scale["gravity_m_s2"]) == pytest.approx((RADIUS, 5.95), rel=0.06)
    (advice,) = on_scale(scale)
    assert "--object-radius 0.03" in advice
    assert not list(on_scale(checked(path, RADIUS, down)))


def test_no_size_is_advised_from_few_flights_or_from_what_rolls_or_swings():
    rolling = flown(lambda _n, _position, velocity: -0.3 * velocity, (1.5, 0, 0))
    swinging = flown(lambda _n, position, _velocity: -10 * (position - (0, 0.2, 4)), (0, 0, 0), 200)
    for path, count in ((flown(falling), 2), (rolling, 4), (swinging, 4)):
        assert [checked(path, 0.02, down, count)["fitting_radius_m"] for down in (DOWN, None)] == [None, None]
