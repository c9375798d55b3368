import dataclasses

import numpy as np
import pytest
from known_results import ball, result

from fastobj_predictor.imagery import overlay
from fastobj_predictor.result import SurfacePatch

DARK = np.zeros((300, 400), np.uint8)


def drawn_near(image, x, y):
    return image[round(y) - 1 : round(y) + 2, round(x) - 1 : round(x) + 2].max() > 100


def test_the_path_and_surfaces_are_drawn_on_a_copy_and_the_object_stays_in_view():
    found, floor = ball(0.1), SurfacePatch(np.array([[200.0, 250], [380, 250], [390, 290], [190, 290]]), None, 0.8)
    image = overlay.draw(DARK, result(0, [found]), [floor])
    assert image.shape == (300, 400, 3)
    assert not DARK.any()
    assert all(drawn_near(image, *point) for point in (*found.future.pixels[14:], (290, 250)))
    assert not image[round(found.y) + 2, round(found.x) - 2].any()


def test_the_ellipse_holds_ninety_percent():
    found = ball(0.1, cov=(400.0, 300.0, 400.0))  # a spread of √700 px along the diagonal, and 10 px across it
    image, end = overlay.draw(DARK, result(0, [found])), found.future.pixels[-1]
    assert drawn_near(image, *end + np.sqrt(overlay.CHI2_90 * 700 / 2))
    assert drawn_near(image, *end + np.sqrt(overlay.CHI2_90 * 100 / 2) * np.array([1, -1]))


@pytest.mark.parametrize("value", [1e12, -1e12, np.nan])
def test_a_wild_forecast_draws_the_object_all_the_same(value):
    found = ball(0.1, off=(value, value), cov=(value, 0.0, value))
    found = dataclasses.replace(found, streak=found.streak[2:3])
    assert drawn_near(overlay.draw(DARK, result(0, [found])), found.x - 7, found.y)
