"""Continues two-frame clips with any of the pipeline's models."""

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import check_size
from fastobj_predictor.imagery.appearance import Appearance
from fastobj_predictor.imagery.blur import Shape
from fastobj_predictor.imagery.future import SUB_STEP_TIMES, Future, check_clips, padded
from fastobj_predictor.imagery.painter import LARGEST_RADIUS
from fastobj_predictor.imagery.scenes import around
from fastobj_predictor.io.frames import DEFAULT_FPS, check_fps
from fastobj_predictor.io.model import KIND, load_model
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.io.venue_file import load_venue
from fastobj_predictor.papers.two_frames.flight import PIXEL, RADIUS, TIME, Air, trace
from fastobj_predictor.papers.two_frames.observation import observe
from fastobj_predictor.papers.two_frames.room_model import load_room_model
from fastobj_predictor.papers.two_frames.search import Search
from fastobj_predictor.perception.detector import Detector, blob_streaks
from fastobj_predictor.prediction import state as x
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.tracking.tracker import Memory, Tracker
from fastobj_predictor.venue.venue import Venue

FPS_LIMITS = (1.0, 10_000.0)
HALO = 1.7  # radii that are taken out; no outline is fitted here
_EXPOSURE = np.linspace(-0.5, 0.5, 13)  # enough to keep a bounce's corner


class ClipPredictor:
    """Each clip is on its own: nothing is learned from one for the next."""

    def __init__(self, settings: Settings | None = None, fps: float | None = None) -> None:
        """`fps` is the clips' rate, which gravity acts by: the model's own, or else 30, if it is not given."""
        settings = settings or Settings()
        check_fps(fps, FPS_LIMITS)
        model, self._room = load_model(settings.model), load_room_model(open_model(settings.model, KIND))
        self._period = 1 / (fps or (self._room and self._room.fps) or DEFAULT_FPS)
        self._detect = Detector(
            model.encoder if settings.encoder else blob_streaks, settings.refine, settings.max_objects
        )
        self._settings, self._correction = settings, model.correction
        self._venue = load_venue(settings.venue) if settings.venue else model.venue or Venue()

    def predict(self, clips: Image, frames: int, sharp: bool = False) -> Future:
        """The next frames after each of the clips (clips, 2, H, W, RGB)."""
        check_clips(clips, frames)
        air = self._air(clips.shape[3], clips.shape[2])
        images = np.empty((len(clips), frames, *clips.shape[2:]), np.uint8)
        paths = [self._continue(air, clip, future, sharp) for clip, future in zip(clips, images)]
        return Future(images, padded(paths, frames))

    def _air(self, width: int, height: int) -> Air:
        check_size(width, height)
        if self._room and (size := self._room.background.shape[1::-1]) != (width, height):
            raise InputError(f"the model {self._settings.model} takes {size[0]}x{size[1]} images, not {width}x{height}")
        self._venue.adopt(self._settings, None, (width, height))
        tracker = Tracker(self._settings, (width, height), Memory(self._venue), self._correction)
        tracker.look_ahead(0.0, self._period)
        return Air(tracker.world, tracker.venue.priors()[x.FLIGHT], self._period)

    def _continue(self, air: Air, clip: Image, future: Image, sharp: bool) -> list[Array]:
        """Fill in `future`, and return each object's positions."""
        pair = np.ascontiguousarray(clip[..., ::-1])
        seen = observe(pair, self._detect, self._room)
        flights = Search(air, seen, self._room, self._settings.max_objects).run()
        due, knots = np.arange(2, len(future) + 2)[:, None], np.arange(-0.5, len(future) + 1.6, 0.25)
        exposure, paths = flights.shutter * _EXPOSURE, []
        scene, drawn = seen.background.copy() if self._room else pair[1].copy(), []
        for launch, weights in zip(flights.launches, flights.appearances):
            corners, appearance = trace(air, launch, knots), Appearance(weights, Shape(softness=seen.evidence.softness))
            if not self._room:
                for frame, streak in enumerate(_at(corners, np.array([[0], [1]]) + exposure)):
                    appearance.learn(pair[frame], seen.background, streak[:, :2], streak[0, 2])
                column, row = around(streak[:, :2], streak[0, 2], scene, HALO)
                scene[row, column] = seen.background[row, column]
            appearance.weights = np.ascontiguousarray(appearance.weights[:, ::-1])
            drawn.append((appearance, _at(corners, due + (np.zeros(1) if sharp else exposure))))
            paths.append(_at(corners, due + SUB_STEP_TIMES)[..., :2] - (self._room.offset if self._room else 0))
        future[:] = np.ascontiguousarray(scene[..., ::-1])
        for appearance, streaks in drawn:
            for image, streak in zip(future, streaks):
                if (radius := streak[len(streak) // 2, 2]) < LARGEST_RADIUS * max(image.shape):
                    appearance.draw(image, streak[:, :2], radius)
        return paths


def _at(corners: Array, times: Array) -> Array:
    """x, y and radius, on a new last axis."""
    return np.stack([np.interp(times, corners[:, TIME], corners[:, k]) for k in (PIXEL, PIXEL + 1, RADIUS)], -1)
