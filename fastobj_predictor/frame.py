"""What goes into the pipeline."""

from dataclasses import dataclass

from fastobj_predictor.arrays import Image

MIN_SIDE_PX = 16
MAX_SIDE_PX = 8192  # 8K video fits


@dataclass(frozen=True)
class Frame:
    """An upright picture and the time at which it was taken."""

    image: Image
    stamp_ns: int
