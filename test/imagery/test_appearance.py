import numpy as np
import pytest

from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.pixels import pixels_near
from fastobj_predictor.perception.decoder import LINEAR, to_levels

GREY = np.full((80, 120, 3), 70, np.uint8)
COLOUR, TILT = np.array([0.1, 0.3, 0.5]), np.array([0.2, -0.5])


def photographed(start, stop, radius):
    """A shaded ball as the mean of many sharp images."""
    y, x = np.mgrid[:80, :120]
    light = np.zeros(GREY.shape)
    for centre in np.linspace(start, stop, 60):
        dx, dy = (x - centre[0]) / radius, (y - centre[1]) / radius
        cover = np.clip(0.5 + radius * (1 - np.hypot(dx, dy)) / 2, 0, 1)[..., None]
        light += cover * COLOUR * (1 + TILT[0] * dx + TILT[1] * dy)[..., None] + (1 - cover) * LINEAR[GREY]
    return np.rint(to_levels(light / 60)).astype(np.uint8)


@pytest.mark.parametrize("stop", [(60, 40), (75, 10)], ids=["sharp", "another way"])
def test_a_look_learned_from_streaks_draws_the_ball_along_any_path(stop):
    appearance, plain = Appearance.plain([255, 255, 255]), Appearance.plain(to_levels(COLOUR))
    for path in np.array([[(20, 20), (50, 30)], [(90, 20), (80, 55)]], float):
        appearance.learn(photographed(*path, 9), GREY, path, 9)
    errors = []
    for one in (appearance, plain):
        image = GREY.copy()
        one.draw(image, np.unique([(60.0, 40.0), stop], axis=0), 9)
        errors.append(((image - photographed((60, 40), stop, 9).astype(float)) ** 2).sum())
    assert errors[0] < 0.15 * errors[1]


def test_a_streak_holds_the_same_light_along_any_path():
    rng = np.random.default_rng(0)
    for points in (1, 2, 5, 13):
        image, radius = np.zeros_like(GREY), rng.uniform(2, 12)
        Appearance.plain([200, 200, 200]).draw(image, rng.uniform((20, 20), (100, 60), (points, 2)), radius, 0.5)
        assert LINEAR[image[..., 0]].sum() == pytest.approx(0.5 * LINEAR[200] * np.pi * radius**2, rel=0.02)


def test_the_pixels_near_a_path_are_those_within_reach_and_inside_the_image():
    rng, (y, x) = np.random.default_rng(1), np.mgrid[:80, :120]
    for _ in range(10):
        path, reach = rng.uniform(-40, 150, (2, 2)), rng.uniform(1, 30)
        points = np.linspace(*path, 200)
        apart = np.hypot(x[..., None] - points[:, 0], y[..., None] - points[:, 1]).min(2)
        near = np.zeros(apart.shape, bool)
        near[pixels_near(path, reach, GREY)[::-1]] = True
        assert near[apart < reach].all()
        assert not near[apart > reach + 0.5].any()


@pytest.mark.parametrize("far", [-500.0, 1e30, np.inf, np.nan])
def test_a_path_outside_the_image_draws_nothing(far):
    image = GREY.copy()
    Appearance.plain([255, 255, 255]).draw(image, np.full((3, 2), far), 5)
    assert (image == GREY).all()
