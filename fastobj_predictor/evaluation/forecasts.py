"""Holds each forecast against where its object was later, beside a constant-velocity Kalman filter."""

import math
from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastobj_predictor.evaluation.statistics import in_90, quantile, share
from fastobj_predictor.result import TrackedObject
from fastobj_predictor.support.arrays import Array

LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)  # the ellipses whose coverage is reported
NEAREST = 0.51  # of a period: a little over half, since 0.1 s lies midway between two frames at 25 Hz
# The yardstick's tuning: gravity is about 300 radii/s² for a tennis ball, and a blob's centre is good to a pixel.
_ACCELERATION_RADII_S2, _POSITION_PX = 300.0, 1.0


@dataclass(frozen=True)
class Reference:
    """Where an object really was, and what the pipeline said of it in that frame, if anything."""

    id: int
    pixel: complex
    position: Array | None
    report: TrackedObject | None
    scored: bool = True  # whether a forecast is owed from this frame


@dataclass(frozen=True)
class Miss:
    """One forecast, held against the truth."""

    horizon: float
    error_px: float
    report: TrackedObject
    forecast: complex
    truth: complex


class _Kalman:
    """Constant velocity, on x + iy. It is given the pipeline's own positions and first velocity."""

    def __init__(self, seconds: float, first: TrackedObject) -> None:
        self._seconds, self.place, self.velocity = seconds, complex(first.x, first.y), complex(first.vx, first.vy)
        self._cov = _POSITION_PX**2, 0.0, (abs(self.velocity) + 100 * first.radius) ** 2

    def update(self, seconds: float, found: TrackedObject) -> None:
        dt, self._seconds, (pp, pv, vv) = seconds - self._seconds, seconds, self._cov
        q = (_ACCELERATION_RADII_S2 * found.radius * dt) ** 2
        pp, pv, vv = pp + dt * (2 * pv + dt * (vv + q / 4)), pv + dt * (vv + q / 2), vv + q
        self.place += self.velocity * dt
        innovation, spread = complex(found.x, found.y) - self.place, pp + _POSITION_PX**2
        self.place, self.velocity = self.place + pp / spread * innovation, self.velocity + pv / spread * innovation
        self._cov = pp * (1 - pp / spread), pv * (1 - pp / spread), vv - pv * pv / spread


@dataclass
class _Waiting:
    seconds: float
    report: TrackedObject | None
    line: tuple[complex, complex]  # the Kalman filter's place and velocity
    due: deque[float]


@dataclass
class _History:
    kalman: _Kalman | None = None
    waiting: deque[_Waiting] = field(default_factory=deque)
    seconds: float = 0.0


class ForecastErrors:
    """Errors by horizon. It keeps a forecast only until its last horizon has passed."""

    def __init__(self, horizons: Sequence[float], stamp_offset: float) -> None:
        self._horizons, self._offset, self._made = horizons, stamp_offset, 0
        self._histories: dict[int, _History] = {}
        self._values: dict[tuple[float, str], array[float]] = defaultdict(lambda: array("f"))

    def forget(self) -> None:
        """Drop the forecasts that wait, after a jump in time."""
        self._histories.clear()

    def add(self, seconds: float, period: float, detections: Iterable[Reference]) -> list[Miss]:
        """Take one frame. A forecast is held against the frame nearest to each horizon, at that frame's own time."""
        misses, reach = [], self._horizons[-1] + period
        for detection in detections:
            history, report = self._histories.setdefault(detection.id, _History()), detection.report
            history.seconds = seconds
            for waiting in history.waiting:
                ahead = seconds - waiting.seconds
                while waiting.due and waiting.due[0] <= ahead + NEAREST * period:
                    horizon = waiting.due.popleft()
                    if horizon > ahead - NEAREST * period and (miss := self._hold(waiting, horizon, ahead, detection)):
                        misses.append(miss)
            while history.waiting and not history.waiting[0].due:
                history.waiting.popleft()
            if report and history.kalman:
                history.kalman.update(seconds, report)
            elif report:
                history.kalman = _Kalman(seconds, report)
            if detection.scored:
                line = (history.kalman.place, history.kalman.velocity) if history.kalman else (0j, 0j)
                history.waiting.append(_Waiting(seconds, report, line, deque(self._horizons)))
                self._made += 1
        self._histories = {key: h for key, h in self._histories.items() if seconds - h.seconds <= reach}
        return misses

    def _hold(self, waiting: _Waiting, horizon: float, ahead: float, later: Reference) -> Miss | None:
        report, values = waiting.report, self._values
        if report is None or not len(report.future.t):
            for name in ("px", "kalman", *(() if later.position is None else ("cm",))):
                values[horizon, name].append(math.inf)
            return None
        path, t = report.future, ahead + self._offset
        if t > path.t[-1] + 1e-3:  # the frame nearest to the last horizon may lie past the forecast's end
            return None
        after = min(int(path.t.searchsorted(t)), len(path.t) - 1)
        start = path.t[after - 1] if after else self._offset
        part = (t - start) / max(path.t[after] - start, 1e-9)
        pixel = complex(*path.pixels[after - 1]) if after else complex(report.x, report.y)
        pixel += part * (complex(*path.pixels[after]) - pixel)
        error = later.pixel - pixel
        xx, xy, yy = path.cov[nearest := after - 1 if after and part < 0.5 else after].tolist()
        spread = xx * yy - xy * xy
        distance = yy * error.real**2 - 2 * xy * error.real * error.imag + xx * error.imag**2
        values[horizon, "chi2"].append(distance / spread if spread > 0 else math.inf)
        values[horizon, "px"].append(abs(error))
        values[horizon, "kalman"].append(abs(waiting.line[0] + waiting.line[1] * ahead - later.pixel))
        if later.position is not None and (report.position is None or path.positions is None):
            values[horizon, "cm"].append(math.inf)
        elif later.position is not None and path.positions is not None and path.position_cov is not None:
            place = path.positions[after - 1] if after else report.position
            off = place + part * (path.positions[after] - place) - later.position
            values[horizon, "cm"].append(100 * math.hypot(*off))
            values[horizon, "inside"].append(in_90(off, path.position_cov[nearest]))
        return Miss(horizon, abs(error), report, pixel, later.pixel)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each horizon. A figure is None where there is no data, or too many forecasts were missing."""
        return [self._row(horizon) for horizon in self._horizons]

    def _row(self, horizon: float) -> dict[str, Any]:
        px, kalman, cm, chi2 = (np.asarray(self._values[horizon, name]) for name in ("px", "kalman", "cm", "chi2"))
        return {
            "horizon_s": horizon,
            "count": len(px),
            "checked": len(px) / self._made if self._made else None,
            "missing": int(np.isinf(px).sum()),
            "median_px": quantile(px, 0.5),
            "p90_px": quantile(px, 0.9),
            "kalman_px": quantile(kalman, 0.5),
            "median_cm": quantile(cm, 0.5),
            "space90": share(self._values[horizon, "inside"]),
            "coverage": {str(p): float(np.mean(chi2 <= -2 * math.log(1 - p))) for p in LEVELS if len(chi2)},
        }
