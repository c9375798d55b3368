"""The yardstick in space: a ballistic least-squares fit to the tracker's own detections, from the release on."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fastobj_predictor.evaluation.ballistic import LONGEST_ARC, Arc, Bearing, fit, powers
from fastobj_predictor.evaluation.crossings import arc_crossing
from fastobj_predictor.gaps.recorder import Moment, Trail
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.prediction.state import STANDARD_GRAVITY
from fastobj_predictor.result import Event, TrackedObject
from fastobj_predictor.settings import BALLS
from fastobj_predictor.stabilization.reprojection import output_frame
from fastobj_predictor.stabilization.rigid import Rigid
from fastobj_predictor.support.arrays import Array

_SIZE_BIAS = 0.04  # the standard deviation of the error that all radii of one flight share
_AIR = 0.3  # m/s²: that of the acceleration about gravity, which is a tennis ball's drag at 4 m/s
_FARTHEST_S = 2.0  # to an intercept
_FORGOTTEN_S = 2.0  # after a track's last detection
_UNRELEASED = 3  # detections that are kept of an object that is not known to be free


class Rival:
    """It has the stated size, if there is one, and gravity's direction as well as the pipeline knows it."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._settings = pipeline, pipeline.settings
        self._bearings: dict[Trail, list[Bearing]] = {}

    def objects(
        self, moment: Moment, bearings: Mapping[Trail, Bearing], releases: Mapping[int, float]
    ) -> list[TrackedObject]:
        """The objects of the pipeline's latest moment, with the rival's metres in place of their own.

        `releases` has the ids of those in free flight, each with the time before which no detection counts.
        """
        kept = ((trail, own) for trail, own in self._bearings.items() if own)
        self._bearings = {trail: own for trail, own in kept if abs(moment.time - own[-1].time) < _FORGOTTEN_S}
        for trail, bearing in bearings.items():
            self._bearings.setdefault(trail, []).append(bearing)
        frame = output_frame(moment.optics, moment.to_world) or Rigid(np.eye(3), np.zeros(3))
        by_id, objects = {trail.id: own for trail, own in self._bearings.items()}, []
        for found in moment.result.objects:
            own = by_id.get(found.id, [])
            if found.id in releases:
                own[:] = [bearing for bearing in own[-LONGEST_ARC:] if bearing.time >= releases[found.id]]
            elif found.seen:
                del own[:-_UNRELEASED]
            objects.append(self._described(found, self._fit(own, moment.time - self._pipeline.clock.late, frame)))
        return objects

    def _fit(self, bearings: list[Bearing], now: float, frame: Rigid) -> Arc | None:
        """In metres, in the frame of the results. Detections from before a bounce are dropped from the list."""
        if len(bearings) < 2:
            return None
        down = -frame.rotation[2] if self._settings.world_frame else self._pipeline.venue.down
        radius, size_std = (self._settings.radius_m, _SIZE_BIAS) if self._settings.radius_m else (BALLS["tennis"], 1.0)
        # In radii, gravity is as uncertain as the size is.
        gravity = STANDARD_GRAVITY * down / radius
        information = np.linalg.inv(size_std**2 * np.outer(gravity, gravity) + (_AIR / radius) ** 2 * np.eye(3))
        if (arc := fit(bearings, now, gravity, information)).broken:
            del bearings[:-2]
            arc = fit(bearings, now, gravity, information)
        # The likeliest radii per metre, given the acceleration, are linear in it.
        gradient = np.append(np.zeros(6), size_std**2 * information @ gravity / radius)
        per_metre = 1 / radius + gradient[6:] @ (arc.mean[2] - gravity)
        if not per_metre > math.sqrt(abs(gradient @ arc.covariance @ gradient)):
            return None
        mean, turn = arc.mean.ravel() / per_metre, np.kron(np.eye(3), frame.rotation)
        jacobian = turn @ (np.eye(9) - np.outer(mean, gradient)) / per_metre
        unexplained = (size_std / radius) ** 2 * (1 - radius * gradient[6:] @ gravity) / per_metre**2
        # What is left of the size's uncertainty scales the whole arc about the camera.
        covariance = jacobian @ arc.covariance @ jacobian.T + unexplained * np.outer(turn @ mean, turn @ mean)
        return Arc((turn @ mean).reshape(3, 3) + np.outer((1, 0, 0), frame.translation), covariance)

    def _described(self, found: TrackedObject, arc: Arc | None) -> TrackedObject:
        future = replace(found.future, positions=None, position_cov=None)
        found = replace(found, position=None, velocity=None, covariance=None, future=future, intercept=None)
        if arc is None:
            return found
        exposed = self._settings.stamp_offset - self._pipeline.clock.late  # the arc's time 0, after the stamp
        times = future.t - exposed
        return replace(
            found,
            position=arc.mean[0],
            velocity=arc.mean[1],
            covariance=arc.covariance[:6, :6],
            future=replace(future, positions=powers(times) @ arc.mean, position_cov=_position_cov(arc, times)),
            intercept=self._intercept(arc, exposed) if self._settings.plane else None,
        )

    def _intercept(self, arc: Arc, exposed: float) -> Event | None:
        if not (crossing := arc_crossing(arc.mean, _FARTHEST_S, self._settings)):
            return None
        normal, covariance = np.array(self._settings.plane[:3]), _position_cov(arc, crossing.time)
        velocity = arc.mean[1] + crossing.time * arc.mean[2]
        # An error along the path changes when the plane is reached, not where.
        delay = normal / (normal @ velocity)
        onto = np.eye(3) - np.outer(velocity, delay)
        t, t_std = exposed + crossing.time, math.sqrt(abs(delay @ covariance @ delay))
        return Event(t, t_std, math.nan, math.nan, crossing.position, velocity, onto @ covariance @ onto.T)


def _position_cov(arc: Arc, times: Array | float) -> Array:
    basis = powers(times)
    return np.asarray(np.einsum("...k,kilj,...l->...ij", basis, arc.covariance.reshape(3, 3, 3, 3), basis))
