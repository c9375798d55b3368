"""Cameras' poses, from a bag's /tf and /tf_static."""

import copy
import functools
import posixpath
from collections import deque
from collections.abc import Collection, Iterator
from typing import Any

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.bag import Bag
from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.io.transforms import TransformTree, pose_of
from fastobj_predictor.support.arrays import Array

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
LATER_NS = 20_000_000  # after an image's stamp: a robot would not wait for a later pose
_LATENCY_NS = 250_000_000  # by which a transform may be recorded after the image that it places
_MOST_HELD = 128  # messages, whatever their times of recording


def tf_topics(bag: Bag, beside: str) -> list[str]:
    """Those in the namespaces of another topic, since several robots may use the same frame names; or else all."""
    topics = [topic for topic in bag.topics(TF_TYPES) if posixpath.basename(topic) in ("tf", "tf_static")]
    return [topic for topic in topics if beside.startswith(topic.rpartition("tf")[0])] or topics


def static_tree(bag: Bag, topics: Collection[str]) -> TransformTree:
    """Each static transform as it was first given. A recorder may find them well after the first image."""
    tree = TransformTree()
    for topic, _, message in reversed(list(bag.messages([topic for topic in topics if topic.endswith("static")]))):
        _add(tree, topic, message)
    return tree


def _add(tree: TransformTree, topic: str, message: Any) -> None:
    for link in message.transforms if message else ():
        time_ns = None if topic.endswith("static") else stamp_ns(link.header.stamp)
        tree.add(link.header.frame_id, link.child_frame_id, pose_of(link.transform), time_ns)


class BagPoses:
    """Reads a bag with the transforms a little ahead of the other messages."""

    def __init__(self, bag: Bag, image_topic: str, stamp_offset: float) -> None:
        self._bag, self._offset_ns = bag, round(stamp_offset * 1e9)
        self._topics = tf_topics(bag, image_topic)
        self._tree = TransformTree()
        self._moving = [topic for topic in self._topics if not topic.endswith("static")]

    @functools.cached_property
    def _static(self) -> TransformTree:
        return static_tree(self._bag, self._topics)

    def require(self, world_frame: str, frame_id: str) -> None:
        """Raise InputError if the bag never joins the images' frame, `frame_id`, to `world_frame`."""
        if not self._topics:
            raise InputError(f"{self._bag.path} has no /tf or /tf_static, which world_frame needs: record them too")
        if (tree := self._joining(world_frame, frame_id)).common_ancestor(world_frame, frame_id) is None:
            raise InputError(
                f"{self._bag.path}: tf does not join the images' frame {frame_id!r} to world_frame {world_frame!r}; "
                f"its frames are: {', '.join(tree.frames) or 'none'}"
            )

    def why_apart(self, target: str, source: str) -> str:
        """Empty if the bag ever joins two frames."""
        if (tree := self._joining(target, source)).common_ancestor(target, source) is not None:
            return ""
        return f"tf does not join {source!r} to {target!r}; its frames are: {', '.join(tree.frames) or 'none'}"

    def _joining(self, target: str, source: str) -> TransformTree:
        """The tree as of when it first joins two frames, or else at the bag's end."""
        tree, transforms = copy.deepcopy(self._static), self._bag.messages(self._moving)
        while tree.common_ancestor(target, source) is None and (recorded := next(transforms, None)):
            _add(tree, recorded[0], recorded[2])
        return tree

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """As `Bag.messages`."""
        self._tree, most_held = copy.deepcopy(self._static), _MOST_HELD if self._moving else 1
        held: deque[tuple[str, int, Any]] = deque()
        for topic, recorded_ns, message in self._bag.messages([*topics, *self._topics]):
            while held and (len(held) >= most_held or held[0][1] + _LATENCY_NS < recorded_ns):
                yield held.popleft()
            if topic in self._topics:
                _add(self._tree, topic, message)
            else:
                held.append((topic, recorded_ns, message))
        yield from held

    def lookup(self, target: str, source: str, image_ns: int) -> Array:
        """At mid-exposure of an image that was just read. Raises InputError if it is unknown."""
        return self._tree.lookup(target, source, image_ns + self._offset_ns, image_ns + LATER_NS)
