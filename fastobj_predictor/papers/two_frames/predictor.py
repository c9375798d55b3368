"""Continues two-frame clips with any of the pipeline's models."""

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import check_size
from fastobj_predictor.imagery.appearance import Look
from fastobj_predictor.imagery.future import SUB_STEP_TIMES, Future, check_clips, padded
from fastobj_predictor.imagery.painter import LARGEST_RADIUS, around
from fastobj_predictor.io.frames import DEFAULT_FPS, check_fps
from fastobj_predictor.io.model import KIND, load_model
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.io.venue_file import load_venue
from fastobj_predictor.papers.two_frames.flight import PIXEL, RADIUS, TIME, Air, trace
from fastobj_predictor.papers.two_frames.observation import sight
from fastobj_predictor.papers.two_frames.room_model import load_scenery
from fastobj_predictor.papers.two_frames.search import Search
from fastobj_predictor.perception.detector import Detector, blob_streaks
from fastobj_predictor.prediction import state as x
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.tracking.tracker import Memory, Tracker
from fastobj_predictor.venue.venue import Venue

FPS_LIMITS = (1.0, 10_000.0)
_EXPOSURE = np.linspace(-0.5, 0.5, 13)  # enough to keep a bounce's corner


class ClipPredictor:
    """Each clip is on its own: nothing is learned from one for the next."""

    def __init__(self, settings: Settings | None = None, fps: float | None = None) -> None:
        """`fps` is the clips' rate, which gravity acts by: the model's own, or else 30, if it is not given."""
        settings = settings or Settings()
        check_fps(fps, FPS_LIMITS)
        model, self._scenery = load_model(settings.model), load_scenery(open_model(settings.model, KIND))
        self._period = 1 / (fps or (self._scenery and self._scenery.fps) or DEFAULT_FPS)
        self._detect = Detector(
            model.encoder if settings.encoder else blob_streaks, settings.refine, settings.max_objects
        )
        self._settings, self._correction = settings, model.correction
        self._venue = load_venue(settings.venue) if settings.venue else model.venue or Venue()

    def predict(self, clips: Image, frames: int, sharp: bool = False) -> Future:
        """The next frames after each of the clips (clips, 2, H, W, RGB)."""
        check_clips(clips, frames)
        air = self._air(clips.shape[3], clips.shape[2])
        pictures = np.empty((len(clips), frames, *clips.shape[2:]), np.uint8)
        paths = [self._continue(air, clip, future, sharp) for clip, future in zip(clips, pictures)]
        return Future(pictures, padded(paths, frames))

    def _air(self, width: int, height: int) -> Air:
        check_size(width, height)
        if self._scenery and (size := self._scenery.background.shape[1::-1]) != (width, height):
            raise InputError(
                f"the model {self._settings.model} takes {size[0]}x{size[1]} pictures, not {width}x{height}"
            )
        self._venue.adopt(self._settings, None, (width, height))
        tracker = Tracker(self._settings, (width, height), Memory(self._venue), self._correction)
        tracker.look_ahead(0.0, self._period)
        return Air(tracker.world, tracker.venue.priors()[x.FLIGHT], self._period)

    def _continue(self, air: Air, clip: Image, future: Image, sharp: bool) -> list[Array]:
        """Fill in `future`, and return each object's positions."""
        pair = np.ascontiguousarray(clip[..., ::-1])
        seen = sight(pair, self._detect, self._scenery)
        flights = Search(air, seen, self._scenery, self._settings.max_objects).run()
        due, knots = np.arange(2, len(future) + 2)[:, None], np.arange(-0.5, len(future) + 1.6, 0.25)
        exposure, paths = flights.shutter * _EXPOSURE, []
        scene, drawn = seen.behind.copy() if self._scenery else pair[1].copy(), []
        for launch, weights in zip(flights.launches, flights.looks):
            corners, look = trace(air, launch, knots), Look(weights, seen.evidence.softness)
            if not self._scenery:
                for frame, streak in enumerate(_at(corners, np.array([[0], [1]]) + exposure)):
                    look.learn(pair[frame], seen.behind, streak[:, :2], streak[0, 2])
                column, row = around(streak[:, :2], streak[0, 2], scene)
                scene[row, column] = seen.behind[row, column]
            look.weights = np.ascontiguousarray(look.weights[:, ::-1])
            drawn.append((look, _at(corners, due + (np.zeros(1) if sharp else exposure))))
            paths.append(_at(corners, due + SUB_STEP_TIMES)[..., :2] - (self._scenery.offset if self._scenery else 0))
        future[:] = np.ascontiguousarray(scene[..., ::-1])
        for look, streaks in drawn:
            for picture, streak in zip(future, streaks):
                if (radius := streak[len(streak) // 2, 2]) < LARGEST_RADIUS * max(picture.shape):
                    look.draw(picture, streak[:, :2], radius)
        return paths


def _at(corners: Array, times: Array) -> Array:
    """x, y and radius, on a new last axis."""
    return np.stack([np.interp(times, corners[:, TIME], corners[:, k]) for k in (PIXEL, PIXEL + 1, RADIUS)], -1)
