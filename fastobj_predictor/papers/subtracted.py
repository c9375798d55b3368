"""Real footage as the first paper prepares it: at the networks' size, and black where KNN sees background."""

from collections.abc import Iterator

import cv2

from fastobj_predictor.frame import Frame, bgr
from fastobj_predictor.io.frames import Source, Unreadable
from fastobj_predictor.io.model_folder import FINETUNED, ModelFolder
from fastobj_predictor.papers.paper_balls import ROOMS, Room

MOST_NEW = 0.25  # of the image; more is a subtractor that has no background yet, or a cut


class Subtracted(Source):
    """Another recording's frames, in BGR."""

    def __init__(self, source: Source, room: Room) -> None:
        self._source, self._size = source, (room.width, room.height)
        self.path, self.count, self.fps = source.path, source.count, source.fps

    def _read(self) -> Iterator[Frame | Unreadable]:
        cv2.setRNGSeed(0)  # the subtractor replaces its samples at random
        knn = cv2.createBackgroundSubtractorKNN(detectShadows=False)
        for entry in self._source._read():
            if isinstance(entry, Frame):
                image = cv2.resize(bgr(entry.image), self._size, interpolation=cv2.INTER_AREA)
                new = cv2.medianBlur(knn.apply(image), 3) > 0
                entry = Frame(image * (new[..., None] & (new.mean() < MOST_NEW)), entry.stamp_ns)
            yield entry


def fitted_room(model: ModelFolder) -> Room | None:
    """The room whose networks were fine-tuned, if this is such a model."""
    files = model.parts[FINETUNED].files if FINETUNED in model.parts else {}
    return next((ROOMS[name] for name in reversed(ROOMS) if f"{name}.npz" in files), None)
