"""Takes an object from the steady pinhole camera, in which it is tracked, into the real one."""

import dataclasses

import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.optics import Optics, linearised
from fastobj_predictor.result import Event, Forecast, TrackedObject


def as_seen(found: TrackedObject, optics: Optics, turn: Array | None) -> TrackedObject:
    """`turn` is `optics.rotation()`."""
    future, count = found.future, len(found.future.t)
    events = [event for event in (found.intercept, found.bounce) if event]
    points = np.vstack([future.pixels, (found.x, found.y), *((event.x, event.y) for event in events), found.streak])
    pixels, slopes = linearised(optics.to_frame, points)
    scales = np.sqrt(np.abs(slopes[:, 0, 0] * slopes[:, 1, 1] - slopes[:, 0, 1] * slopes[:, 1, 0]))
    cov = slopes[:count] @ future.cov[:, [[0, 1], [1, 2]]] @ slopes[:count].transpose(0, 2, 1)

    moving = np.zeros(2)
    if optics.drift and optics.drift.moving:
        shifts, variances = optics.drift.ahead(future.t)
        pixels[:count] += shifts
        cov, moving = cov + variances[:, None, None] * np.eye(2), optics.drift.velocity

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
        cov.reshape(-1, 4)[:, [0, 1, 3]],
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
