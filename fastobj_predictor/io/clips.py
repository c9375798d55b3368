"""Several short clips of one size, as arrays for programs or as images for people."""

import functools
import itertools
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.io import output
from fastobj_predictor.io.video import VideoWriter
from fastobj_predictor.support.arrays import Array, Image

FORMAT_VERSION = 1
SUFFIXES = (".npz", ".mp4", ".gif", ".png", "")
MARKER = "clips.txt"
FPS = 5.0  # slow enough to see each of a few frames
MOST_SHOWN = 16  # clips in an image or a video
GUTTER_LEVEL = 96
LEAST_SHOWN_PX = 128  # smaller frames are enlarged
MOST_GRID_WIDTH_PX = 65_535  # many viewers keep a side in 16 bits
MOST_GRID_PIXELS = 400_000_000
_ARRAYS: dict[str, list[tuple[str, ...]]] = {  # in each form of an .npz, beside `format_version` and `frames`
    "predict": [("positions",)],
    "inbetween": [(), ("probability", "ids", "ways", "positions")],
    "simulate paper": [("positions", "shutter")],
    "simulate inbetween": [("corners", "bounced")],
}
_NOTE = f"format_version {FORMAT_VERSION}: the images are named CLIP_FRAME.png\n"
_is_note = output.opens_with(r"format_version 1: the \w+ are named CLIP_FRAME.png\n\Z")


def check_output(path: Path, command: str) -> None:
    """Refuse an output of an unknown kind, or one that would lose something; call it before the work."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot write {path}: the name must end in {', '.join(SUFFIXES[:-1])}, or name a folder")
    if suffix:
        output.check_file(path, _is_archive_of(command) if suffix == ".npz" else output.signed_by(command))
    else:
        output.check_folder(path, functools.partial(_own_files, command), [MARKER])


def check_png(path: Path | None, command: str) -> None:
    """`check_output`, for an optional .png."""
    if path and path.suffix.lower() != ".png":
        raise InputError(f"cannot write {path}: the image's name must end in .png")
    if path:
        check_output(path, command)


def check_grid(path: Path, clips: int, frames: int, size: Sequence[int]) -> None:
    """Refuse a .png that would be too large for frames of this height and width; call it before they are made."""
    height, width = (side * _zoom(size[1]) + 2 for side in size[:2])
    most = min(MOST_GRID_WIDTH_PX // width, MOST_GRID_PIXELS // (min(clips, MOST_SHOWN) * height * width))
    if path.suffix.lower() == ".png" and frames > most:
        raise InputError(f"cannot write {path}: a row of this grid holds {most} frames, not {frames}; name a folder")


def _zoom(width: int) -> int:
    return max(LEAST_SHOWN_PX // width, 1)


def grid(cells: Image) -> Image:
    """One BGR image from RGB or grey cells (rows, columns, H, W, channels), with lines between them."""
    rows, columns, height, width = cells.shape[:4]
    zoom = _zoom(width)
    whole = np.full((rows, height * zoom + 2, columns, width * zoom + 2, 3), GUTTER_LEVEL, cells.dtype)
    for row, column in np.ndindex(rows, columns):
        whole[row, 1:-1, column, 1:-1] = cells[row, column, ..., ::-1].repeat(zoom, 0).repeat(zoom, 1)
    return whole.reshape(rows * whole.shape[1], -1, 3)


def write_png(path: Path, image: Image, command: str) -> None:
    """A BGR or mono image."""
    with output.signing(path, command) as temporary:
        temporary.write_bytes(cv2.imencode(".png", image)[1].tobytes())


def write_clips(path: Path, clips: Image, arrays: Mapping[str, Array], command: str) -> None:
    """`arrays` to an .npz. Else the RGB `clips` (clips, frames, H, W, channels): every frame into a folder, or the
    first clips as the rows of a .png, or playing side by side in an .mp4 or a .gif."""
    check_output(path, command)
    check_grid(path, len(clips), clips.shape[1], clips.shape[2:])
    suffix, shown = path.suffix.lower(), clips[:MOST_SHOWN]
    if suffix == ".npz":
        contents: dict[str, Any] = {"format_version": FORMAT_VERSION, **arrays}
        with output.replacing(path, _is_archive_of(command)) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, **contents)
    elif suffix == ".png":
        write_png(path, grid(shown), command)
    elif suffix:
        columns = len(shown) if len(shown) <= 5 else int(np.ceil(np.sqrt(len(shown))))
        shown = np.concatenate([shown, np.zeros((-len(shown) % columns, *shown.shape[1:]), np.uint8)])
        with VideoWriter(path, FPS, command=command) as video:
            for moment in shown.swapaxes(0, 1):
                video.write(grid(moment.reshape(-1, columns, *moment.shape[1:])))
    else:
        with output.replacing_folder(path, functools.partial(_own_files, command)) as folder:
            folder.mkdir()
            (folder / MARKER).write_text(_NOTE)
            for clip, frame in np.ndindex(*clips.shape[:2]):
                write_png(folder / f"{clip}_{frame}.png", clips[clip, frame, ..., ::-1], f"{command} {clip}_{frame}")


def _is_archive_of(command: str) -> output.IsOwn:
    """Each command's .npz is known by the arrays in it."""

    def is_own(path: Path) -> bool:
        try:
            with zipfile.ZipFile(path) as archive:
                names = {name.removesuffix(".npy") for name in archive.namelist()}
        except zipfile.BadZipFile:
            return False
        return any(names == {"format_version", "frames", *others} for others in _ARRAYS[command])

    return is_own


def _own_files(command: str, folder: Path) -> list[str]:
    """The note, and the images that are signed with their own names."""
    if not (folder / MARKER).is_file() or not _is_note(folder / MARKER):
        return []
    images = {file for file in folder.iterdir() if re.fullmatch(r"\d{1,9}_\d{1,9}\.png", file.name) and file.is_file()}
    if (folder / MARKER).read_text() == _NOTE:
        own = [file for file in images if output.signed_by(f"{command} {file.stem}")(file)]
    else:
        own = _unsigned_grid(folder, images)
    return [MARKER, *(file.name for file in own)] if own else []


def _unsigned_grid(folder: Path, images: set[Path]) -> list[Path]:
    """The first folders had no signatures: theirs are the whole rows from 0_0.png on, of its size and encoding."""

    def header(file: Path) -> bytes:
        with file.open("rb") as opened:
            return opened.read(33)  # to the end of IHDR

    def run(names: Iterable[str]) -> list[Path]:
        files = (folder / name for name in names)
        return list(itertools.takewhile(lambda f: f in images and header(f) == header(folder / "0_0.png"), files))

    clips = range(len(run(f"{clip}_0.png" for clip in itertools.count())))
    rows = [run(f"{clip}_{frame}.png" for frame in itertools.count()) for clip in clips]
    return list(itertools.chain(*rows)) if len(set(map(len, rows))) == 1 else []
