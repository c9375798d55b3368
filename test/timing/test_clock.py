"""The camera's true clock, from stamps as drivers give them."""

import math

import numpy as np
import pytest

from fastobj_predictor import Frame, Pipeline
from fastobj_predictor.result import Status
from fastobj_predictor.simulation.scene import Scene, SceneSpec
from fastobj_predictor.timing.clock import Clock
from fastobj_predictor.timing.period import frame_period

COUNT, PERIOD = 300, 1 / 30
STEADY = np.arange(COUNT) * PERIOD


def interval_errors_ms(exposed, late):
    """After the first two seconds."""
    clock, times = Clock(), []
    for stamp in exposed + late:
        assert clock.tick(round((stamp + 5) * 1e9)) is Status.PROCESSED
        times.append(clock.now)
    return 1e3 * np.abs(np.diff(times) - np.diff(exposed))[60:]


def lossy(rng):
    return np.sort(rng.choice(COUNT * 5 // 4, COUNT, replace=False)) * PERIOD


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("rate", "jitter_ms"), [(30, 2), (30, 12), (60, 5)])
def test_jitter_of_either_sign_is_taken_out(rate, jitter_ms, seed):
    late = np.random.default_rng(seed).uniform(-jitter_ms, jitter_ms, COUNT) / 1e3
    assert interval_errors_ms(np.arange(COUNT) / rate, late).mean() < 0.03 * jitter_ms


@pytest.mark.parametrize("seed", range(4))
def test_a_late_tail_and_lost_frames_are_told_apart(seed):
    rng = np.random.default_rng(seed)
    assert np.mean(interval_errors_ms(lossy(rng), rng.exponential(0.003, COUNT).clip(0, 0.03)) < 0.3) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_exact_stamps_are_kept_through_losses_and_at_a_variable_rate(seed):
    rng = np.random.default_rng(seed)
    rates = (1 + 0.3 * np.sin(np.arange(COUNT) / 15), np.repeat([1, 2, 0.5], COUNT // 3))
    for exposed in (STEADY, lossy(rng), *(np.cumsum(rate) * PERIOD for rate in rates)):
        assert interval_errors_ms(exposed, 0).max() < 1e-3
    assert np.mean(interval_errors_ms(np.cumsum(rng.uniform(0.7, 1.3, COUNT)) * PERIOD, 0) < 1e-3) > 0.95


@pytest.mark.parametrize("factor", [0.5, 1.25, 2])
def test_a_new_rate_is_found_through_jitter(factor):
    exposed = np.cumsum(np.repeat([1, factor], COUNT // 2)) * PERIOD
    assert interval_errors_ms(exposed, np.random.default_rng(0).uniform(-0.003, 0.003, COUNT))[-60:].mean() < 0.1


def test_the_period_is_that_between_frames_when_none_is_lost():
    assert frame_period([0, 2, 2, 4, 10, 12, 3]) == 2
    assert frame_period([5, 5], math.inf) == math.inf


def forecast_errors(clip, stamps, exposed):
    """Of the forecast for three frames on, at the time `stamp + t`."""
    pipeline, errors = Pipeline(), []
    for index, (frame, _) in enumerate(clip[:-3]):
        result = pipeline.process(Frame(frame.image, round((stamps[index] + 1) * 1e9)))
        for found in (found for found in result.objects if found.seen and index > 45):
            ahead = [np.interp(exposed[index + 3] - stamps[index], found.future.t, c) for c in found.future.pixels.T]
            errors += [math.dist(ahead, (truth.x, truth.y)) for truth in clip[index + 3][1] if truth.visible]
    assert len(errors) > 20
    return np.median(errors)


@pytest.fixture(scope="module")
def clip():
    return list(Scene(SceneSpec(480, 360, fps=60, seed=1)).frames(360))


def test_forecasts_through_jitter_are_nearly_those_of_exact_stamps(clip):
    clip, exposed = clip[::2], STEADY[:180]
    late = np.random.default_rng(0).uniform(-0.008, 0.008, len(exposed))
    assert forecast_errors(clip, exposed + late, exposed) < forecast_errors(clip, exposed, exposed) + 1


def test_objects_show_that_stamps_which_look_jittered_are_true(clip):
    kept = np.arange(0, 357, 3) + np.random.default_rng(0).integers(0, 2, 119)
    exposed = kept / 60
    assert forecast_errors([clip[index] for index in kept], exposed, exposed) < 3


def test_a_ball_that_stops_in_noisy_images_is_no_repeated_image(clip):
    pipeline, rng = Pipeline(), np.random.default_rng(0)
    stop = next(index for index, (_, truths) in enumerate(clip) if any(truth.visible for truth in truths)) + 12
    images = [frame.image for frame, _ in clip[:stop]] + [clip[stop][0].image] * 4
    noisy = (np.clip(image + rng.normal(0, 5, image.shape), 0, 255).astype(np.uint8) for image in images)
    results = [pipeline.process(Frame(image, index * 10**9 // 60)) for index, image in enumerate(noisy)]
    assert results[stop].objects
    assert Status.REPEATED not in {result.status for result in results}
