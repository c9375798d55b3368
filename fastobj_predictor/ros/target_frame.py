"""Results in another tf2 frame, by the transform at the image's stamp."""

import time
from collections import deque
from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from rclpy.time import Time

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.wire import Header
from fastobj_predictor.result import Result
from fastobj_predictor.ros.diagnostics import Diagnostics, steady_timer
from fastobj_predictor.stabilization.rigid import Rigid

PATIENCE_S = 0.1  # a moving frame's transform comes after the image; later than this, the forecast is stale anyway
RETRY_S = 0.004
JUMP_NS = 1_000_000_000  # back in time, at which tf2 itself forgets its transforms from Jazzy on


class TargetFrame:
    """Hands `callback` each result once its transform is known. It never blocks, and never guesses one."""

    def __init__(
        self, node: Node, diagnostics: Diagnostics, frame: str, callback: Callable[[Header, Result, bool], None]
    ) -> None:
        try:
            import tf2_ros
        except ImportError as error:
            raise InputError(f"target_frame needs tf2_ros, which cannot be imported: {error}") from None
        self._diagnostics, self._frame, self._callback = diagnostics, frame, callback
        self._buffer, self._unknown = tf2_ros.Buffer(), tf2_ros.TransformException
        self._listener = tf2_ros.TransformListener(self._buffer, node)
        self._waiting: deque[tuple[float, Header, Result, bool]] = deque()
        self._stamp_ns = 0
        self._retry = steady_timer(node, RETRY_S, self._flush)

    def submit(self, header: Header, result: Result, metric: bool) -> None:
        # After a bag loops, tf2 refuses the new transforms as too old. Humble's buffer never clears itself, and
        # later ones only under /clock. Static transforms stay.
        if header.stamp_ns < self._stamp_ns - JUMP_NS:
            self._buffer.clear()
        self._stamp_ns = header.stamp_ns
        self._waiting.append((time.monotonic() + PATIENCE_S, header, result, metric))
        self._flush()

    def _flush(self) -> None:
        while self._waiting:
            deadline, header, result, metric = self._waiting[0]
            try:
                rigid = self._lookup(header)
            except self._unknown as error:
                if time.monotonic() < deadline:
                    self._retry.reset()
                    return
                self._diagnostics.counts["untransformed"] += 1
                self._diagnostics.error("tf", f"no transform from {header.frame_id!r} to {self._frame!r}: {error}")
            else:
                self._callback(Header(header.stamp_ns, self._frame), rigid.apply(result), metric)
            self._waiting.popleft()
        self._retry.cancel()

    def _lookup(self, header: Header) -> Rigid:
        stamp = Time(nanoseconds=max(header.stamp_ns, 0))
        transform = self._buffer.lookup_transform_core(self._frame, header.frame_id, stamp).transform
        q, p = transform.rotation, transform.translation
        return Rigid.from_quaternion(np.array([q.x, q.y, q.z, q.w]), np.array([p.x, p.y, p.z]))
