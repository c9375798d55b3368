"""The painter on exact results, so that its own errors are not mixed with the forecast's."""

import dataclasses

import cv2
import numpy as np
import pytest

from fastobj_predictor.frame import Frame
from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.painter import Painter
from fastobj_predictor.result import Forecast, Result, Status, TrackedObject

WALL = cv2.resize(np.random.default_rng(0).integers(60, 120, (12, 32, 3), np.uint8), (320, 120))
BALL = Appearance(np.array([[0.3, 0.6, 0.8], [0, 0, 0], [0, 0, 0], [-0.1, -0.2, -0.2]]))
PERIOD, EXPOSURE, RADIUS = 0.04, 0.03, 8.0


def place(t):
    return np.stack([20 + 500 * t, 90 - 400 * t + 700 * t * t], -1)


def frame(index, exposure=EXPOSURE, radius=RADIUS):
    image = WALL.copy()
    BALL.draw(image, place(index * PERIOD + exposure * np.linspace(-0.5, 0.5, 9)), radius)
    return Frame(image, round(index * PERIOD * 1e9))


def result(index, variance=0.0):
    now, t = index * PERIOD, PERIOD * np.arange(1, 7)
    future = Forecast(t, place(now + t), np.tile([variance, 0, variance], (6, 1)), np.full(6, RADIUS), None, None)
    streak = place(now + EXPOSURE * np.linspace(-0.5, 0.5, 5))
    found = TrackedObject(1, *place(now), 0, 0, RADIUS, 1, True, streak, np.zeros(3), *[None] * 3, future, None, None)
    return Result(round(now * 1e9), Status.PROCESSED, (found,) * (index > 0), EXPOSURE, 0, {})


def left_over(image, truth):
    """The squared error, as a share of that of the empty wall."""
    return ((image - truth.astype(float)) ** 2).sum() / ((WALL - truth.astype(float)) ** 2).sum()


@pytest.fixture
def painter():
    painter = Painter()
    painter.see(Frame(WALL, -round(PERIOD * 1e9)), result(-1))
    for index in range(4):
        painter.see(frame(index), result(index))
    return painter


def test_the_object_is_removed_and_drawn_where_it_will_be_with_its_appearance_and_blur(painter):
    assert (painter.scene == WALL).all()
    assert left_over(painter.future(0.1), frame(5.5).image) < 0.005


def test_sharp_leaves_out_the_blur(painter):
    assert left_over(painter.future(0.12, sharp=True), frame(6, exposure=0).image) < 0.005


def test_a_first_detection_that_was_never_reported_leaves_no_ghost():
    painter = Painter()
    for index in (-3, 0, 1):
        painter.see(frame(index), result(index))
    assert left_over(painter.future(0.12), frame(4).image) < 0.1


def test_a_new_object_in_front_of_a_thin_post_leaves_the_post():
    painter, scene = Painter(), np.full_like(WALL, 170)
    scene[:, 36:44] = 0
    image = scene.copy()
    BALL.draw(image, result(1).objects[0].streak, RADIUS)
    for index in range(-4, 1):
        painter.see(Frame(scene, result(index).stamp_ns), result(index))
    painter.see(Frame(image, result(1).stamp_ns), result(1))
    assert (painter.scene == scene).all()


def shrunk(index, radius, shift=(0, 0)):
    (found,) = result(index).objects
    future = dataclasses.replace(found.future, pixels=found.future.pixels + shift, radius=np.full(6, radius))
    (x, y), streak = np.add(shift, (found.x, found.y)), found.streak + shift
    found = dataclasses.replace(found, x=x, y=y, radius=radius, streak=streak, future=future)
    return dataclasses.replace(result(index), objects=(found,))


def test_an_object_of_which_only_the_top_was_fitted_is_removed_and_drawn_whole(painter):
    painter.see(frame(4), shrunk(4, RADIUS / 2, (-1.3, -3.8)))
    assert (painter.scene == WALL).all()
    assert left_over(painter.future(0.08), frame(6).image) < 0.02


def test_an_object_that_has_really_become_smaller_is_drawn_so(painter):
    painter.see(frame(4, radius=6.5), shrunk(4, 6.5))
    assert left_over(painter.future(0.08), frame(6, radius=6.5).image) < 0.02


def test_an_earlier_forecast_stands_in_for_a_frame_without_a_result(painter):
    painter.see(frame(4), result(3))
    assert left_over(painter.future(0.08), frame(6).image) < 0.005


def test_a_repeated_image_does_not_leave_the_object_in_the_scene(painter):
    painter.see(Frame(frame(3).image, frame(4).stamp_ns), dataclasses.replace(result(4), status=Status.REPEATED))
    assert left_over(painter.future(0.08), frame(6).image) < 0.005


def test_an_unsure_object_is_faint_unless_fading_is_off_and_none_is_drawn_beyond_its_forecast(painter):
    painter.see(frame(4), result(4, variance=20.0**2))
    assert 0.5 < left_over(painter.future(0.08), frame(6).image) < 0.95
    assert left_over(painter.future(0.08, fade=False), frame(6).image) < 0.005
    assert (painter.future(0.3) == WALL).all()


def test_fading_errs_less_on_average_than_a_solid_object_or_none(painter):
    painter.see(frame(4), result(4, variance=RADIUS**2))
    faded, solid, totals = painter.future(0.08), painter.future(0.08, fade=False), np.zeros(2)
    for miss in np.random.default_rng(0).normal(0, RADIUS, (40, 2)):
        truth = WALL.copy()
        BALL.draw(truth, result(6).objects[0].streak + miss, RADIUS)
        totals += left_over(faded, truth) / 40, left_over(solid, truth) / 40
    assert totals[0] < 0.75 * min(totals[1], 1)


def test_a_mono_image_of_another_size_starts_afresh(painter):
    painter.see(Frame(np.full((30, 40), 9, np.uint8), frame(4).stamp_ns), result(4))
    assert np.array_equal(painter.future(0.1), np.full((30, 40, 3), 9))
