"""A result's metres, as seen from another frame. Its pixels stay as they are."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastobj_predictor.errors import InputError
from fastobj_predictor.result import Event, Result, TrackedObject
from fastobj_predictor.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Rigid:
    """p -> rotation p + translation."""

    rotation: Array
    translation: Array

    @classmethod
    def from_matrix(cls, matrix: Array) -> "Rigid":
        """From a homogeneous 4 x 4 one."""
        if np.shape(matrix) != (4, 4):
            raise InputError(f"a pose must be a 4 x 4 matrix, not of shape {np.shape(matrix)}")
        rows = np.array(matrix, float)[:3]
        rotation = rows[:, :3]
        turns = np.abs(rotation @ rotation.T - np.eye(3)).max() < 1e-4 and np.linalg.det(rotation) > 0
        if not (turns and np.isfinite(rows).all()):
            raise InputError(f"a pose must be a rotation and a finite translation, not {rows.round(4).tolist()}")
        return cls(rotation, rows[:, 3])

    def inverse(self) -> "Rigid":
        return Rigid(self.rotation.T, -self.translation @ self.rotation)

    def after(self, first: "Rigid") -> "Rigid":
        """Both in turn."""
        return Rigid(self.rotation @ first.rotation, self.points(first.translation))

    def plane(self, plane: Array) -> Array:
        """The image of n . p = D, given as those four numbers."""
        normal = self.rotation @ plane[:3]
        return np.append(normal, plane[3] + normal @ self.translation)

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
        return None if points is None else self.points(points)

    def points(self, points: Array) -> Array:
        return np.asarray(points @ self.rotation.T + self.translation)

    def _spread(self, covariance: Array | None) -> Array | None:
        if covariance is None:
            return None
        turn = self.rotation if covariance.shape[-1] == 3 else self._twice
        return np.asarray(turn @ covariance @ turn.T)

    @cached_property
    def _twice(self) -> Array:
        """The rotation of a position and a velocity."""
        return np.kron(np.eye(2), self.rotation)


IDENTITY = Rigid(np.eye(3), np.zeros(3))
