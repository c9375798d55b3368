"""An MCAP file that was cut short. `rosbags` refuses it for lack of a footer, so `mcap` reads it from the start."""

import contextlib
import itertools
from collections.abc import Collection, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from mcap.reader import NonSeekingReader
from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat

_MAGIC = b"\x89MCAP0\r\n"


def is_cut_short(path: Path) -> bool:
    """Whether a file begins as MCAP, but lacks the closing magic."""
    with path.open("rb") as file:
        begins = file.read(len(_MAGIC)) == _MAGIC
        file.seek(max(path.stat().st_size - len(_MAGIC), 0))
        return begins and file.read() != _MAGIC


class CutMcap:
    """Has the `connections` and `messages` of a `rosbags` reader."""

    def __init__(self, path: Path) -> None:
        self._path, found = path, {}
        # Whatever the bytes at the cut raise, they are the end. Later readings stop before them.
        with contextlib.suppress(Exception):
            for schema, channel, _ in self._in_file_order():
                if channel.topic not in found:
                    is_msg = schema and schema.encoding == "ros2msg"
                    text = MessageDefinition(MessageDefinitionFormat.MSG, schema.data.decode() if is_msg else "")
                    kind = schema.name if schema else ""
                    found[channel.topic] = SimpleNamespace(topic=channel.topic, msgtype=kind, msgdef=text, msgcount=0)
                found[channel.topic].msgcount += 1
        self.connections, self._whole = list(found.values()), sum(each.msgcount for each in found.values())

    def messages(self, connections: Collection[Any]) -> Iterator[tuple[Any, int, bytes]]:
        wanted = {connection.topic: connection for connection in connections}
        for _, channel, message in itertools.islice(self._in_file_order(), self._whole):
            if channel.topic in wanted:
                yield wanted[channel.topic], message.log_time, message.data

    def _in_file_order(self) -> Iterator[Any]:
        with self._path.open("rb") as file:
            yield from NonSeekingReader(file, validate_crcs=True).iter_messages(log_time_order=False)
