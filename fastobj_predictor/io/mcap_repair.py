"""Shows an MCAP file that was cut short as a whole one, without changing or copying it."""

import io
import struct
from pathlib import Path
from typing import Any

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # opcode and length
_DATA_OPCODES = {0x01, 0x03, 0x04, 0x05, 0x06, 0x07, 0x09, 0x0C}  # all that may come before Data End
_FOOTER = _RECORD.pack(0x02, 20) + bytes(20) + _MAGIC  # it names no summary, so that a reader scans the records


def is_cut_short(path: Path) -> bool:
    """Whether a file begins as MCAP, but lacks the closing magic."""
    with path.open("rb") as file:
        begins = file.read(len(_MAGIC)) == _MAGIC
        file.seek(max(path.stat().st_size - len(_MAGIC), 0))
        return begins and file.read() != _MAGIC


class Repaired:
    """As much of a path as `rosbags` uses. It opens as the file's whole records, followed by a footer."""

    suffix = ".mcap"

    def __init__(self, path: Path) -> None:
        self._path, self.exists, self.is_dir = path, path.exists, path.is_dir

    def __str__(self) -> str:
        return str(self._path)

    def open(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(_View(self._path))


class _View(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._file, self._position, self._end = path.open("rb"), 0, len(_MAGIC)
        size = path.stat().st_size
        while self._end + _RECORD.size <= size:
            self._file.seek(self._end)
            opcode, length = _RECORD.unpack(self._file.read(_RECORD.size))
            if opcode not in _DATA_OPCODES or self._end + _RECORD.size + length > size:
                break
            self._end += _RECORD.size + length

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._end + len(_FOOTER))[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position < self._end:
            self._file.seek(self._position)
            data = self._file.read(min(len(buffer), self._end - self._position))
        else:
            data = _FOOTER[self._position - self._end :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()
