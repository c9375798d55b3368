"""What is not an object, across a gap: each pixel follows a curve through its places in the frames on both sides."""

from collections.abc import Mapping

import cv2
import numpy as np

from fastobj_predictor.imagery.blending import DIS_LEAST_PX, cross_fade, pixel_grid, pulled, shares
from fastobj_predictor.support.arrays import Array, Image

FLOW_PX = 320  # the longer side at which flow is found: enough for limbs, and the same cost at any size


def backgrounds_between(scenes: Mapping[float, Image], frames: int) -> Image:
    """Evenly spaced frames (frames, H, W, BGR) between the scenes at times 0 and 1.

    A scene before 0 or after 1 shows how fast things move there, so that an arm that turns back in the gap does so.
    """
    size = scenes[0].shape[1], scenes[0].shape[0]
    scale = min(max(FLOW_PX / max(size), DIS_LEAST_PX / min(size)), 1.0)
    if min(size) < DIS_LEAST_PX:
        return cross_fade(scenes[0], scenes[1], frames)
    greys = {
        time: cv2.resize(cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY), None, None, scale, scale, cv2.INTER_AREA)
        for time, scene in scenes.items()
    }
    moves, pixels, small = _moves(greys), pixel_grid(scenes[0]), pixel_grid(greys[0])
    images = np.empty((frames, *scenes[0].shape), np.uint8)
    # Lagrange's polynomial through the places, as a weight for each.
    curve = np.vander(shares(frames), len(scenes)) @ np.linalg.inv(np.vander(list(scenes)))
    for image, share, weights in zip(images, shares(frames).tolist(), curve.astype(np.float32)):
        sides = []
        for side in (0, 1):
            ahead = np.sum([weight * moves[side][time] for time, weight in zip(scenes, weights) if time != side], 0)
            back = pulled(ahead, small - ahead) / -scale
            sides.append(pulled(scenes[side], cv2.add(cv2.resize(back, size), pixels)))
        image[:] = cv2.addWeighted(sides[0], 1 - share, sides[1], share, 0)
    return images


def _moves(greys: Mapping[float, Image]) -> list[dict[float, Array]]:
    """For the pixels of each end of the gap, their optical flow to each of the other times."""
    dis, pixels = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST), pixel_grid(greys[0])
    dis.setFinestScale(1)

    def flow(first: float, second: float) -> Array:
        return dis.calc(greys[first], greys[second], None)  # type: ignore[call-overload,no-any-return]

    moves: list[dict[float, Array]] = [{1: flow(0, 1)}, {0: flow(1, 0)}]
    for time in greys.keys() - {0, 1}:
        near, far = (0, 1) if time < 0 else (1, 0)
        moves[near][time] = flow(near, time)
        moves[far][time] = moves[far][near] + pulled(moves[near][time], pixels + moves[far][near])
    return moves
