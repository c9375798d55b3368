"""How near future frames come to the true ones, around labelled objects."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastobj_predictor.evaluation.labels import USUAL_RADIUS_PX, LabelFile
from fastobj_predictor.frame import Frame, bgr
from fastobj_predictor.imagery.pixels import pixels_near
from fastobj_predictor.imagery.replayed import Outcome
from fastobj_predictor.support.arrays import Array, Image

AROUND = 2.0  # radii from an object's path
MEDIAN_FRAMES = 15


class ScoredForecast(NamedTuple):
    """One scored forecast."""

    errors: dict[str, float]  # squared levels, summed over the region
    pixels: int
    views: tuple[Image, Image, Image]  # the present, the forecast and the truth, cut to the region


def median_image(frames: Iterable[Frame], count: int) -> Image:
    """Of a few of `count` frames, spread through them."""
    step = count // MEDIAN_FRAMES + 1
    chosen = [bgr(frame.image) for index, frame in enumerate(frames) if index % step == 0]
    return np.asarray(np.median([image for image in chosen if image.shape == chosen[0].shape], axis=0), np.uint8)


def moments(outcomes: Iterable[Outcome], labels: LabelFile, median: Image) -> Iterator[ScoredForecast]:
    """Every forecast of an object that is labelled then, the frame before, and when it is due: found or not.

    The region is where the object is, where it will be, and whatever else the forecast has changed.
    """
    for outcome in outcomes:
        made, due, truth = outcome.made, outcome.due, outcome.truth.image
        ids = _places(labels, made - 1).keys() & _places(labels, made).keys() & _places(labels, due).keys()
        if not ids or not truth.shape == outcome.present.shape == median.shape:
            continue
        region = np.asarray((outcome.forecast != outcome.present).any(2))
        for index in (made, due):
            before, now, after = (_places(labels, index + step) for step in (-1, 0, 1))
            for key in ids:
                # An exposure lasts at most from half way to the last place to half way to the next.
                path = np.array([(now[key] + other.get(key, now[key])) / 2 for other in (before, now, after)])
                x, y = pixels_near(path[:, :2], AROUND * now[key][2], truth)
                region[y, x] = True
        guesses = {"forecast": outcome.forecast, "repeat": outcome.present, "scene": outcome.scene, "median": median}
        wanted, (y, x) = truth[region].astype(float), np.nonzero(region)
        if len(x):
            errors = {name: float(((guess[region] - wanted) ** 2).sum() / 3) for name, guess in guesses.items()}
            box = np.s_[y.min() : y.max() + 1, x.min() : x.max() + 1]
            yield ScoredForecast(errors, len(x), (outcome.present[box], outcome.forecast[box], truth[box]))


def _places(labels: LabelFile, index: int) -> dict[int, Array]:
    """x, y and radius of each visible object, by id."""
    visible = (label for label in labels(index, 0) if label.visible)
    return {label.id: np.array([*label.pixel, label.radius or USUAL_RADIUS_PX]) for label in visible if label.pixel}
