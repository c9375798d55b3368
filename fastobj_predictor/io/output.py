"""Outputs that are either complete or absent, and that replace only what the same command wrote earlier.

An earlier output is known by its content: text by how it opens, and videos and images by a signature at their end.
"""

import contextlib
import errno
import os
import re
import tempfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import CARD, open_model
from fastobj_predictor.support.log import log

IsOwn = Callable[[Path], bool]
"""Whether a file is an earlier output."""
OwnFiles = Callable[[Path], Collection[str]]
"""The names of the files in a folder that make up an earlier output."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SCRATCH = ".fastobj-"
_OPENING_BYTES = 4096
_CLOSING_BYTES = {".png": 12, ".gif": 1}  # the end marker, before which a signature must go


def opens_with(pattern: str) -> IsOwn:
    """Knows a file whose first bytes match a regular expression."""

    def is_own(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern.encode(), file.read(_OPENING_BYTES)) is not None

    return is_own


_is_card = opens_with(r"format_version: 1\nkind: ")
_opens_as_venue = opens_with(r"format_version: [12]\ngravity: \[.*\]\ndrag: .*\nsize_bias: ")


def is_venue(path: Path) -> bool:
    """Knows a saved venue. The one that a model's card records is the model's, which a new one would damage."""
    folder, name = path.resolve().parent, path.resolve().name
    parts = open_model(folder).parts.values() if (folder / CARD).is_file() and _is_card(folder / CARD) else ()
    return _opens_as_venue(path) and not any(name in part.files for part in parts)


def _signature(suffix: str, command: str) -> bytes:
    """A block that readers skip. Unlike a tag, it does not pass into a copy that someone has cut or edited."""
    text = f"written by fastobj {command}".encode()
    chunk = b"fsOB" + text  # the cases mean ancillary, private, and unsafe to copy
    return {
        ".png": len(text).to_bytes(4, "big") + chunk + zlib.crc32(chunk).to_bytes(4, "big"),
        ".gif": bytes([0x21, 0xFE, len(text)]) + text + b"\0",  # a comment extension
        ".mp4": (8 + len(text)).to_bytes(4, "big") + b"free" + text,
        ".mkv": bytes([0xEC, 0x80 | len(text)]) + text,  # a Void element
    }[suffix.lower()]


def signed_by(command: str) -> IsOwn:
    """Knows a video or an image that `signing` wrote for this command."""

    def is_own(path: Path) -> bool:
        signature = _signature(path.suffix, command)
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - len(signature) - _CLOSING_BYTES.get(path.suffix.lower(), 0), 0))
            return file.read(len(signature)) == signature

    return is_own


def check_file(path: Path, is_own: IsOwn) -> None:
    """Refuse a path at which writing a file would lose something."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.exists() and not is_stream(path) and not (path.is_file() and (not path.stat().st_size or is_own(path))):
        raise _refusal(path)


def check_folder(path: Path, own_files: OwnFiles, names: Iterable[str] = ()) -> set[str]:
    """Refuse a folder unless it is empty or an earlier output, and has room for `names`. Return the files to go."""
    if not path.exists():
        return set()
    if not path.is_dir():
        raise InputError(f"cannot write {path}: this output is a folder, and that is a file")
    present = {file.name for file in path.iterdir() if not file.name.startswith(_SCRATCH)}
    own = {name for name in present.intersection(own_files(path)) if not (path / name).is_symlink()}
    if present and not own:
        raise _refusal(path)
    if taken := present.intersection(names) - own:
        raise _refusal(path / min(taken))
    return own


@contextlib.contextmanager
def replacing(path: str | Path, is_own: IsOwn) -> Iterator[Path]:
    """Yield an unused path with the same name, which takes the place of `path` if the block ends well."""
    path = Path(path)
    check_file(path, is_own)
    if is_stream(path):
        yield path
        return
    with _scratch(path) as fresh:
        yield fresh
        check_file(path, is_own)  # something may have been put there during the work
        fresh.replace(path.resolve())


@contextlib.contextmanager
def growing(path: Path, is_own: IsOwn) -> Iterator[Path]:
    """`replacing` for a live run, whose lines outlast a crash. Beside an earlier one they go to NAME.partial."""
    check_file(path, is_own)
    if is_stream(path):
        yield path
        return
    fresh = path.with_name(f"{path.name}.partial") if path.exists() else path
    if fresh.exists():
        raise InputError(f"will not replace {fresh}, which a live run left or is writing; move or remove it")
    if fresh != path:
        log.warning("%s stays until the end; meanwhile lines go to %s", path, fresh)
    fresh.parent.mkdir(parents=True, exist_ok=True)
    fresh.touch(exist_ok=False)
    try:
        yield fresh
    except BaseException:
        if not fresh.stat().st_size:
            fresh.unlink()
        raise
    if fresh != path:
        check_file(path, is_own)
        fresh.replace(path.resolve())


@contextlib.contextmanager
def signing(path: str | Path, command: str) -> Iterator[Path]:
    """`replacing`, for a .png, .gif, .mp4 or .mkv."""
    with replacing(path, signed_by(command)) as fresh:
        yield fresh
        if fresh.is_file():
            with fresh.open("r+b") as file:
                place = file.seek(-_CLOSING_BYTES.get(fresh.suffix.lower(), 0), os.SEEK_END)
                closing = file.read()
                file.seek(place)
                file.write(_signature(fresh.suffix, command) + closing)


@contextlib.contextmanager
def replacing_folder(path: str | Path, own_files: OwnFiles, names: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an unused path for a folder, whose files take the place of the earlier output's. All else there stays.

    `names` are those that the new files are known to have, so that a clash is found before the work.
    """
    path = Path(path)
    check_folder(path, own_files, names)
    with _scratch(path) as fresh:
        yield fresh
        target, written = path.resolve(), [file.name for file in fresh.iterdir()]
        earlier = check_folder(path, own_files, written)
        if not target.exists():
            fresh.rename(target)
            return
        for name in written:
            (fresh / name).replace(target / name)
        for name in earlier.difference(written):
            (target / name).unlink()


@contextlib.contextmanager
def _scratch(path: Path) -> Iterator[Path]:
    """An unused path on the same file system. A folder may be a mount point, so its own is inside it."""
    target = path.resolve()
    home = target if target.is_dir() else target.parent
    try:
        home.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=home)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}: {home}") from None
    with scratch as folder:
        try:
            yield Path(folder, path.name if path.name not in ("", "..") else target.name)
        except OSError as error:
            if error.errno in _NO_ROOM and error.filename is None:  # a failed write does not say to which file
                error.filename = str(path)
            raise


def is_stream(path: Path) -> bool:
    """/dev/null and pipes are written to, never replaced."""
    return path.is_char_device() or path.is_fifo()


def _refusal(path: Path) -> InputError:
    return InputError(
        f"will not replace {path}: by its content it is not an earlier output of this command; "
        "choose another name, or remove it yourself"
    )
