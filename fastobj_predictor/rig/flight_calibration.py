"""A second camera's pose and time offset, from flights that both cameras saw.

At one instant the two rays to an object lie in a plane with the baseline. That fixes the turn, the baseline's direction
and the offset, but not the baseline's length, which stays as it was stated.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array

LEAST_FLIGHTS, LEAST_POINTS = 3, 8  # and in each of them
OFFSETS_S = np.linspace(-0.12, 0.12, 7)  # from which the fit is started
# How far a stated turn or direction (rad) and a clock (s) may be off. It decides only what the flights leave open.
PRIOR_STD = 0.1
SCALES_PX = (30.0, 5.0, 1.0)  # of the robust loss, narrowed in turn
AGREED_PX = 2.0  # the median miss of two cameras that see one flight
MOST_FOLDS = 10


class Rays(NamedTuple):
    """One object in consecutive images of one camera."""

    times: Array  # (N,) s
    rays: Array  # (N, 3) at unit depth


class Refined(NamedTuple):
    """Standard deviations are the jackknife's, over flights, since the errors within one are alike."""

    pose: Array  # 4 x 4, from the second camera's optical frame to the first's
    time_offset: float  # seconds to add to its stamps
    flights: int
    before_px: float  # the median distance of its detections from their epipolar lines
    after_px: float
    turn: float  # rad, from the stated pose
    turn_std: float
    move: float  # m
    move_std: float
    time_std: float  # s


class _Pair(NamedTuple):
    first: CubicSpline
    second: Rays


def refine(firsts: Sequence[Rays], seconds: Sequence[Rays], stated: Array, focal: float) -> Refined:
    """`focal` is the second camera's, in pixels. Raises InputError if the flights do not agree on an answer."""
    if not stated[:3, 3].any():
        raise InputError("its stated pose is at the first camera's very place: state the distance between them")
    fit = _Fit([CubicSpline(*one) for one in firsts if len(one.times) >= LEAST_POINTS], seconds, stated, focal)
    starts = (fit.from_start(np.append(np.zeros(5), offset)) for offset in sorted(OFFSETS_S, key=abs))
    change, pairs = max(starts, key=lambda found: fit.support(*found))
    if len(pairs) < LEAST_FLIGHTS:
        raise InputError(
            f"only {len(pairs)} flights agree between the two cameras, and {LEAST_FLIGHTS} are needed: record more "
            "throws that both see, and check that the stated pose is within 10 degrees and the clocks within 0.1 s"
        )
    folds = min(len(pairs), MOST_FOLDS)
    rest = ([pair for index, pair in enumerate(pairs) if index % folds != fold] for fold in range(folds))
    stds = np.sqrt(folds - 1) * np.std([fit.solve(change, others, SCALES_PX[-1]) for others in rest], 0)
    before, after = (float(np.median(np.abs(fit.misses(one, pairs)))) for one in (np.zeros(6), change))
    turn, turn_std = (math.hypot(*one[:3]) for one in (change, stds))
    move, move_std = (math.hypot(*one[3:5]) * math.hypot(*stated[:3, 3]) for one in (change, stds))
    return Refined(
        fit.pose(change), change.item(5), len(pairs), before, after, turn, turn_std, move, move_std, stds.item(5)
    )


class _Fit:
    """A change is six numbers: a turn of the camera, a turn of the baseline across itself, and the time offset."""

    def __init__(self, firsts: list[CubicSpline], seconds: Sequence[Rays], stated: Array, focal: float) -> None:
        self._firsts, self._seconds, self._stated, self._focal = firsts, seconds, stated, focal
        self._across = np.linalg.svd(stated[None, :3, 3])[2][1:]

    def pose(self, change: Array) -> Array:
        pose, (turn, swing) = np.eye(4), Rotation.from_rotvec([change[:3], change[3:5] @ self._across]).as_matrix()
        pose[:3, :3], pose[:3, 3] = self._stated[:3, :3] @ turn, swing @ self._stated[:3, 3]
        return pose

    def misses(self, change: Array, pairs: Sequence[_Pair]) -> Array:
        """Sampson's distances, in pixels."""
        pose = self.pose(change)
        first = np.concatenate(
            [one.first(np.clip(one.second.times + change[5], *one.first.x[[0, -1]])) for one in pairs]
        )
        second = np.concatenate([one.second.rays for one in pairs])
        in_first, in_second = (
            np.cross(pose[:3, 3], second @ pose[:3, :3].T),
            np.cross(first, pose[:3, 3]) @ pose[:3, :3],
        )
        lengths = np.sqrt((in_first[:, :2] ** 2 + in_second[:, :2] ** 2).sum(1))
        return np.asarray(self._focal * (first * in_first).sum(1) / lengths)

    def solve(self, change: Array, pairs: Sequence[_Pair], scale_px: float) -> Array:
        def residuals(trial: Array) -> Array:
            return np.append(self.misses(trial, pairs), trial / PRIOR_STD)

        return np.asarray(least_squares(residuals, change, loss="cauchy", f_scale=scale_px, max_nfev=25).x)

    def from_start(self, change: Array) -> tuple[Array, list[_Pair]]:
        """Pair and fit in turn. Returns the change, and the flights that agree with it."""
        for scale_px, most_px in (*((scale, np.inf) for scale in SCALES_PX), (SCALES_PX[-1], AGREED_PX)):
            if pairs := self._pair(change, most_px):
                change = self.solve(change, pairs, scale_px)
        return change, self._pair(change, AGREED_PX)

    def support(self, change: Array, pairs: Sequence[_Pair]) -> float:
        """About how many detections are within a pixel."""
        return float(np.sum(1 / (1 + self.misses(change, pairs) ** 2))) if pairs else 0.0

    def _pair(self, change: Array, most_px: float) -> list[_Pair]:
        """Each of the second camera's flights with the first's that it misses least, while both are seen."""
        pairs = []
        for times, rays in self._seconds:
            shared = ((one, (one.x[0] < times + change[5]) & (times + change[5] < one.x[-1])) for one in self._firsts)
            trials = [_Pair(one, Rays(times[at], rays[at])) for one, at in shared if at.sum() >= LEAST_POINTS]
            misses = [np.median(np.abs(self.misses(change, [pair]))) for pair in trials]
            if trials and min(misses) < most_px:
                pairs.append(trials[int(np.argmin(misses))])
        return pairs
