"""What goes into the pipeline."""

from dataclasses import dataclass

from fastobj_predictor.arrays import Image

MIN_SIDE_PX = 16
MAX_SIDE_PX = 8192  # 8K video fits


@dataclass(frozen=True)
class Frame:
    """An upright image, the time at which it was taken, and the camera's frame if a message named it."""

    image: Image
    stamp_ns: int
    frame_id: str = ""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.image.shape[1], self.image.shape[0]
