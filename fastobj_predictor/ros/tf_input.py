"""A node's tf2 transforms, at the times of its images."""

import contextlib
import functools
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.time import Time

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.io.transforms import JUMP_NS, pose_matrix, pose_of
from fastobj_predictor.io.wire import NS_PER_S, Header
from fastobj_predictor.ros.diagnostics import Diagnostics, steady_timer
from fastobj_predictor.ros.matched import take_waiting
from fastobj_predictor.ros.messages import transform_message
from fastobj_predictor.support.arrays import Array

PATIENCE_S = 0.1  # a moving frame's transform comes after the image; later than this, the forecast is stale anyway
RETRY_S = 0.004
MOST_WAITING = 1000  # messages on /tf: those of a full queue of images, from a quick arm


class _Request(NamedTuple):
    source: Header
    callback: Callable[[Array | None], None]
    deadline: float
    also: Sequence[Header]


class TfInput:
    """Answers the requests for each target frame in their order. It never blocks, and never guesses a transform."""

    def __init__(self, node: Node, diagnostics: Diagnostics) -> None:
        try:
            import tf2_ros
        except ImportError as error:
            raise InputError(
                f"world_frame, target_frame and object_frames need tf2_ros, which cannot be imported: {error}"
            ) from None
        pose_matrix((0, 0, 0, 0, 0, 0, 1))  # imports SciPy now, and not while the first image waits
        self._diagnostics, self._stamp_ns = diagnostics, 0
        self._buffer, self._unknown = tf2_ros.Buffer(), tf2_ros.TransformException
        self._listener = tf2_ros.TransformListener(self._buffer, node, qos=QoSProfile(depth=MOST_WAITING))
        self._broadcaster = functools.cache(lambda: tf2_ros.TransformBroadcaster(node))
        self._waiting: dict[str, deque[_Request]] = defaultdict(deque)  # by target
        self._retry = steady_timer(node, RETRY_S, self._flush)

    def request(
        self, target: str, source: Header, callback: Callable[[Array | None], None], also: Sequence[Header] = ()
    ) -> None:
        """`callback` gets the 4 x 4 transform at the source's stamp once it is known, or None if it does not come.

        The transforms of `also` are waited for too, but only while they are seen to be on their way.
        """
        # After a bag loops, tf2 refuses the new transforms as too old. Humble's buffer never clears itself, and
        # later ones only under /clock. Static transforms stay.
        if source.stamp_ns < self._stamp_ns - JUMP_NS:
            self._buffer.clear()
        self._stamp_ns = source.stamp_ns
        self._waiting[target].append(_Request(source, callback, time.monotonic() + PATIENCE_S, also))
        self._answer(target)
        if self._waiting[target]:
            self._retry.reset()

    def lookup(self, target: str, source: Header) -> Array:
        """The 4 x 4 transform at the source's stamp. Raises InputError if it is not known by now."""
        if target == source.frame_id:
            return np.eye(4)
        try:
            return pose_matrix(pose_of(self._find(target, source).transform))
        except (self._unknown, InputError) as error:
            raise InputError(f"no transform from {source.frame_id!r} to {target!r}: {error}") from None

    def send(self, parent: str, stamp_ns: int, poses: Mapping[str, Array]) -> None:
        """Publish frames, by their 4 x 4 poses in a parent."""
        links = [transform_message(Header(stamp_ns, child), parent, pose) for child, pose in poses.items()]
        self._broadcaster().sendTransform(links)

    def _find(self, target: str, source: Header) -> Any:
        stamp = Time(nanoseconds=max(source.stamp_ns, 0))
        return self._buffer.lookup_transform_core(target.lstrip("/"), source.frame_id.lstrip("/"), stamp)

    def _is_coming(self, target: str, source: Header) -> bool:
        try:
            latest_ns = stamp_ns(self._find(target, Header(0, source.frame_id)).header.stamp)  # 0 if it is static
        except self._unknown:
            return False
        return latest_ns > 0 and 0 < source.stamp_ns - latest_ns < PATIENCE_S * NS_PER_S

    def _catch_up(self, target: str, sources: Sequence[Header]) -> None:
        """Take transforms until these are known. The executor takes one for each image, and they come faster."""
        for source in sources:
            for _ in range(MOST_WAITING):
                with contextlib.suppress(self._unknown):
                    self._find(target, source)
                    break
                if not (message := take_waiting(self._listener.tf_sub)):
                    return
                self._listener.callback(message)

    def _flush(self) -> None:
        for target in list(self._waiting):
            self._answer(target)
        if not any(self._waiting.values()):
            self._retry.cancel()

    def _answer(self, target: str) -> None:
        waiting = self._waiting[target]
        while waiting:
            request, transform = waiting[0], None
            self._catch_up(target, [request.source, *request.also])
            patient = time.monotonic() < request.deadline
            if patient and any(self._is_coming(target, source) for source in request.also):
                return
            try:
                transform = self.lookup(target, request.source)
            except InputError as error:
                if patient:
                    return
                self._diagnostics.counts["untransformed"] += 1
                self._diagnostics.error(f"tf {target}", str(error))
            waiting.popleft().callback(transform)
