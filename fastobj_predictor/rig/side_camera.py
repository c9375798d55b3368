"""A further camera: it finds streaks as the first one does, and leaves the tracking to that."""

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.perception.detector import Detector
from fastobj_predictor.stabilization.optics import Optics
from fastobj_predictor.stabilization.stabilizer import Stabilizer
from fastobj_predictor.support.arrays import Image

UNPAIRED_IMAGES = 90  # in a row, in which both cameras saw objects; a flight or two that only one sees is usual


class SideCamera:
    """Starts afresh by itself after a cut."""

    def __init__(self, camera: Camera, detector: Detector, image: Image) -> None:
        self.camera, self._detector, self._unpaired = camera, detector, 0
        self._background, self._stabilizer = Background(image), Stabilizer()

    def detect(self, image: Image) -> list[Detection]:
        """In the ideal pinhole of the camera as it stands now."""
        background, stabilizer = self._background, self._stabilizer
        view = background.subtract(stabilizer.stabilize(image, background))
        if background.cut or stabilizer.lost:
            self._background, self._stabilizer = Background(image), Stabilizer()
            return []
        detections = self._detector(view, background.mask)[0]
        background.learn(view)
        anchor = None if stabilizer.view is None else np.linalg.inv(stabilizer.view)
        return Optics(self.camera, anchor).carry([one for one in detections if one.logit > 0], stabilized=True)

    def disagrees(self, paired: bool | None) -> bool:
        """Note whether an image's detections paired with any track; None if either camera saw nothing."""
        self._unpaired = self._unpaired if paired is None else 0 if paired else self._unpaired + 1
        return self._unpaired > UNPAIRED_IMAGES
