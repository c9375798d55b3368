"""Results that can be read while they are written, and that outlast a crash: a live run cannot be repeated."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from fastobj_predictor.errors import InputError
from fastobj_predictor.io import tracks
from fastobj_predictor.io.output import check_file
from fastobj_predictor.log import log


@contextlib.contextmanager
def open_live_tracks(path: Path | None, frame_id: str, metric: Callable[[], bool]) -> Iterator[tracks.Write]:
    """As `open_tracks`, but each line is flushed. Beside an earlier output they grow in NAME.partial, until the end."""
    if path is None:
        yield lambda index, result: (tracks._lines(sys.stdout)(index, result), sys.stdout.flush())
        return
    table, stream = path.suffix.lower() == ".csv", path.is_char_device() or path.is_fifo()
    if not (table or stream or path.suffix.lower() in (".jsonl", ".json", ".ndjson")):
        with tracks.open_tracks(path, frame_id, metric) as write:
            yield write
        return
    is_own, writer = (tracks._is_table, tracks._rows) if table else (tracks._is_lines, tracks._lines)
    check_file(path, is_own)
    growing = path.with_name(f"{path.name}.partial") if path.is_file() else path
    if growing != path and growing.exists():
        raise InputError(f"will not replace {growing}, which a live run left or is writing; move or remove it")
    if growing != path:
        log.warning("%s stays until the end; meanwhile lines go to %s", path, growing)
    growing.parent.mkdir(parents=True, exist_ok=True)
    with growing.open("w" if stream else "x", 1, "utf-8", newline="") as file:
        try:
            yield writer(file)
        except BaseException:
            if not stream and not file.tell():
                growing.unlink()
            raise
    if growing != path:
        check_file(path, is_own)
        growing.replace(path.resolve())
