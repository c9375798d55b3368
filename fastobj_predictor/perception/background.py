"""Background subtraction: which cells of the reduced image show something new, and what lies behind it."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.perception import carry
from fastobj_predictor.perception.levels import gain_and_noise
from fastobj_predictor.perception.mask import CHANGED, STRENGTH
from fastobj_predictor.perception.reduce import read_only, reduction_for, shrink
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import f32, inlined, kernel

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
    flow: Array  # (rows, columns, xy): how far the scenery has just moved, in cells, on a coarse grid


Register = Callable[[Image, Array, "Background"], Array | None]
"""The flow from a background to an image, which comes with its reduced planes; None if the camera stands still."""
_NO_FLOW, _NO_GAIN = np.zeros((1, 1, 2), np.float32), np.ones(3, np.float32)


class Background:
    """A running mean and noise level for each cell, corrected for changes of the camera's gain.

    While the camera moves, it is carried along instead: see `carry`.
    """

    def __init__(self, image: Image, factor: int | None = None) -> None:
        height, width = image.shape[:2]
        self.factor = factor or reduction_for(width, height)
        cells = (height // self.factor, width // self.factor)
        self._small, self._before = np.empty((3, *cells), np.uint8), np.empty((3, *cells), np.uint8)
        # Rows are padded to whole 8-byte words, so that empty stretches can be skipped a word at a time.
        self.mask = np.zeros((cells[0], cells[1] // 8 * 8 + 8), np.uint8)
        self._still = np.zeros(cells, np.uint8)  # for how long each cell has been new
        self._variance = np.zeros(cells, np.float32)
        shrink(image, self.factor, self._small)
        self.image, self._old = image.copy(), np.empty_like(image)
        self._shown = read_only(self.image)  # as every image of a view is, so that one compiled form serves them all
        self.mean, self._exact = self._small.copy(), self._small.astype(np.float32)
        self.gain, self._frames, self.noise = _NO_GAIN, 0, 0.0
        self._carried: carry.Carried | None = None  # while the camera moves
        self.cut, self.changed_share, self._busy = False, 0.0, False
        self._last: Image | None = None

    def subtract(self, image: Image, register: Register | None = None) -> View:
        """Fill `mask` for this image, and learn from the cells that show nothing new."""
        self._small, self._before = self._before, self._small
        shrink(image, self.factor, self._small)
        flow = register(image, self._small, self) if register else None
        if flow is not None:
            sources = carry.sources_of(flow, self._still.shape)
            carry.carry_cells(sources, self._small, self.gain, self.mean, self._still, self._before)
        elif self._carried:
            self._exact[:], self._still[:], self._carried = self.mean, 0, None
        self.gain, ratio, noise = gain_and_noise(self._small, self.mean, self.gain)
        if flow is not None:
            self._start_from(image, sources)
        unlike = noise > (min(4 * self.noise + 8, CUT_LEVELS) if self._frames else CUT_LEVELS)
        self._frames += 1
        self.noise += (noise - self.noise) * max(NOISE_RATE, 1 / self._frames)
        cells = self._small, self._before, ratio, self.mean, self.factor, self.noise
        view = View(image, self._shown, self.gain, *cells, _NO_FLOW if flow is None else flow)
        # A sudden rise of the noise, as in a key frame, counts at once.
        lessons = self._frames if flow is None else 0
        new, changed = _compare(view, max(noise, self.noise), lessons, self._exact, self._variance, self.mask)
        self.cut, self.changed_share = unlike or new > CUT_SHARE * self._still.size, changed / max(new, 1)
        self._busy = flow is None and new > BUSY_SHARE * self._still.size
        return view

    def _start_from(self, image: Image, sources: Array) -> None:
        """Make the image itself the full-size background, and bring the reduced one to its gain."""
        for plane, gain in zip(self.mean, self.gain.tolist()):
            cv2.convertScaleAbs(plane, plane, gain)
        carry.expect_misregistration(self.mean[1], self._variance)
        self._carried = carry.Carried(self.image, sources, self.gain, np.zeros_like(self._still))
        self._old, self.image, self.gain, self._last = self.image, self._old, _NO_GAIN, None
        self.image[:], self._shown = image, read_only(self.image)

    def look_behind(self, boxes: Array) -> None:
        """Call it before the full-size background is read under these candidates."""
        if self._carried:
            carry.uncover(boxes, self._carried, self.image)

    @property
    def moving(self) -> bool:
        """Whether it is being carried along with the camera."""
        return self._carried is not None

    @property
    def swamped(self) -> bool:
        """Whether the images are little but noise."""
        return self.noise * self.factor > SWAMPED_LEVELS

    def recent(self, view: View) -> View | None:
        """The same frame with the last one for its background, if that was kept."""
        if self._last is None:
            return None
        return view._replace(background=self._last, gain=view.gain_before, mean=view.before)

    def learn(self, view: View, may_keep: bool = False) -> None:
        """Take in what has come to rest, except where objects were found, and refresh the full-size background."""
        if self._carried:
            carry.renew(view.image, view.small, self.mask, self._carried, self._still, self.mean, self.image)
        else:
            _learn(view, self.mask, self.image, self._exact, self._still, self._frames)
        self._last = None
        if self._busy:
            self._last = view.image if may_keep else read_only(view.image.copy())


class KnnBackground(Background):
    """OpenCV's K-nearest-neighbours subtractor, the paper's choice, decides which cells are new."""

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        self._knn, self._samples = cv2.createBackgroundSubtractorKNN(detectShadows=False), 0

    def subtract(self, image: Image, register: Register | None = None) -> View:
        view = super().subtract(image, register)
        new = self._knn.apply(cv2.merge(list(view.small))) > 0
        cells = self.mask[:, : new.shape[1]]
        self._samples = 0 if self._carried else self._samples + 1
        if self._samples > self._knn.getNSamples():  # until it has samples of this view it calls everything new
            cells[:] = np.where(new, np.maximum(cells, 1), cells & ~np.uint8(STRENGTH | CHANGED))
        return view


@kernel
def _compare(view: View, noise: float, frames: int, exact: Array, variance: Array, mask: Array) -> tuple[int, int]:
    """Returns how many cells are new, and how many of those changed. With no `frames`, it learns nothing."""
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
        if not frames or (frames > YOUNG_FRAMES and (y + frames) % LEARNING_FRAMES):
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
def _learn(view: View, mask: Array, background: Image, exact: Array, still: Array, frames: int) -> None:
    _absorb(view, mask, background, exact, still, min(1 + frames // 3, STILL_FRAMES))
    _refresh(view, mask, background, frames % REFRESH_FRAMES)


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
def _refresh(view: View, mask: Array, canvas: Image, phase: int) -> None:
    """Average this frame into the full-size background, along stretches with no new cell nearby."""
    u64, k, (_, rows, columns) = np.uint64, view.factor, view.small.shape
    height, length = view.image.shape[0], 3 * view.image.shape[1]
    image, background = view.image.reshape(height, length), canvas.reshape(height, length)
    undo, words = np.empty(length, np.float32), mask.view(u64)
    for c in range(3):
        undo[c::3] = 0.5 / view.gain[c]
    for y in range(phase, rows, REFRESH_FRAMES):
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
