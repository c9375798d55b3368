"""Outputs that are either complete or absent."""

import contextlib
import errno
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fastobj_predictor.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextlib.contextmanager
def replacing(path: str | Path, marker: str | None = None) -> Iterator[Path]:
    """Yield an unused path with the same name, which takes the place of `path` if the block ends well.

    To write a folder, name as `marker` a file that every folder of its kind holds: any other folder that has
    something in it is somebody's work, and is refused.
    """
    path = Path(path)
    if path.is_char_device() or path.is_fifo():  # /dev/null and pipes are written to, never replaced
        yield path
        return
    if marker is None and path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if marker and path.exists() and (path.is_file() or (any(path.iterdir()) and not (path / marker).exists())):
        raise InputError(f"will not replace {path}: it is not an earlier output, having no {marker}")
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".fastobj-", dir=target.parent)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}: {target.parent}") from None
    with scratch as folder:
        fresh = Path(folder, path.name if path.name not in ("", "..") else target.name)
        try:
            yield fresh
        except OSError as error:
            if error.errno in _NO_ROOM and error.filename is None:  # a failed write does not say to which file
                error.filename = str(path)
            raise
        if fresh.is_dir() and target.is_dir():
            target.rename(fresh.with_name(f"{fresh.name}.old"))
        fresh.replace(target)
