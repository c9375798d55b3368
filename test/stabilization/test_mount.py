"""A camera that is bumped while things are stated in its frame."""

import numpy as np
import pytest
from short_throw import footage

from fastobj_predictor import Frame, Pipeline, Settings

STATED = Settings(gravity=(0.0, 1.0, 0.0))


def warned(pipeline, images):
    for index, image in enumerate(images):
        pipeline.process(Frame(image, (index + 1) * 40_000_000))
    return "moved" in pipeline.warnings


def views(*shifts):
    room = footage()[0][0].image
    return [room[:, 60 + shift : 400 + shift] for shift in shifts]


@pytest.mark.parametrize("shifts", [(3, 6, 9, 12), (55,)], ids=["nudged", "knocked"])
def test_a_bump_is_told_once_and_ends_when_things_are_stated_again(shifts, caplog):
    pipeline = Pipeline(STATED)
    assert warned(pipeline, views(*[0] * 15, *shifts, *shifts[-1:] * 25))
    assert caplog.text.count("the camera has moved, so gravity") == 1
    pipeline.configure(Settings(gravity=(0.1, 1.0, 0.0)), None)
    assert not warned(pipeline, views(*shifts[-1:] * 25))


def test_a_move_is_no_fault_when_nothing_is_stated():
    assert not warned(Pipeline(), views(*[0] * 15, *[55] * 25))


def test_a_dark_start_a_covered_lens_and_a_shiver_are_no_bump(caplog):
    dark = [np.zeros_like(views(0)[0])] * 5
    assert not warned(Pipeline(STATED), dark + views(*[0] * 15) + dark + views(*[0, 1, 0, -1] * 8))
    assert not caplog.text
