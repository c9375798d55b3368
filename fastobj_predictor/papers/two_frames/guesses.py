"""First guesses of a flight: from a place in the first frame to one in the second, directly or off surfaces."""

import numpy as np

from fastobj_predictor.papers.two_frames.flight import START, Air, fold, mirror
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.prediction.projection import project
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

PROBES = 7  # points of each exposure at which a guess is held against the image


@kernel
def launches_between(air: Air, starts: Array, ends: Array, speeds: Array) -> Array:
    """The launches that join any of `starts` (N, 3) to any of `ends` at a speed within `speeds`, in metres a frame.

    A path off one or two surfaces is a straight one to the end's mirror image.
    """
    surfaces, image = air.world.surfaces, np.zeros(6)
    routes = 1 + len(surfaces) * (len(surfaces) + 1) // 2
    launches, count = np.empty((len(starts) * len(ends) * routes, 6)), 0
    for end in range(len(ends)):
        for first in range(-1, len(surfaces)):
            for second in range(-1, max(first, 0)):
                image[0], image[1], image[2] = ends[end, 0], ends[end, 1], ends[end, 2]
                for met in (first, second):
                    if met >= 0:
                        mirror(image, surfaces[met])
                for start in range(len(starts)):
                    launch = launches[count]
                    for i in range(3):
                        fall = air.estimate[x.MEAN, x.GRAVITY + i] * air.period**2
                        launch[3 + i] = image[i] - starts[start, i] + fall * (START - 0.5)
                        launch[i] = starts[start, i] + START * launch[3 + i] - fall * START**2 / 2
                    count += speeds[0] <= np.sqrt(dot(launch[3:], launch[3:])) <= speeds[1]
    return launches[:count]


@kernel
def proposal_scores(air: Air, launches: Array, shutters: Array, lit: Array) -> Array:
    """How well each launch's path, with surfaces as mirrors, keeps to the unexplained light `lit` (2, rows, columns).

    The launches are folded in place to the near side of the surfaces.
    """
    scores, lens, moved = np.zeros(len(launches)), air.world.lens, np.zeros(6)
    for k in range(len(launches)):
        launch = launches[k]
        speed = np.sqrt(dot(launch[3:], launch[3:]))
        for probe in range(2 * PROBES):
            frame = probe // PROBES
            t = frame + shutters[k] * ((probe % PROBES + 0.5) / PROBES - 0.5) - START
            for i in range(3):
                moved[i] = launch[i] + t * (launch[3 + i] + air.estimate[x.MEAN, x.GRAVITY + i] * air.period**2 * t / 2)
            fold(moved, air.world.surfaces, 2 * speed)
            column, row = project(lens, moved, 0)[0] + 0.5, project(lens, moved, 1)[0] + 0.5
            if 0 <= row < lit.shape[1] and 0 <= column < lit.shape[2]:
                scores[k] += lit[frame, int(row), int(column)] / (2 * PROBES)
        fold(launch, air.world.surfaces, speed)
    return scores


@kernel
def distinct(launches: Array, order: Array, apart: float, most: int) -> Array:
    """The first `most` of the indices `order`, without those whose launch is within `apart` of an earlier one."""
    chosen, count = np.empty(most, np.int64), 0
    for k in order:
        new = count < most
        for j in range(count if new else 0):
            gap = 0.0
            for i in range(6):
                gap = max(gap, abs(launches[k, i] - launches[chosen[j], i]))
            new &= gap > apart
        if new:
            chosen[count], count = k, count + 1
    return chosen[:count]
