"""Future frames: each object is removed from where it is, and drawn where its forecast puts it."""

from collections import deque
from dataclasses import replace

import numpy as np

from fastobj_predictor.frame import Frame, bgr
from fastobj_predictor.imagery.appearance import Appearance, pixels_near
from fastobj_predictor.imagery.clearing import clearest
from fastobj_predictor.imagery.fading import draw_faded, overlap
from fastobj_predictor.imagery.outline import Outline
from fastobj_predictor.perception.decoder import window
from fastobj_predictor.result import Result, Status, TrackedObject
from fastobj_predictor.support.arrays import Array, Image

SCENES_KEPT = 5  # an object is reported within this many frames of coming into view
HALO, HALO_PX = 1.7, 3.0  # its dim side, compression's ringing and the track's error reach to HALO radii plus HALO_PX
OUTLINED_HALO = 1.4  # once its outline is followed. More would paste old pixels over whatever moves beside it.
STRETCH = 1.2  # a streak's ends are known less well than its sides
LEAST_CONFIDENCE = 0.5  # a hidden object that is less likely than this to be there at all is not drawn
LARGEST_RADIUS = 0.25  # of the image's longer side; a larger one is a forecast that passes through the camera
_EXPOSURE = np.linspace(-0.5, 0.5, 5)


class Painter:
    """Follows one camera's frames with their results. It is compiled once constructed."""

    def __init__(self) -> None:
        Appearance.plain(np.zeros(3)).draw(np.zeros((4, 4, 3), np.uint8), np.ones((1, 2)), 1.0)
        self.reset()

    def reset(self) -> None:
        """Forget the scene and the appearances."""
        self._scenes: deque[Image] = deque(maxlen=SCENES_KEPT)
        self._outlines: dict[int, Outline] = {}
        self.appearances: dict[int, Appearance] = {}
        """Of the objects in the last result, by id."""

    @property
    def scene(self) -> Image:
        """The last frame without its objects, in BGR. Copy it before drawing on it."""
        return self._scenes[-1]

    def see(self, frame: Frame, result: Result) -> None:
        """Take in the next frame. If it has no result of its own, give the last one: its forecasts stand in."""
        image = bgr(frame.image)
        self._age = (frame.stamp_ns - result.stamp_ns) / 1e9
        if self._scenes and ((result.status is Status.RESET and not self._age) or image.shape != self.scene.shape):
            self.reset()
        known, scene = self.appearances, image.copy()
        self.appearances = {found.id: known.get(found.id) or Appearance.plain(found.colour) for found in result.objects}
        self._outlines = {found.id: self._outlines.get(found.id) or Outline() for found in result.objects}
        repeated = result.status is Status.REPEATED and self._scenes and not self._age
        for found in result.objects:
            if found.seen and self._scenes and not self._age and not repeated:
                self._outlines[found.id].check(image, self.scene, found)
        self._result = replace(result, objects=tuple(self._outlines[found.id].of(found) for found in result.objects))
        if repeated:
            return  # the tracks have moved on, but the image has not
        visible = [found for found in self._result.objects if found.seen and self._scenes]
        for found in visible:
            path, radius = self.path_of(found, 0.0) if self._age else (found.streak, found.radius)
            self._remove(scene, path, radius, found.id in known, _frames_to_pass(found))
        for found in [] if self._age else visible:
            self.appearances[found.id].learn(image, scene, found.streak, found.radius)
        self._scenes.append(scene)

    def future(self, lookahead: float, sharp: bool = False, fade: bool = True) -> Image:
        """The last frame as it will be `lookahead` seconds after its stamp, in BGR.

        An object whose forecast ends before then is left out.
        """
        image = self.scene.copy()
        drawn = [(*self.path_of(found, lookahead), found) for found in self.predicted(lookahead)]
        for path, radius, found in sorted(drawn, key=lambda entry: entry[1]):  # the larger one is the nearer
            if not radius < LARGEST_RADIUS * max(image.shape):
                continue
            appearance, error = self.appearances[found.id], error_at(found, self._age + lookahead)
            if fade and not sharp:
                draw_faded(image, appearance, path, radius, error, found.confidence)
            else:
                opacity = found.confidence * overlap(path, radius, np.zeros((2, 2)), error) if fade else 1.0
                appearance.draw(image, path[len(path) // 2, None] if sharp else path, radius, opacity)
        return image

    def predicted(self, lookahead: float) -> list[TrackedObject]:
        """The objects that a future frame shows."""
        likely = (found for found in self._result.objects if found.seen or found.confidence > LEAST_CONFIDENCE)
        return [found for found in likely if reaches(found, self._age + lookahead)]

    def path_of(self, found: TrackedObject, lookahead: float) -> tuple[Array, float]:
        """An object's path through the exposure that lies `lookahead` after the last frame's, and its radius."""
        exposure = self._result.exposure_s
        if exposure is None:
            exposure = np.hypot(*np.diff(found.streak, axis=0).T).sum() / (np.hypot(found.vx, found.vy) + 1.0)
        places = forecast_at(found, self._age + lookahead + exposure * _EXPOSURE)
        return places[:, :2], max(float(places[len(places) // 2, 2]), 0.5)

    def _remove(self, scene: Image, path: Array, radius: float, known: bool, lingered: float) -> None:
        """Put back what was last seen there. Before an object was reported, `lingered` scenes showed it at a pixel."""
        x, y = around(path, radius, scene, OUTLINED_HALO if known else HALO)
        earlier = list(self._scenes)[-2 if known else 0 :]
        # A majority also outvotes a piece of the object that was missed the last time.
        if 2 * np.ceil(lingered - known) <= len(earlier) > 1:
            scene[y, x] = np.median([image[y, x] for image in (*earlier, scene)], axis=0)
            return
        if known or not len(x):
            scene[y, x] = self.scene[y, x]
            return
        reach = HALO * radius + HALO_PX
        left, top, width, height = window(np.column_stack([x, y]), reach, scene)
        uncertain = np.zeros((height, width), bool)
        uncertain[y - top, x - left] = True
        parts = [earlier[top : top + height, left : left + width] for earlier in (*self._scenes, scene)]
        scene[y, x] = clearest(parts, uncertain, 2 * reach)[y - top, x - left]


def _frames_to_pass(found: TrackedObject) -> float:
    """How many frames in a row an object's streak covers one pixel."""
    travel = np.linalg.norm(found.future.pixels[:1] - (found.x, found.y))
    return float((2 * found.radius + np.linalg.norm(found.streak[-1] - found.streak[0])) / (travel + 1e-9))


def around(path: Array, radius: float, image: Image, halo: float = HALO) -> tuple[Array, Array]:
    """The columns and rows of the pixels that must be replaced to remove a streak."""
    middle = path.mean(0)
    return pixels_near(middle + STRETCH * (path - middle), halo * radius + HALO_PX, image)


def reaches(found: TrackedObject, t: float) -> bool:
    """Whether a forecast goes as far as `t` seconds, to within half of its step."""
    return bool(len(found.future.t)) and t <= found.future.t[-1] + found.future.t[0] / 2


def error_at(found: TrackedObject, t: float) -> Array:
    """The forecast's 2 x 2 covariance at `t` seconds."""
    xx, xy, yy = (np.interp(t, np.append(0, found.future.t), np.append(0, values)) for values in found.future.cov.T)
    return np.array([[xx, xy], [xy, yy]])


def forecast_at(found: TrackedObject, times: Array) -> Array:
    """Rows of x, y and radius at some seconds after the stamp: a parabola through the nearest three points."""
    future = found.future
    t = np.append(0.0, future.t)
    rows = np.vstack([(found.x, found.y, found.radius), np.column_stack([future.pixels, future.radius])])
    count = min(len(t), 3)
    nearest = np.clip(np.abs(times[:, None] - t).argmin(1) - 1, 0, len(t) - count)[:, None] + np.arange(count)
    powers = (t[nearest] - times[:, None])[..., None] ** np.arange(count)
    return np.asarray(np.linalg.solve(powers, rows[nearest])[:, 0])
