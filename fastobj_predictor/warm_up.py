"""Runs every compiled stage once, so that the first ball is as quick as the hundredth."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from fastobj_predictor.frame import Frame
from fastobj_predictor.settings import Settings

_done = False


def warm_up(make_pipeline: Callable[[Settings], Any], settings: Settings) -> None:
    """Show a pipeline of its own a ball that falls and bounces, once in a process."""
    global _done
    if _done:
        return
    _done = True
    pipeline = make_pipeline(replace(Settings(), model=settings.model, encoder=False))
    for index in range(20):
        picture, t = np.full((160, 240, 3), 60, np.uint8), index - 11
        cv2.circle(picture, (12 * index - 12, 150 - 20 * abs(t) + t * t * 3 // 4), 5, (255, 255, 255), -1, cv2.LINE_AA)
        if index == 18:
            pipeline.configure(replace(pipeline.settings, encoder=True), None)
        pipeline.process(Frame(picture, index * 33_000_000))
