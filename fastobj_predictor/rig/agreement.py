"""Whether a further camera's pose and clock agree with the first camera's."""

import statistics
from collections import deque
from collections.abc import Sequence

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.prediction import state as x
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.tracking.tracker import Tracker

IMAGES = 90  # in which both cameras saw objects: enough that a flight which only one of them sees is outvoted
MOST_MISS_PX, MOST_MISS_RADII = 1.5, 0.2  # a calibration's own error, and that of a ball's centre


class Agreement:
    """Holds its detections against the epipolar lines of the first camera's, whether or not they are paired."""

    def __init__(self) -> None:
        self._misses: deque[tuple[float, float]] = deque(maxlen=IMAGES)  # px, and the most that is usual
        self.miss_px = 0.0
        """The median, while it is too large; else 0."""

    def note(self, tracker: Tracker, detections: Sequence[Detection], now: float, camera: Camera, pose: Rigid) -> None:
        """Takes what `Tracker.see_from_aside` does, before that has moved the tracks."""
        tracks = [track for track in tracker.tracks if track.id and not track.misses]
        if not (tracks and detections):
            return
        fx, fy, cx, cy = tracker.lens[:4].tolist()
        rays = np.array([(one.centre_x, one.centre_y, 1.0) for one in detections]) @ np.linalg.inv(camera.matrix).T
        nearest = []
        for track in tracks:
            state, seen = track.estimate[x.MEAN], track.streak
            place = state[2] * np.array([(seen.centre_x - cx) / fx, (seen.centre_y - cy) / fy, 1.0])
            line = np.cross(pose.translation, place + state[x.VELOCITY : x.GRAVITY] * (now - track.seen_at))
            line = line @ pose.rotation
            misses = camera.fx * np.abs(rays @ line) / (np.hypot(*line[:2]) + 1e-12)
            nearest.append((float(misses.min()), detections[int(misses.argmin())].radius))
        miss, radius = min(nearest)
        self._misses.append((miss, max(MOST_MISS_PX, MOST_MISS_RADII * radius)))
        off = sum(miss > usual for miss, usual in self._misses) > IMAGES / 2
        self.miss_px = statistics.median(miss for miss, _ in self._misses) if off else 0.0
