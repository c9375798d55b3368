"""How well several guesses at missing frames cover the true ones."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist, pdist

from fastobj_predictor.papers.sprites import Clip
from fastobj_predictor.support.arrays import Array, Image

SAME_LEVELS = 48  # of 255; a pixel this close to a sprite's colour shows the sprite, and one a quarter faded does not
WHOLE_SHARE = 0.9  # of the pixels of a sprite that the true frame shows
TURN_PX = 2  # more than rounding to whole pixels explains


def sample_errors(samples: Image, truth: Image) -> dict[str, float]:
    """Figures of samples (K, ...) against the truth (...), with levels from 0 to 1.

    `best` and `one` are the least and the mean of the samples' mean squared errors. `diversity` is the mean RMS
    distance between two samples, and `energy` the energy score: the mean RMS error less half of the diversity.
    """
    flat = samples.reshape(len(samples), -1) / 255
    distances = cdist(flat, truth.reshape(1, -1) / 255)[:, 0] / np.sqrt(truth.size)
    diversity = float(pdist(flat).mean() / np.sqrt(truth.size)) if len(samples) > 1 else 0.0
    return {
        "best": float(distances.min() ** 2),
        "one": float(np.mean(distances**2)),
        "energy": float(distances.mean() - diversity / 2),
        "diversity": diversity,
    }


def find_sprite(image: Image, sprite: Image) -> tuple[float, Array]:
    """The largest share of a sprite's bright pixels that the image shows in one place, and that place's corner."""
    bright = sprite.max(axis=2) > int(sprite.max()) - SAME_LEVELS // 2
    colour = np.median(sprite[bright], axis=0)
    alike = (np.abs(image - colour).max(axis=2) <= SAME_LEVELS).astype(np.float32)
    shares = cv2.matchTemplate(alike, bright.astype(np.float32), cv2.TM_CCORR) / bright.sum()
    return float(shares.max()), np.array(np.unravel_index(shares.argmax(), shares.shape)[::-1])


def _turns_back(corners: Array) -> bool:
    """Whether a path (frames, xy) leaves the box between its two ends, as only a bounce makes it do."""
    ends = corners[[0, -1]]
    return bool(np.abs(corners - corners.clip(ends.min(axis=0), ends.max(axis=0))).max() >= TURN_PX)


def sprite_figures(samples: Image, clip: Clip) -> dict[str, list[bool]]:
    """What became of each sprite in samples (K, frames, H, W, C) of a clip's middle.

    `whole`, for each sample and frame: it is there in one piece, anywhere. `kind`: in some sample it is whole
    throughout, and bounces if and only if it truly does. `bounce`: the same, for those that truly do.
    """
    figures: dict[str, list[bool]] = {"whole": [], "kind": [], "bounce": []}
    for sprite, corners in zip(clip.sprites, clip.corners):
        needed = [WHOLE_SHARE * find_sprite(frame, sprite)[0] for frame in clip.frames[1:-1]]
        kinds = set()
        for sample in samples:
            shares, places = zip(*(find_sprite(frame, sprite) for frame in sample))
            whole = np.greater_equal(shares, needed)
            figures["whole"] += whole.tolist()
            if whole.all():
                kinds.add(_turns_back(np.array([corners[0], *places, corners[-1]])))
        bounces = _turns_back(corners)
        figures["kind"].append(bounces in kinds)
        figures["bounce"] += [True in kinds] * bounces
    return figures
