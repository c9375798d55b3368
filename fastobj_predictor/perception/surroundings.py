"""What is around a streak, which its crop does not show: a body, a crowd, what casts it, the scenery's own motion."""

import numpy as np

from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.detection import Detection, axis_of
from fastobj_predictor.perception.mask import EXPLAINED, STRENGTH
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

RING_POINTS, RING_RADII, RING_PX = 24, 1.7, 3.0
BUSY_STRENGTH = 4
COMPANION_RADII = 14.0  # about as far as a shadow or a reflection is from its object


@kernel
def describe(view: View, mask: Array, streaks: Array, crowding: float) -> None:
    """Fill in those fields of the streaks."""
    (down, across, _), (_, rows, columns) = view.flow.shape, view.small.shape
    for i in range(len(streaks)):
        streak = streaks[i]
        row = min(max(int(streak.y / view.factor * down / rows), 0), down - 1)
        column = min(max(int(streak.x / view.factor * across / columns), 0), across - 1)
        streak.flow_x, streak.flow_y = view.factor * view.flow[row, column, 0], view.factor * view.flow[row, column, 1]
        streak.crowding, streak.surrounded, streak.companion = crowding, surrounded(mask, view.factor, streak), 0.0
        for j in range(len(streaks)):
            other = streaks[j]
            apart = np.hypot(other.x - streak.x, other.y - streak.y) / (COMPANION_RADII * other.radius)
            unlike = np.log(other.radius / streak.radius) ** 2
            stronger = other.explained / (other.explained + streak.explained + 1e-9) * (i != j)
            streak.companion = max(streak.companion, stronger * np.exp(-apart * apart - unlike))


@kernel
def surrounded(mask: Array, factor: int, streak: Detection) -> float:
    """The share of a ring around a streak that is neither background nor another object."""
    (ex, ey, length), reach, busy = axis_of(streak), RING_RADII * streak.radius + RING_PX, 0
    for step in range(RING_POINTS):
        cos, sin = np.cos(step * 2 * np.pi / RING_POINTS), np.sin(step * 2 * np.pi / RING_POINTS)
        u, v = (length + reach) * cos, reach * np.sign(sin) * np.sqrt(abs(sin))
        x, y = int((streak.x + u * ex - v * ey) / factor), int((streak.y + u * ey + v * ex) / factor)
        if 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1]:
            busy += BUSY_STRENGTH <= mask[y, x] & (STRENGTH | EXPLAINED) < EXPLAINED
    return busy / RING_POINTS
