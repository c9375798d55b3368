"""An object's outline in one image: the decoder's ellipse and edge, fitted to the pixels from the tracked disc on."""

import math
from typing import NamedTuple

import numpy as np

from fastobj_predictor.imagery.blur import LEAST_SOFTNESS_PX, Shape, patterns_along
from fastobj_predictor.imagery.pixels import samples_near
from fastobj_predictor.perception.decoder import LINEAR
from fastobj_predictor.perception.samples import LEVELS_PER_LIGHT
from fastobj_predictor.support.arrays import Array, Image

SHRUNK = 0.9  # a disc with less than this share of its earlier radius may lie on one part of the object
YIELDING = 0.3  # the earlier radius shrinks by this share when an image contradicts it, as one may mislead
# Before the fit. From the disc: the shift in radii, and the log of the scale. From the last outline: the stretch, and
# the logs of the softness and of the length.
PRIOR_STDS = np.array([0.3, 0.3, 0.15, 0.08, 0.08, 0.3, 0.3])
INDEPENDENT = 30  # the pixels count as so many measurements: neighbours share their errors
STEPS, PROBE = 3, 0.03
MARGIN = 1.4  # radii from the path that are looked at
PATTERNS = 4  # of the shading; the saddles would stand in for the stretch
LASTING = 0.7  # the share of the stretch and the length that the next image starts from


class Outline(NamedTuple):
    """How an object differs from its tracked disc."""

    shape: Shape = Shape()
    shift: tuple[float, float] = (0.0, 0.0)  # px
    scale: float = 1.0
    length: float = 1.0  # of its streak, over the one that the exposure gives
    earlier_radius: float = 0.0  # px, as it was before the disc shrank

    def of(self, path: Array, radius: float) -> tuple[Array, float]:
        """The object's own path through an exposure and its radius, from the disc's."""
        middle = path.mean(0)
        return middle + self.shift + self.length * (path - middle), self.scale * radius

    def widest(self, radius: float) -> float:
        """How far from the middle of a disc the object may reach."""
        return max(self.scale * radius, radius + 2 * self._lost(radius))

    def _lost(self, radius: float) -> float:
        """By how much a disc's radius may have shrunk onto one part of the object, as on a ball of two colours."""
        return self.earlier_radius - radius if radius < SHRUNK * self.earlier_radius else 0.0

    def fitted(self, image: Image, background: Image, path: Array, radius: float) -> "Outline":
        """The next one, by Gauss-Newton steps. The shading is solved for at each trial."""
        (stretch, softness), lost, (dx, dy) = self.shape, self._lost(radius), path[-1] - path[0]
        kept = [LASTING * stretch.real, LASTING * stretch.imag, math.log(softness), LASTING * math.log(self.length)]
        aside = np.array([-dy, dx]) * lost / radius / (math.hypot(dx, dy) + 1e-9)
        sides = (0, 1, -1) if lost else (0,)  # it is further away, or this is one edge of a streak as wide as before
        starts = [np.array([*side * aside, abs(side) * math.log1p(lost / radius), *kept]) for side in sides]
        starts.append(np.array([0, 0, math.log(self.scale), *kept]))  # or the disc errs as it did
        x, y = samples_near(path, MARGIN * self.shape.reach(radius) + 2 * lost, image)
        now, behind = image[y, x], background[y, x]
        # In levels, not light, or a white part would outweigh the rest.
        weight = LEVELS_PER_LIGHT[(now.max(1).astype(int) + behind.max(1)) // 2, None]
        change, hidden = weight * (LINEAR[now] - LINEAR[behind]), weight * LINEAR[behind]

        def outline(numbers: Array) -> Outline:
            right, down, scale, real, imaginary, soft, length = numbers.tolist()
            shape, own = (
                Shape(complex(real, imaginary), max(math.exp(soft), LEAST_SOFTNESS_PX)),
                radius * math.exp(scale),
            )
            earlier = max(own, self.earlier_radius + YIELDING * (own - self.earlier_radius))
            return Outline(shape, (radius * right, radius * down), own / radius, math.exp(length), earlier)

        def residuals(numbers: Array) -> Array:
            trial = outline(numbers)
            blurred = patterns_along(x, y, *trial.of(path, radius), trial.shape)[:PATTERNS].T
            own, design = change + blurred[:, :1] * hidden, blurred * weight
            return np.ravel(own - design @ np.linalg.solve(design.T @ design + np.eye(PATTERNS), design.T @ own))

        left, start = min(((residuals(start), start) for start in starts), key=lambda pair: float(pair[0] @ pair[0]))
        jacobian = np.array([residuals(start + PROBE * unit) - left for unit in np.eye(len(start))]) / PROBE
        numbers, prior = start, np.diag(PRIOR_STDS**-2.0)
        for _ in range(STEPS):
            precision = INDEPENDENT / (left @ left + len(left) + 1)
            pull = precision * jacobian @ left + prior @ (numbers - start)
            trial = numbers - np.linalg.solve(precision * jacobian @ jacobian.T + prior, pull)
            if not (after := residuals(trial)) @ after < left @ left:
                break
            numbers, left = trial, after
        return outline(numbers)
