"""The image file that says which regions to ignore."""

from pathlib import Path

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.image_folder import read_image
from fastobj_predictor.support.arrays import Array


def read_mask(path: str | Path) -> Array:
    """True where it is bright: above half of its brightest, so that JPEG's ripples and masks of 0 and 1 both serve."""
    image = read_image(Path(path).expanduser())
    levels = image.max(2) if image.ndim == 3 else image
    mask: Array = levels > levels.max() // 2
    if mask.all() or not mask.any():
        raise InputError(f"{path}: a mask is white where objects are to be ignored and black elsewhere; this is plain")
    return mask
