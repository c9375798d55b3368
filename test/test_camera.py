from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from fastobj_predictor import Camera, InputError
from fastobj_predictor.io.calibration import info_fields

LENSES = {
    "plumb_bob": (-0.28, 0.09, 0.001, -0.002, -0.01),
    "rational_polynomial": (0.6, -0.1, 0.0005, 0.001, 0.01, 0.9, 0.05, 0.02),
    "equidistant": (-0.02, 0.03, -0.01, 0.002),
}
K = np.array([[520.0, 0, 322], [0, 530, 236], [0, 0, 1]])


def camera(model):
    return Camera(640, 480, 520, 530, 322, 236, model, LENSES[model])


def info(**changes):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    fields = info_fields(camera("plumb_bob")) | {"binning_x": 0, "binning_y": 0, "roi": roi}
    return SimpleNamespace(**fields | changes)


@pytest.mark.parametrize("model", LENSES)
def test_the_lens_is_opencvs(model):
    rays = np.column_stack([np.random.default_rng(0).uniform((-0.6, -0.45), (0.6, 0.45), (200, 2)), np.ones(200)])
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    real = project(rays[:, None], np.zeros(3), np.zeros(3), K, np.array(LENSES[model]))[0].reshape(-1, 2)
    ideal = (rays @ K.T)[:, :2]
    assert np.abs(camera(model).distort(ideal) - real).max() < 1e-3
    assert np.abs(camera(model).undistort(real) - ideal).max() < 1e-2


@pytest.mark.parametrize("model", LENSES)
@pytest.mark.parametrize("shape", [(2,), (0, 2), (50, 2), (3, 4, 2)])
def test_undistorting_and_distorting_returns_each_pixel(model, shape):
    pixels = np.random.default_rng(1).uniform((0, 0), (640, 480), shape)
    back = camera(model).distort(camera(model).undistort(pixels))
    assert back.shape == shape
    assert np.allclose(back, pixels, atol=0.01)


@pytest.mark.parametrize("model", LENSES)
def test_a_path_that_leaves_the_image_never_folds_back(model):
    outwards = np.array([322, 236]) + np.linspace(0, 20000, 2000)[:, None] * (0.8, 0.6)
    assert (np.diff(np.linalg.norm(camera(model).distort(outwards) - (322, 236), axis=1)) > 0).all()


def test_a_fisheye_is_distorted_even_with_zero_coefficients():
    fisheye = Camera.from_info(info(distortion_model="equidistant", d=[0.0] * 4))
    assert fisheye.distort(np.array([322 + 520.0, 236]))[0] == pytest.approx(322 + 520 * np.pi / 4)


def test_an_uncalibrated_camera_gives_none():
    assert Camera.from_info(info(k=[0.0] * 9, p=[0.0] * 12)) is None


def test_p_alone_is_a_rectified_camera():
    assert Camera.from_info(info(k=[0.0] * 9)) == Camera(640, 480, 520, 530, 322, 236)


@pytest.mark.parametrize(
    ("name", "model"),
    [("Brown Conrady", "plumb_bob"), ("Inverse Brown Conrady", "plumb_bob"), ("Kannala Brandt4", "equidistant")],
)
def test_other_names_of_the_models_are_known(name, model):
    assert Camera.from_info(info(distortion_model=name, d=LENSES[model])) == camera(model)


@pytest.mark.parametrize("model", LENSES)
def test_cameras_agree_while_no_ray_moves_measurably(model):
    one, (k1, *rest) = camera(model), LENSES[model]
    for change in ({}, {"fx": 520.01}, {"cy": 236.05}, {"distortion": (k1 + 1e-6, *rest)}):
        assert one.agrees_with(replace(one, **change))
    for change in ({"fx": 521}, {"cy": 236.2}, {"distortion": (k1 + 0.01, *rest)}, {"width": 641}):
        assert not one.agrees_with(replace(one, **change))
    assert not one.agrees_with(None)


def test_binning_and_a_region_keep_rays_on_their_pixels():
    roi = SimpleNamespace(x_offset=100, y_offset=40, width=400, height=300)
    binned = Camera.from_info(info(binning_x=2, binning_y=4, roi=roi))
    assert (binned.width, binned.height) == (200, 75)
    # The first binned pixel sums sensor columns 100 and 101, and rows 40 to 43.
    assert -binned.cx / binned.fx == pytest.approx((100.5 - 322) / 520)
    assert -binned.cy / binned.fy == pytest.approx((41.5 - 236) / 530)


def test_a_rectified_camera_uses_p_and_no_distortion():
    rectified = Camera.from_info(info(p=[400, 0, 310, 0, 0, 410, 250, 0, 0, 0, 1, 0]), rectified=True)
    assert rectified == Camera(640, 480, 400, 410, 310, 250)
    assert not rectified.distorted


@pytest.mark.parametrize(
    "changes", [{"distortion_model": "omni"}, {"d": [np.nan] * 5}, {"width": 0}, {"d": [0.1] * 12}, {"k": [-1.0] * 9}]
)
def test_a_calibration_that_cannot_be_honoured_is_refused(changes):
    with pytest.raises(InputError):
        Camera.from_info(info(**changes))


@pytest.mark.parametrize(
    ("model", "distortion"), [("plumb_bob", ()), ("plumb_bob", (-0.25, 0.06)), ("equidistant", (0.02, -0.01))]
)
@pytest.mark.parametrize("degrees", [0.0, 15.0, 38.0])
def test_a_spheres_elongation_is_that_of_its_projected_outline(model, distortion, degrees):
    camera, angle, half = Camera(848, 480, 400.0, 400.0, 423.5, 239.5, model, distortion), np.radians(degrees), 1e-3
    rays = [(np.tan(angle - half), 0), (np.tan(angle + half), 0), (np.tan(angle), np.tan(half) / np.cos(angle))]
    near, far, top = camera.distort(400 * np.array(rays) + (423.5, 239.5)) - (423.5, 239.5)
    assert np.interp(top[0] / 400, *camera.elongations) == pytest.approx((far[0] - near[0]) / 2 / top[1], rel=0.003)
