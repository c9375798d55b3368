"""Tells whether a camera moves, and if so how the scenery has moved since the last frame."""

from typing import NamedTuple

import cv2
import numpy as np

from fastobj_predictor.perception.background import Background
from fastobj_predictor.stabilization import landmarks
from fastobj_predictor.stabilization.flow import grid_for, improve
from fastobj_predictor.stabilization.homography import fit_homography
from fastobj_predictor.support.arrays import Array, Image

LEAST_LANDMARKS = 8
AMPLE_LANDMARKS = 28  # people seldom hold as many as this, over half of the image
LEAST_VOTES = 12  # a still camera is taken to move if that helps in this much of the grid: more than an arm covers
MOVED_SHARE = 0.72  # of the landmarks, before that is even tried
UNKNOWN_NOISE = 2.0  # levels, until it has been measured
RENEWAL_FRAMES = 60  # landmarks are chosen again this often
MOVING_AGE, LEAST_SAY = (
    5,
    0.25,
)  # so many times as often while the camera moves, or when they lose their say
FOUND_SAY = 0.1
LONGEST_REST = 8  # frames; landmarks that stir but agree on no motion are on things that move, and are left to rest
AGREEING_CELLS = 0.4  # how near to a homography a landmark must be
SETTLING_FRAMES = 4  # without motion, before the camera is taken to stand still
PARALLAX_MEMORY = 0.7  # the share of a block's own motion, beyond the whole image's, that is expected to go on
_NO_DISC = np.zeros(3)


class Matches(NamedTuple):
    """Where landmarks were and are (N, xy), and the xx, xy and yy weights of each one's error."""

    starts: Array
    ends: Array
    tensors: Array


class Stabilizer:
    """`anchor` is the homography from the first view to the present one, by most of the scenery."""

    def __init__(self) -> None:
        self.anchor: Array | None = None
        self.matches: Matches | None = None  # from the last image to the present one, if the camera has been moving
        self._expected: Array | None = None  # the next flow, while the camera moves
        self._grid = self._patches = self._places = np.empty(0)
        self._age = self._failures = self._rest = self._settled = 0

    def register(self, image: Image, small: Array, background: Background) -> Array | None:
        """As `Background.subtract` takes it."""
        self.matches, factor, moving = None, background.factor, self._expected is not None
        if self._age <= 0:
            self._choose_landmarks(background)
        self._age -= MOVING_AGE if moving else 1
        if not (moving or self._stirred(image, background.noise)):
            return None
        flow = np.zeros_like(self._grid) if self._expected is None else self._expected
        improve(flow, background.mean[1], small[1], background.noise)
        matches = Matches(self._places, *landmarks.follow(image, self._patches, self._places, flow, factor))
        step, agreeing = _fit(matches, np.array(image.shape[1::-1]) / 2, AGREEING_CELLS * factor)
        whole = _flow_of(step, self._grid, factor)
        moved = factor * cv2.norm(whole) > landmarks.STILL_PX * np.sqrt(whole.size / 2)
        if not moving and not self._starts(moved, matches, agreeing, whole, small, background):
            return None
        self.matches, self._places = matches if moving else None, matches.ends
        self.anchor = step if self.anchor is None else step @ self.anchor
        self._settled = 0 if moved else self._settled + 1
        self._expected = whole + PARALLAX_MEMORY * (flow - whole)
        if self._settled >= SETTLING_FRAMES:
            self._expected, self._age = None, 0
        elif matches.tensors[:, ::2].max(1).mean() < LEAST_SAY:
            self._age = 0
        return flow

    def _choose_landmarks(self, background: Background) -> None:
        known, green = self._grid.size > 0, background.mean[1]
        self._age, self._grid = RENEWAL_FRAMES if known else 1, self._grid if known else grid_for(green.shape)
        places = landmarks.find_landmarks(green, background.mask, background.noise if known else UNKNOWN_NOISE)
        if self._expected is None or len(places) >= LEAST_LANDMARKS:  # in a blurred turn the old ones must do
            places *= background.factor
            self._places, self._patches = places.astype(float), landmarks.cut_patches(background.image, places)

    def _stirred(self, image: Image, noise: float) -> bool:
        """A quick look, which is all that a still camera pays for."""
        self._rest -= 1
        usable = len(self._places) >= LEAST_LANDMARKS and self._rest < 0
        if usable and landmarks.mostly_moved(image, self._patches, self._places, noise, MOVED_SHARE):
            return True
        self._failures *= self._rest >= 0
        return False

    def _starts(
        self, moved: bool, matches: Matches, agreeing: float, flow: Array, small: Array, background: Background
    ) -> bool:
        """Whether it is the camera that has begun to move, and not the people who hold its landmarks."""
        better, worse = landmarks.votes(background.mean[1], small[1], flow, background.noise, _NO_DISC)
        # It may have drifted too slightly for that to help anywhere clearly, or travel with much parallax.
        plain = len(self._places) >= AMPLE_LANDMARKS and ((agreeing > MOVED_SHARE and not worse) or _all_gone(matches))
        self._failures = 0 if moved and (plain or better >= LEAST_VOTES + 2 * worse) else self._failures + 1
        if self._failures:
            self._rest, self._age = min(2 * (self._failures - 1), LONGEST_REST), 0
        return not self._failures


def _all_gone(matches: Matches) -> bool:
    """Whether enough landmarks have been found again, and not one where it was."""
    (dx, dy), (xx, xy, yy) = (matches.ends - matches.starts).T, matches.tensors.T
    say = np.maximum(xx, yy)
    found, gone = say > FOUND_SAY, xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy > say * (2 * landmarks.STILL_PX) ** 2
    return bool(found.sum() >= LEAST_LANDMARKS and gone[found].all())


def _fit(matches: Matches, middle: Array, tolerance: float) -> tuple[Array, float]:
    """The homography from the background to the image that most landmarks agree on, and the share that do."""
    step, agreeing = fit_homography(
        matches.starts - middle, matches.ends - middle, matches.tensors, middle[0], tolerance
    )
    centring = np.array([[0, 0, middle[0]], [0, 0, middle[1]], [0, 0, 0]])
    step = (np.eye(3) + centring) @ step @ (np.eye(3) - centring)
    return step / step.item(2, 2), agreeing


def _flow_of(homography: Array, grid: Array, factor: int) -> Array:
    pixels = (grid + 0.5) * factor - 0.5
    return np.asarray((pixels - cv2.perspectiveTransform(pixels, cv2.invert(homography)[1])) / factor)
