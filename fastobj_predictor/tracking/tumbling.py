"""Tells a thing that tumbles from a ball. What reads as its streak and its radius is mostly its outline, so only its
centre says how it flies.
"""

import numpy as np

from fastobj_predictor.perception.detection import UNMEASURED_PX, axis_of, set_stds
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel
from fastobj_predictor.tracking.streaks import LAST, NEW

SLACK_RADII, SLACK_PX = 0.35, 1.0  # of a streak's length that a ball's motion may leave unexplained
RATE = 0.25  # per detection
TUMBLING_FROM = 0.5  # of the running share of streaks that their motion does not explain; one bounce stays below
SETTLED_DETECTIONS = 6  # a thing that has tumbled for so many stays one, also while it looks round
CENTRE_STD_EXTENTS = 0.04
RADIUS_STD_RADII = 3.0


@kernel
def unexplained(rows: Array, frames: int) -> bool:
    """Whether the last two streaks lie across the way between them, or are longer than it. On a curve they lie to
    either side of it, which cancels.
    """
    last, new = rows[LAST], rows[NEW]
    dx, dy = (new.x - last.x) / frames, (new.y - last.y) / frames
    travel, across = np.hypot(dx, dy) + 1e-6, 0.0
    for streak in (last, new):
        way = np.sign(streak.slope_x * dx + streak.slope_y * dy)
        across += way * (streak.slope_y * dx - streak.slope_x * dy) / travel / 2
    shorter = min(axis_of(last)[2], axis_of(new)[2])
    slack = SLACK_PX + SLACK_RADII * new.radius + 0.1 * min(shorter, travel)
    return bool(np.hypot(min(abs(across), shorter), max(shorter - travel / 2, 0.0)) > slack)


@kernel
def keep_centre(rows: Array, which: int) -> None:
    """Take all weight from the rest of a detection."""
    streak = rows[which]
    extent, vague = axis_of(streak)[2] + streak.radius, UNMEASURED_PX
    along, across = np.hypot(streak.along_std, CENTRE_STD_EXTENTS * extent), streak.across_std
    set_stds(streak, (along, across, vague, vague, vague, vague, RADIUS_STD_RADII * streak.radius))
