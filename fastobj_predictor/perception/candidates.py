"""Candidates: connected blobs of new cells, as oriented boxes that are worth a closer look."""

import numpy as np

from fastobj_predictor.perception.detection import axis_of
from fastobj_predictor.perception.mask import CHANGED, EXPLAINED, STRENGTH
from fastobj_predictor.support.algebra import assign
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import i64, inlined, kernel

# The columns of a candidate: centre, unit long axis, half length and half width in pixels, and how promising it is.
X, Y, AXIS_X, AXIS_Y, HALF_LENGTH, HALF_WIDTH, SCORE = range(7)
COLUMNS = 7

LARGEST_RADIUS_PX = 60  # at 1080 rows or fewer; in proportion above
LEAST_EVIDENCE = 7  # the sum of a blob's strengths; noise seldom adds up to this
LEAST_CHANGED = 0.12  # the share of a blob that must have changed since the last frame
GAP_CELLS = 2  # a faint streak is often broken by a cell or two
MOST_RUNS = 20_000  # a busier mask than this is noise or confetti
MOST_PARTS = 400
PART_STRENGTH = 4  # what a cell needs, to count towards a part of a large blob
ALL_CHANGED = 0.8  # a large blob of which this share has changed may be several streaks side by side

# A run is a stretch of one row. Before it is read, it holds the lowest cell that counts in place of the strength.
_ROW, _START, _STOP, _STRENGTH, _CHANGED, _PARENT = range(6)
_CELLS, _TOTAL_STRENGTH, _TOTAL_CHANGED, _TOTAL_PARENT = 0, 6, 7, 8  # of a blob's sums; between them x, y, xx, xy, yy


@kernel
def find_candidates(mask: Array, factor: int) -> tuple[Array, bool]:
    """The blobs that are not yet explained, best first, and whether the mask was too busy to be read in full.

    An object that touches a person is one blob with them, so the freshly changed parts of large blobs count too.
    So do the strong cores of a cluster of streaks. Parts are sought twice, the second time without their rims:
    a moving person changes in thin bands, which then let go of a ball.
    """
    runs = _runs(mask, _stretches(mask), i64(0))
    blobs, sums, owners = _blobs(runs, factor)
    overloaded, count = len(runs) == MOST_RUNS, 0
    for i in range(len(runs)):
        k = owners[i]
        if k >= 0 and blobs[k, HALF_WIDTH] > 4 * factor and blobs[k, HALF_LENGTH] > 12 * factor:
            cluster = sums[k, _TOTAL_CHANGED] > ALL_CHANGED * sums[k, _CELLS]
            least = max(int(sums[k, _TOTAL_STRENGTH] / sums[k, _CELLS]) * cluster, PART_STRENGTH)
            _set(runs, count, runs[i, _ROW], runs[i, _START], runs[i, _STOP], CHANGED + least, 0, k)
            count += 1
    boxes, total = np.empty((len(blobs) + min(2 * count, MOST_PARTS), COLUMNS)), len(blobs)
    assign(boxes, blobs)
    widest = 1.3 * LARGEST_RADIUS_PX * max(1.0, mask.shape[0] * factor / 1080)
    for i in range(len(blobs)):
        boxes[i, SCORE] *= blobs[i, HALF_WIDTH] < widest
    for rim in range(2 if count else 0):
        parts, part_sums, _ = _blobs(_runs(mask, runs[:count], rim), factor)
        earlier = total
        for i in range(len(parts)):
            part, whole = parts[i], blobs[int(part_sums[i, _TOTAL_PARENT])]
            part[HALF_LENGTH], part[HALF_WIDTH] = part[HALF_LENGTH] + rim * factor, part[HALF_WIDTH] + rim * factor
            wanted = part[HALF_LENGTH] * part[HALF_WIDTH] < 0.25 * whole[HALF_LENGTH] * whole[HALF_WIDTH]
            for k in range(len(blobs), earlier):
                wanted &= not alike(part, boxes[k], 0.4 * part[HALF_WIDTH] + 2 * factor)
            if wanted and total < len(boxes):
                part[SCORE] *= 0.3 + 0.3 * rim
                assign(boxes[total], part)
                total += 1
    boxes = boxes[:total]
    ranked, count = np.empty_like(boxes), 0
    for i in best_first(boxes[:, SCORE].copy()):
        assign(ranked[count], boxes[i])
        count += boxes[i, SCORE] > 0
    return ranked[:count], overloaded


@kernel
def boxes_of(streaks: Array) -> Array:
    """The candidates that these detections would make."""
    boxes = np.zeros((len(streaks), COLUMNS))
    for i in range(len(streaks)):
        streak, box = streaks[i], boxes[i]
        x, y, length = axis_of(streak)
        sag = abs(streak.bend_y * x - streak.bend_x * y)
        box[X], box[Y], box[AXIS_X], box[AXIS_Y] = streak.x, streak.y, x, y
        box[HALF_LENGTH], box[HALF_WIDTH] = length + streak.radius, np.hypot(streak.radius, 0.8 * sag)
    return boxes


@kernel
def best_first(scores: Array) -> Array:
    return np.argsort(-scores)


@inlined
def contains(box: Array, x: float, y: float, scale: float) -> bool:
    """Whether a point lies in a candidate's box, enlarged by `scale`."""
    dx, dy = x - box[X], y - box[Y]
    along, across = dx * box[AXIS_X] + dy * box[AXIS_Y], dy * box[AXIS_X] - dx * box[AXIS_Y]
    return abs(along) < scale * box[HALF_LENGTH] and abs(across) < scale * box[HALF_WIDTH]


@inlined
def alike(a: Array, b: Array, slack: float) -> bool:
    """Whether two boxes' places and lengths differ by no more than `slack` in all."""
    return bool(abs(a[X] - b[X]) + abs(a[Y] - b[Y]) + abs(a[HALF_LENGTH] - b[HALF_LENGTH]) <= slack)


@inlined
def _set(runs: Array, i: int, y: int, start: int, stop: int, strength: int, changed: int, parent: int) -> None:
    runs[i, _ROW], runs[i, _START], runs[i, _STOP] = y, start, stop
    runs[i, _STRENGTH], runs[i, _CHANGED], runs[i, _PARENT] = strength, changed, parent


@kernel
def _stretches(mask: Array) -> Array:
    """Where the mask is not empty, found a word at a time."""
    words, count = mask.view(np.uint64), 0
    stretches = np.empty((len(words) * (words.shape[1] // 2 + 1), _PARENT + 1), np.int32)
    for y in range(len(words)):
        start, anything = 0, np.uint64(0)
        for word in range(words.shape[1]):
            anything |= words[y, word]
        for word in range(words.shape[1] + 1 if anything else 0):
            if word == words.shape[1] or not words[y, word]:
                _set(stretches, count, y, 8 * start, 8 * word, 1, 0, 0)
                count, start = count + (word > start), word + 1
    return stretches[:count]


@kernel
def _runs(mask: Array, stretches: Array, rim: int) -> Array:
    """The runs of cells within the stretches that reach their lowest, and are not explained.

    With a `rim` of 1, their four neighbours must reach it too.
    """
    room, count = 0, 0
    for i in range(len(stretches)):
        room += (stretches[i, _STOP] - stretches[i, _START]) // (GAP_CELLS + 1) + 1
    runs = np.empty((min(room, MOST_RUNS), _PARENT + 1), np.int32)
    for i in range(len(stretches)):
        y, x, end, lowest = stretches[i, _ROW], i64(stretches[i, _START]), stretches[i, _STOP], stretches[i, _STRENGTH]
        above, below = np.uint64(max(y - 1, 0)), np.uint64(min(y + 1, len(mask) - 1))
        while x < end and count < len(runs):
            start, stop, strength, changed = x, x, 0, 0
            while x < end and x - stop < GAP_CELLS:
                cell = least = mask[np.uint64(y), np.uint64(x)]
                if rim and cell >= lowest:
                    least = min(mask[above, np.uint64(x)], mask[below, np.uint64(x)], mask[y, x - 1], mask[y, x + 1])
                x += 1
                if least >= lowest and not cell & EXPLAINED:
                    stop, strength, changed = x, strength + (cell & STRENGTH), changed + (cell >= CHANGED)
                elif not strength:
                    start = stop = x
            _set(runs, count, y, start, stop, strength, changed, stretches[i, _PARENT])
            count += strength > 0
    return runs[:count]


@kernel
def _blobs(runs: Array, factor: int) -> tuple[Array, Array, Array]:
    """The boxes of connected runs, their sums, and each run's blob, which is negative if that is too weak."""
    roots, first = np.arange(len(runs)), 0
    for i in range(len(runs)):
        y, start, stop = runs[i, _ROW], runs[i, _START], runs[i, _STOP]
        while runs[first, _ROW] < y - 1 or (runs[first, _ROW] == y - 1 and runs[first, _STOP] + GAP_CELLS <= start):
            first += 1
        j = first
        while runs[j, _ROW] == y - 1 and runs[j, _START] < stop + GAP_CELLS:
            a, b = _root(roots, i), _root(roots, j)
            roots[max(a, b)] = min(a, b)
            j += 1
    owners, count = np.zeros(len(runs), np.int64), 0
    for i in range(len(runs)):
        roots[i] = roots[roots[i]]  # an earlier run, whose root is final
        owners[roots[i]] += runs[i, _STRENGTH]
    for i in range(len(runs)):
        strong = roots[i] == i and owners[i] >= LEAST_EVIDENCE
        owners[i] = count if strong else -1 if roots[i] == i else owners[roots[i]]
        count += strong
    blobs, sums = np.empty((count, COLUMNS)), np.zeros((count, _TOTAL_PARENT + 1))
    for i in range(len(runs)):
        k, y = owners[i], 1.0 * runs[i, _ROW]
        if k >= 0:
            n, x = runs[i, _STOP] - runs[i, _START], (runs[i, _START] + runs[i, _STOP] - 1) / 2
            for column, value in enumerate((1.0, x, y, x * x + n * n / 12, x * y, y * y + 1 / 12)):
                sums[k, column] += n * value
            sums[k, _TOTAL_STRENGTH] += runs[i, _STRENGTH]
            sums[k, _TOTAL_CHANGED] += runs[i, _CHANGED]
            sums[k, _TOTAL_PARENT] = runs[i, _PARENT]
    for k in range(count):
        _describe(sums[k], factor, blobs[k])
    return blobs, sums, owners


@inlined
def _root(roots: Array, i: int) -> int:
    while roots[i] != i:
        roots[i] = roots[roots[i]]
        i = roots[i]
    return i


@kernel
def _describe(sums: Array, factor: int, box: Array) -> None:
    cells = sums[_CELLS]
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
    solidity, changed = min(cells / (4 * long * short), 1.0), sums[_TOTAL_CHANGED] / cells
    evidence = np.log(sums[_TOTAL_STRENGTH] / LEAST_EVIDENCE + 0.1)
    box[SCORE] = evidence * solidity**2 * changed if changed >= LEAST_CHANGED else 0.0
