"""Metres from one camera: the fit of an arc, free flight, and the ball's size."""

from dataclasses import replace

import numpy as np
import pytest
from flights import PERIOD, ROOM, Watcher, at, pixel, throw

from fastobj_predictor.simulation import flight

OPEN_AIR = replace(ROOM, planes=np.zeros((0, 4)))
LEVEL = {"gravity": (0, 1, 0)}


def lob(seed):
    return throw(seed, OPEN_AIR, (0.2, -3.6, -4), (-0.1, 0.3, 4.2), 0.8)


def misses(seen, path):
    return np.array([np.linalg.norm(found.position - at(path, t)[:3]) for t, found in seen])


def wound_up(seed):
    """A hand swings the ball down and up again for 0.4 s, and lets it go."""
    free, t = lob(seed), np.arange(-0.4, 0, flight.STEP_S)[:, None]
    velocity = (free[1] - free[0]) / flight.STEP_S
    return np.vstack([free[0] + velocity * t + np.array([0, -9.0, -5.0, 0]) * t**2, free])


@pytest.mark.parametrize("seed", range(4))
def test_a_fast_pitch_with_backspin_is_ranged_and_intercepted(seed):
    start = np.random.default_rng(seed).normal((0, -0.3, 9), 0.1)
    path = flight.fly(OPEN_AIR, start, np.array([0.3, -1.2, -15]), np.array([-180.0, 0, 0]), 0.58)
    crossing = np.argmax(path[:, 2] < 1.5) * flight.STEP_S
    assert np.gradient(np.gradient(path[:, 1]))[100] / flight.STEP_S**2 < 8  # the spin does lift it
    seen = Watcher(plane=(0, 0, 1, 1.5), **LEVEL).watch(path)
    t, found = min(seen, key=lambda pair: abs(crossing - 0.2 - pair[0]))
    assert misses([(t, found)], path) < 0.15
    assert np.linalg.norm(found.intercept.position - at(path, crossing)[:3]) < 0.1
    assert t + found.intercept.t == pytest.approx(crossing, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_first_radii_that_are_far_too_small_are_undone(seed):
    watcher, path = Watcher(**LEVEL), lob(seed)
    for t in PERIOD * np.arange(1, 17):
        streak = watcher.streak(path, t)
        objects = watcher.step([streak._replace(radius=streak.radius * (0.7 if t < 3.5 * PERIOD else 1.0))])
    assert misses([(t, objects[0])], path) < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_a_held_ball_is_not_free_and_its_release_is_no_surface(seed):
    watcher = Watcher(**LEVEL)
    for path in map(wound_up, range(4 * seed, 4 * seed + 4)):
        seen = [(t, found) for t, found in watcher.watch(path) if found]
        assert not any(found.free for t, found in seen if t < 0.4)
        flying = [(t, found) for t, found in seen if t > 0.7]
        assert all(found.free for _, found in flying) and misses(flying, path).max() < 0.08
    assert not watcher.tracker.venue.surfaces


def test_a_rolling_or_swinging_ball_is_not_free():
    rolling = throw(0, replace(ROOM, restitution=0.0, friction=0.0), (2.2, 0, 0), (-1.3, 0.95, 2.8), 1.1)
    for path in (rolling, flight.swing(np.random.default_rng(0), np.array([0, 0, 1.6]), 0.35, 1.5)):
        assert not any(found.free for _, found in Watcher().watch(path)[8:])


@pytest.mark.parametrize("known", [LEVEL, {}], ids=["gravity stated", "nothing stated"])
def test_without_a_size_metres_are_absent_until_the_fall_gives_them(known):
    watcher = Watcher(object_radius=0.0, **known)
    watcher.tracker.lens[4] = watcher.tracker.venue.lens[4] = 0.06  # a guess that is far off
    assert all(found.position is None for _, found in watcher.watch(lob(0))[1:5])
    for seed in range(1, 5):
        seen = watcher.watch(path := lob(seed))[3:]
    assert np.median(misses(seen, path)) < 0.08
    assert watcher.tracker.venue.radius == pytest.approx(ROOM.radius, rel=0.03)


@pytest.mark.parametrize("stated", [0.02, 0.05])
def test_a_size_that_gravity_contradicts_is_withheld_and_then_corrected(stated):
    watcher = Watcher(object_radius=stated, **LEVEL)
    watcher.watch(lob(0))
    assert all(found.position is None for _, found in watcher.watch(lob(1))[1:4])
    assert watcher.tracker.venue.radius == pytest.approx(ROOM.radius, rel=0.06)
    assert np.median(misses(watcher.watch(path := lob(2))[3:], path)) < 0.12


@pytest.mark.parametrize("seed", range(3))
def test_images_that_were_lost_without_a_gap_in_the_stamps_do_not_break_the_arc(seed):
    watcher, path = Watcher(camera=None), throw(seed, OPEN_AIR, (3.5, -3, 0), (-1.3, 0.3, 2.8))
    times = [0.75 * PERIOD * taken for taken in range(1, 30) if taken % 4]  # every fourth is lost
    found = [watcher.step([watcher.streak(path, t)]) for t in times]
    errors = [np.linalg.norm(found[i][0].future.pixels[5] - pixel(path, times[i + 6])) for i in range(6, 12)]
    still = [np.linalg.norm(pixel(path, times[i]) - pixel(path, times[i + 6])) for i in range(6, 12)]
    assert found[12][0].free and np.median(errors) < 0.15 * np.median(still)


def test_flights_that_each_say_little_of_the_size_are_pooled():
    watcher = Watcher(object_radius=0.02)
    for seed in range(4):
        watcher.watch(throw(seed, OPEN_AIR, (7, -1, 0), seconds=0.42))
    assert watcher.tracker.venue.radius == pytest.approx(ROOM.radius, rel=0.08)


def test_backspin_on_every_pitch_does_not_change_a_right_size():
    watcher = Watcher(**LEVEL)
    for _ in range(5):
        watcher.watch(
            flight.fly(OPEN_AIR, np.array([0, -0.3, 9]), np.array([0, -1.2, -15]), np.array([-180, 0, 0]), 0.55)
        )
        assert watcher.tracker.venue.sized and watcher.tracker.venue.radius == pytest.approx(ROOM.radius, rel=0.03)


def test_the_ellipsoids_hold_the_truth_from_the_second_detection_on():
    def inside(miss, covariance):
        return miss @ np.linalg.pinv(covariance, 1e-6) @ miss <= 6.251

    watcher, now, ahead, intercepts = Watcher(plane=(0, 0, 1, 1.5), **LEVEL), [], [], []
    for path in map(lob, range(12)):
        crossing = np.argmax(path[:, 2] < 1.5) * flight.STEP_S
        for t, found in watcher.watch(path)[1:13]:
            now.append(inside(found.position - at(path, t)[:3], found.covariance[:3, :3]))
            ahead.append(inside(found.future.positions[8] - at(path, t + 0.3)[:3], found.future.position_cov[8]))
            if event := found.intercept:
                intercepts.append(inside(event.position - at(path, crossing)[:3], event.position_cov))
    assert len(intercepts) > 100 and min(map(np.mean, (now, ahead, intercepts))) > 0.85


@pytest.mark.parametrize(
    ("asked", "rising"),
    [({}, True), ({"crossing": "along"}, True), ({"crossing": "against"}, False), ({"reach": (0, 0, 1.3, 0.9)}, False)],
)
def test_only_crossings_of_the_asked_direction_and_within_reach_count(asked, rising):
    path = throw(0, OPEN_AIR, (0, -4.2, -3.5), (0, 1.0, 4.0), 0.8)
    path = path - [0, path[:, 1].min() + 0.1, 0, 0]  # it rises to 0.1 m above the plane
    found = Watcher(plane=(0, -1, 0, 0), **LEVEL, **asked).watch(path)[6][1]
    assert (found.intercept.velocity[1] < 0) == rising


def test_a_crossing_out_of_reach_is_no_intercept():
    assert not any(
        found.intercept for _, found in Watcher(plane=(0, 0, 1, 1.5), reach=(5, 0, 1.5, 1)).watch(lob(0))[1:]
    )
