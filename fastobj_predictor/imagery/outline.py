"""The whole of an object, when the disc that is tracked has shrunk onto its brightest part."""

from dataclasses import dataclass, field, replace

import numpy as np

from fastobj_predictor.imagery.appearance import Appearance, samples_near
from fastobj_predictor.result import TrackedObject
from fastobj_predictor.support.arrays import Array, Image

SHRUNK = 0.9  # a disc with less than this share of its earlier radius is held against the image
YIELDING = 0.3  # the earlier radius shrinks by this share when an image contradicts it, as one may mislead


@dataclass
class Outline:
    """How one object differs from its tracked disc."""

    radius: float = 0.0  # as it was before the disc shrank
    scale: float = 1.0
    shift: Array = field(default_factory=lambda: np.zeros(2))

    def check(self, image: Image, background: Image, found: TrackedObject) -> None:
        """A disc that has shrunk is further away, or lies along one edge of a streak that is as wide as before."""
        self.scale, self.shift = 1.0, np.zeros(2)
        if found.radius >= SHRUNK * self.radius:
            self.radius = max(self.radius, found.radius)
            return
        (dx, dy), lost = found.streak[-1] - found.streak[0], self.radius - found.radius
        aside = np.array([-dy, dx]) * lost / (np.hypot(dx, dy) + 1e-9)
        x, y = samples_near(found.streak, self.radius + lost, image)

        def residual(choice: tuple[Array, float]) -> float:
            """In levels, not light, or a white part would outweigh the rest here too."""
            blurred = Appearance.plain(found.colour).blurred(x, y, found.streak + choice[0], choice[1]).T
            own = image[y, x] - (1 - blurred[:, :1]) * background[y, x]
            return float(((own - blurred @ np.linalg.lstsq(blurred, own, rcond=None)[0]) ** 2).sum())

        choices = (self.shift, found.radius), (aside, self.radius), (-aside, self.radius)
        self.shift, radius = min(choices, key=residual) if len(x) else choices[0]
        self.scale, self.radius = radius / found.radius, self.radius + YIELDING * (radius - self.radius)

    def of(self, found: TrackedObject) -> TrackedObject:
        """The object and its forecast, made whole."""
        if self.scale == 1:
            return found
        (x, y), future = np.add(self.shift, (found.x, found.y)), found.future
        future = replace(future, pixels=future.pixels + self.shift, radius=future.radius * self.scale)
        return replace(
            found, x=x, y=y, radius=found.radius * self.scale, streak=found.streak + self.shift, future=future
        )
