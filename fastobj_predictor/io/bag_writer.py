"""Writes bags without ROS, with the definitions of their messages in them."""

import contextlib
import functools
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Final

import cv2
import numpy as np
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import ConnectionExtRosbag2, Nodetype

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.bag import type_store
from fastobj_predictor.io.calibration import info_fields
from fastobj_predictor.io.encodings import image_fields
from fastobj_predictor.io.output import replacing, replacing_folder
from fastobj_predictor.io.transforms import Pose

SUFFIXES = (".mcap", ".db3", ".bag", "")
_METADATA = "metadata.yaml"
_METADATA_VERSION: Final = 8  # the last whose QoS entries Humble can parse


def header(stamp_ns: int, frame_id: str) -> dict[str, Any]:
    """The values of a std_msgs/Header."""
    return {"stamp": dict(zip(("sec", "nanosec"), divmod(stamp_ns, 1_000_000_000))), "frame_id": frame_id}


def tf_message(stamp_ns: int, parent: str, child: str, pose: Pose) -> dict[str, Any]:
    """The values of a tf2_msgs/TFMessage with one transform."""
    transform = {"translation": dict(zip("xyz", pose)), "rotation": dict(zip("xyzw", pose[3:]))}
    return {"transforms": [{"header": header(stamp_ns, parent), "child_frame_id": child, "transform": transform}]}


class BagWriter:
    """Takes messages as nested dictionaries; a field that is left out is zero or empty."""

    def __init__(self, writer: Any, definitions: Mapping[str, str]) -> None:
        self._writer, self._ros1 = writer, isinstance(writer, rosbag1.Writer)
        self._types = type_store(self._ros1, definitions)
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, kind: str, recorded_ns: int, values: Mapping[str, Any]) -> None:
        """Add one message of a type such as `sensor_msgs/msg/Image`."""
        serialise = self._types.serialize_ros1 if self._ros1 else self._types.serialize_cdr
        self.write_bytes(topic, kind, recorded_ns, serialise(self._build((Nodetype.NAME, kind), values), kind))

    def write_bytes(self, topic: str, kind: str, recorded_ns: int, data: Any) -> None:
        """Add one message that is already serialised."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=self._types)
        self._writer.write(self._connections[topic], max(recorded_ns, 0), data)

    def _build(self, field: Any, value: Any) -> Any:
        shape, detail = field
        if shape == Nodetype.NAME:
            parts = self._types.fielddefs[detail][1]
            # ROS 1 spells CameraInfo's k, d and p in capitals.
            return self._types.types[detail](
                *(self._build(part, (value or {}).get(name.lower())) for name, part in parts)
            )
        if shape == Nodetype.BASE:
            return value if value is not None else "" if detail[0] == "string" else 0
        item, length = detail
        if item[0] == Nodetype.NAME:
            return [self._build(item, each) for each in value or ()]
        if value is None:
            value = np.zeros(length if shape == Nodetype.ARRAY else 0)
        return np.asarray(value, item[1][0]).ravel()


def _is_own(topics: Collection[tuple[str, str]], path: Path) -> bool:
    """Whether a ROS 2 bag holds only these topics, and was not recorded: a recorder notes each publisher's QoS."""
    try:
        with rosbag2.Reader(path) as reader:
            return bool(reader.connections) and all(
                (each.topic, each.msgtype) in topics and each.ext == ConnectionExtRosbag2("cdr", [])
                for each in reader.connections
            )
    except Exception:  # rosbags passes on the errors of struct, zstd, lz4 and SQLite
        return False


def _own_files(topics: Collection[tuple[str, str]], folder: Path) -> list[str]:
    if not _is_own(topics, folder):
        return []
    (listing,) = yaml.safe_load((folder / _METADATA).read_bytes()).values()
    parts = listing["relative_file_paths"]
    return [_METADATA, *parts] if all(_is_own(topics, folder / part) for part in parts) else []


@contextlib.contextmanager
def writing_bag(
    path: str | Path, definitions: Mapping[str, str] | None = None, topics: Collection[tuple[str, str]] = ()
) -> Iterator[BagWriter]:
    """Write a bare `.mcap` or `.db3`, a ROS 1 `.bag`, or with no suffix a ROS 2 folder of MCAP.

    `definitions` holds the .msg text of each type that is not a standard one. A bag that is already there is replaced
    only if it was written here with none but `topics`, each a name and a type.
    """
    suffix = Path(path).suffix
    if suffix not in SUFFIXES:
        raise InputError(f"cannot write {path}: a bag's name ends in .mcap, .db3 or .bag, or has no suffix")
    with (
        replacing(path, functools.partial(_is_own, topics))
        if suffix
        else replacing_folder(path, functools.partial(_own_files, topics), [_METADATA, f"{Path(path).name}.mcap"])
    ) as fresh:
        if suffix == ".bag":
            with rosbag1.Writer(fresh) as writer1:
                yield BagWriter(writer1, definitions or {})
            return
        folder = fresh.with_suffix("") if suffix else fresh
        storage = rosbag2.StoragePlugin.SQLITE3 if suffix == ".db3" else rosbag2.StoragePlugin.MCAP
        try:
            with rosbag2.Writer(folder, version=_METADATA_VERSION, storage_plugin=storage) as writer2:
                yield BagWriter(writer2, definitions or {})
        except sqlite3.OperationalError as error:
            raise InputError(f"cannot write {path}: {error}") from None
        if suffix:
            (folder / fresh.name).rename(fresh)


def check_new(path: str | Path) -> None:
    """Refuse to write a bag of images over anything."""
    if (Path(path).is_file() and Path(path).stat().st_size) or Path(path, _METADATA).exists():
        raise InputError(f"will not replace {path}: a bag of images needs a new name, or remove the old one yourself")


def write_frames(path: str | Path, frames: Iterable[Frame], camera: Camera | None = None, codec: str = "") -> None:
    """Record frames as a camera driver would, under /camera: raw, or compressed by the codec `jpeg` or `png`."""
    check_new(path)
    with writing_bag(path) as bag:
        for frame in frames:
            raw = image_fields(frame.image)
            sent = [("camera_info", "CameraInfo", info_fields(camera))] if camera else []
            if codec:
                label = f"{raw['encoding']}; {codec} compressed {raw['encoding']}"
                packed = {"format": label, "data": cv2.imencode(f".{codec}", frame.image)[1]}
                sent.append(("image/compressed", "CompressedImage", packed))
            else:
                sent.append(("image", "Image", raw | {"data": frame.image}))
            for topic, kind, values in sent:
                values["header"] = header(frame.stamp_ns, "camera")
                bag.write(f"/camera/{topic}", f"sensor_msgs/msg/{kind}", frame.stamp_ns, values)
