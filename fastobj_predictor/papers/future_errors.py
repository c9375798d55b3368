"""The first paper's figures: position error (PE), summed squared error (SSE) and structural similarity (SSIM)."""

from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment
from skimage.metrics import structural_similarity

from fastobj_predictor.papers.paper_balls import SUB_STEPS, Room
from fastobj_predictor.support.arrays import Array, Image

LUMA = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709, of RGB
WALL_ZONE_PX = 3.0  # a path that comes this close to a wall is taken to turn there
WALL_DEPTH_PX = 1.0  # and one that goes through it, to stop this far behind it


def grey(frames: Image) -> Array:
    """From 0 to 1."""
    return frames @ (LUMA / 255)


def image_errors(guess: Image, truth: Image) -> dict[str, Array]:
    """`sse` and `ssim`, each (clips, frames), of RGB clips (clips, frames, H, W, 3)."""
    sse, similarity = np.empty((2, *truth.shape[:2]))
    for index in np.ndindex(*truth.shape[:2]):
        a, b = grey(guess[index]), grey(truth[index])
        sse[index], similarity[index] = np.sum((a - b) ** 2), structural_similarity(a, b, data_range=1)
    return {"sse": sse, "ssim": similarity}


def unfolded(track: Array, low: float, high: float) -> Array:
    """One coordinate of a path, as if it had gone on through the walls (the paper's figure 9)."""
    track = track.astype(float).clip(low - WALL_DEPTH_PX, high + WALL_DEPTH_PX)
    side = (track > high - WALL_ZONE_PX).astype(int) - (track < low + WALL_ZONE_PX)
    result, sign, offset = track.copy(), 1, 0.0
    for wall, visit in groupby(np.flatnonzero(side), lambda step: side[step]):
        turn = max(visit, key=lambda step: wall * track[step])
        sign, offset = -sign, offset + 2 * sign * (high if wall > 0 else low)
        result[turn + 1 :] = offset + sign * track[turn + 1 :]
    return result


def path_error(guess: Array, truth: Array, room: Room) -> Array:
    """Squared error per axis at the end of each frame, in px², of paths (frames, sub-steps, xy)."""
    if room.restitution != 1:  # only an elastic wall is a mirror
        return np.mean((guess[:, -1] - truth[:, -1]) ** 2, axis=1)
    errors = []
    for axis, (low, high) in enumerate(zip(*room.walls)):
        a, b = (unfolded(path[..., axis].ravel(), low, high)[SUB_STEPS - 1 :: SUB_STEPS] for path in (guess, truth))
        # A bounce at the very start may fall just inside one path and just outside the other, which mirrors it all.
        errors.append(min(((image - b) ** 2 for image in (a, 2 * low - a, 2 * high - a)), key=np.sum))
    return np.mean(errors, axis=0)


def position_errors(guess: Array, truth: Array, room: Room) -> Array:
    """PE (true balls, frames), of (clips, balls, frames, sub-steps, xy). A missed ball stands still in the middle."""
    errors = []
    for guesses, truths in zip(guess, truth):
        found = [path for path in guesses if np.isfinite(path).all()]
        found += [np.broadcast_to([room.width / 2, room.height / 2], truths[0].shape)] * (len(truths) - len(found))
        apart = np.abs(truths[:, None, 0] - np.array(found)[None, :, 0]).mean(axis=(2, 3))
        errors += [path_error(found[j], truths[i], room) for i, j in zip(*linear_sum_assignment(apart))]
    return np.array(errors)


def future_errors(frames: Image, positions: Array, true_frames: Image, true_positions: Array, room: Room) -> dict:
    """`pe`, `sse` and `ssim`, with time on the last axis. Each one's mean is the paper's figure."""
    return {"pe": position_errors(positions, true_positions, room), **image_errors(frames, true_frames)}
