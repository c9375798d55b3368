"""A tree of coordinate frames as tf2 keeps it, with no import from ROS."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.timing.clock import JUMP_S

Pose = Sequence[float]
"""X, Y, Z, QX, QY, QZ, QW of a child frame in its parent."""

JUMP_NS = round(JUMP_S * 1e9)
_KEPT = 2000  # samples of each link: two seconds at 1 kHz
REACH_NS = 100_000_000  # past a link's last sample, which is the period of the slowest usual odometry


def is_pose(pose: Pose) -> bool:
    """Whether it is seven finite numbers, with a quaternion that can be normalised."""
    return len(pose) == 7 and all(map(math.isfinite, pose)) and 1e-6 < math.hypot(*pose[3:]) < 1e6


def pose_of(transform: Any) -> Pose:
    """Of a geometry_msgs/Transform."""
    p, q = transform.translation, transform.rotation
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w


def pose_matrix(pose: Pose) -> Array:
    """The 4 x 4 transform from the child frame to its parent."""
    from scipy.spatial.transform import Rotation  # 0.2 s to import, which only those who use tf should pay

    if not is_pose(pose):
        raise InputError(f"a pose is X,Y,Z,QX,QY,QZ,QW with a quaternion that is not 0, not {list(pose)}")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(pose[3:]).as_matrix(), pose[:3]
    return matrix


def matrix_pose(matrix: Array) -> list[float]:
    """The inverse of `pose_matrix`."""
    from scipy.spatial.transform import Rotation

    return [*matrix[:3, 3].tolist(), *Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist()]


@dataclass
class _Link:
    parent: str
    child: str
    fixed: Array | None = None
    samples: list[tuple[int, Pose]] = field(default_factory=list)  # by stamp

    def at(self, time_ns: int, known_ns: int) -> Array:
        if self.fixed is not None:
            return self.fixed
        known = bisect.bisect_right(self.samples, known_ns, key=itemgetter(0))
        if not known or time_ns < self.samples[0][0]:
            raise self._outside("begins", self.samples[0][0] - min(time_ns, known_ns), "later")
        after = min(bisect.bisect_left(self.samples, time_ns, key=itemgetter(0)), known - 1)
        (start_ns, start), (end_ns, end) = self.samples[max(after - 1, 0)], self.samples[after]
        # What does not move may be repeated seldom, as by ROS 1's static_transform_publisher.
        if time_ns - end_ns > max(REACH_NS, 2 * (end_ns - start_ns) if start == end else 0):
            raise self._outside("was last given", time_ns - end_ns, "earlier")
        # Two samples much closer together than the time since say little about the velocity.
        while after > 1 and end_ns - start_ns < time_ns - end_ns and start != end:
            after -= 1
            start_ns, start = self.samples[after - 1]
        if start == end:
            return pose_matrix(end)
        return pose_matrix(_interpolated(start, end, (time_ns - start_ns) / (end_ns - start_ns)))

    def _outside(self, verb: str, gap_ns: int, side: str) -> InputError:
        return InputError(f"the transform from {self.child!r} to {self.parent!r} {verb} {gap_ns / 1e9:.3f} s {side}")


def _interpolated(start: Pose, end: Pose, share: float) -> Pose:
    """At constant linear and angular velocity, also beyond the end."""
    from scipy.spatial.transform import Rotation

    first, last = Rotation.from_quat(start[3:]), Rotation.from_quat(end[3:])
    rotation = first * Rotation.from_rotvec(share * (first.inv() * last).as_rotvec())
    return [*(a + share * (b - a) for a, b in zip(start[:3], end[:3])), *rotation.as_quat()]


class TransformTree:
    """Each frame has one parent. A leading slash of a name, which ROS 1 allowed, does not count."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, parent: str, child: str, pose: Pose, stamp_ns: int | None = None) -> None:
        """Without a stamp it holds at all times. As in tf2, one that is no transform is ignored."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if not (parent and child and parent != child and is_pose(pose)):
            return
        if stamp_ns is None:
            self._links[child] = _Link(parent, child, pose_matrix(pose))
            return
        link = self._links.get(child)
        if not link or not link.samples or link.parent != parent or stamp_ns < link.samples[-1][0] - JUMP_NS:
            link = self._links[child] = _Link(parent, child)
        at = bisect.bisect_left(link.samples, stamp_ns, key=itemgetter(0))
        if at == len(link.samples) or link.samples[at][0] != stamp_ns:
            link.samples.insert(at, (stamp_ns, tuple(pose)))
            del link.samples[:-_KEPT]

    def lookup(self, target: str, source: str, time_ns: int = 0, known_ns: int | None = None) -> Array:
        """The 4 x 4 transform from `source` to `target`, from samples stamped up to `known_ns`, by default all.

        It is interpolated, or carried on briefly past the last sample. Raises InputError if it is not known.
        """
        shared = self.common_ancestor(target, source)
        if shared is None:
            raise InputError(f"tf does not join {source!r} to {target!r}; its frames are: {', '.join(self.frames)}")

        def to_shared(start: str) -> Array:
            matrix, frames = np.eye(4), self._ancestry(start)
            for frame in frames[: frames.index(shared)]:
                matrix = self._links[frame].at(time_ns, 2**63 if known_ns is None else known_ns) @ matrix
            return matrix

        return np.linalg.inv(to_shared(target)) @ to_shared(source)

    def common_ancestor(self, first: str, second: str) -> str | None:
        """The nearest frame above both, if they are joined at all."""
        above = self._ancestry(second)
        return next((frame for frame in self._ancestry(first) if frame in above), None)

    @property
    def frames(self) -> list[str]:
        """The names of all frames."""
        return sorted({*self._links, *(link.parent for link in self._links.values())})

    def _ancestry(self, frame: str) -> list[str]:
        """From the frame itself to its root, or to where a faulty tree loops."""
        frames = [frame.lstrip("/")]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames
