from dataclasses import replace

import numpy as np
import pytest
from flights import PERIOD, ROOM, Watcher, at, bounce_time, errors, pixel, throw
from scipy.integrate import odeint

from fastobj_predictor.simulation import flight

OPEN_AIR = replace(ROOM, planes=np.zeros((0, 4)))
STATED = {"gravity": (0, 1, 0), "drag": 0.02, "surfaces": (0, 1, 0, 0.9 + ROOM.radius, 0.75, 0.4)}


def test_a_forecast_starts_at_the_second_detection_and_covers_the_horizon():
    seen = Watcher(camera=None).watch(path := throw(0))
    assert seen[0][1] is None
    found = seen[1][1]
    assert found.future.t[-1] >= 0.5 - 1e-9 and np.diff(found.future.t).max() <= PERIOD + 1e-9
    assert errors(seen, path, 3)[0] < 6
    assert (found.position, found.velocity, found.covariance, found.future.positions) == (None,) * 4


def test_metres_are_right_and_within_their_covariance():
    path = throw(1)
    for t, found in Watcher().watch(path)[4:]:
        miss = found.position - at(path, t)[:3]
        assert np.linalg.norm(miss) < 0.03 * found.position[2]
        assert miss @ np.linalg.solve(found.covariance[:3, :3], miss) < 20


@pytest.mark.parametrize("seed", range(6))
def test_it_recovers_within_a_frame_of_an_unforeseen_bounce(seed):
    path = throw(seed)
    seen = Watcher(camera=None).watch(path)
    after = [(t, found) for t, found in seen if t > bounce_time(path) + PERIOD / 2]
    assert errors(after, path, 3).max() < 8
    assert len({found.id for _, found in seen[1:]}) == 1


def test_a_stated_venue_forecasts_the_first_bounce():
    path = throw(2)
    seen = Watcher(**STATED).watch(path)
    t, found = seen[5]
    assert t + found.bounce.t == pytest.approx(bounce_time(path), abs=0.015)
    assert np.linalg.norm(found.bounce.position - at(path, bounce_time(path))[:3]) < 0.1
    assert np.median(errors(seen, path, 9)) < 10


def test_forecasts_are_wide_where_a_floor_may_be_and_narrow_once_it_is_known():
    spreads = [
        Watcher(**known).watch(throw(2))[6][1].future.cov[11, 2] for known in ({**STATED, "surfaces": ()}, STATED)
    ]
    assert spreads[0] > 5 * spreads[1]


def test_the_ellipse_holds_the_truth_nine_times_in_ten():
    watcher, inside = Watcher(), []
    for seed in range(25):
        for t, found in watcher.watch(path := throw(seed))[1:-10]:
            (xx, xy, yy), miss = found.future.cov[8], found.future.pixels[8] - pixel(path, t + 9 * PERIOD)
            inside.append(miss @ np.linalg.solve([[xx, xy], [xy, yy]], miss) <= 4.605)
    assert 0.85 <= np.mean(inside) <= 0.96


def test_the_intercept_goes_on_while_the_ball_is_hidden():
    watcher = Watcher(plane=(0, 0, 2, 2), gravity=(0, 1, 0))
    path = throw(3, OPEN_AIR, (0, -3, -6), (0.2, 0, 5), 0.74)
    crossing = np.argmax(path[:, 2] < 1) * flight.STEP_S
    seen = watcher.watch(path, hidden=lambda t: t > crossing - 0.2)
    told = [(t, found) for t, found in seen if crossing - 0.3 < t < crossing - 0.02]
    assert [found.seen for _, found in told][-3:] == [False] * 3
    for t, found in told:
        assert t + found.intercept.t == pytest.approx(crossing, abs=0.02)
        assert np.linalg.norm(found.intercept.position - at(path, crossing)[:3]) < 0.06
        assert found.intercept.position[2] == pytest.approx(1, abs=1e-3)


def test_a_lob_above_the_image_comes_back_with_its_id():
    seen = Watcher().watch(throw(4, OPEN_AIR, (1.2, -8, 0), (-1, 0.8, 2.8), 1.5))[1:]
    assert sum(not found.seen for _, found in seen) * PERIOD > 0.7
    assert seen[-1][1].seen and {found.id for _, found in seen} == {1}


def test_a_bounce_behind_something_keeps_the_id():
    path = throw(5)
    seen = Watcher().watch(path, hidden=lambda t: abs(t - bounce_time(path)) < 0.07)
    assert seen[-1][1].seen and seen[-1][1].id == seen[1][1].id


def test_a_ball_on_a_string_is_forecast_round_its_circle():
    path = flight.swing(np.random.default_rng(0), np.array([0, 0, 1.6]), 0.35, 1.5)
    assert np.median(errors(Watcher(camera=None).watch(path)[8:], path, 3)) < 20  # it moves about 150 px meanwhile


def pendulum(length, rate, down):
    """Three seconds on a string of fixed length, from `rate` radians a second at the bottom."""
    t = np.arange(0, 3, flight.STEP_S)
    angle = odeint(lambda y, _: (y[1], -9.81 / length * np.sin(y[0])), (0, rate), t)[:, 0] + down
    return np.column_stack([length * np.sin(angle), length * np.cos(angle), 1.6 + 0 * t, 0 * t])


@pytest.mark.parametrize(("length", "rate", "down"), [(0.35, 15, 0), (0.5, -12, 0), (0.3, 20, np.pi / 2)])
def test_a_ball_on_a_string_is_forecast_to_slow_down_as_it_climbs(length, rate, down):
    path = pendulum(length, rate, down)
    assert np.median(errors(Watcher(camera=None).watch(path)[25:], path, 3)) < 6  # half of its radius


def test_a_rolling_ball_stays_on_the_floor():
    path = throw(0, replace(ROOM, restitution=0.0, friction=0.0), (2.2, 0, 0), (-1.3, 0.95, 2.8), 1.1)
    assert np.median(errors(Watcher().watch(path)[8:], path, 6)) < 4


def test_crossing_balls_keep_their_ids():
    watcher, ids = Watcher(), set()
    paths = [throw(0, OPEN_AIR, (side * 4, -2, 0), (-side * 1.2, 0, 2.8)) for side in (-1, 1)]
    for t in np.arange(1, 18) * PERIOD:
        for found in watcher.step([watcher.streak(path, t) for path in paths]):
            ids.add((found.id, found.vx > 0))
    assert len(ids) == 2


@pytest.mark.parametrize("angle", np.linspace(0, 3, 5))
def test_a_first_detection_that_is_only_a_stub_does_not_mislead_the_track(angle):
    watcher, path = Watcher(), throw(0, velocity=(7, 0, 0))
    for seed in range(3):
        watcher.watch(throw(seed))
    stub = watcher.streak(path, PERIOD)._replace(slope_x=np.cos(angle), slope_y=np.sin(angle))
    watcher.step([stub])
    for t in PERIOD * np.arange(2, 7):
        (found,) = watcher.step([watcher.streak(path, t)])
        assert np.linalg.norm((found.x, found.y) - pixel(path, t)) < 2
