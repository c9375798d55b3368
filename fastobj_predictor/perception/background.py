"""Background subtraction: which cells of the reduced picture show something new, and what lies behind it."""

from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.arrays import Array, Image
from fastobj_predictor.compiled import f32, kernel
from fastobj_predictor.perception.reduce import read_only, reduction_for, shrink

# A cell of the mask is 0 for background, or its squared deviation in thresholds, plus flags.
STRENGTH = 63
EXPLAINED = 64  # an object that was found covers it
CHANGED = 128  # it also differs from the frame before

FLOOR_LEVELS = 4.5  # smaller deviations are what compression alone makes
NOISE_MULTIPLE = 6.0  # of a cell's mean squared deviation
LEARNING_RATE = 0.06  # per frame
STILL_FRAMES = 5  # what stands still for this long has become background
REFRESH_FRAMES = 8  # the full-size background is refreshed one row of cells in this many per frame
GAIN_SAMPLES = 400
BUSY_SHARE = 0.01  # with more of the picture new than this there may be people, and the frame is kept for the next
CUT_SHARE = 0.4  # with more of the picture new than this, it is another scene
CUT_LEVELS = 30.0  # and so it is if the typical cell is off by this much, which no sensor's noise is


class View(NamedTuple):
    """One frame beside its background, for the stages that look closely."""

    image: Image
    behind: Image  # the full-size background, to be multiplied by `gain`
    gain: Array  # (3,)
    small: Array  # (3, rows, columns)
    before: Array  # the reduced frame before this one, to be multiplied by gain_before
    gain_before: Array
    mean: Array  # the reduced background
    factor: int
    noise: float  # the typical deviation of a cell, in levels


class Background:
    """A running mean and noise level for each cell, corrected for changes of the camera's gain."""

    def __init__(self, image: Image, factor: int | None = None) -> None:
        height, width = image.shape[:2]
        self.factor = factor or reduction_for(width, height)
        cells = (height // self.factor, width // self.factor)
        self._small, self._before = np.empty((3, *cells), np.uint8), np.empty((3, *cells), np.uint8)
        # Rows are padded to whole 8-byte words, so that empty stretches can be skipped a word at a time.
        self.mask = np.zeros((cells[0], cells[1] // 8 * 8 + 8), np.uint8)
        self._still = np.zeros(cells, np.uint8)
        self._variance = np.zeros(cells, np.float32)
        self.restart(image)

    def restart(self, image: Image) -> None:
        """Take this picture for the background."""
        shrink(image, self.factor, self._small)
        self.behind = image.copy()
        self._mean = self._small.astype(np.float32)
        self.gain = np.ones(3, np.float32)
        self._still[:] = self._variance[:] = self.mask[:] = 0
        self._frames, self.noise, self._refresh_all = 0, 0.0, False
        self.cut, self.changed_share, self._busy = False, 0.0, False
        self._last: Image | None = None

    def subtract(self, image: Image) -> View:
        """Fill `mask` for this picture, and learn from the cells that show nothing new."""
        self._small, self._before, gain_before = self._before, self._small, self.gain
        shrink(image, self.factor, self._small)
        self.gain, noise = _gain_and_noise(self._small, self._mean)
        unlike = noise > (min(4 * self.noise + 8, CUT_LEVELS) if self._frames else CUT_LEVELS)
        self._frames += 1
        rate = max(LEARNING_RATE, 1 / (self._frames + 1))
        self.noise += (noise - self.noise) * max(rate, 1 / self._frames)
        ratio = self.gain / gain_before
        view = View(
            image, self.behind, self.gain, self._small, self._before, ratio, self._mean, self.factor, self.noise
        )
        # A sudden rise of the noise, as in a key frame, counts at once.
        new, changed = _compare(view, max(noise, self.noise), rate, self._variance, self.mask)
        self.cut, self.changed_share = unlike or new > CUT_SHARE * self._still.size, changed / max(new, 1)
        self._busy = new > BUSY_SHARE * self._still.size
        return view

    def follow(self, view: Array, image: Image) -> None:
        """Move to the point of view of `image`, where the homography `view` leads. It fills in what is newly seen."""
        k, size = self.factor, image.shape[1::-1]
        behind = cv2.multiply(image, (*(1 / self.gain).tolist(), 0))
        cv2.warpPerspective(self.behind, view, size, behind, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
        cells = np.array([[k, 0, (k - 1) / 2], [0, k, (k - 1) / 2], [0, 0, 1]])
        small_view, small_size = np.linalg.solve(cells, view @ cells), self._still.shape[::-1]
        for plane in (*self._small, self._variance):
            plane[:] = cv2.warpPerspective(plane, small_view, small_size, borderMode=cv2.BORDER_REPLICATE)
        self.behind, self._still[:], self._refresh_all, self._last = behind, 0, True, None
        reduced = np.empty_like(self._small)
        shrink(read_only(behind), k, reduced)
        self._mean[:] = reduced

    def recent(self, view: View) -> View | None:
        """The same frame with the last one for its background, if that was kept."""
        if self._last is None:
            return None
        return view._replace(behind=self._last, gain=view.gain_before)

    def learn(self, view: View) -> None:
        """Take in what has come to rest, except where objects were found, and refresh the full-size background."""
        _absorb(view, self.mask, self._still, min(1 + self._frames // 3, STILL_FRAMES))
        for phase in range(REFRESH_FRAMES) if self._refresh_all else [self._frames % REFRESH_FRAMES]:
            _refresh(view, self.mask, phase)
        self._refresh_all, self._last = False, view.image.copy() if self._busy else None


class KnnBackground(Background):
    """OpenCV's K-nearest-neighbours subtractor, the paper's choice, decides which cells are new."""

    def restart(self, image: Image) -> None:
        super().restart(image)
        self._knn = cv2.createBackgroundSubtractorKNN(detectShadows=False)

    def subtract(self, image: Image) -> View:
        view = super().subtract(image)
        new = self._knn.apply(cv2.merge(list(view.small))) > 0
        cells = self.mask[:, : new.shape[1]]
        if self._frames > self._knn.getNSamples():  # until it has its samples it calls everything new
            cells[:] = np.where(new, np.maximum(cells, 1), cells & ~np.uint8(STRENGTH | CHANGED))
        return view


@kernel
def _gain_and_noise(small: Array, mean: Array) -> tuple[Array, float]:
    """Medians over scattered cells, so that what moves does not count."""
    now, usual = small.reshape(3, -1), mean.reshape(3, -1)
    places = (np.arange(GAIN_SAMPLES) * 0.6180339887 % 1 * now.shape[1]).astype(np.int64)
    gain, values, squares = np.ones(3, np.float32), np.empty(GAIN_SAMPLES), np.zeros(GAIN_SAMPLES)
    for c in range(3):
        count = 0
        for at in places:
            if 16 < usual[c, at] < 245:  # black and clipped cells do not follow the gain
                values[count] = now[c, at] / usual[c, at]
                count += 1
        if count > GAIN_SAMPLES // 4:
            gain[c] = max(np.median(values[:count]), 0.05)
        for i, at in enumerate(places):
            squares[i] += (now[c, at] - min(gain[c] * usual[c, at], 255.0)) ** 2
    return gain, np.sqrt(np.median(squares))


@kernel
def _compare(view: View, noise: float, rate: float, variance: Array, mask: Array) -> tuple[int, int]:
    floor, top = f32(FLOOR_LEVELS**2 + NOISE_MULTIPLE * noise**2), f32(255)
    g0, g1, g2 = view.gain
    r0, r1, r2 = view.gain_before
    pace, columns = f32(rate), variance.shape[1]
    squares, steps = np.empty(columns, f32), np.empty(columns, f32)
    new = changed = 0
    # Three short loops a row, where one long one would have too many arrays for the vectoriser.
    for y in range(variance.shape[0]):
        s0, s1, s2 = view.small[0, y], view.small[1, y], view.small[2, y]
        b0, b1, b2 = view.before[0, y], view.before[1, y], view.before[2, y]
        m0, m1, m2 = view.mean[0, y], view.mean[1, y], view.mean[2, y]
        for x in range(columns):
            d0, d1, d2 = (
                f32(s0[x]) - min(g0 * m0[x], top),
                f32(s1[x]) - min(g1 * m1[x], top),
                f32(s2[x]) - min(g2 * m2[x], top),
            )
            e0, e1, e2 = f32(s0[x]) - r0 * f32(b0[x]), f32(s1[x]) - r1 * f32(b1[x]), f32(s2[x]) - r2 * f32(b2[x])
            squares[x], steps[x] = d0 * d0 + d1 * d1 + d2 * d2, e0 * e0 + e1 * e1 + e2 * e2
        flags = mask[y]
        row_new, row_changed = _flag(squares, steps, floor, pace, variance[y], flags)
        new, changed = new + row_new, changed + row_changed
        for c in range(3):
            now, usual, undo = view.small[c, y], view.mean[c, y], f32(1) / view.gain[c]
            for x in range(columns):
                usual[x] += (pace if flags[x] == 0 else f32(0)) * (f32(now[x]) * undo - usual[x])
    return new, changed


@kernel
def _flag(squares: Array, steps: Array, floor: float, pace: float, variance: Array, flags: Array) -> tuple[int, int]:
    """One row of the mask, and of the noise model. Returns how many cells are new, and how many of those changed."""
    new = changed = f32(0)
    for x in range(len(squares)):
        square, spread = squares[x], variance[x]
        limit = max(floor, f32(0.5) * floor + f32(NOISE_MULTIPLE) * spread)
        strength = min(square / limit, f32(STRENGTH))
        is_new = f32(1) if strength >= f32(1) else f32(0)
        moved = is_new if steps[x] > f32(0.6) * limit + f32(0.02) * square else f32(0)
        flags[x] = np.int32(strength + f32(CHANGED) * moved)
        new, changed = new + is_new, changed + moved
        # A large deviation is a thing, not noise.
        variance[x] = spread + (pace if strength < f32(5) else f32(0)) * (min(square, limit) - spread)
    return int(new), int(changed)


@kernel
def _absorb(view: View, mask: Array, still: Array, patience: int) -> None:
    k = view.factor
    for y in range(still.shape[0]):
        flags, counts, longest = mask[y], still[y], np.uint8(0)
        for x in range(len(counts)):
            counts[x] = np.uint8(counts[x] + 1) if 0 < flags[x] <= STRENGTH else np.uint8(0)
            longest = max(longest, counts[x])
        for x in range(len(counts) if longest >= patience else 0):
            if counts[x] >= patience:
                counts[x] = 0
                for c in range(3):
                    undo = 1 / view.gain[c]
                    view.mean[c, y, x] = view.small[c, y, x] * undo
                    for row in range(y * k, y * k + k):
                        for column in range(x * k, x * k + k):
                            view.behind[row, column, c] = min(view.image[row, column, c] * undo + 0.5, 255.0)


@kernel
def _refresh(view: View, mask: Array, phase: int) -> None:
    """Average this frame into the full-size background, along stretches with no new cell nearby."""
    k, (_, rows, columns) = view.factor, view.small.shape
    height, length = view.image.shape[0], 3 * view.image.shape[1]
    image, behind = view.image.reshape(height, length), view.behind.reshape(height, length)
    undo = np.empty(length, np.float32)
    for i in range(0, length, 3):
        undo[i], undo[i + 1], undo[i + 2] = 0.5 / view.gain[0], 0.5 / view.gain[1], 0.5 / view.gain[2]
    for y in range(phase, rows, REFRESH_FRAMES):
        busy = mask[max(y - 1, 0)] | mask[y] | mask[min(y + 1, rows - 1)]
        start = 0
        for x in range(columns + 1):
            if x == columns or busy[x]:
                first, last = 3 * k * start, length if x == columns else 3 * k * (x - 1)
                for row in range(y * k, (y * k + k if y < rows - 1 else height) if last > first else 0):
                    now, usual, scale = image[row, first:last], behind[row, first:last], undo[first:last]
                    for i in range(len(now)):
                        mixed = f32(now[i]) * scale[i] + f32(0.5) * f32(usual[i])
                        usual[i] = np.int32(min(np.rint(mixed), f32(255)))
                start = x + 2
