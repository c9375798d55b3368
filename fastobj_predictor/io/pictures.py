"""A folder of pictures as a recording."""

import re
from collections.abc import Iterator
from pathlib import Path

from fastobj_predictor.arrays import Image
from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.encodings import Decoder
from fastobj_predictor.io.frames import Source, Unreadable

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


def natural_order(path: Path) -> list[int | str]:
    """A sort key under which 9.png comes before 10.png."""
    return [int(part) if i % 2 else part.casefold() for i, part in enumerate(re.split(r"(\d+)", path.stem))]


def read_picture(path: str | Path, decoder: Decoder | None = None) -> Image:
    """One picture file, upright, as 8-bit BGR or mono."""
    try:
        return (decoder or Decoder()).decompress(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


class PictureSource(Source):
    """The pictures of a folder in the natural order of their names, `fps` a second."""

    def __init__(self, path: Path, fps: float) -> None:
        # Hidden files include the ._ twins that macOS leaves beside every picture.
        files = (file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != ".")
        self._files = sorted(sorted(files), key=natural_order)
        if not self._files:
            raise InputError(f"{path}: this folder holds neither a bag nor pictures ({' '.join(SUFFIXES)})")
        self.path, self.fps, self.count = path, fps, len(self._files)
        self.names = [file.name for file in self._files]

    def _read(self) -> Iterator[Frame | Unreadable]:
        decoder = Decoder()
        for index, file in enumerate(self._files):
            stamp_ns = round(index * 1e9 / self.fps)
            try:
                yield Frame(read_picture(file, decoder), stamp_ns)
            except InputError as error:
                yield Unreadable(stamp_ns, str(error))
