"""Background subtraction: which cells of the reduced image show something new, and what lies behind it."""

from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.perception.levels import gain_and_noise
from fastobj_predictor.perception.reduce import read_only, reduction_for, shrink
from fastobj_predictor.perception.warp import warped
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import f32, inlined, kernel

# A cell of the mask is 0 for background, or its squared deviation in thresholds, plus flags.
STRENGTH = 63
EXPLAINED = 64  # an object that was found covers it
CHANGED = 128  # it also differs from the frame before

FLOOR_LEVELS = 4.5  # smaller deviations are what compression alone makes
NOISE_MULTIPLE = 6.0  # of a cell's mean squared deviation
LEARNING_FRAMES = 4  # one row of cells in this many learns from each frame, since writing costs more than comparing
YOUNG_FRAMES = 12  # until then every row does
LEARNING_RATE = 0.15  # per lesson
NOISE_RATE = 0.06  # per frame
STILL_FRAMES = 5  # what stands still for this long has become background
REFRESH_FRAMES = 8  # the full-size background is refreshed one row of cells in this many per frame
BUSY_SHARE = 0.01  # with more of the image new than this there may be people, and the frame is kept for the next
CUT_SHARE = 0.4  # with more of the image new than this, it is another scene
CUT_LEVELS = 30.0  # and so it is if the typical cell is off by this much, which no sensor's noise is
SWAMPED_LEVELS = 70.0  # a pixel that is typically off by this much is only noise, though large cells average it out


class View(NamedTuple):
    """One frame beside its background, for the stages that look closely."""

    image: Image
    background: Image  # the full-size background, to be multiplied by `gain`
    gain: Array  # (3,)
    small: Array  # (3, rows, columns)
    before: Array  # the reduced frame before this one, to be multiplied by gain_before
    gain_before: Array
    mean: Array  # the reduced background, in whole levels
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
        """Take this image for the background."""
        shrink(image, self.factor, self._small)
        self.image = image.copy()
        self._shown = read_only(self.image)  # as every image of a view is, so that one compiled form serves them all
        self.mean, self._exact = self._small.copy(), self._small.astype(np.float32)
        self.gain = np.ones(3, np.float32)
        self._still[:] = self._variance[:] = self.mask[:] = 0
        self._frames, self.noise, self._refresh_all = 0, 0.0, False
        self.cut, self.changed_share, self._busy = False, 0.0, False
        self._last: Image | None = None

    def subtract(self, image: Image) -> View:
        """Fill `mask` for this image, and learn from the cells that show nothing new."""
        self._small, self._before = self._before, self._small
        shrink(image, self.factor, self._small)
        self.gain, ratio, noise = gain_and_noise(self._small, self._exact, self.gain)
        unlike = noise > (min(4 * self.noise + 8, CUT_LEVELS) if self._frames else CUT_LEVELS)
        self._frames += 1
        self.noise += (noise - self.noise) * max(NOISE_RATE, 1 / self._frames)
        view = View(image, self._shown, self.gain, self._small, self._before, ratio, self.mean, self.factor, self.noise)
        # A sudden rise of the noise, as in a key frame, counts at once.
        new, changed = _compare(view, max(noise, self.noise), self._frames, self._exact, self._variance, self.mask)
        self.cut, self.changed_share = unlike or new > CUT_SHARE * self._still.size, changed / max(new, 1)
        self._busy = new > BUSY_SHARE * self._still.size
        return view

    @property
    def swamped(self) -> bool:
        """Whether the images are little but noise."""
        return self.noise * self.factor > SWAMPED_LEVELS

    def follow(self, view: Array, image: Image) -> None:
        """Move to the point of view of `image`, where the homography `view` leads. It fills in what is newly seen."""
        k, background = self.factor, warped(self.image, np.linalg.inv(view), image, 1 / self.gain)
        cells = np.array([[k, 0, (k - 1) / 2], [0, k, (k - 1) / 2], [0, 0, 1]])
        small_view, small_size = np.linalg.solve(cells, view @ cells), self._still.shape[::-1]
        for plane in (*self._small, self._variance):
            plane[:] = cv2.warpPerspective(plane, small_view, small_size, borderMode=cv2.BORDER_REPLICATE)
        self.image, self._still[:], self._refresh_all, self._last = background, 0, True, None
        self._shown = read_only(background)
        shrink(self._shown, k, self.mean)
        self._exact[:] = self.mean

    def recent(self, view: View) -> View | None:
        """The same frame with the last one for its background, if that was kept."""
        if self._last is None:
            return None
        return View(view.image, self._last, view.gain_before, *view[3:6], view.before, view.factor, view.noise)

    def learn(self, view: View, may_keep: bool = False) -> None:
        """Take in what has come to rest, except where objects were found, and refresh the full-size background."""
        every = 1 if self._refresh_all else REFRESH_FRAMES
        _learn(view, self.mask, self.image, self._exact, self._still, self._frames, every)
        self._refresh_all, self._last = False, None
        if self._busy:
            self._last = view.image if may_keep else read_only(view.image.copy())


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
def _compare(view: View, noise: float, frames: int, exact: Array, variance: Array, mask: Array) -> tuple[int, int]:
    """Returns how many cells are new, and how many of those changed."""
    floor, pace = f32(FLOOR_LEVELS**2 + NOISE_MULTIPLE * noise**2), f32(max(LEARNING_RATE, 1 / (frames + 1)))
    (rows, columns), small, mean = variance.shape, view.small, view.mean
    squares, steps = np.empty(columns, f32), np.empty(columns, f32)
    new = changed = f32(0)
    for y in range(rows):
        if _squares(small, mean, view.gain, y, floor, squares):
            _squares(small, view.before, view.gain_before, y, floor, steps)
            for x in range(columns):
                square, limit = squares[x], _limit(floor, variance[y, x])
                strength = min(square / limit, f32(STRENGTH))
                is_new = f32(1) if strength >= f32(1) else f32(0)
                moved = is_new if steps[x] > f32(0.6) * limit + f32(0.02) * square else f32(0)
                mask[y, x] = np.int32(strength + f32(CHANGED) * moved)
                new, changed = new + is_new, changed + moved
        else:
            for x in range(columns):
                mask[y, x] = 0
        if frames > YOUNG_FRAMES and (y + frames) % LEARNING_FRAMES:
            continue
        for x in range(columns):
            square, spread = squares[x], variance[y, x]
            limit = _limit(floor, spread)
            # A large deviation is a thing, not noise.
            variance[y, x] = spread + (pace if square < f32(5) * limit else f32(0)) * (min(square, limit) - spread)
        for c in range(3):
            undo = f32(1) / view.gain[c]
            for x in range(columns):
                usual = exact[c, y, x]
                usual += (pace if mask[y, x] == 0 else f32(0)) * (min(f32(small[c, y, x]) * undo, f32(255)) - usual)
                exact[c, y, x], mean[c, y, x] = usual, np.int32(usual + f32(0.5))
    return int(new), int(changed)


@inlined
def _limit(floor: float, variance: float) -> float:
    return max(floor, f32(0.5) * floor + f32(NOISE_MULTIPLE) * variance)


@inlined
def _squares(now: Array, other: Array, gain: Array, y: int, floor: float, squares: Array) -> bool:
    """The squared differences along a row of cells, and whether any reaches `floor`."""
    g0, g1, g2, top, reached = gain[0], gain[1], gain[2], f32(255), f32(0)
    for x in range(len(squares)):
        d0 = f32(now[0, y, x]) - min(g0 * f32(other[0, y, x]), top)
        d1 = f32(now[1, y, x]) - min(g1 * f32(other[1, y, x]), top)
        d2 = f32(now[2, y, x]) - min(g2 * f32(other[2, y, x]), top)
        squares[x] = square = d0 * d0 + d1 * d1 + d2 * d2
        reached += f32(1) if square >= floor else f32(0)
    return bool(reached > 0)


@kernel
def _learn(view: View, mask: Array, background: Image, exact: Array, still: Array, frames: int, every: int) -> None:
    _absorb(view, mask, background, exact, still, min(1 + frames // 3, STILL_FRAMES))
    _refresh(view, mask, background, frames % every, every)


@kernel
def _absorb(view: View, mask: Array, background: Image, exact: Array, still: Array, patience: int) -> None:
    u64, k, (rows, columns), small, mean = np.uint64, view.factor, still.shape, view.small, view.mean
    now, usual, length = view.image.reshape(-1), background.reshape(-1), 3 * background.shape[1]
    undo = f32(1) / view.gain[0], f32(1) / view.gain[1], f32(1) / view.gain[2]
    for y in range(rows):
        longest = np.uint8(0)
        for x in range(columns):
            count, cell = np.uint8(still[y, x] + 1), mask[y, x]
            still[y, x] = count = count if 0 < cell <= STRENGTH else np.uint8(0)
            longest = max(longest, count)
        for x in range(columns if longest >= patience else 0):
            if still[y, x] >= patience:
                still[y, x] = 0
                for c in range(3):
                    exact[c, y, x] = level = min(f32(small[c, y, x]) * undo[c], f32(255))
                    mean[c, y, x] = np.int32(level + f32(0.5))
                for row in range(y * k, y * k + k):
                    for at in range(row * length + 3 * k * x, row * length + 3 * k * (x + 1), 3):
                        for c in range(3):
                            usual[u64(at + c)] = np.int32(min(f32(now[u64(at + c)]) * undo[c] + f32(0.5), f32(255)))


@kernel
def _refresh(view: View, mask: Array, canvas: Image, phase: int, every: int) -> None:
    """Average this frame into the full-size background, along stretches with no new cell nearby."""
    u64, k, (_, rows, columns) = np.uint64, view.factor, view.small.shape
    height, length = view.image.shape[0], 3 * view.image.shape[1]
    image, background = view.image.reshape(height, length), canvas.reshape(height, length)
    undo, words = np.empty(length, np.float32), mask.view(u64)
    for c in range(3):
        undo[c::3] = 0.5 / view.gain[c]
    for y in range(phase, rows, every):
        above, below, start = max(y - 1, 0), min(y + 1, rows - 1), 0
        for word in range(words.shape[1]):
            if not words[above, word] | words[y, word] | words[below, word] and word < columns // 8:
                continue
            for x in range(8 * word, min(8 * word + 8, columns + 1)):
                if x == columns or mask[above, x] | mask[y, x] | mask[below, x]:
                    first, last = 3 * k * start, length if x == columns else 3 * k * (x - 1)
                    for row in range(y * k, (y * k + k if y < rows - 1 else height) if last > first else 0):
                        for i in range(u64(first), u64(last)):
                            mixed = f32(image[row, i]) * undo[i] + f32(0.5) * f32(background[row, i])
                            background[row, i] = np.int32(min(np.rint(mixed), f32(255)))
                    start = x + 2
