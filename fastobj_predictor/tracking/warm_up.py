"""Runs every compiled stage once, so that the first ball is as quick as the hundredth."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numba
import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.frame import Frame
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.prediction import fusion
from fastobj_predictor.prediction.bearing import BEARINGS
from fastobj_predictor.prediction.motion import UNSUPPORTED, learned_for, propagate
from fastobj_predictor.prediction.physics import THROUGH, advance
from fastobj_predictor.prediction.projection import pixels_of
from fastobj_predictor.prediction.state import EVENT_COLUMNS
from fastobj_predictor.settings import Settings
from fastobj_predictor.stabilization.pose_refinement import PoseRefinement
from fastobj_predictor.stabilization.rigid import IDENTITY
from fastobj_predictor.support.log import log
from fastobj_predictor.tracking.association import likeness
from fastobj_predictor.venue.surface import Contact
from fastobj_predictor.venue.venue import Venue

# As in setup.py, which colcon does not read. Older ones type a long named tuple in Python on every call of a kernel.
OLDEST_NUMBA = (0, 61)
_done = False


def warm_up(make_pipeline: Callable[[Settings], Any], settings: Settings) -> None:
    """Show a pipeline of its own a ball that falls and bounces, once in a process."""
    global _done
    if _done:
        return
    _done = True
    if numba.version_info.short < OLDEST_NUMBA:
        log.warning("numba %s is several times slower: pip install 'numba>=%d.%d'", numba.__version__, *OLDEST_NUMBA)
    pipeline = make_pipeline(replace(Settings(), model=settings.model, encoder=False))
    room = np.kron(np.random.default_rng(0).integers(30, 110, (12, 18, 3)), np.ones((16, 16, 1))).astype(np.uint8)
    for index, step in enumerate([*range(20), 19, 20, 21]):  # with a repeated image, and at last a camera that pans
        image, t = np.roll(room, 2 * max(step - 19, 0), 1), step - 11
        cv2.circle(image, (12 * step - 12, 150 - 20 * abs(t) + t * t * 3 // 4), 5, (255, 255, 255), -1, cv2.LINE_AA)
        image[:40, 8 * step : 8 * step + 30] = 200  # someone walks by
        if step == 18:
            pipeline.configure(replace(pipeline.settings, encoder=True), None)
        pipeline.process(Frame(image, index * 33_000_000))
    # These wait for a measured bounce, a predicted one, and a ball in front of a person or out of hiding.
    Venue().learn_contact(Contact(*np.array([[0.0, 1, 3], [1, 4, 0], [1, -3, 0], [0, 0, 0], [0, 1, 0]])))
    streak = Detection(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
    # And these for depth, and a further camera.
    tracker = pipeline.shot.tracker
    estimates, bearings = tracker.venue.priors(), np.zeros(1, BEARINGS)
    fusion.fuse_range(estimates, 0.0, 1.0, 0.1)
    fusion.pair_scores(estimates[0], 0.0, bearings, False, tracker.world)
    fusion.fuse_bearing(estimates, 0.0, bearings, 0, tracker.world)
    advance(estimates[0], 0.01, tracker.world, THROUGH, np.zeros(EVENT_COLUMNS))
    propagate(estimates[0], 0.01, learned_for(estimates[0], tracker.correction), UNSUPPORTED)
    refinement, camera = PoseRefinement(), Camera(*tracker.size, *tracker.lens[:4].tolist())
    for _ in range(2):  # a camera that travels
        refinement.refined(IDENTITY, pipeline.shot.stabilizer.matches, camera, 0.01)
    pixels_of(np.ones(3), np.ones(5))
    likeness(streak, streak)
