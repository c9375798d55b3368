"""The flights that each camera of a recording sees when it is tracked by itself."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.frames import Source
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.result import Status
from fastobj_predictor.rig.flight_calibration import Rays
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array

LONGEST_GAP = 3  # images without the object, across which its path is still interpolated
RIGID = 1e-3  # m and rad: a camera whose stated pose changes by more is not fixed to the first


class CameraFlights:
    """`pose` is the camera's stated one, in the first camera's frame."""

    def __init__(self, settings: Settings, camera: Camera, pose: Array, start_ns: int) -> None:
        self.camera, self.pose, self._start_ns = camera, pose, start_ns
        self._pipeline, self._images = Pipeline(settings, camera), 0
        self._rows: dict[int, list[tuple[float, ...]]] = defaultdict(list)  # image, time, x and y, by id

    def see(self, frame: Frame) -> None:
        result = self._pipeline.process(frame, may_keep=True)
        self._images += 1
        for found in result.objects if result.status is not Status.REPEATED else ():
            if found.seen:
                row_s = self._pipeline.settings.readout * (found.y / self.camera.height - 0.5)
                seconds = (frame.stamp_ns - self._start_ns) / 1e9 + row_s
                self._rows[found.id].append((self._images, seconds, found.x, found.y))

    def flights(self) -> list[Rays]:
        """Each run of images in which an object was seen."""
        flights = []
        for rows in map(np.array, self._rows.values()):
            steps = np.diff(rows[:, :2], axis=0)
            for run in np.split(rows, 1 + np.flatnonzero((steps[:, 0] > LONGEST_GAP) | (steps[:, 1] <= 0))):
                pixels = np.column_stack([self.camera.undistort(run[:, 2:]), np.ones(len(run))])
                flights.append(Rays(run[:, 1], pixels @ np.linalg.inv(self.camera.matrix).T))
        return flights


def watch(source: Source, settings: Settings) -> tuple[CameraFlights, dict[str, CameraFlights]]:
    """Of the first camera, and of the further ones by topic."""
    if not source.camera:
        raise InputError(f"{source.path}: the first camera needs a calibration, and no camera_info gives one")
    start_ns, sides = next(iter(source)).stamp_ns, {}
    first = CameraFlights(settings, source.camera, np.eye(4), start_ns)
    for frame in tqdm(source, source.path.name, source.count, unit="frame", disable=None):
        first.see(replace(frame, others=()))
        for side in frame.others:
            if side.name not in sides:
                sides[side.name] = CameraFlights(replace(settings, ignore_mask=""), side.camera, side.pose, start_ns)
            if np.abs(side.pose - sides[side.name].pose).max() > RIGID:
                raise InputError(f"{side.name} moves against the first camera: hold both still, or move them as one")
            sides[side.name].see(Frame(side.image, side.stamp_ns))
    if unseen := [topic for topic in source.further_topics if topic not in sides]:
        raise InputError(f"{unseen[0]} has no image from the time of the first camera's: do they share a clock?")
    return first, sides
