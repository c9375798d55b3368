"""Real video in which nothing flies, as a simulated scene's backdrop: its hands, faces and cars are no objects."""

import functools
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.source import open_source
from fastobj_predictor.support.arrays import Array, Image

VIDEO_SUFFIXES = (".avi", ".mkv", ".mov", ".mp4", ".webm")
LONGEST_SIDE_PX = 640
EXCERPT_FRAMES = 48
MOST_EXCERPTS = 48  # 2 GB at most; of longer footage, those in which most moves are kept
MOST_VIDEOS = 200
SCALES = (0.25, 1.5)  # from a far court to a hand before the lens


def videos_in(folder: str) -> list[Path]:
    """In the order of their names."""
    path = Path(folder).expanduser()
    videos = sorted(file for file in path.glob("*") if file.suffix.lower() in VIDEO_SUFFIXES)
    if not 0 < len(videos) <= MOST_VIDEOS:
        kinds = ", ".join(VIDEO_SUFFIXES)
        raise InputError(f"footage must be a folder with 1 to {MOST_VIDEOS} videos ({kinds}); {path} has {len(videos)}")
    return videos


@functools.lru_cache(1)
def excerpts_of(folder: str) -> list[list[Image]]:
    """Runs of consecutive images. Each video has an equal share of them, and at least one."""
    videos, excerpts = videos_in(folder), []
    for video in videos:
        kept: list[tuple[float, list[Image]]] = []
        run: list[Image] = []
        for frame in open_source(video):
            scale = min(LONGEST_SIDE_PX / max(frame.size), 1.0)
            run.append(cv2.resize(frame.image, None, None, scale, scale, cv2.INTER_AREA))
            if len(run) == EXCERPT_FRAMES:
                kept = sorted([*kept, (_motion(run).sum(), run)], key=lambda pair: -pair[0])
                kept, run = kept[: max(2 * MOST_EXCERPTS // len(videos), 1)], []
        excerpts += [images for _, images in kept] or [run]
    return excerpts


def _motion(images: list[Image]) -> Array:
    """How much has clearly changed at each pixel, through some of the images."""
    greens = np.array([image[::4, ::4, 1] for image in images[::4]], np.float32)
    return np.asarray(np.clip(np.abs(np.diff(greens, axis=0)) - 8, 0, 40).sum(0) + 1e-3)


def random_scenery(rng: np.random.Generator, folder: str, width: int, height: int) -> Callable[[int], Image]:
    """An image for each frame number: an excerpt at any size, pace, way up and tint, with its motion in view."""
    excerpts = excerpts_of(folder)
    images = excerpts[rng.integers(len(excerpts))]
    motion, scale = _motion(images).astype(float), np.exp(rng.uniform(*np.log(SCALES)))
    row, column = np.unravel_index(rng.choice(motion.size, p=motion.ravel() / motion.sum()), motion.shape)
    turn = rng.choice([0, 0, 0, rng.uniform(0, 360)])
    place = cv2.getRotationMatrix2D((0, 0), turn, max(scale, 1.0)) * [rng.choice([-1, 1]), 1, 0]
    place[:, 2] = rng.uniform(0.3, 0.7, 2) * [width, height] - place[:, :2] @ [column, row] * 4 * min(scale, 1.0)
    tint = np.eye(3)[rng.permutation(3) if rng.random() < 0.25 else [0, 1, 2]]
    tint = (1 / 3 + rng.uniform(0.6, 1.5) * (tint - 1 / 3)) * rng.uniform(0.45, 1.15) * rng.uniform(0.9, 1.1, (3, 1))
    first, pace = rng.integers(2 * len(images)), rng.choice([1, 1, 2, 3])

    def scenery(index: int) -> Image:
        image = images[abs((first + pace * index) % max(2 * len(images) - 2, 1) - len(images) + 1)]  # to and fro
        image = cv2.resize(image, None, None, scale, scale, cv2.INTER_AREA) if scale < 1 else image
        image = cv2.warpAffine(image, place, (width, height), borderMode=cv2.BORDER_REFLECT)
        return np.asarray(cv2.transform(image, tint))

    return scenery
