"""Detections from another detector, which join those of our own."""

import math
from collections.abc import Sequence

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.perception.background import View
from fastobj_predictor.perception.detection import GAMMA, GEOMETRY, UNMEASURED_PX, Detection
from fastobj_predictor.rig.shot import Shot
from fastobj_predictor.support.arrays import Array, Image

CENTRE_STD_PX, CENTRE_STD_SIDES = 0.5, 0.05  # of a box's centre: constant, and in lengths of its side
# A box holds the blur too, so its shorter side may be twice the diameter, and it errs alike in image after image.
RADIUS_STD_RADII = 1.0
# A detector's score is no probability, and what it passes on has beaten its own threshold. With these log odds added,
# a score of 0.5 confirms a fast object by its second box, and one of 0.25 by its fifth.
SCORE_LOG_ODDS = 3.5
_SURE = 1e-3  # a score is held this far from 0 and 1


def detection_from_box(left: float, top: float, right: float, bottom: float, score: float = 1.0) -> Detection:
    """From a bounding box in pixels, where the image spans 0 to its width and height, and a score from 0 to 1."""
    left, top, right, bottom, score = box = tuple(map(float, (left, top, right, bottom, score)))
    if not (all(map(math.isfinite, box)) and left < right and top < bottom and 0 <= score <= 1):
        raise InputError(f"a box needs left < right, top < bottom and a score from 0 to 1, not {box}")
    x, y, sides = (left + right - 1) / 2, (top + bottom - 1) / 2, (right - left, bottom - top)
    x_std, y_std = (CENTRE_STD_PX + CENTRE_STD_SIDES * side for side in sides)
    radius, score = min(sides) / 2, min(max(score, _SURE), 1 - _SURE)
    return Detection(x, y, 0.0, 0.0, 0.0, 0.0, radius, x_std, y_std)._replace(
        slope_along_std=UNMEASURED_PX,
        slope_across_std=UNMEASURED_PX,
        bend_along_std=UNMEASURED_PX,
        bend_across_std=UNMEASURED_PX,
        radius_std=RADIUS_STD_RADII * radius,
        logit=math.log(score / (1 - score)) + SCORE_LOG_ODDS,
    )


def check_detections(detections: Sequence[Detection]) -> None:
    """Refuse what the tracker could not take."""
    for one in detections:
        if not isinstance(one, Detection):
            raise InputError(f"detections must be Detections, such as detection_from_box makes, not {one!r}")
        if not (all(map(math.isfinite, one)) and min(one.radius, *one[GEOMETRY : 2 * GEOMETRY]) > 0):
            raise InputError(f"a detection needs finite numbers, and a radius and deviations above 0: {one}")


def joined(own: list[Detection], outside: Sequence[Detection], shot: Shot, view: View) -> list[Detection]:
    """Both. Of an object that is found twice, the first fit stays, with the better odds."""
    found = list(own)
    for new in map(_centred, outside):
        twin = next((index for index, one in enumerate(found) if _same_object(one, new)), None)
        if twin is None:
            found.append(_coloured(new, view)._replace(shutter=new.shutter or shot.tracker.calibration.shutter_guess))
        else:
            found[twin] = found[twin]._replace(logit=max(found[twin].logit, new.logit))
    return found


def _centred(one: Detection) -> Detection:
    return one._replace(centre_x=one.x - one.bend_x / 2, centre_y=one.y - one.bend_y / 2)


def _same_object(one: Detection, new: Detection) -> bool:
    """Whether the new one's middle lies on the other's streak."""
    dx, dy, square = new.x - one.x, new.y - one.y, one.slope_x**2 + one.slope_y**2
    tau = min(max((dx * one.slope_x + dy * one.slope_y) / (square + 1e-9), -1.0), 1.0)
    gap = math.hypot(dx - tau * one.slope_x, dy - tau * one.slope_y)
    return gap < max(one.radius, new.radius) + math.hypot(new.along_std, new.across_std)


def _coloured(one: Detection, view: View) -> Detection:
    """With the colour at its middle and the background's there, unless it has its own. Association compares them."""
    if one.blue or one.green or one.red:
        return one
    blue, green, red = _light(view.image, one).tolist()
    behind = (_light(view.background, one) * view.gain**GAMMA).tolist()
    one = one._replace(background_blue=behind[0], background_green=behind[1], background_red=behind[2])
    return one._replace(blue=blue, green=green, red=red)


def _light(image: Image, one: Detection) -> Array:
    reach = int(one.radius / 3)
    x, y = (min(max(round(at), 0), side - 1) for at, side in zip((one.centre_x, one.centre_y), image.shape[1::-1]))
    patch = image[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
    return np.asarray((patch.mean((0, 1)) / 255) ** GAMMA)
