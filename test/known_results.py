"""Results whose every number is known: a ball on a parabola, and forecasts that are off by a chosen amount."""

import numpy as np

from fastobj_predictor.result import Event, Forecast, Result, Status, TrackedObject

FPS = 50
METRES_PER_PX = 0.01


def true_pixels(t):
    return np.stack([40 + 200 * np.asarray(t), 200 - 400 * np.asarray(t) + 300 * np.square(t)], axis=-1)


def in_space(pixels):
    return np.concatenate([pixels * METRES_PER_PX, np.full((*pixels.shape[:-1], 1), 3.0)], axis=-1)


def ball(seconds, identity=1, off=(0.0, 0.0), cov=(4.0, 0.0, 4.0), metric=True, seen=True):
    """The ball at a time. Its forecast is `off` px from the truth."""
    t, (x, y) = np.arange(1, 26) / FPS, true_pixels(seconds)
    pixels, velocity = true_pixels(seconds + t) + off, np.array([200, -400 + 600 * seconds])

    def metres(value):
        return value if metric else None

    spreads = np.tile(np.eye(3), (25, 1, 1))
    future = Forecast(t, pixels, np.tile(cov, (25, 1)), np.full(25, 5.0), metres(in_space(pixels)), metres(spreads))
    speed = metres(np.append(velocity * METRES_PER_PX, 0))
    crossing = Event(t[9], 0.002, *pixels[9], metres(in_space(pixels[9])), speed, metres(np.eye(3)))
    streak = true_pixels(seconds + np.linspace(-0.4, 0.4, 5) / FPS)
    state = metres(in_space(true_pixels(seconds))), speed, metres(np.eye(6))
    return TrackedObject(identity, x, y, *velocity, 5.0, 0.9, seen, streak, np.zeros(3), *state, future, crossing, None)


def result(index, objects=(), status=Status.PROCESSED):
    return Result(index * 10**9 // FPS, status, tuple(objects), 0.8 / FPS, 0.5, {})
