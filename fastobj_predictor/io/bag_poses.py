"""A camera's poses in a world frame, from a bag's /tf and /tf_static."""

import copy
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

    def __init__(self, bag: Bag, image_topic: str, frame_id: str, world_frame: str, stamp_offset: float) -> None:
        """Raises InputError if the bag never joins the images' frame, `frame_id`, to `world_frame`."""
        self._bag, self._world_frame, self._offset_ns = bag, world_frame, round(stamp_offset * 1e9)
        self._topics = tf_topics(bag, image_topic)
        if not self._topics:
            raise InputError(f"{bag.path} has no /tf or /tf_static, which world_frame needs: record them too")
        self._static = static_tree(bag, self._topics)
        self._moving = [topic for topic in self._topics if not topic.endswith("static")]
        self._tree, transforms = copy.deepcopy(self._static), bag.messages(self._moving)
        while self._tree.common_ancestor(world_frame, frame_id) is None:
            if not (recorded := next(transforms, None)):
                raise InputError(
                    f"{bag.path}: tf does not join the images' frame {frame_id!r} to world_frame {world_frame!r}; "
                    f"its frames are: {', '.join(self._tree.frames) or 'none'}"
                )
            _add(self._tree, recorded[0], recorded[2])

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

    def pose(self, frame_id: str, image_ns: int) -> Array:
        """From the frame of the image last read to the world, at mid-exposure. Raises InputError if it is unknown."""
        return self._tree.lookup(self._world_frame, frame_id, image_ns + self._offset_ns, image_ns + LATER_NS)
