"""All that the images have shown of one object: its outline, its appearance and its shadow."""

import math
from collections.abc import Sequence

import numpy as np

from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.occluders import Occluders, cell_of
from fastobj_predictor.imagery.outline import Outline
from fastobj_predictor.imagery.pixels import box_near
from fastobj_predictor.imagery.shadows import Shadow, find_shadow
from fastobj_predictor.support.arrays import Array, Image


class Likeness:
    """A path and a radius are those of the tracked disc, through one exposure."""

    def __init__(self, appearance: Appearance) -> None:
        self.appearance, self.outline = appearance, Outline(appearance.shape)
        self.shadow: Shadow | None = None
        """In the last image, if it has kept up."""
        self._dimming: Shadow | None = None
        self._centre, self._time = np.zeros(2), math.nan

    def look_for(self, image: Image, scene: Image, path: Array, radius: float, occluders: Occluders) -> None:
        """Where the object fails to show as it last looked, `occluders` learn what is in front."""
        path, radius = self.outline.of(path, radius)
        box = rows, columns = box_near(path, self.appearance.shape.reach(radius), image)
        if self.appearance.learned and (drawn := scene[box].copy()).size:
            self.appearance.draw(drawn, path - (columns.start, rows.start), radius)
            occluders.learn(image[box], scene[box], drawn, cell_of(path, image), radius)

    def learn(self, image: Image, scene: Image, path: Array, radius: float, time: float) -> None:
        """Take in a streak."""
        self.outline = self.outline.fitted(image, scene, path, radius)
        self.appearance.shape = self.outline.shape
        self.appearance.learn(image, scene, *self.outline.of(path, radius), time)

    def learn_shading(self, image: Image, scene: Image, path: Array, radius: float) -> None:
        """Take in a streak quickly, as the tracked disc with no shadow."""
        self.outline, self.shadow = Outline(self.outline.shape), None
        self.appearance.learn(image, scene, path, radius)

    def take_out_shadow(self, scene: Image, earlier: Sequence[Image], path: Array, radius: float, time: float) -> None:
        """From a scene that the object itself has left. `earlier` are the scenes before, the latest first."""
        found, centre = find_shadow(scene, earlier, path, radius), path.mean(0)
        found = found and found.following(self._dimming, math.dist(centre, self._centre), time - self._time)
        self._dimming, self._centre, self._time = found, centre, time
        self.shadow = found if found and found.velocity is not None else None
        if self.shadow:
            self.shadow.draw(scene, centre, -1.0)
