"""What a detection says of whether its track is an object: in log odds, from its look and its pace."""

import numpy as np

from fastobj_predictor.perception.detection import PLAIN_RESIDUAL, Detection, axis_of
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel
from fastobj_predictor.tracking.streaks import LAST, NEW

MEMORY = 0.8  # per detection
SUSPICION = 1.5  # what each detection's log odds must beat: a hand or a shadow is seen again and again
SUREST = 7.0  # log odds beyond this are not believed
REPORTED_FROM = 3.0
SURE_FROM = 14.0  # half of what a plain ball reaches; a hand that is taken for a ball stays below it
BRISK_RADII_PER_S = 40.0  # heads and hands are mostly slower than this, so a slower thing needs more evidence
SLOWEST_FRAME_S = 1 / 24  # footage with longer frames than this is mostly slow motion, so pace is judged by the frame
PACE_MEMORY_S = 0.6  # an object that slows at an apex is still credited with its speed before
CLEAN_RESIDUAL, ALIGNED_COSINE = 0.12, 0.98


@kernel
def judged(rows: Array, seconds: float, misses: int, detections: int, usual: float) -> tuple[float, float, float]:
    """A detection's pace, the pace that the track is now credited with, and the detection's worth as evidence."""
    last, streak = rows[LAST], rows[NEW]
    dx, dy, radius = streak.x - last.x, streak.y - last.y, streak.radius
    travel = np.hypot(dx, dy)
    pace = max(travel - 0.3, 0.0) / max(radius, 4.0) / min(seconds, SLOWEST_FRAME_S * (misses + 1))
    usual = max(pace, usual * np.exp(-min(seconds, 0.1) / PACE_MEMORY_S))
    slowness = 2 * max(np.log(BRISK_RADII_PER_S / (usual + 0.5)), 0.0) * (2 if detections == 1 else 1)
    # No hand leaves two clean streaks, each longer than it is wide, that lead from one to the other.
    clean = misses == 0
    for one in (last, streak):
        ex, ey, length = axis_of(one)
        aligned = abs(ex * dx + ey * dy) > ALIGNED_COSINE * travel
        clean &= aligned and one.residual < CLEAN_RESIDUAL and 2 * one.radius < length < 0.65 * travel
    # Nor does one go on leaving them, on whatever path.
    clean |= detections > 3 and streak.residual < CLEAN_RESIDUAL and 1.5 * radius < axis_of(streak)[2] < 0.65 * travel
    cleared = SUSPICION * clean * (2 if detections == 1 else 1)
    return pace, usual, weight(streak) + cleared - slowness


@kernel
def weight(streak: Detection) -> float:
    """Its worth by its look alone."""
    # A large streak has too many pixels for noise to spoil its fit. If it fits badly and spills over, it is a torso.
    ill_fit = min(12 * max(streak.residual - PLAIN_RESIDUAL, 0.0), 25 * streak.outside) * (streak.radius > 15)
    return float(min(streak.logit, SUREST) - SUSPICION - min(ill_fit, 4.0))
