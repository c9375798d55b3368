import cv2
import numpy as np
import pytest

from fastobj_predictor.imagery.blending import cross_fade, flow_interpolation
from fastobj_predictor.papers.inbetween_errors import sample_errors, sprite_figures
from fastobj_predictor.papers.sprites import Clip


def square_clip(xs):
    frames = np.zeros((5, 64, 64, 1), np.uint8)
    for frame, x in zip(frames, xs):
        frame[20:30, x : x + 10] = 255
    return Clip(frames, [np.full((10, 10, 1), 255, np.uint8)], np.array([[(x, 20) for x in xs]]), True)


def test_figures_of_a_right_and_a_wrong_sample():
    truth = np.zeros((3, 4, 4, 1), np.uint8)
    expected = {"best": 0, "one": 0.5, "diversity": 1, "energy": 0}
    assert sample_errors(np.stack([truth, truth + 255]), truth) == pytest.approx(expected)


def test_optical_flow_follows_a_pan_that_a_cross_fade_smears():
    texture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (64, 80, 3), np.uint8), (0, 0), 1.5)
    frames = np.stack([texture[:, x : x + 64] for x in range(5)])
    flow, fade = (
        sample_errors(f(frames[0], frames[4], 3)[None], frames[1:4]) for f in (flow_interpolation, cross_fade)
    )
    assert flow["one"] < 0.1 * fade["one"]


def test_a_bounce_is_found_only_by_a_whole_sprite_that_turns_back():
    truth, direct = square_clip([8, 3, 0, 5, 12]), square_clip([8, 9, 10, 11, 12]).frames[None, 1:4]
    assert sprite_figures(direct, truth) == {"whole": [True] * 3, "kind": [False], "bounce": [False]}
    assert sprite_figures(np.concatenate([direct, truth.frames[None, 1:4]]), truth)["bounce"] == [True]
    assert not any(sprite_figures(cross_fade(truth.frames[0], truth.frames[4], 3)[None], truth)["whole"])
