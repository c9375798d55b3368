"""Takes an object from the steady pinhole camera, in which it is tracked, into the real one."""

import dataclasses

import numpy as np

from fastobj_predictor.result import Event, Forecast, TrackedObject
from fastobj_predictor.stabilization.optics import Optics, linearised
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel


def as_seen(found: TrackedObject, optics: Optics, turn: Array | None) -> TrackedObject:
    """`turn` is `optics.rotation()`."""
    future, count = found.future, len(found.future.t)
    events = [event for event in (found.intercept, found.bounce) if event]
    points = np.concatenate([future.pixels, [(found.x, found.y), *((e.x, e.y) for e in events)], found.streak])
    pixels, slopes, scales = linearised(optics.to_frame, points)

    moving, variances = np.zeros(2), np.zeros(count)
    if optics.drift and optics.drift.moving:
        (shifts, variances), moving = optics.drift.ahead(future.t), optics.drift.velocity
        pixels[:count] += shifts

    def turned(vectors: Array | None) -> Array | None:
        return vectors if turn is None or vectors is None else vectors @ turn.T

    def turned_cov(matrix: Array | None) -> Array | None:
        if turn is None or matrix is None:
            return matrix
        blocks = np.kron(np.eye(matrix.shape[-1] // 3), turn)
        return np.asarray(blocks @ matrix @ blocks.T)

    places = iter(pixels[count:].tolist())
    (px, py), (vx, vy) = next(places), (slopes[count] @ (found.vx, found.vy) + moving).tolist()

    def moved(event: Event | None) -> Event | None:
        if event is None:
            return None
        (x, y), spread = next(places), turned_cov(event.position_cov)
        return Event(event.t, event.t_std, x, y, turned(event.position), turned(event.velocity), spread)

    intercept, bounce = moved(found.intercept), moved(found.bounce)
    future = Forecast(
        future.t,
        pixels[:count],
        _spread(future.cov.copy(), slopes, variances),
        future.radius * scales[:count],
        turned(future.positions),
        turned_cov(future.position_cov),
    )
    return dataclasses.replace(
        found,
        x=px,
        y=py,
        vx=vx,
        vy=vy,
        radius=found.radius * float(scales[count]),
        streak=pixels[-len(found.streak) :],
        position=turned(found.position),
        velocity=turned(found.velocity),
        covariance=turned_cov(found.covariance),
        future=future,
        intercept=intercept,
        bounce=bounce,
    )


@kernel
def _spread(cov: Array, slopes: Array, added: Array) -> Array:
    """Covariances (xx, xy, yy) through their linear maps, with a variance added on each axis. Works in place."""
    for i in range(len(cov)):
        xx, xy, yy = cov[i, 0], cov[i, 1], cov[i, 2]
        for k, (row, column) in enumerate(((0, 0), (0, 1), (1, 1))):
            a, b, c, d = slopes[i, row, 0], slopes[i, row, 1], slopes[i, column, 0], slopes[i, column, 1]
            cov[i, k] = a * c * xx + (a * d + b * c) * xy + b * d * yy + added[i] * (row == column)
    return cov
