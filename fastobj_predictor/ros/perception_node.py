"""Images in; objects, forecasts and intercepts out."""

import contextlib
import pkgutil
import statistics
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Path
from rclpy.exceptions import ParameterException
from rclpy.node import Node, PublisherEventCallbacks  # its home module differs between distributions
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.imagery import overlay
from fastobj_predictor.io import wire
from fastobj_predictor.io.auxiliary import LEVEL_FRAME
from fastobj_predictor.io.camera_info import Calibration
from fastobj_predictor.io.feed import Rig
from fastobj_predictor.msg import Intercepts, Predictions, TrackedObjects
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.result import Result, Status
from fastobj_predictor.ros import messages, parameters
from fastobj_predictor.ros.calibration_input import CalibrationInput
from fastobj_predictor.ros.diagnostics import Diagnostics
from fastobj_predictor.ros.image_input import SILENCE_S, ImageInput
from fastobj_predictor.ros.markers import NO_METRES, markers_message
from fastobj_predictor.ros.object_outputs import ObjectFrames, detections_message
from fastobj_predictor.ros.options import AuxiliaryOptions, OutputOptions, SensorOptions
from fastobj_predictor.ros.sensor_input import SensorInput
from fastobj_predictor.ros.services import offer_services
from fastobj_predictor.ros.tf_input import TfInput
from fastobj_predictor.settings import Settings
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.support.arrays import Array

# Topic: type, and how many messages are kept for a slow subscriber. All are reliable by default.
OUTPUTS = {
    "predictions": (Predictions, 10),
    "intercepts": (Intercepts, 10),
    "objects": (TrackedObjects, 10),
    "intercept_point": (PointStamped, 10),
    "point": (PointStamped, 10),
    "path": (Path, 10),
    "markers": (MarkerArray, 2),
    "debug_image": (Image, 2),
}
if find_spec("vision_msgs"):
    OUTPUTS["detections_3d"] = pkgutil.resolve_name("vision_msgs.msg:Detection3DArray"), 10
LATENCIES_KEPT = 100
ALL_DROPPED = 5  # images in a row: more than a few stragglers


class PerceptionNode(Node):
    """A thin caller of the pipeline, which is compiled and warm before the first subscription is made."""

    @staticmethod
    def prepare() -> None:
        """Compile before the process has a node, while Ctrl-C can end it at once and leave nothing behind."""
        with contextlib.suppress(InputError):  # a damaged default model is reported if the node's pipeline needs it
            Pipeline()

    def __init__(self) -> None:
        super().__init__("perception_node")
        self._diagnostics = diagnostics = Diagnostics(self)
        self._latencies_ms: deque[float] = deque(maxlen=LATENCIES_KEPT)
        self._objects = self._dropped = 0  # in the last image; images in a row
        self._answered_at, self._frame_id = 0.0, ""
        self._tf: TfInput | None = None
        with diagnostics.starting():
            self._outputs = {topic: self._advertise(topic) for topic in OUTPUTS}
            outputs = parameters.declare(self, OutputOptions)
            self._target_frame = outputs.target_frame
            self._object_frames = ObjectFrames(outputs.object_frames) if outputs.object_frames else None
            sensors = parameters.declare(self, SensorOptions)
            self._auxiliary = auxiliary = parameters.declare(self, AuxiliaryOptions)
            # A stereo pair needs none, nor does an IMU in the camera's own frame.
            if (sensors.further or auxiliary.imu_topic) and find_spec("tf2_ros"):
                self._tf = TfInput(self, diagnostics)
            self._pipeline = pipeline = Pipeline(self._with_tf(parameters.declare(self, Settings)))
            self._calibration = Calibration()
            self._infos = CalibrationInput(self, diagnostics, "camera_info", self._calibration)
            self._input = ImageInput(self, diagnostics, self._on_frame)
            self._sensors = SensorInput(self, diagnostics, sensors, auxiliary, self._input.options)
        parameters.on_change(
            self, lambda: pipeline.settings, lambda new: pipeline.configure(self._with_tf(new), pipeline.camera)
        )
        offer_services(self, pipeline, diagnostics)
        diagnostics.counts.update(dict.fromkeys((status.value for status in Status), 0))
        diagnostics.checks.append(self._check)
        self.get_logger().info(f"ready, on {self.resolve_topic_name('image')}")

    def _advertise(self, topic: str) -> Any:
        quiet = PublisherEventCallbacks(use_default_callbacks=False)  # each would lengthen every wait of the executor
        (kind, depth), overrides = OUTPUTS[topic], QoSOverridingOptions.with_default_policies()
        try:
            return self.create_publisher(kind, topic, depth, event_callbacks=quiet, qos_overriding_options=overrides)
        except (RuntimeError, ValueError, AssertionError, ParameterException) as error:
            raise InputError(f"qos_overrides of {topic}: {error}") from None

    def _with_tf(self, settings: Settings) -> Settings:
        """Listen to tf from when it is first needed, since each of its messages costs time."""
        placed = settings.world_frame and not self._auxiliary.imu_topic
        if not self._tf and (placed or self._target_frame or self._object_frames):
            self._tf = TfInput(self, self._diagnostics)
        return self._auxiliary.levelled(settings, f"{self.get_namespace()}/{LEVEL_FRAME}".lstrip("/"))

    def _on_frame(self, header: wire.Header, frame: Frame) -> None:
        skipped_ns = self._input.skipped_ns

        def detected() -> None:
            with self._input.surviving():
                self._place(header, frame, skipped_ns)

        self._sensors.when_detected(frame.stamp_ns, detected)

    def _place(self, header: wire.Header, frame: Frame, skipped_ns: int | None) -> None:
        world_frame = "" if self._auxiliary.imu_topic else self._pipeline.settings.world_frame
        further = [self._exposed(each) for each in self._sensors.gather(frame.stamp_ns)]
        if not self._tf or not (world_frame or self._sensors.pairing.cameras):
            self._track(header, frame, skipped_ns)
            return

        def posed(pose: Array | None) -> None:
            current = world_frame and world_frame == self._pipeline.settings.world_frame  # it may be set meanwhile
            with self._input.surviving():
                self._track(header, replace(frame, pose=pose if current else None), skipped_ns)

        self._tf.request(world_frame or header.frame_id, self._exposed(header), posed, further)

    def _exposed(self, header: wire.Header) -> wire.Header:
        """At mid-exposure. An image without a stamp gets the latest transform, as 0 means to tf2."""
        offset_ns = round(self._pipeline.settings.stamp_offset * wire.NS_PER_S)
        return wire.Header(header.stamp_ns and header.stamp_ns + offset_ns, header.frame_id)

    def _lookup(self, target: str, source: str, stamp_ns: int) -> Array:
        if not self._tf:
            raise InputError("tf2_ros is not installed")
        return self._tf.lookup(target, self._exposed(wire.Header(stamp_ns, source)))

    def _paired(self, frame: Frame, skipped_ns: int | None) -> Frame:
        pairing, settings = self._sensors.pairing, self._pipeline.settings
        if skipped_ns is not None:
            pairing.skip(skipped_ns)
        placing = settings.world_frame, self._lookup, settings.stamp_offset
        frame = pairing.complete(frame, Rig(frame.frame_id, self._calibration.info, settings.rectified, *placing))
        if self._tf and pairing.imu and frame.pose is not None:  # as a leaf, which cannot upset a robot's own tree
            self._tf.send(frame.frame_id, frame.stamp_ns, {settings.world_frame: np.linalg.inv(frame.pose)})
        return frame

    def _track(self, header: wire.Header, frame: Frame, skipped_ns: int | None) -> None:
        pipeline = self._pipeline
        if frame.frame_id != self._frame_id:  # another camera's objects are not this one's
            self._frame_id = frame.frame_id
            pipeline.reset()
        if not pipeline.camera:  # the first image may have overtaken it
            self._infos.take_waiting()
        camera = self._infos.camera_for(frame, pipeline.settings.rectified, self._input.cameras)
        if camera != pipeline.camera:
            pipeline.configure(pipeline.settings, camera)
        if self._sensors.pairing.feeds:
            frame = self._paired(frame, skipped_ns)
        try:
            result = pipeline.process(frame, may_keep=True)
        except InputError:
            raise
        except Exception:
            pipeline.reset()  # or whatever state caused it would fail every later frame too
            raise
        if result.status is not Status.DROPPED:
            self._answer(header, frame, result)
        self._record(result)

    def _answer(self, image_header: wire.Header, frame: Frame, result: Result) -> None:
        """The most urgent first."""
        pipeline, metric, world_frame = self._pipeline, self._pipeline.metric, self._pipeline.settings.world_frame
        header = wire.Header(image_header.stamp_ns, world_frame or image_header.frame_id)
        self._publish("predictions", lambda: wire.pack_predictions(header, result, metric))
        if self._tf and self._target_frame not in ("", header.frame_id):
            self._tf.request(self._target_frame, header, partial(self._aim_in_target_frame, header, result, metric))
        else:
            self._aim(header, result, metric)
        self._publish("objects", lambda: wire.pack_objects(header, result, metric))
        if self._tf and self._object_frames and (poses := self._object_frames.poses(result)):
            self._tf.send(header.frame_id, result.stamp_ns, poses)
        if "detections_3d" in OUTPUTS:
            focal = pipeline.camera.fx if pipeline.camera else 1.0
            self._publish("detections_3d", lambda: detections_message(header, result, self._pose(frame), focal))
        radius_m, z_up = pipeline.radius_m if metric else 0.0, bool(world_frame)
        self._publish(
            "markers",
            lambda: markers_message(header, result, pipeline.surfaces(), radius_m, z_up, self._cameras(frame)),
        )
        self._publish(
            "debug_image",
            lambda: messages.image_message(image_header, overlay.draw(frame.image, result, pipeline.surfaces())),
        )

    def _pose(self, frame: Frame) -> Array:
        """Of the first camera in the results' frame. While tf is briefly silent, that is the pipeline's last."""
        pose, held = np.eye(4), self._pipeline.to_world
        if held:
            pose[:3, :3], pose[:3, 3] = held.rotation, held.translation
        return pose if frame.pose is None else frame.pose

    def _cameras(self, frame: Frame) -> dict[str, tuple[Camera, Array]]:
        first, placed = self._pipeline.camera, "pose" not in self._pipeline.warnings
        cameras = {frame.frame_id: (first, self._pose(frame))} if first and placed else {}
        return cameras | {side.name: (side.camera, side.pose) for side in frame.others}

    def _aim_in_target_frame(self, header: wire.Header, result: Result, metric: bool, transform: Array | None) -> None:
        if transform is not None:
            moved = Rigid(transform[:3, :3], transform[:3, 3]).apply(result)
            self._aim(wire.Header(header.stamp_ns, self._target_frame), moved, metric)

    def _aim(self, header: wire.Header, result: Result, metric: bool) -> None:
        self._publish("intercepts", lambda: wire.pack_intercepts(header, result, metric))
        self._publish("intercept_point", lambda: messages.intercept_point_message(header, result))
        self._publish("point", lambda: messages.point_message(header, result))
        self._publish("path", lambda: messages.path_message(header, result))

    def _publish(self, topic: str, build: Callable[[], Any]) -> None:
        """A message is only built for a subscriber."""
        publisher = self._outputs[topic]
        if publisher.get_subscription_count() and (message := build()) is not None:
            publisher.publish(message)

    def _record(self, result: Result) -> None:
        diagnostics = self._diagnostics
        diagnostics.counts[result.status.value] += 1
        self._dropped = self._dropped + 1 if result.status is Status.DROPPED else 0
        if self._dropped:
            say = diagnostics.error if self._dropped >= ALL_DROPPED else diagnostics.warn
            say("dropped", "dropping images that are stamped at or before the last one")
            return
        if result.status is Status.OVERLOADED:
            diagnostics.warn("overloaded", "overloaded: more is moving than can be examined, so objects may be missing")
        self._latencies_ms.append(result.latency_ms)
        self._objects, self._answered_at = len(result.objects), time.monotonic()

    def _check(self) -> dict[str, object]:
        pipeline, answering = self._pipeline, time.monotonic() - self._answered_at < SILENCE_S
        explained = pipeline.camera and pipeline.warnings.keys() & {"pose", "size"}
        ranging = self._sensors.pairing.cameras or self._sensors.pairing.depth
        wants_metres = pipeline.settings.radius_m or pipeline.settings.world_frame or ranging
        # Not with each image, since the first may overtake its camera_info.
        if answering and not pipeline.metric and not explained:
            if pipeline.settings.plane:
                self._diagnostics.warn("metres", f"plane is set, but there are no intercepts, as there are {NO_METRES}")
            elif not pipeline.camera and wants_metres:
                self._diagnostics.warn("metres", "metres need a calibrated camera: publish camera_info")
        for kind, text in pipeline.warnings.items():
            self._diagnostics.warn(kind, text)
        latency = f"{statistics.median(self._latencies_ms):.2f}" if self._latencies_ms else "unknown"
        return {"metric": pipeline.metric, "objects": self._objects if answering else 0, "latency_ms": latency}
