"""Paints round, tapering, shaded and patterned limbs, each blurred by its own motion."""

import numpy as np

from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import kernel

# The columns of a limb's cloth: its two colours (BGR, 0 to 255), its radii at both ends in pixels, how much of the
# second colour shows, and the pattern's cells to a pixel along and across it.
COLOUR, SECOND, RADII, PATTERNED, CELLS = 0, 3, 6, 8, 9
COLUMNS = 11
PATTERN_SIDE = 64
MOST_MOMENTS = 7  # a limb that moves further than a pixel between two of them gets a softer edge to hide the steps
_GAMMA = 2  # near enough, and a square root is quick


@kernel
def paint_limbs(image: Image, opening: Array, closing: Array, cloths: Array, pattern: Array, lamp: complex) -> None:
    """`opening` and `closing` (limbs, 2) are their ends, as x + iy, when the shutter opens and closes.

    `pattern` is from 0 to 1. `lamp` points to the light, and its length is how dark the far side is.
    """
    for i in range(len(cloths)):
        cloth, start, end = cloths[i], opening[i, 0], opening[i, 1]
        start_move, end_move = closing[i, 0] - start, closing[i, 1] - end
        travel = max(abs(start_move), abs(end_move))
        moments = min(1 + int(travel / 1.5), MOST_MOMENTS)
        softness = max(travel / moments / 1.5, 1.0)
        reach = max(cloth[RADII], cloth[RADII + 1]) + softness
        corners = (start, end, closing[i, 0], closing[i, 1])
        left, right = min([c.real for c in corners]) - reach, max([c.real for c in corners]) + reach
        top, bottom = min([c.imag for c in corners]) - reach, max([c.imag for c in corners]) + reach
        x0, x1 = max(int(left), 0), min(int(right) + 2, image.shape[1])
        y0, y1 = max(int(top), 0), min(int(bottom) + 2, image.shape[0])
        if x0 >= x1 or y0 >= y1:
            continue
        sums = np.zeros((y1 - y0, x1 - x0, 3), np.float32)  # coverage, and the light of each colour
        for moment in range(moments):
            share = (moment + 0.5) / moments
            root = start + share * start_move - complex(x0, y0)
            bone = end - start + share * (end_move - start_move)
            _add_moment(sums, root, bone, cloth, pattern, lamp, softness, 7 * i)
        for y in range(y0, y1):
            for x in range(x0, x1):
                cover, first, second = sums[y - y0, x - x0, 0], sums[y - y0, x - x0, 1], sums[y - y0, x - x0, 2]
                for c in range(3 if cover > 0 else 0):
                    light = first * cloth[COLOUR + c] ** _GAMMA + second * cloth[SECOND + c] ** _GAMMA
                    light += max(moments - cover, 0.0) * float(image[y, x, c]) ** _GAMMA
                    image[y, x, c] = int(min(np.sqrt(light / moments) + 0.5, 255.0))


@kernel
def _add_moment(
    sums: Array, root: complex, bone: complex, cloth: Array, pattern: Array, lamp: complex, softness: float, offset: int
) -> None:
    length, shading = abs(bone) + 1e-6, abs(lamp)
    turn = bone.conjugate() / length
    lamp, widening = lamp * turn, (cloth[RADII + 1] - cloth[RADII]) / length
    for y in range(sums.shape[0]):
        for x in range(sums.shape[1]):
            place = (complex(x, y) - root) * turn
            along = min(max(place.real, 0.0), length)
            u, v, radius = place.real - along, place.imag, cloth[RADII] + widening * along
            if u * u + v * v >= (radius + softness / 2) ** 2:
                continue
            distance = np.sqrt(u * u + v * v)
            cover = min((radius - distance) / softness + 0.5, 1.0)
            facing = (u * lamp.real + v * lamp.imag) / radius + shading * np.sqrt(
                max(1 - (distance / radius) ** 2, 0.0)
            )
            light = cover * max(1 - shading + 0.7 * facing, 0.02)
            row, column = int(place.real * cloth[CELLS] + offset + 999), int(v * cloth[CELLS + 1] + offset + 999)
            second = cloth[PATTERNED] * pattern[row % PATTERN_SIDE, column % PATTERN_SIDE]
            sums[y, x, 0] += cover
            sums[y, x, 1] += light * (1 - second)
            sums[y, x, 2] += light * second
