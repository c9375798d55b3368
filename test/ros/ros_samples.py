"""Results with random contents, for the conversions."""

import numpy as np

from fastobj_predictor.result import Event, Forecast, Result, Status, TrackedObject


def spread(rng, *shape):
    root = rng.normal(size=(*shape, shape[-1]))
    return root @ root.swapaxes(-1, -2)


def random_result(rng, metric=True, count=3):
    def metres(value):
        return value if metric else None

    def event():
        where = map(metres, (rng.normal(size=3), rng.normal(size=3), spread(rng, 3)))
        return Event(*rng.random(4), *where) if rng.random() < 0.7 else None

    def found(ident):
        n = rng.integers(2, 30)
        pixels = rng.random(n).cumsum(), rng.random((n, 2)), rng.random((n, 3)), rng.random(n)
        future = Forecast(*pixels, metres(rng.normal(size=(n, 3))), metres(spread(rng, n, 3)))
        look = bool(rng.integers(2)), rng.random((rng.integers(0, 9), 2), np.float32), rng.random(3)
        state = map(metres, (rng.normal(size=3), rng.normal(size=3), spread(rng, 6)))
        return TrackedObject(ident, *rng.random(6), *look, *state, future, event(), event(), ident % 2 == 1)

    objects = tuple(found(7 * index) for index in range(count))
    return Result(int(rng.integers(2 * 10**18)), rng.choice(list(Status)), objects, 0.01, 0.4, {})


def xyz(vector):
    return [vector.x, vector.y, vector.z]
