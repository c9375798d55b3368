"""What is expected of a sphere before it is fitted: its ellipse, by its place, and its shading, by the room's light."""

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.perception.detection import PLAIN_RESIDUAL, shading_of
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

OVERHEAD_LIGHT = (0.0, 0.0, -0.4, 0.0, 0.0)
COUNT = len(OVERHEAD_LIGHT)  # after the shading: how many detections it was learned from
PRIOR_DETECTIONS = 8.0  # what the overhead light counts for
LEAST_RATE = 0.04  # per detection
LEAST_SPREAD = 0.22  # light differs across a room by this share of how it differs between rooms


class Spheres:
    """The light is learned from the detections, since one whose dark side matches the wall cannot show its own."""

    def __init__(self, camera: Camera | None) -> None:
        self._light = np.array([*OVERHEAD_LIGHT, 0.0])
        self._pinhole = np.array([camera.fx, camera.fy, camera.cx, camera.cy] if camera else [1.0, 1.0, 0.0, 0.0])
        self._lens = camera.elongations if camera else (np.zeros(1), np.ones(1))

    def expect(self, streaks: Array) -> Array:
        """Give the streaks their outline and shading, in place."""
        _expect(streaks, self._light, self._pinhole, *self._lens)
        return streaks

    def learn(self, streaks: Array) -> None:
        """From fitted ones."""
        _learn(streaks, self._light)


@kernel
def _expect(streaks: Array, light: Array, pinhole: Array, distances: Array, elongations: Array) -> None:
    spread = max(np.sqrt(PRIOR_DETECTIONS / (PRIOR_DETECTIONS + light[COUNT])), LEAST_SPREAD)
    for i in range(len(streaks)):
        streak = streaks[i]
        streak.dome, streak.tilt_x, streak.tilt_y = light[0], light[1], light[2]
        streak.saddle_x, streak.saddle_diagonal, streak.shading_spread = light[3], light[4], spread
        dx, dy = (streak.x - pinhole[2]) / pinhole[0], (streak.y - pinhole[3]) / pinhole[1]
        distance = np.hypot(dx, dy)
        streak.radial_x, streak.radial_y = (dx / distance, dy / distance) if distance > 0 else (1.0, 0.0)
        streak.elongation = elongations[min(np.searchsorted(distances, distance), len(distances) - 1)]


@kernel
def _learn(streaks: Array, light: Array) -> None:
    for i in range(len(streaks)):
        if streaks[i].residual < PLAIN_RESIDUAL:
            light[COUNT] += 1
            for k, term in enumerate(shading_of(streaks[i])):
                light[k] += max(1 / (light[COUNT] + 1), LEAST_RATE) * (term - light[k])
