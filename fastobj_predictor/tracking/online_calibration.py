"""What the camera and the forecasts themselves turn out to be like, learned as the tracker runs."""

import math
from collections import deque

import numpy as np

from fastobj_predictor.perception.detection import UNMEASURED_PX, axis_of
from fastobj_predictor.prediction import forecast
from fastobj_predictor.prediction import state as x
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel
from fastobj_predictor.tracking.streaks import LAST, NEW

USUAL_NIS = 5.0  # a little under the median of seven squared Gaussians, to err on the wide side
COVERAGE, COVERAGE_CHI2 = 0.9, 4.605
GUESSED_SHUTTER = 0.6  # exposure over frame time
FIRST_JITTER, JITTERS, JITTER_RATE = 1.2, (0.55, 6.0), 0.03
EDGE_RATE, LARGEST_EDGE_PX = 0.7, 1.0
WIDENING_RATE = 0.12
# Forecasts that have not yet been checked in a place get this much of the filter's variance, by their kind of motion.
FIRST_WIDENING = (1.3, 3.0, 3.0)


class OnlineCalibration:
    """The exposure, how much detections scatter and are biased, and how wide forecasts must be to hold the truth."""

    def __init__(self) -> None:
        self._exposures: deque[float] = deque(maxlen=41)
        self.exposure: float | None = None
        self.shutter_guess = GUESSED_SHUTTER  # as the encoder last read it; it serves until the exposure is known
        self.jitter, self._scatters = FIRST_JITTER, 0
        self.edge = 0.0  # px by which the camera's sharpening widens every radius
        self.widening, self._checks = list(FIRST_WIDENING), [0] * x.KINDS

    @property
    def exposure_std(self) -> float:
        """The relative standard deviation of the exposure."""
        return 0.015 + 0.12 / len(self._exposures) if self._exposures else 0.6

    def learn_exposure(self, rows: Array, seconds: float) -> None:
        """The exposure is streak length over speed."""
        if (shutter := _shutter(rows)) >= 0:
            self._exposures.append(shutter * seconds)
            self.exposure = sorted(self._exposures)[len(self._exposures) // 2]

    def learn_scatter(self, nis: float) -> None:
        """Steer the usual NIS to what honest error bars would give, quickly at first."""
        self._scatters += 1
        rate = max(0.5 / (self._scatters + 2), JITTER_RATE)
        step = rate * min(max(math.log(nis / USUAL_NIS + 1e-9), -1.0), 1.0)
        self.jitter = min(max(self.jitter * math.exp(step), JITTERS[0]), JITTERS[1])

    def learn_edge(self, excess: float) -> None:
        """Take what a flight's fit has added to `edge`. The fit's prior has already shrunk it."""
        self.edge = min(max(self.edge + EDGE_RATE * excess, -LARGEST_EDGE_PX), LARGEST_EDGE_PX)

    def learn_coverage(self, kind: int, point: Array, rows: Array) -> None:
        """Adaptive conformal inference: in the long run, a forecast's 90 % ellipse holds 90 % of later detections."""
        self._checks[kind] += 1
        rate = max(WIDENING_RATE, 1 / math.sqrt(self._checks[kind] + 3))
        self.widening[kind] = min(
            max(self.widening[kind] * math.exp(rate * (COVERAGE - _holds(point, rows))), 0.1), 100.0
        )


@kernel
def _shutter(rows: Array) -> float:
    """The share of the way between two streaks that they cover. Negative if unknown, or the way is short or bent."""
    first, second = rows[LAST], rows[NEW]
    if max(first.slope_along_std, second.slope_along_std) >= UNMEASURED_PX:
        return -1.0
    dx, dy, radius = second.x - first.x, second.y - first.y, second.radius
    travel, lengths, along = np.hypot(dx, dy), 1e-9, 0.0
    for streak in (first, second):
        lengths, along = lengths + axis_of(streak)[2], along + abs(streak.slope_x * dx + streak.slope_y * dy)
    straightness = along / (lengths * travel + 1e-9)
    if travel <= 1.5 * radius or (straightness <= 0.8 and lengths >= radius):
        return -1.0
    # On an arc, the way travelled is longer than its chord.
    return float(min(lengths / (travel * (1 + (1 - straightness) / 3 * (lengths > radius))), 1.0))


@kernel
def _holds(point: Array, rows: Array) -> bool:
    """Whether a forecast point's ellipse holds a detection."""
    streak = rows[NEW]
    dx, dy = streak.centre_x - point[forecast.PIXEL], streak.centre_y - point[forecast.PIXEL + 1]
    blur = 2 * streak.along_std * streak.across_std  # the detection is not quite the truth either
    xx, xy, yy = point[forecast.PIXEL_COV] + blur, point[forecast.PIXEL_COV + 1], point[forecast.PIXEL_COV + 2] + blur
    return bool(dx * dx * yy - 2 * dx * dy * xy + dy * dy * xx <= COVERAGE_CHI2 * (xx * yy - xy * xy))
