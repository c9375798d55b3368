"""A result's metres, as seen from another frame. Its pixels stay as they are."""

from dataclasses import dataclass, replace

import numpy as np

from fastobj_predictor.result import Event, Result, TrackedObject
from fastobj_predictor.support.arrays import Array


@dataclass(frozen=True)
class Rigid:
    """p -> rotation p + translation."""

    rotation: Array
    translation: Array

    @classmethod
    def from_quaternion(cls, xyzw: Array, translation: Array) -> "Rigid":
        from scipy.spatial.transform import Rotation  # it takes 0.2 s to import

        return cls(Rotation.from_quat(xyzw).as_matrix(), translation)

    def apply(self, result: Result) -> Result:
        return replace(result, objects=tuple(map(self.move, result.objects)))

    def move(self, found: TrackedObject) -> TrackedObject:
        future = found.future
        return replace(
            found,
            position=self._points(found.position),
            velocity=self._vectors(found.velocity),
            covariance=self._spread(found.covariance),
            future=replace(
                future, positions=self._points(future.positions), position_cov=self._spread(future.position_cov)
            ),
            intercept=self._event(found.intercept),
            bounce=self._event(found.bounce),
        )

    def _event(self, event: Event | None) -> Event | None:
        return event and replace(
            event,
            position=self._points(event.position),
            velocity=self._vectors(event.velocity),
            position_cov=self._spread(event.position_cov),
        )

    def _vectors(self, vectors: Array | None) -> Array | None:
        return None if vectors is None else vectors @ self.rotation.T

    def _points(self, points: Array | None) -> Array | None:
        return None if points is None else points @ self.rotation.T + self.translation

    def _spread(self, covariance: Array | None) -> Array | None:
        if covariance is None:
            return None
        turn = np.kron(np.eye(covariance.shape[-1] // 3), self.rotation)
        return turn @ covariance @ turn.T
