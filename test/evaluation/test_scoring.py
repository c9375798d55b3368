import dataclasses

import numpy as np
import pytest
from known_results import FPS, ball, in_space, result, true_pixels

from fastobj_predictor import Settings
from fastobj_predictor.evaluation.advice import advise
from fastobj_predictor.evaluation.labels import UNLABELLED, Label
from fastobj_predictor.evaluation.scoring import score
from fastobj_predictor.result import Status


def flight(frames=range(60), **faults):
    return [result(index, [ball(index / FPS, **faults)]) for index in frames]


def truth(count=60, shift=(0, 0), radius=5.0):
    places = true_pixels(np.arange(count) / FPS) + shift
    return [[Label(7, True, tuple(place), radius, position=in_space(place))] for place in places]


def test_a_forecasts_error_is_its_distance_from_the_later_detection():
    summary = score(flight(off=(3, 4)))
    figures = summary["figures"]
    assert (figures["near_px"], figures["far_px"], figures["far_cm"]) == pytest.approx((5, 5, 5))
    assert {row["horizon_s"]: row["count"] for row in summary["against_sightings"]}[0.3] == 60 - 15
    assert summary["against_labels"] is None
    assert "recall" not in figures


def test_a_horizon_midway_between_two_frames_is_held_once():
    for stride in (1, 2):  # 0.05 s is 2.5 frames at 50 Hz, as 0.1 s is at 25 Hz
        assert score(flight(range(0, 60, stride)))["against_sightings"][stride - 1]["count"] == 60 // stride - 2


def test_the_kalman_filter_misses_by_the_fall_that_it_ignores():
    fall = 300 * 0.3**2
    assert fall < score(flight())["figures"]["kalman_far_px"] < 1.4 * fall


def test_honest_ellipses_cover_what_they_claim():
    rng, cov = np.random.default_rng(0), np.array([[9.0, 5.0], [5.0, 4.0]])
    offs = rng.multivariate_normal((0, 0), cov, 1000)
    results = [result(i, [ball(i / FPS, off=off, cov=(9.0, 5.0, 4.0))]) for i, off in enumerate(offs)]
    for claimed, held in score(results)["against_sightings"][3]["coverage"].items():
        assert held == pytest.approx(float(claimed), abs=0.04)


def test_lost_frames_are_counted_and_cost_no_accuracy():
    figures = score(flight([index for index in range(60) if index not in (20, 21, 40)]))["figures"]
    assert figures["missing_frames"] == 3
    assert figures["far_px"] == pytest.approx(0, abs=1e-3)


def test_forecast_times_count_from_the_stamp_and_detections_from_mid_exposure():
    def late(found):
        return dataclasses.replace(found, future=dataclasses.replace(found.future, t=found.future.t + 0.015))

    results = [result(index, [late(ball(index / FPS))]) for index in range(60)]
    assert score(results, settings=Settings(stamp_offset=0.015))["figures"]["far_px"] == pytest.approx(0, abs=1e-3)


def test_no_forecast_is_held_against_an_unseen_object_or_across_a_reset():
    unseen = flight(range(3)) + flight(range(3, 30), seen=False)
    reset = [*flight(range(3)), result(3, status=Status.RESET), *flight(range(5, 8))]
    assert score(unseen)["figures"]["near_px"] is score(reset)["figures"]["near_px"] is None


def test_labels_show_a_bias_that_detections_hide():
    figures = score(flight(), truth(shift=(0, 2)))["figures"]
    assert (figures["recall"], figures["precision"]) == (1, 1)
    assert [figures[name] for name in ("position_px", "space_cm", "far_px")] == pytest.approx([2, 2, 2])


def test_misses_false_reports_and_switches_are_counted():
    results = flight(range(20)) + [result(i) for i in range(20, 30)] + flight(range(30, 60), identity=2)
    labels = truth()
    labels[50:56] = [[]] * 4 + [UNLABELLED] * 2
    figures = score(results, labels)["figures"]
    assert figures["recall"] == pytest.approx(41 / 51)
    assert figures["precision"] == pytest.approx(41 / 45)
    assert (figures["false"], figures["id_switches"]) == (4, 1)


def test_an_object_that_is_mostly_missed_has_no_finite_error():
    summary = score(flight(range(10)) + [result(i) for i in range(10, 60)], truth())
    assert summary["figures"]["far_px"] is None
    assert summary["against_labels"][3]["missing"] == 35


def test_a_click_at_the_end_of_a_long_streak_matches():
    def long(found):
        return dataclasses.replace(found, streak=np.linspace((found.x - 40, found.y), (found.x + 40, found.y), 5))

    results = [result(index, [long(ball(index / FPS))]) for index in range(20)]
    assert score(results, truth(20, shift=(40, 0), radius=None))["figures"]["recall"] == 1
    assert score(results, truth(20, shift=(40, 0)))["figures"]["recall"] == 0


def test_advice_is_given_only_where_the_figures_support_it():
    assert not list(advise(score(flight())))
    assert "too few" in " ".join(advise(score(flight(range(5), metric=False))))
    small = [result(i, [dataclasses.replace(ball(i / FPS, off=(9, 9)), radius=0.2)]) for i in range(80) if i % 10]
    advice = " ".join(advise(score(small)))
    assert all(words in advice for words in ("7 frames", "Move closer", "Shorten the exposure from 16.0", "finetune"))
