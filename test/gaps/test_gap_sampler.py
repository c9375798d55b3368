"""The sampler on streaks that are made from true paths, without images."""

from types import SimpleNamespace

import flights
import numpy as np
import pytest

from fastobj_predictor.gaps.links import links
from fastobj_predictor.gaps.moments import lost_frames
from fastobj_predictor.gaps.recorder import Recorder
from fastobj_predictor.gaps.sampler import BOUNCE, DIRECT, HIT, sample_paths
from fastobj_predictor.gaps.turning import swerves
from fastobj_predictor.pipeline import Shot
from fastobj_predictor.result import Result, Status
from fastobj_predictor.stabilization.optics import Optics
from fastobj_predictor.timing.clock import Clock

PERIOD = flights.PERIOD
AREA, RADIUS_PX = 640 * 480, 6.5


def moments(paths, numbers, watcher=None):
    """Frame n shows each path at n periods, unless the path is None by then."""
    watcher = watcher or flights.Watcher()
    shot = Shot(None, watcher.tracker, Optics(), None)
    recorder, start = Recorder(SimpleNamespace(shot=shot, clock=Clock())), watcher.now
    recorder.take(Result(0, Status.PROCESSED, (), None, 0.0, {}))
    taken = {}
    for n in numbers:
        watcher.now = start + (n - 1) * PERIOD
        objects = watcher.step([watcher.streak(path, n * PERIOD) for path in paths(n)])
        taken[n] = recorder.take(Result(round(n * PERIOD * 1e9), Status.PROCESSED, objects, None, 0.0, {}))
    return taken


def sampled(paths, first, stop, watcher=None, count=8):
    seen = moments(paths, [*range(1, first), *range(stop, stop + 4)], watcher)
    before, after = ([m for n, m in seen.items() if (n >= stop) == side] for side in (False, True))
    span, rng = (before[-1].time, after[0].time), np.random.default_rng(0)
    return [sample_paths(link, span, PERIOD, count, rng) for link in links(before, after, AREA)]


def errors(samples, path, first, stop):
    """In pixels, the largest of each sample."""
    times = np.linspace(first - 0.4, stop - 0.6, 25) * PERIOD
    truth = np.array([flights.pixel(path, t) for t in times])
    return np.array([np.linalg.norm(sample.path.discs(times)[0] - truth, axis=1).max() for sample in samples])


def test_samples_agree_on_a_plain_flight():
    path = flights.throw(0)
    (samples,) = sampled(lambda n: [path], 5, 8)
    assert [sample.mode for sample in samples] == [DIRECT] * 8
    assert samples[0].probability > 0.98
    assert errors(samples, path, 5, 8).max() < 1


@pytest.mark.parametrize("floor_known", [False, True])
@pytest.mark.parametrize("lead", range(3))
def test_a_bounce_anywhere_in_the_gap_is_found(lead, floor_known):
    path, watcher = flights.throw(lead), flights.Watcher()
    for seed in range(10, 12) if floor_known else ():
        watcher.watch(flights.throw(seed))
    first = int(flights.bounce_time(path) / PERIOD) - lead + 1
    (samples,) = sampled(lambda n: [path], first, first + 3, watcher)
    assert samples[0].mode == BOUNCE
    assert errors(samples, path, first, first + 3)[0] < RADIUS_PX / 2


def test_a_hit_is_found_where_no_surface_could_turn_the_ball():
    path = flights.throw(0, velocity=(3.5, -1.5, 0))
    back = flights.flight.fly(flights.ROOM, path[250, :3], np.array([-4.0, 0.2, 0]), np.zeros(3), 0.3)
    path = np.vstack([path[:250], back])
    (samples,) = sampled(lambda n: [path], 7, 10)
    assert samples[0].mode == HIT
    assert errors(samples, path, 7, 10)[0] < RADIUS_PX / 2


def test_samples_differ_when_nothing_is_seen_afterwards_and_the_likeliest_is_first():
    path = flights.throw(0)
    (samples,) = sampled(lambda n: [path] * (n < 7), 7, 15, count=16)
    chances = [sample.probability for sample in samples]
    assert (samples[0].mode, chances) == (DIRECT, sorted(chances, reverse=True))
    assert BOUNCE in {sample.mode for sample in samples}
    ends = np.array([sample.path.discs(np.array(14 * PERIOD))[0] for sample in samples])
    assert np.ptp(ends, axis=0).max() > 20


def test_an_object_that_came_in_the_gap_is_followed_back():
    path = flights.throw(0)
    (samples,) = sampled(lambda n: [path] * (n >= 6), 3, 6)
    assert errors(samples, path, 3, 6).min() < RADIUS_PX


def test_one_that_leaves_and_another_that_comes_far_away_are_not_joined():
    paths = flights.throw(1, start=(0.2, -0.3, 2.8)), flights.throw(2, start=(-2.4, -0.6, 4.0))
    assert len(sampled(lambda n: [paths[n > 6]], 6, 9)) == 2


def test_objects_that_cross_in_the_gap_keep_their_own_paths():
    paths = [
        flights.throw(1, start=(-0.8, -0.3, 2.8)),
        flights.throw(2, velocity=(-3.5, 0.5, 0), start=(0.8, -0.3, 2.8)),
    ]
    both = sampled(lambda n: paths, 6, 9)
    assert sorted(errors(samples, path, 6, 9)[0] < 1 for samples in both for path in paths) == [
        False,
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        ([0, 1, 2], [3, 4], 0),
        ([0, 1, 2], [6.1, 7], 3),
        ([0], [3, 4, 5], 2),
        ([0, 1, 2], [3.7, 4, 5], 0),  # only stamped late
        ([0, 1, 2], [500, 501], 0),
        ([0], [5], 0),
    ],
)
def test_lost_frames_are_counted_from_the_stamps(before, after, lost):
    result = SimpleNamespace(status=Status.PROCESSED)
    assert (
        lost_frames(*([SimpleNamespace(time=n * PERIOD, result=result) for n in run] for run in (before, after)))
        == lost
    )


def test_a_camera_that_turns_back_in_the_gap_is_followed():
    def panned(n):
        view = np.array([[1, 0, (n - 3.0) ** 2], [0, 1, 0], [0, 0, 1]])
        return SimpleNamespace(time=n, optics=Optics(anchor=view), result=SimpleNamespace(status=Status.PROCESSED))

    turns = swerves([panned(0), panned(1)], [panned(5), panned(6)], np.array([0.25, 0.5]), (640, 480))
    assert [turn[0, 2] for turn in turns] == pytest.approx([-3, -4], abs=1e-3)
