"""Feeds the tracker with streaks made from true paths, without images."""

import numpy as np

from fastobj_predictor import Camera, Settings
from fastobj_predictor.perception.detection import Detection, legendre
from fastobj_predictor.prediction.correction import no_correction
from fastobj_predictor.simulation import flight, throws
from fastobj_predictor.stabilization.optics import Optics
from fastobj_predictor.tracking.report import report
from fastobj_predictor.tracking.tracker import Memory, Tracker
from fastobj_predictor.venue.venue import Venue

CAMERA = Camera(640, 480, 550.0, 550.0, 319.5, 239.5)
PERIOD, EXPOSURE = 1 / 30, 0.024
FLOOR = np.array([[0, -1.0, 0, -0.9]])
ROOM = flight.Room(np.array([0, 1.0, 0]), FLOOR)


def throw(seed, room=ROOM, velocity=(3.5, 0.5, 0.2), start=(-1.5, -0.2, 2.8), seconds=0.85):
    rng = np.random.default_rng(seed)
    return flight.fly(room, start + rng.normal(0, 0.08, 3), velocity + rng.normal(0, 0.2, 3), np.zeros(3), seconds)


def at(path, t):
    return np.array([np.interp(t / flight.STEP_S, np.arange(len(path)), column) for column in path.T]).T


def pixel(path, t):
    return throws.project(CAMERA, at(path, t)[None], ROOM.radius)[0, :2]


class Watcher:
    def __init__(self, camera=CAMERA, venue=None, pose=None, **settings):
        self.now, self.rng, size = 0.0, np.random.default_rng(0), (CAMERA.width, CAMERA.height)
        settings, memory = (
            Settings(**{"object_radius": ROOM.radius if camera else 0.0} | settings),
            Memory(venue or Venue()),
        )
        memory.venue.adopt(settings, camera, size, pose)
        self.tracker = Tracker(settings, size, memory, no_correction())

    def step(self, streaks=()):
        self.now += PERIOD
        self.tracker.look_ahead(self.now, PERIOD)
        self.tracker.update(list(streaks), self.now)
        return report(self.tracker, Optics(), self.now, PERIOD)

    def streak(self, path, t):
        discs = throws.project(CAMERA, at(path, t + EXPOSURE * np.linspace(-0.5, 0.5, 25)), ROOM.radius)
        coefficients = legendre(discs[:, :2]) * [[1], [self.rng.choice([-1, 1])], [1]]
        geometry = np.append(coefficients, discs[:, 2].mean()) + self.rng.normal(0, 0.07, 7)
        look = {"blue": 0.8, "green": 0.8, "red": 0.8, "softness": 0.0, "logit": 7.0, "shutter": 0.6}
        return Detection(*geometry, *[0.07] * 7, *pixel(path, t), **look)

    def watch(self, path, hidden=lambda t: False):
        """The time along the path and the reported object, or None, for each frame. Then a pause."""
        seen = []
        for t in np.arange(PERIOD, len(path) * flight.STEP_S - PERIOD, PERIOD):
            x, y = pixel(path, t)
            shown = 0 < x < CAMERA.width and 0 < y < CAMERA.height and not hidden(t)
            seen.append((t, next(iter(self.step([self.streak(path, t)] if shown else [])), None)))
        for _ in range(25):
            self.step()
        return seen


def errors(seen, path, frames):
    """Pixel errors of the forecasts that many frames ahead."""
    due = [(t + frames * PERIOD, found) for t, found in seen if found and (t + frames * PERIOD) * 1000 < len(path) - 1]
    return np.array([np.linalg.norm(found.future.pixels[frames - 1] - pixel(path, t)) for t, found in due])


def bounce_time(path):
    return np.argmax(path[:, 3] > 0) * flight.STEP_S
