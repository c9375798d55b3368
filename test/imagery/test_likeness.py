"""The painter on exact results, of balls that are rendered here as the mean of sharp images."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fastobj_predictor.frame import Frame
from fastobj_predictor.imagery.painter import Painter
from fastobj_predictor.perception.decoder import LINEAR, to_levels
from fastobj_predictor.result import Forecast, Result, Status, TrackedObject

WALL = cv2.resize(np.random.default_rng(0).integers(130, 170, (6, 16, 3), np.uint8), (320, 120))
PERIOD, EXPOSURE, RADIUS = 0.04, 0.01, 14.0
SPIN = np.array([6.0, -4.0, 3.0])  # rad/s: 18 degrees a frame
RED, BLUE = np.array([0.02, 0.05, 0.7]), np.array([0.5, 0.1, 0.02])
Y, X = np.mgrid[:120, :320]


def flying(t):
    return np.stack([25 + 500 * t, 35 + 0 * t], -1)


def photographed(index, place=flying, marked=False, long=1.0, wall=WALL):
    """`long` is the outline's width over its height."""
    light = 0.0
    for t in index * PERIOD + EXPOSURE * np.linspace(-0.4, 0.4, 5):
        x, y = (X - place(t)[0]) / RADIUS / long, (Y - place(t)[1]) / RADIUS
        cover, colour = np.clip(0.5 + RADIUS * (1 - np.hypot(x, y)), 0, 1)[..., None], RED
        if marked:
            own = np.dstack([x, y, np.sqrt((1 - x * x - y * y).clip(0))]) @ Rotation.from_rotvec(SPIN * t).as_matrix()
            colour = np.where(np.sin(5 * own + [0, 1, 2]).sum(2, keepdims=True) > 0, RED, BLUE)
        light += (cover * colour + (1 - cover) * LINEAR[wall]) / 5
    return np.rint(to_levels(light)).astype(np.uint8)


def watching(images, place=flying, empty=WALL, variance=0.0, first=0):
    painter, t = Painter(), PERIOD * np.arange(1, 9)
    for index, image in enumerate([empty] * 3 + list(images), -3):
        now = index * PERIOD
        future = Forecast(t, place(now + t), np.tile([variance, 0, variance], (8, 1)), np.full(8, RADIUS), None, None)
        streak, metres = place(now + EXPOSURE * np.linspace(-0.5, 0.5, 5)), [None] * 3
        found = TrackedObject(1, *place(now), 0, 0, RADIUS, 1, True, streak, np.zeros(3), *metres, future, None, None)
        result = Result(round(now * 1e9), Status.PROCESSED, (found,) * (index >= first), EXPOSURE, 0, {})
        painter.see(Frame(image, result.stamp_ns), result)
    return painter


def left_over(image, truth, empty=WALL):
    return cv2.norm(image, truth, cv2.NORM_L2SQR) / cv2.norm(empty, truth, cv2.NORM_L2SQR)


def test_markings_are_drawn_as_the_spin_will_have_turned_them():
    painter = watching(photographed(index, marked=True) for index in range(8))
    (markings,) = painter.likenesses[1].appearance.markings
    assert markings.spin == pytest.approx(SPIN, abs=0.8)
    truth, unturned = photographed(10, marked=True), photographed(7, lambda t: flying(t + 3 * PERIOD), marked=True)
    assert left_over(painter.future(3 * PERIOD), truth) < 0.3 * left_over(unturned, truth)


def test_a_ball_off_the_axis_is_drawn_as_its_ellipse():
    painter = watching(photographed(index, long=1.3) for index in range(6))
    truth = photographed(8, long=1.3)
    assert left_over(photographed(8), truth) > 0.1
    assert left_over(painter.future(3 * PERIOD), truth) < 0.01


def test_a_shadow_goes_along_and_falls_behind_as_it_did():
    def shaded(index):
        x, y = flying(index * PERIOD) + np.array([-3 * index, 45])
        dimming = 0.3 * np.clip(3 - np.hypot(X - x, Y - y) / 6, 0, 1)[..., None]
        return photographed(index, wall=np.rint(WALL * (1 - dimming)).astype(np.uint8))

    painter, below = watching(map(shaded, range(8))), np.s_[55:]
    assert left_over(painter.future(3 * PERIOD)[below], shaded(10)[below], WALL[below]) < 0.1


@pytest.mark.parametrize("behind", [True, False])
def test_a_ball_passes_a_post_on_the_side_that_it_did_before(behind):
    def there_and_back(t):
        return np.stack([200 - 3000 * (t - 5 * PERIOD) ** 2, 60 + 0 * t], -1)

    post, scene = np.s_[:, 150:160], WALL.copy()
    scene[post] = 30
    images = np.array([photographed(index, there_and_back, wall=scene) for index in range(9)])
    if behind:
        images[(slice(None), *post)] = 30
    future = watching(images[:6], there_and_back, scene).future(3 * PERIOD)
    assert left_over(future, images[8], scene) < 0.03


def test_an_object_that_lay_there_before_it_was_reported_leaves_no_ghost():
    def starting(t):
        return np.stack([40 + 1500 * np.maximum(t - 4 * PERIOD, 0) ** 2, 60 + 0 * t], -1)

    painter = watching((photographed(index, starting) for index in range(9)), starting, first=8)
    x, y = starting(8 * PERIOD).astype(int)
    assert (painter.scene == WALL)[y - 14 : y + 15, x - 14 : x + 15].all()


def test_a_faded_object_hides_the_scene_as_much_as_it_shows_itself():
    stripes = np.where(X[..., None] % 4 < 2, 200, 100).repeat(3, 2).astype(np.uint8)
    painter = watching((photographed(index, wall=stripes) for index in range(4)), empty=stripes, variance=4.0**2)
    x, y = flying(6 * PERIOD).astype(int)
    assert np.ptp(painter.future(3 * PERIOD)[y, x - 4 : x + 4], axis=0).max() < 15
