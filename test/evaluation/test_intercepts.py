"""Intercepts and positions that are wrong by known amounts, on lobs through a horizontal plane."""

import dataclasses

import numpy as np
import pytest
from known_results import FPS, ball, result

from fastobj_predictor import Settings
from fastobj_predictor.evaluation.crossings import path_crossing
from fastobj_predictor.evaluation.figures import Requirement
from fastobj_predictor.evaluation.labels import Label
from fastobj_predictor.evaluation.scoring import score
from fastobj_predictor.result import Event

BASKET = Settings(plane=(0, 0, 2, 2), crossing="against")
UP_S, DOWN_S = 0.11, 0.91  # when a lob passes z = 1
FRAMES = 60


def lob(t):
    t = np.asarray(t, float)
    return np.stack([4 - 3 * t, 0 * t, 1 - 4.905 * (t - UP_S) * (t - DOWN_S)], -1)


def throws(*offs, late=0.0, std=0.05, scale=1.0, free=True, visible=range(FRAMES), same_id=False):
    """A lob for each offset of its intercept; one of None is never reported. Returns the results and the labels."""
    results, labels = [], []
    for number, off in enumerate(offs):
        for n in range(FRAMES + FPS):
            t, found = n / FPS, ball(n / FPS, number + 1, seen=n in visible)
            spread = std**2 * np.diag([1.0, 1, 0])
            event = Event(DOWN_S - t + late, 0.01, 0, 0, lob(DOWN_S) + (off or 0), None, spread)
            future = dataclasses.replace(found.future, positions=scale * lob(t + found.future.t))
            metres = {"position": scale * lob(t), "covariance": std**2 * np.eye(6), "future": future}
            found = dataclasses.replace(found, intercept=event, free=free, **metres)
            results.append(result(len(results), [found] if off and visible[0] <= n < FRAMES else []))
            label = Label(0 if same_id else number, n in visible, (found.x, found.y), 5.0, position=lob(t))
            labels.append([label] if n < FRAMES else [])
    return results, labels


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, UP_S),
        ({"crossing": "along"}, UP_S),
        ({"crossing": "against"}, DOWN_S),
        ({"reach": (1.2, 0, 1, 0.2)}, DOWN_S),
        ({"reach": (1.2, 0, 1, 0.2), "crossing": "along"}, None),
    ],
)
def test_the_truth_is_the_first_crossing_in_the_direction_and_the_reach_asked_for(flags, expected):
    times = np.arange(FRAMES) / FPS
    crossing = path_crossing(np.column_stack([times, lob(times)]), Settings(plane=BASKET.plane, **flags))
    assert (crossing and [crossing.time, *crossing.position]) == pytest.approx(expected and [expected, *lob(expected)])


def test_a_path_is_continued_only_briefly():
    paths = (np.column_stack([times, lob(times)]) for times in (np.arange(41) / FPS, np.arange(31) / FPS))
    near, far = (path_crossing(path, BASKET) for path in paths)
    assert (near.time, far) == (pytest.approx(DOWN_S), None)


@pytest.mark.parametrize("same_id", [False, True])
def test_every_flight_that_crosses_counts_and_one_without_an_intercept_is_missed(same_id):
    offs = (0.03, 0, 0), (0, 0.04, 0), (0.05, 0, 0), (0.2, 0, 0), None
    summary = score(*throws(*offs, late=0.012, same_id=same_id), BASKET)
    figures = [summary["figures"][name] for name in ("crossed", "caught", "catch_cm", "catch_ms")]
    assert figures == pytest.approx([5, 0.6, 5, 12])
    assert (summary["figures"]["catch_place90"], summary["figures"]["catch_time90"]) == (0.75, 1)
    assert [(row["count"], row["missing"], row["p90_cm"]) for row in summary["intercepts"]] == [(5, 1, None)] * 12


def test_a_flight_that_comes_into_view_late_is_not_caught_early():
    rows = {row["left_s"]: row for row in score(*throws((0.01, 0, 0), visible=range(34, 60)), BASKET)["intercepts"]}
    assert [(rows[left]["count"], rows[left]["caught"]) for left in (0.2, 0.3)] == [(1, 1), (0, 0)]


def test_a_lob_that_leaves_the_image_and_returns_is_one_flight():
    figures = score(*throws((0.01, 0, 0), visible=[*range(15), *range(42, 60)]), BASKET)["figures"]
    assert (figures["crossed"], figures["caught"]) == (1, 1)


def test_without_labels_intercepts_are_held_against_the_later_free_flight():
    figures = score(throws((0.03, 0, 0), late=0.02)[0], settings=BASKET)["figures"]
    assert [figures[name] for name in ("catch_cm", "catch_ms", "catch_time90")] == pytest.approx([3, 20, 0])
    assert score(throws((0.03, 0, 0), free=False)[0], settings=BASKET)["figures"]["crossed"] == 0


def test_the_range_bias_has_a_sign_and_the_ellipsoids_are_checked():
    summary = score(*throws((0, 0.01, 0), scale=0.9, std=0.01), BASKET)
    figures = summary["figures"]
    assert (figures["range_bias"], figures["range_bias_cm"]) == pytest.approx((-0.1, -figures["space_cm"]))
    assert (figures["space90"], figures["far_space90"], figures["with_metres"]) == (0, 1, 1)
    assert Requirement.parse("range_bias>-0.2").check(summary | {"input": ""})["holds"]
    assert score(*throws((0, 0.01, 0), scale=0.9, std=0.2), BASKET)["figures"]["space90"] == 1


def test_a_forecast_without_metres_has_an_infinite_error_in_space():
    results = [result(n, [ball(n / FPS, metric=n >= 35)]) for n in range(FRAMES)]
    figures = score(results, throws((0, 0, 0))[1][:FRAMES])["figures"]
    assert (figures["far_cm"], figures["space_cm"], figures["with_metres"]) == (None, None, pytest.approx(25 / 57))
