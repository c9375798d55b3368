"""The gap between two lone images: no background has been learned, and the exposure is not known."""

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame, bgr
from fastobj_predictor.gaps.figures import Edge
from fastobj_predictor.gaps.filling import Gap
from fastobj_predictor.gaps.recorder import Moment, Recorder
from fastobj_predictor.io.frames import check_fps
from fastobj_predictor.papers.two_frames.observation import observe
from fastobj_predictor.papers.two_frames.predictor import FPS_LIMITS
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.support.arrays import Image

SHUTTERS = (0.05, 0.25, 0.45, 0.7, 1.0)  # the exposures that are tried, in frame times
SHUTTER_STD = 0.12  # of each, in frame times: half the way to the next


def between(pipeline: Pipeline, start: Image, end: Image, frames: int, fps: float) -> Gap:
    """So many frames, at a rate that gravity acts by. The pipeline is reset."""
    if start.shape[:2] != end.shape[:2]:
        raise InputError("the images differ in size: {1}x{0} and {3}x{2}".format(*start.shape[:2], *end.shape[:2]))
    check_fps(fps, FPS_LIMITS)
    pipeline.reset()
    result, recorder = pipeline.process(Frame(start, 0)), Recorder(pipeline)
    world, pair, moments = recorder.world(1 / fps), np.array([bgr(start), bgr(end)]), list[Moment]()
    for now, streaks in zip((0.0, (frames + 1) / fps), observe(pair, pipeline.detector, None).streaks):
        first_id = 1 + sum(len(moment.detections) for moment in moments)
        moments.append(recorder.untracked(result, [one for one in streaks if one.logit > 0], now, first_id))
    worlds = [
        world._replace(half_exposure=shutter / fps / 2, exposure_std=SHUTTER_STD / shutter) for shutter in SHUTTERS
    ]
    return Gap(frames, moments[:1], moments[1:], (Edge(pair[0], pair[0]), Edge(pair[1], pair[1])), worlds)
