"""How a camera that turns was pointing during a gap."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from fastobj_predictor.gaps.recorder import Moment
from fastobj_predictor.result import Status
from fastobj_predictor.support.arrays import Array

NEIGHBOURS = 2  # frames on each side: they give the image's speed there


def swerves(before: Sequence[Moment], after: Sequence[Moment], through: Array, size: tuple[int, int]) -> list[Array]:
    """For each frame `through` the gap, the homography from an even turn between its ends to a smooth one.

    There are none if the camera stood still, or its turning was not followed.
    """
    moments = [*before[-NEIGHBOURS:], *after[:NEIGHBOURS]]
    times, start, end = [moment.time for moment in moments], before[-1], after[0]
    followed = all(moment.result.status is not Status.RESET for moment in moments[1:]) and min(np.diff(times)) > 0
    if not followed or all(moment.optics.anchor is None for moment in moments):
        return []
    corners = start.optics.to_stabilized(np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * size)
    smooth = CubicSpline(times, [moment.optics.to_frame(corners) for moment in moments])
    first, last = smooth([start.time, end.time])
    return [
        cv2.getPerspectiveTransform(
            (first + share * (last - first)).astype(np.float32),
            smooth(start.time + share * (end.time - start.time)).astype(np.float32),
        )
        for share in through
    ]
