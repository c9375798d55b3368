"""Images and their forecasts in; future frames out."""

import os
from collections import deque

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image

from fastobj_predictor.frame import Frame
from fastobj_predictor.imagery.options import FutureOptions
from fastobj_predictor.imagery.painter import Painter
from fastobj_predictor.io.image_topic import ZeroStamps
from fastobj_predictor.io.wire import NS_PER_S, Header, read_header
from fastobj_predictor.msg import Predictions
from fastobj_predictor.result import Result
from fastobj_predictor.ros import messages, parameters
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.ros.image_input import ImageInput
from fastobj_predictor.ros.image_subscription import DEPTH_KEEPING
from fastobj_predictor.ros.matched import MatchedSubscription

NICENESS = 10  # where cores are few, perception goes first
MOST_WAITING = 16  # images; perception skips at most half as many in a row
STAND_IN_S = 0.25  # for this long, an earlier image's forecasts serve for one that perception skipped


class FutureFramesNode(Node):
    """Pairs each image with its predictions by their header's stamp, whichever comes first."""

    def __init__(self) -> None:
        super().__init__("future_frames_node")
        self._diagnostics = diagnostics = Diagnostics(self)
        self._images: deque[tuple[Header, Frame]] = deque()
        self._answers: deque[tuple[int, bytes]] = deque(maxlen=DEPTH_KEEPING)
        self._last: Result | None = None
        self._stamps = ZeroStamps()
        self._output = self.create_publisher(Image, "future_image", 10)
        with diagnostics.starting():
            self._options = parameters.declare(self, FutureOptions)
            self._painter = Painter()
            topics = [(self.resolve_topic_name("predictions"), Predictions)]
            self._predictions = MatchedSubscription(self, topics, self._on_predictions, DEPTH_KEEPING)
            self._input = ImageInput(self, diagnostics, self._on_frame)
        parameters.on_change(self, lambda: self._options, lambda new: setattr(self, "_options", new))
        diagnostics.counts.update(painted=0, unpaired=0)
        os.nice(NICENESS)
        self.get_logger().info(f"ready, on {self.resolve_topic_name('image')}")

    def _on_frame(self, header: Header, frame: Frame) -> None:
        self._images.append((header, frame))
        if len(self._images) > MOST_WAITING:
            self._images.popleft()
            self._diagnostics.counts["unpaired"] += 1
            topic = self._predictions.choice.topic
            self._diagnostics.warn("unpaired", f"images have no predictions on {topic}: is perception_node running?")
        self._pair()

    def _on_predictions(self, data: bytes | None) -> None:
        """Take all that wait, unread: behind a backlog they would always be older than the newest image."""
        unstamped = False
        while data:
            self._answers.append((stamp_ns := read_header(data).stamp_ns, data))
            unstamped, data = self._stamps.unstamped(stamp_ns), self._predictions.take()
        if unstamped:
            self._pair_newest()
        else:
            self._pair()

    def _pair_newest(self) -> None:
        """Without stamps, the newest answer is for the newest image. Nothing is kept, or one slip would last."""
        _, data = self._answers.pop()
        self._answers.clear()
        self._input.take_waiting()  # its image was sent before it
        if self._images:
            self._answer(*self._images.pop(), messages.result_from(deserialize_message(data, Predictions)))
        self._diagnostics.counts["unpaired"] += len(self._images)
        self._images.clear()

    def _pair(self) -> None:
        """Both topics keep their order, so whatever lies before a pair will never have a partner."""
        while True:
            stamps = [header.stamp_ns for header, _ in self._images]
            found = next((index for index, (stamp_ns, _) in enumerate(self._answers) if stamp_ns in stamps), None)
            if found is None:
                return
            *_, (_, data) = (self._answers.popleft() for _ in range(found + 1))
            result = messages.result_from(deserialize_message(data, Predictions))
            for _ in range(stamps.index(result.stamp_ns)):
                self._answer(*self._images.popleft(), self._last)
            self._last = result
            self._answer(*self._images.popleft(), result)

    def _answer(self, header: Header, frame: Frame, result: Result | None) -> None:
        if result is None or not 0 <= header.stamp_ns - result.stamp_ns <= STAND_IN_S * NS_PER_S:
            self._diagnostics.counts["unpaired"] += 1
            return
        painter, lookahead = self._painter, self._options.lookahead
        painter.see(Frame(frame.image, header.stamp_ns), result)
        if len(painter.predicted(lookahead)) < len(painter.predicted(0.0)):
            self._diagnostics.warn("horizon", "objects are left out: lookahead is beyond perception_node's horizon")
        if self._output.get_subscription_count():
            shown = Header(frame.stamp_ns + round(lookahead * NS_PER_S), header.frame_id)
            image = painter.future(lookahead, self._options.sharp, self._options.fade)
            self._output.publish(messages.image_message(shown, image))
            self._diagnostics.counts["painted"] += 1
