"""Another detector's `vision_msgs/Detection2DArray`, which Humble and Jazzy define alike, as `Frame.detections`."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.feed import SILENCE_NS, Feed, Warn
from fastobj_predictor.io.image_topic import Arrival
from fastobj_predictor.io.wire import Header
from fastobj_predictor.support.arrays import Array

if TYPE_CHECKING:
    from fastobj_predictor.perception.detection import Detection

DETECTIONS_TYPE = "vision_msgs/msg/Detection2DArray"
# For reading bags, since `rosbags` has no vision_msgs.
DEFINITIONS = {
    DETECTIONS_TYPE: "std_msgs/Header header\nDetection2D[] detections",
    "vision_msgs/msg/Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\n"
    "string id",
    "vision_msgs/msg/ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "vision_msgs/msg/ObjectHypothesis": "string class_id\nfloat64 score",
    "vision_msgs/msg/BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "vision_msgs/msg/Pose2D": "Point2D position\nfloat64 theta",
    "vision_msgs/msg/Point2D": "float64 x\nfloat64 y",
}
_SAME_NS = 1_000  # a stamp that has been through a double is this near its image's


class DetectionFeed(Feed):
    """A message goes with the image whose stamp it has."""

    def __init__(self, topic: str, warn: Warn, classes: Collection[str]) -> None:
        super().__init__(topic, warn)
        self._classes = classes

    def arrivals(self, header: Header, arrived_ns: int, message: Any) -> list[Arrival]:
        # Set early by the tolerance, it is not later than its image.
        return [Arrival(header, header.stamp_ns - _SAME_NS, partial(self._boxes, message))]

    def has_reached(self, stamp_ns: int) -> bool:
        return super().has_reached(stamp_ns - 2 * _SAME_NS)

    def is_due(self, stamp_ns: int) -> bool:
        return False  # a detector takes too long to block for

    def is_behind(self, stamp_ns: int) -> bool:
        """Whether the detector is at work, and has yet to reach an image."""
        if not self._stamps:
            return self._taken_ns is None or 0 <= stamp_ns - self._taken_ns < SILENCE_NS
        return 2 * _SAME_NS < stamp_ns - self._stamps[-1] < SILENCE_NS

    def detections_for(self, stamp_ns: int) -> list["Detection"]:
        """A box that makes no sense is left out, with a warning."""
        from fastobj_predictor.rig.outside import detection_from_box  # slow to import, and most bags need none

        found = []
        for arrival in self.take(stamp_ns - 2 * _SAME_NS - 1, stamp_ns):
            self.used += 1
            for box in arrival.image():
                try:
                    found.append(detection_from_box(*box))
                except InputError as error:
                    self.warn(error)
        return found

    def _boxes(self, message: Any) -> Array:
        """Rows of left, top, right, bottom and score. A score of 0, or none at all, was not stated."""
        rows = []
        for detection in message.detections:
            named = (result.hypothesis for result in detection.results)
            scores = [one.score for one in named if not self._classes or one.class_id in self._classes]
            if scores or not self._classes:
                box, at = detection.bbox, detection.bbox.center.position
                half_x, half_y, score = box.size_x / 2, box.size_y / 2, max(scores, default=0.0) or 1.0
                rows.append((at.x - half_x, at.y - half_y, at.x + half_x, at.y + half_y, score))
        return np.array(rows)
