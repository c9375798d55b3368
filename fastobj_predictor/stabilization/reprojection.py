"""Takes an object from the stabilized pinhole camera, in which it is tracked, into the real one."""

import dataclasses

import numpy as np

from fastobj_predictor.result import Event, TrackedObject
from fastobj_predictor.stabilization.optics import Optics, linearised
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel


def output_frame(optics: Optics, pose: Rigid | None) -> Rigid | None:
    """Metres are given in the world frame if the camera has a pose in one, else in the optical frame as it is now."""
    if pose is None and (turn := optics.rotation()) is not None:
        return Rigid(turn, np.zeros(3))
    return pose


def as_seen(found: TrackedObject, optics: Optics, frame: Rigid | None) -> TrackedObject:
    """With its pixels in the real image, and its metres in the `output_frame`."""
    found = frame.move(found) if frame else found
    if optics.plain:
        return found
    future, count = found.future, len(found.future.t)
    events = [event for event in (found.intercept, found.bounce) if event]
    points = np.concatenate([future.pixels, [(found.x, found.y), *((e.x, e.y) for e in events)], found.streak])
    pixels, jacobian, scales = linearised(optics.to_frame, points)

    moving, variances = np.zeros(2), np.zeros(count)
    if optics.drift and optics.drift.moving:
        (shifts, variances), moving = optics.drift.ahead(future.t), optics.drift.velocity
        pixels[:count] += shifts

    places = iter(pixels[count:].tolist())
    (px, py), (vx, vy) = next(places), (jacobian[count] @ (found.vx, found.vy) + moving).tolist()

    def moved(event: Event | None) -> Event | None:
        if event is None:
            return None
        x, y = next(places)
        return dataclasses.replace(event, x=x, y=y)

    intercept, bounce = moved(found.intercept), moved(found.bounce)
    cov = _spread(future.cov.copy(), jacobian, variances)
    future = dataclasses.replace(future, pixels=pixels[:count], cov=cov, radius=future.radius * scales[:count])
    return dataclasses.replace(
        found,
        x=px,
        y=py,
        vx=vx,
        vy=vy,
        radius=found.radius * float(scales[count]),
        streak=pixels[-len(found.streak) :],
        future=future,
        intercept=intercept,
        bounce=bounce,
    )


@kernel
def _spread(cov: Array, jacobian: Array, added: Array) -> Array:
    """Covariances (xx, xy, yy) through their linear maps, with a variance added on each axis. Works in place."""
    for i in range(len(cov)):
        xx, xy, yy = cov[i, 0], cov[i, 1], cov[i, 2]
        for k, (row, column) in enumerate(((0, 0), (0, 1), (1, 1))):
            a, b, c, d = jacobian[i, row, 0], jacobian[i, row, 1], jacobian[i, column, 0], jacobian[i, column, 1]
            cov[i, k] = a * c * xx + (a * d + b * c) * xy + b * d * yy + added[i] * (row == column)
    return cov
