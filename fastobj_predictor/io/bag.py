"""The messages of a ROS 1 or ROS 2 bag, in any of the shapes in which recorders leave one."""

import contextlib
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.cut_mcap import CutMcap, is_cut_short
from fastobj_predictor.io.detection_feed import DEFINITIONS
from fastobj_predictor.io.image_folder import natural_order
from fastobj_predictor.io.image_topic import base_topic
from fastobj_predictor.support.log import log

_REPAIRS = {
    ".mcap": "mcap recover FILE.mcap -o mended.mcap",
    ".db3": "sqlite3 FILE.db3 .recover | sqlite3 mended.db3",
    ".bag": "rosbag reindex FILE.bag",
    ".zstd": "zstd -d FILE.zstd",
}
_TF = {"tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms"}  # rosbags lacks it for ROS 1
# By name, for bags from before Iron, which hold no definitions.
_VIDEO_TYPES = {
    "FFMPEGPacket": "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\nuint8 flags\n"
    "bool is_bigendian\nuint8[] data",
    "CompressedVideo": "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
}


def type_store(ros1: bool, definitions: Mapping[str, str]) -> Any:
    """The standard message types, and others from their .msg text."""
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    for kind, text in {**_TF, **definitions}.items():
        types.register(get_types_from_msg(text, kind))
    return types


class Bag:
    """An open bag: one file, a ROS 2 folder, or a folder of the parts of one recording."""

    def __init__(self, path: Path) -> None:
        self.path = path
        files = (
            sorted((p for p in path.iterdir() if p.suffix in _REPAIRS), key=natural_order) if path.is_dir() else [path]
        )
        self._suffixes = {file.suffix for file in files}
        self._ros1 = self._suffixes == {".bag"}
        self._types = type_store(self._ros1, {})
        self._parsers: dict[str, Callable[[bytes, str], Any]] = {}
        stack = contextlib.ExitStack()
        weakref.finalize(self, stack.close)
        with self._explaining_damage():
            self._readers: list[Any] = [stack.enter_context(reader) for reader in self._unopened(files)]
        connections = [connection for reader in self._readers for connection in reader.connections]
        self.types = {connection.topic: connection.msgtype for connection in connections}
        self.counts: Counter[str] = Counter()
        for connection in connections:
            self.counts[connection.topic] += connection.msgcount

    def _unopened(self, files: list[Path]) -> list[Any]:
        if self._ros1:
            return [rosbag1.Reader(file) for file in files]
        cut = [file for file in files if file.suffix == ".mcap" and is_cut_short(file)]
        if (self.path / "metadata.yaml").is_file() and not cut:
            return [rosbag2.Reader(self.path)]
        if ".zstd" in self._suffixes:
            raise InputError(
                f"{self.path}: name the bag's folder, with its metadata.yaml, or run `{_REPAIRS['.zstd']}`"
            )
        if len(self._suffixes) > 1:
            raise InputError(f"{self.path}: it holds bags of several kinds; name one of them")
        for file in files:
            if file in cut:
                log.warning("%s was cut short; reading what it holds", file)
            elif Path(f"{file}-wal").exists():
                log.warning("%s was not closed; for its last messages run `sqlite3 FILE.db3 .tables` first", file)
        # A recorder that loses power just after starting a new part leaves that part empty.
        parts = (file for file in files if file.stat().st_size)
        return [contextlib.nullcontext(CutMcap(file)) if file in cut else rosbag2.Reader(file) for file in parts]

    def topics(self, types: Collection[str]) -> list[str]:
        """The topics of some types that have messages."""
        return sorted(topic for topic, kind in self.types.items() if kind in types and self.counts[topic])

    def choose(self, wanted: str | None, types: Collection[str], what: str, flag: str) -> str:
        """The topic that the user named, or the only one of its kind."""
        topics = self.topics(types)
        if not topics:
            raise InputError(f"{self.path} has no {what} messages; its topics are: {', '.join(self.types) or 'none'}")
        if wanted is None and len(topics) > 1:
            raise InputError(f"{self.path} has several {what} topics; choose with {flag}: {', '.join(topics)}")
        names = {base_topic(topic).lstrip("/"): topic for topic in topics}
        names |= {topic.lstrip("/"): topic for topic in topics}
        if wanted is not None and wanted.lstrip("/") not in names:
            raise InputError(f"{self.path} has no {what} topic {wanted}; it has: {', '.join(topics)}")
        return topics[0] if wanted is None else names[wanted.lstrip("/")]

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Topic, time of recording in ns and message, as recorded. A message that cannot be parsed is None."""
        with self._explaining_damage():
            for reader in self._readers:
                connections = [connection for connection in reader.connections if connection.topic in topics]
                for connection, recorded_ns, data in reader.messages(connections) if connections else ():
                    if connection.topic not in self._parsers:
                        self._parsers[connection.topic] = self._parser(connection)
                    try:
                        message = self._parsers[connection.topic](data, connection.msgtype)
                    except Exception:  # the generated parsers raise whatever the bad bytes lead to
                        message = None
                    yield connection.topic, recorded_ns, message

    def _parser(self, connection: Any) -> Any:
        """Standard types are alike everywhere. Video packets have versions, and RealSense's Image has a field more."""
        kind, definition, types = connection.msgtype, connection.msgdef, self._types
        if kind in DEFINITIONS:
            if self._ros1:
                raise InputError(f"{self.path}: {connection.topic} has ROS 1's vision_msgs, which is not read")
            types = type_store(False, DEFINITIONS)
        usual = _VIDEO_TYPES.get(kind.rpartition("/")[2])
        if usual or (self._ros1 and kind == "sensor_msgs/msg/Image"):
            own = definition.data if definition.format == MessageDefinitionFormat.MSG else ""
            known = {name: types.fielddefs[name] for name in ("builtin_interfaces/msg/Time", "std_msgs/msg/Header")}
            if text := own or usual:
                types = get_typestore(Stores.EMPTY)
                types.register(get_types_from_msg(text, kind) | known)
        return types.deserialize_ros1 if self._ros1 else types.deserialize_cdr

    @contextlib.contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError):
            raise
        except Exception as error:  # rosbags passes on the errors of struct, zstd, lz4 and SQLite
            repairs = " or ".join(f"`{_REPAIRS[suffix]}`" for suffix in sorted(self._suffixes)) or "`ros2 bag reindex`"
            reason = " ".join(str(error).split()).rstrip(".") or type(error).__name__
            raise InputError(
                f"{self.path}: cannot read this bag ({reason}); if it was cut short, run {repairs}"
            ) from None
