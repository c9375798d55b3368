"""Candidates: connected blobs of new cells, as oriented boxes that are worth a closer look."""

import numpy as np

from fastobj_predictor.algebra import assign
from fastobj_predictor.arrays import Array
from fastobj_predictor.compiled import i64, inlined, kernel
from fastobj_predictor.perception.background import CHANGED, EXPLAINED, STRENGTH

# The columns of a candidate: centre, unit long axis, half length and half width in pixels, and how promising it is.
X, Y, AXIS_X, AXIS_Y, HALF_LENGTH, HALF_WIDTH, PROMISE = range(7)
COLUMNS = 7

LARGEST_RADIUS_PX = 60  # at 1080 rows or fewer; in proportion above
LEAST_EVIDENCE = 7  # the sum of a blob's strengths; noise seldom adds up to this
LEAST_CHANGED = 0.12  # the share of a blob that must have changed since the last frame
GAP_CELLS = 2  # a faint streak is often broken by a cell or two
MOST_RUNS = 20_000  # a busier mask than this is noise or confetti


@kernel
def find_candidates(mask: Array, factor: int) -> tuple[Array, bool]:
    """The blobs that are not yet explained, best first, and whether the mask was too busy to be read in full.

    An object that touches a person is one blob with them, so the freshly changed parts of large blobs count too.
    """
    blobs, overloaded = _blobs(mask, factor, i64(1))
    large = [blob for blob in blobs if blob[HALF_WIDTH] > 4 * factor and blob[HALF_LENGTH] > 12 * factor]
    widest = 1.3 * LARGEST_RADIUS_PX * max(1.0, mask.shape[0] * factor / 1080)
    found = [blobs[i] for i in range(len(blobs)) if blobs[i, PROMISE] > 0 and blobs[i, HALF_WIDTH] < widest]
    if len(large):
        parts = _blobs(mask, factor, i64(CHANGED + 4))[0]
        for i in range(len(parts)):
            part = parts[i]
            part[PROMISE] *= 0.3
            for blob in large:
                smaller = part[HALF_LENGTH] * part[HALF_WIDTH] < 0.25 * blob[HALF_LENGTH] * blob[HALF_WIDTH]
                if smaller and part[PROMISE] > 0 and contains(blob, part[X], part[Y], 1.5):
                    found.append(part)
                    break
    boxes, ranked = np.empty((len(found), COLUMNS)), np.empty((len(found), COLUMNS))
    for i, blob in enumerate(found):
        assign(boxes[i], blob)
    for rank, i in enumerate(best_first(boxes[:, PROMISE])):
        assign(ranked[rank], boxes[i])
    return ranked, overloaded


@kernel
def best_first(scores: Array) -> Array:
    return np.argsort(-scores)


@inlined
def contains(box: Array, x: float, y: float, scale: float) -> bool:
    """Whether a point lies in a candidate's box, enlarged by `scale`."""
    dx, dy = x - box[X], y - box[Y]
    along, across = dx * box[AXIS_X] + dy * box[AXIS_Y], dy * box[AXIS_X] - dx * box[AXIS_Y]
    return abs(along) < scale * box[HALF_LENGTH] and abs(across) < scale * box[HALF_WIDTH]


@kernel
def _blobs(mask: Array, factor: int, lowest: int) -> tuple[Array, bool]:
    runs, count = _runs(mask, lowest)
    roots, first = np.arange(count), 0
    for i in range(count):
        y, start, stop = runs[i, 0], runs[i, 1], runs[i, 2]
        while runs[first, 0] < y - 1 or (runs[first, 0] == y - 1 and runs[first, 2] + GAP_CELLS <= start):
            first += 1
        j = first
        while runs[j, 0] == y - 1 and runs[j, 1] < stop + GAP_CELLS:
            a, b = _root(roots, i), _root(roots, j)
            roots[max(a, b)] = min(a, b)
            j += 1
    sums = np.zeros((count, 8))  # cells, x, y, xx, xy, yy, strength, changed cells
    for i in range(count):
        y, start, stop, strength, changed = runs[i]
        n, x, total = stop - start, (start + stop - 1) / 2, _root(roots, i)
        for column, value in enumerate((1.0, x, 1.0 * y, x * x + n * n / 12, x * y, y * y + 1 / 12)):
            sums[total, column] += n * value
        sums[total, 6] += strength
        sums[total, 7] += changed
    kept = [i for i in range(count) if sums[i, 6] >= LEAST_EVIDENCE]
    blobs = np.empty((len(kept), COLUMNS))
    for i, root in enumerate(kept):
        _describe(sums[root], factor, blobs[i])
    return blobs, count == MOST_RUNS


@kernel
def _runs(mask: Array, lowest: int) -> tuple[Array, int]:
    """Rows of y, start, stop, summed strength and changed cells, for stretches of cells that reach `lowest`."""
    runs, count, words = np.empty((MOST_RUNS, 5), np.int32), 0, mask.view(np.uint64)
    for y in range(mask.shape[0]):
        for word in range(words.shape[1]):
            for x in range(8 * word, 8 * word + 8 if words[y, word] else 0):
                cell = mask[y, x]
                if cell < lowest or cell & EXPLAINED:
                    continue
                if count == 0 or runs[count - 1, 0] != y or x - runs[count - 1, 2] >= GAP_CELLS:
                    if count == MOST_RUNS:
                        return runs, count
                    runs[count, 0], runs[count, 1], runs[count, 3], runs[count, 4] = y, x, 0, 0
                    count += 1
                runs[count - 1, 2] = x + 1
                runs[count - 1, 3] += cell & STRENGTH
                runs[count - 1, 4] += cell >= CHANGED
    return runs, count


@inlined
def _root(roots: Array, i: int) -> int:
    while roots[i] != i:
        roots[i] = roots[roots[i]]
        i = roots[i]
    return i


@kernel
def _describe(sums: Array, factor: int, box: Array) -> None:
    cells = sums[0]
    x, y = sums[1] / cells, sums[2] / cells
    xx, xy, yy = sums[3] / cells - x * x, sums[4] / cells - x * y, sums[5] / cells - y * y
    angle, spread = np.arctan2(2 * xy, xx - yy) / 2, np.hypot((xx - yy) / 2, xy)
    # A uniform bar's half side is the root of three times its variance.
    long, short = np.sqrt(3 * ((xx + yy) / 2 + spread)), np.sqrt(3 * max((xx + yy) / 2 - spread, 1 / 12))
    box[X], box[Y] = (x + 0.5) * factor - 0.5, (y + 0.5) * factor - 0.5
    box[AXIS_X], box[AXIS_Y], box[HALF_LENGTH], box[HALF_WIDTH] = (
        np.cos(angle),
        np.sin(angle),
        long * factor,
        short * factor,
    )
    solidity, changed = min(cells / (4 * long * short), 1.0), sums[7] / cells
    box[PROMISE] = np.log(sums[6] / LEAST_EVIDENCE + 0.1) * solidity**2 * changed if changed >= LEAST_CHANGED else 0.0
