"""A further camera: it finds streaks as the first one does, and leaves the tracking to that."""

from fastobj_predictor.camera import Camera
from fastobj_predictor.perception.background import Background
from fastobj_predictor.perception.detection import Detection
from fastobj_predictor.perception.detector import Detector
from fastobj_predictor.rig.agreement import Agreement
from fastobj_predictor.stabilization.optics import Optics
from fastobj_predictor.stabilization.stabilizer import Stabilizer
from fastobj_predictor.support.arrays import Image


class SideCamera:
    """Starts afresh by itself after a cut."""

    def __init__(self, camera: Camera, detector: Detector, image: Image) -> None:
        self.camera, self._detector, self.agreement = camera, detector, Agreement()
        self._background, self._stabilizer = Background(image), Stabilizer()

    def detect(self, image: Image) -> list[Detection]:
        """In the ideal pinhole of the camera as it stands now."""
        background = self._background
        view = background.subtract(image, self._stabilizer.register)
        if background.cut:
            self._background, self._stabilizer = Background(image), Stabilizer()
            return []
        detections = self._detector(view, background)[0]
        background.learn(view)
        return Optics(self.camera).carry([one for one in detections if one.logit > 0], stabilized=True)
