"""A camera that plays a video, a folder of images, a bag or the simulator."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.calibration import read_calibration
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.source import open_source
from fastobj_predictor.io.wire import NS_PER_S, Header
from fastobj_predictor.ros import messages, parameters
from fastobj_predictor.ros.diagnostics import steady_timer
from fastobj_predictor.ros.options import PlayerOptions, SensorOptions
from fastobj_predictor.ros.sensor_output import SensorOutput
from fastobj_predictor.timing.clock import JUMP_S

FRAME_ID = "camera_optical"  # for footage that names none; REP 103 has this ending for z ahead
NAP_S = 0.05  # the longest that services and Ctrl-C are kept waiting
SETTLE_S = 0.5  # for a new subscriber to match this camera's reliability, and for the last frames to be handled
CATCH_UP = 0.5  # after a stall, frames follow at this share of their interval: a burst would only be skipped
LONGEST_GAP_S = 5.0  # a longer gap between stamps is a jump of the recorder's clock, and is not waited out


class _Simulator(Source):
    def __init__(self, options: PlayerOptions) -> None:
        from fastobj_predictor.simulation.scene import Scene, SceneSpec  # slow to import, and a recording needs none

        self._scene = Scene(SceneSpec(options.width, options.height, options.fps, options.objects, seed=options.seed))
        self._posed = bool(options.tf_parent)
        self.fps, self.info = options.fps, messages.info_message(Header(0, ""), self._scene.camera)

    def _read(self) -> Iterator[Frame]:
        return (frame for frame, _ in self._scene.frames(posed=self._posed))


class CameraPlayer(Node):
    """Publishes at the pace of the footage's stamps, and exits at its end."""

    def __init__(self) -> None:
        super().__init__("camera_player")
        self._options = options = parameters.declare(self, PlayerOptions)
        sensors = parameters.declare(self, SensorOptions)
        if options.source:
            self._source = open_source(
                options.source,
                [options.topic, *sensors.further],
                rectified=options.rectified,
                world_frame=options.tf_parent,
                depth_topic=sensors.depth_topic,
            )
        elif sensors.further or sensors.depth_topic:
            raise InputError("further_topics and depth_topic need a bag as the source")
        else:
            self._source = _Simulator(options)
        topic = self._source.topic or options.source
        # Calibrations are relayed unread, as a driver's are.
        self._info = read_calibration(options.camera_info, topic=topic)[0] if options.camera_info else None
        self._usual_ns = round(NS_PER_S / self._source.fps)
        reliability = ReliabilityPolicy.RELIABLE if options.reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=10, reliability=reliability)
        self._images = self.create_publisher(Image, "image", qos)
        self._sensors = SensorOutput(self, sensors, list(self._source.further_topics), qos)
        self._infos = self.create_publisher(CameraInfo, "camera_info", 10)
        self._ticks = self.create_publisher(Clock, "/clock", 10) if options.recorded_time else None
        self._poses: Any = None
        if options.tf_parent or sensors.further:
            from tf2_ros import TransformBroadcaster

            self._poses = TransformBroadcaster(self)
        self._steps = self._play()
        steady_timer(self, 0.0, lambda: next(self._steps))

    def _play(self) -> Iterator[None]:
        """The whole performance. Each yield gives the executor a turn."""
        options, played = self._options, 0
        frames = self._timed_frames()
        first = next(frames)  # a damaged recording is refused before anyone is waited for
        while self._images.get_subscription_count() < options.subscribers:
            yield from _until(time.monotonic() + NAP_S)
        yield from _until(time.monotonic() + SETTLE_S)
        due = sent = time.monotonic()
        stamp_ns = self.get_clock().now().nanoseconds
        for frame, gap_ns in itertools.chain([first], frames):
            stamp_ns = frame.stamp_ns if options.recorded_time else stamp_ns + gap_ns
            header = Header(stamp_ns, options.frame_id or frame.frame_id or FRAME_ID)
            image = messages.image_message(header, frame.image)
            wait_s = (gap_ns if gap_ns > 0 else self._usual_ns) / NS_PER_S / options.speed
            due += wait_s
            yield from _until(max(due, sent + CATCH_UP * wait_s))
            sent, played = time.monotonic(), played + 1
            if self._ticks:
                self._ticks.publish(Clock(clock=image.header.stamp))
            self._sensors.publish(frame, header, self._poses, options.tf_parent)
            if frame.pose is not None:
                self._poses.sendTransform(messages.transform_message(header, options.tf_parent, frame.pose))
            if info := self._info or self._source.info:
                self._infos.publish(messages.relayed_info_message(header, info))
            self._images.publish(image)
        yield from _until(time.monotonic() + SETTLE_S)
        self.get_logger().info(f"played {played} frames")
        raise SystemExit

    def _timed_frames(self) -> Iterator[tuple[Frame, int]]:
        """Each frame, and its stamp less the last. Across a jump or a loop, a usual interval."""
        usual_ns = self._usual_ns
        for _ in itertools.count() if self._options.loop else range(1):
            last_ns = None
            for frame in itertools.islice(self._source, self._options.frames or None):
                gap_ns, last_ns = usual_ns if last_ns is None else frame.stamp_ns - last_ns, frame.stamp_ns
                steady = -JUMP_S * NS_PER_S < gap_ns <= max(LONGEST_GAP_S * NS_PER_S, 2 * usual_ns)
                yield frame, gap_ns if steady else usual_ns


def _until(moment: float) -> Iterator[None]:
    yield
    while (left := moment - time.monotonic()) > NAP_S:
        time.sleep(NAP_S)
        yield
    time.sleep(max(left, 0.0))
