"""Future frames: each object is removed from where it is, and drawn where its forecast puts it."""

import numpy as np

from fastobj_predictor.frame import Frame, bgr
from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.fading import FRINGE, draw_faded, overlap
from fastobj_predictor.imagery.likeness import Likeness
from fastobj_predictor.imagery.lookahead import error_at, forecast_at, reaches
from fastobj_predictor.imagery.occluders import Occluders
from fastobj_predictor.imagery.scenes import History, take_out
from fastobj_predictor.result import Result, Status, TrackedObject
from fastobj_predictor.support.arrays import Array, Image

LEAST_CONFIDENCE = 0.5  # a hidden object that is less likely than this to be there at all is not drawn
LARGEST_RADIUS = 0.25  # of the image's longer side; a larger one is a forecast that passes through the camera
MOST_DETAILED = 4  # of the largest objects; each takes milliseconds, so the rest are only lit spheres
_EXPOSURE = np.linspace(-0.5, 0.5, 5)


class Painter:
    """Follows one camera's frames with their results. It is compiled once constructed."""

    def __init__(self) -> None:
        likeness, empty = Likeness(Appearance.plain(np.zeros(3))), np.zeros((8, 8, 3), np.uint8)
        for time in (0.0, 1.0):
            likeness.learn(np.triu(empty + 99), empty, np.full((2, 2), 4.0), 3.0, time)
        self.reset()

    def reset(self) -> None:
        """Forget the scene and the appearances."""
        self._history, self.occluders = History(), Occluders()
        self.likenesses: dict[int, Likeness] = {}
        """Of the objects in the last result, by id."""

    @property
    def scene(self) -> Image:
        """The last frame without its objects and their shadows, in BGR. Copy it before drawing on it."""
        return self._history.scenes[0]

    def see(self, frame: Frame, result: Result) -> None:
        """Take in the next frame. If it has no result of its own, give the last one: its forecasts stand in."""
        image, self._result, self._now = bgr(frame.image), result, frame.stamp_ns / 1e9
        self._age = (frame.stamp_ns - result.stamp_ns) / 1e9
        own_status = None if self._age else result.status
        if self._history.scenes and (own_status is Status.RESET or image.shape != self.scene.shape):
            self.reset()
        known, earlier, scene = self.likenesses, self._history.scenes, image.copy()
        self.likenesses = {
            found.id: known.get(found.id) or Likeness(Appearance.plain(found.colour)) for found in result.objects
        }
        if earlier and own_status is Status.REPEATED:
            return  # the tracks have moved on, but the image has not
        discs = [(found, *self._disc(found, 0.0)) for found in self._likely() if earlier]
        for found, path, radius in discs:
            take_out(scene, earlier, path, self.likenesses[found.id].outline.widest(radius), found.seen)
        for rank, (found, path, radius) in enumerate(sorted(discs, key=lambda disc: -disc[2])):
            likeness, detected = self.likenesses[found.id], found.seen and not self._age
            if rank < MOST_DETAILED:
                likeness.look_for(image, scene, path, radius, self.occluders)
                if detected:
                    likeness.learn(image, scene, path, radius, self._now)
                likeness.take_out_shadow(scene, earlier, path, radius, self._now)
            elif detected:
                likeness.learn_shading(image, scene, path, radius)
        self._history.add(scene)

    def future(self, lookahead: float, sharp: bool = False, fade: bool = True) -> Image:
        """The last frame as it will be `lookahead` seconds after its stamp, in BGR.

        An object whose forecast ends before then is left out.
        """
        image, time = self.scene.copy(), self._now + lookahead
        discs = [(found, *self._disc(found, lookahead)) for found in self.predicted(lookahead)]
        discs = [disc for disc in discs if disc[2] < LARGEST_RADIUS * max(image.shape)]
        for found, disc, disc_radius in sorted(discs, key=lambda entry: entry[2]):  # the larger one is the nearer
            likeness, error = self.likenesses[found.id], error_at(found, self._age + lookahead)
            appearance, (path, radius) = likeness.appearance, likeness.outline.of(disc, disc_radius)
            opacity = found.confidence * overlap(path, radius, np.zeros((2, 2)), error) if fade else 1.0
            if likeness.shadow:
                likeness.shadow.later(lookahead).draw(image, disc.mean(0), opacity)
            if fade and not sharp:
                draw_faded(image, appearance, path, radius, error, found.confidence, time)
            else:
                appearance.draw(image, path[len(path) // 2, None] if sharp else path, radius, opacity, time)
            self.occluders.cover(image, self.scene, path, radius, appearance.shape.reach(radius) + FRINGE * radius)
        return image

    def predicted(self, lookahead: float) -> list[TrackedObject]:
        """The objects that a future frame shows."""
        return [found for found in self._likely() if reaches(found, self._age + lookahead)]

    def _likely(self) -> list[TrackedObject]:
        return [found for found in self._result.objects if found.seen or found.confidence > LEAST_CONFIDENCE]

    def _disc(self, found: TrackedObject, lookahead: float) -> tuple[Array, float]:
        """The tracked disc's path through the exposure that lies `lookahead` after the last frame's, and its radius."""
        if not self._age + lookahead:
            return found.streak, found.radius
        exposure = self._result.exposure_s
        if exposure is None:
            exposure = np.hypot(*np.diff(found.streak, axis=0).T).sum() / (np.hypot(found.vx, found.vy) + 1.0)
        places = forecast_at(found, self._age + lookahead + exposure * _EXPOSURE)
        return places[:, :2], max(float(places[len(places) // 2, 2]), 0.5)
