"""A folder of images as a recording."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.encodings import Decoder
from fastobj_predictor.io.frames import DEFAULT_FPS, Source, Unreadable
from fastobj_predictor.io.name_stamps import name_pattern, stamps_in
from fastobj_predictor.io.text import naming
from fastobj_predictor.support.arrays import Image
from fastobj_predictor.support.log import log

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_MOST_STRAYS = 0.1  # of a folder's images: a preview or a mask among those that are named by time


def natural_order(path: Path) -> list[int | str]:
    """A sort key under which 9.png comes before 10.png."""
    return [int(part) if i % 2 else part.casefold() for i, part in enumerate(re.split(r"(\d+)", path.stem))]


def read_image(path: str | Path, decoder: Decoder | None = None) -> Image:
    """One image file, upright, as 8-bit BGR or mono."""
    with naming(path):
        return (decoder or Decoder()).decompress(Path(path).read_bytes())


class ImageSource(Source):
    """The images of a folder at the times in their names, or in natural order. `fps` overrides either's clock."""

    def __init__(self, path: Path, fps: float | None) -> None:
        # Hidden files include the ._ twins that macOS leaves beside every image.
        files = (file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != ".")
        self._files = sorted(sorted(files), key=natural_order)
        if not self._files:
            raise InputError(f"{path}: this folder holds neither a bag nor images ({' '.join(SUFFIXES)})")
        stamps = self._order_by_time(path)
        self.path, self.fps, self.count = path, fps or DEFAULT_FPS, len(self._files)
        self.names = [file.name for file in self._files]
        self._stamps = stamps if stamps and not fps else [round(n * 1e9 / self.fps) for n in range(self.count)]
        if stamps and not fps:
            self.fps = 1e9 * (len(stamps) - 1) / (stamps[-1] - stamps[0])
            log.warning("%s: taking the names for times, %.4g a second; --fps overrides them", path, self.fps)

    def _order_by_time(self, path: Path) -> list[int] | None:
        patterns = [name_pattern(file.stem) for file in self._files]
        usual = Counter(patterns).most_common(1)[0][0]
        files = [file for file, pattern in zip(self._files, patterns) if pattern == usual]
        strays = len(patterns) - len(files)
        if strays > max(_MOST_STRAYS * len(patterns), 1) or not (stamps := stamps_in([file.stem for file in files])):
            return None
        if strays:
            log.warning("%s: leaving out %d images that are not named like %s", path, strays, files[0].name)
        self._files = [file for _, file in sorted(zip(stamps, files))]
        return sorted(stamps)

    def _read(self) -> Iterator[Frame | Unreadable]:
        decoder = Decoder()
        for file, stamp_ns in zip(self._files, self._stamps):
            try:
                yield Frame(read_image(file, decoder), stamp_ns)
            except InputError as error:
                yield Unreadable(stamp_ns, str(error))
