"""Several short clips of one size, as arrays for programs or as pictures for people."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fastobj_predictor.arrays import Array, Image
from fastobj_predictor.errors import InputError
from fastobj_predictor.io.output import replacing
from fastobj_predictor.io.video import VideoWriter

FORMAT_VERSION = 1
SUFFIXES = (".npz", ".mp4", ".gif", ".png", "")
MARKER = "clips.txt"  # tells a folder of clips, which may be replaced, from anybody else's
FPS = 5.0  # slow enough to see each of a few frames
MOST_SHOWN = 16  # clips in a picture or a video
GUTTER_LEVEL = 96
LEAST_SHOWN_PX = 128  # smaller frames are enlarged


def check_name(path: Path) -> None:
    """Refuse an output of an unknown kind; call it before the work."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot write {path}: the name must end in {', '.join(SUFFIXES[:-1])}, or name a folder")


def grid(cells: Image) -> Image:
    """One BGR picture from RGB or grey cells (rows, columns, H, W, channels), with lines between them."""
    zoom = max(LEAST_SHOWN_PX // cells.shape[3], 1)
    cells = np.broadcast_to(cells[..., ::-1], (*cells.shape[:4], 3)).repeat(zoom, 2).repeat(zoom, 3)
    cells = np.pad(cells, [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)], constant_values=GUTTER_LEVEL)
    return np.vstack([np.hstack(list(row)) for row in cells])


def write_png(path: Path, picture: Image) -> None:
    """A BGR or mono picture."""
    with replacing(path) as temporary:
        temporary.write_bytes(cv2.imencode(".png", picture)[1].tobytes())


def write_clips(path: Path, clips: Image, arrays: Mapping[str, Array]) -> None:
    """`arrays` to an .npz. Else the RGB `clips` (clips, frames, H, W, channels): every frame into a folder, or the
    first clips as the rows of a .png, or playing side by side in an .mp4 or a .gif."""
    check_name(path)
    suffix, shown = path.suffix.lower(), clips[:MOST_SHOWN]
    if suffix == ".npz":
        contents: dict[str, Any] = {"format_version": FORMAT_VERSION, **arrays}
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, **contents)
    elif suffix == ".png":
        write_png(path, grid(shown))
    elif suffix:
        columns = len(shown) if len(shown) <= 5 else int(np.ceil(np.sqrt(len(shown))))
        shown = np.concatenate([shown, np.zeros((-len(shown) % columns, *shown.shape[1:]), np.uint8)])
        with VideoWriter(path, FPS) as video:
            for moment in shown.swapaxes(0, 1):
                video.write(grid(moment.reshape(-1, columns, *moment.shape[1:])))
    else:
        with replacing(path, MARKER) as folder:
            folder.mkdir()
            (folder / MARKER).write_text(f"format_version {FORMAT_VERSION}: the pictures are named CLIP_FRAME.png\n")
            for clip, frame in np.ndindex(*clips.shape[:2]):
                write_png(folder / f"{clip}_{frame}.png", clips[clip, frame, ..., ::-1])
