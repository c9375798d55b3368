"""One flat surface, learned from the bounces on it."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.motion import dot
from fastobj_predictor.support.algebra import invert, product, sandwich
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel
from fastobj_predictor.venue.material import USUAL_SPREAD, read_bounces, typical

MEMORY = 0.95  # per bounce, so that a surface that was moved or changed is followed
RECENT = 12  # bounces from which the material is judged
MARK_MEMORY = 0.85
USUAL_RESTITUTION, USUAL_FRICTION = 0.75, 0.15
USUAL_GRIP = 0.75  # spin coupling over friction: 1 for the true spin, and less for one that was read from the path


@dataclass(frozen=True)
class Contact:
    """One measured bounce."""

    point: Array  # the ball's centre
    before: Array  # velocities
    after: Array
    spin: Array
    down: Array  # the direction of gravity, as this flight showed it
    sure: bool = True  # what bounced is surely an object

    def moved(self, change: Array) -> "Contact":
        """With its velocities under a linear map."""
        return replace(self, before=change @ self.before, after=change @ self.after, spin=change @ self.spin)

    def height_std(self, normal: Array) -> float:
        """Depth is known to about 1.5 %, and errs along the line of sight."""
        return math.hypot(0.002 * self.point[2], 0.015 * (normal @ self.point))


@dataclass(eq=False)
class Surface:
    """The plane on which a ball's centre turns: one radius off the real surface."""

    normal: Array  # towards the side that balls come from, before the contacts have their say
    point: Array  # the weighted mean of the contacts
    level: bool = False  # its normal is the venue's up
    tilt_std: float = 0.2  # of `normal`, radians
    point_std: float = 0.01  # m
    spread: Array = field(default_factory=lambda: np.zeros((3, 3)))  # the contacts' covariance, m²
    bounces: int = 0
    restitution: float = USUAL_RESTITUTION
    friction: float = USUAL_FRICTION
    spin_coupling: float = USUAL_FRICTION / 2
    restitution_std: float = USUAL_SPREAD
    friction_std: float = USUAL_SPREAD
    marks: Array = field(default_factory=lambda: np.zeros((0, 4)))  # see state.MARKS
    recent: list[Contact] = field(default_factory=list)
    stated: bool = False  # by the user, and so neither learned nor unlearned

    @classmethod
    def as_stated(cls, plane: Array, radius: float, restitution: float, friction: float) -> "Surface":
        """Off a real plane (unit normal, offset), for balls of this radius, which are on the camera's side of it."""
        plane = -plane if plane[3] > 0 else plane
        surface = cls(plane[:3], plane[:3] * (plane[3] + radius), tilt_std=1e-3, point_std=0.003, stated=True)
        surface.restitution, surface.restitution_std = restitution, 0.03
        surface.friction, surface.spin_coupling, surface.friction_std = friction, friction, 0.05
        return surface

    @property
    def trusted(self) -> bool:
        """One sure bounce makes a floor. Others may be a bat's or a hand's, which do not keep to one plane."""
        return self.stated or self.bounces >= (1 if self.level else 3)

    @property
    def gone(self) -> bool:
        """Whether balls have lately been passing through, at the very places where they used to bounce."""
        hits, misses = self.marks[self.marks[:, 3] > 0], self.marks[self.marks[:, 3] < 0]
        if len(misses) < 3:
            return False
        near = np.linalg.norm(misses[:, None, :3] - hits[:, :3], axis=2).min(1, initial=np.inf) < 0.5
        return bool(not len(hits) or -misses[near, 3].sum() > max(2.0, hits[:, 3].sum()))

    def plane(self) -> tuple[Array, Array]:
        """Normal and offset, and their covariance: least squares over the contacts, with `normal` as the prior."""
        return _plane(self.normal, self.point, self.spread, float(self.tilt_std), float(self.point_std))

    def row(self) -> Array:
        """As the filter takes it."""
        row, (plane, covariance) = np.zeros(x.SURFACE_COLUMNS), self.plane()
        trust = 1.0 if self.stated else 0.9 if self.level else 0.7
        row[: x.PLANE_COV] = (
            *plane,
            self.restitution,
            self.friction,
            self.spin_coupling,
            self.restitution_std,
            self.friction_std,
            trust,
        )
        row[x.PLANE_COV : x.MARKS] = covariance.ravel()
        row[x.MARKS : x.MARKS + self.marks.size] = self.marks.ravel()
        return row

    def residual(self, contact: Contact) -> float:
        """How many standard deviations a contact lies off it; infinite if the ball was not turned away from it."""
        (plane, covariance), delta_v = self.plane(), contact.after - contact.before
        normal, place = plane[:3], np.append(contact.point, -1)
        if normal @ delta_v < 0.7 * math.hypot(*delta_v) or normal @ contact.before >= 0:
            return np.inf
        return float(abs(plane @ place) / np.sqrt(place @ covariance @ place + contact.height_std(normal) ** 2))

    def add(self, contact: Contact) -> None:
        """Learn from a bounce."""
        normal = self.plane()[0][:3]
        new, old = contact.height_std(normal) ** -2, MEMORY / self.point_std**2 if self.bounces else 0.0
        share, offset = new / (new + old), contact.point - self.point
        self.point, self.point_std = self.point + share * offset, (new + old) ** -0.5
        self.spread = (1 - share) * (self.spread + share * np.outer(offset, offset))
        self.bounces += 1
        self._learn_material(contact, normal)
        self.mark(contact.point, 1.0)

    def _learn_material(self, contact: Contact, normal: Array) -> None:
        """Medians over the recent bounces, since a few are misread: two at once in a corner, or one on a foot."""
        self.recent = [*self.recent, contact][-RECENT:]
        standing = 0.1 + min(self.bounces - len(self.recent), 3)  # of older bounces, such as those in a file
        bounces = np.array([(c.before, c.after, c.spin) for c in self.recent])
        self.spin_coupling, readings = read_bounces(bounces, normal, USUAL_GRIP * self.friction)
        self.restitution, self.restitution_std = typical(readings[0], float(self.restitution), standing)
        self.friction, self.friction_std = typical(readings[1], float(self.friction), standing)

    def move(self, change: Array, shift: Array | float = 0.0) -> None:
        """Apply a linear map to space, and then a shift."""
        normal = np.linalg.solve(change.T, self.normal)
        self.normal, self.point = normal / np.linalg.norm(normal), change @ self.point + shift
        self.spread, self.marks[:, :3] = change @ self.spread @ change.T, self.marks[:, :3] @ change.T + shift
        self.recent = [contact.moved(change) for contact in self.recent]

    def mark(self, point: Array, sign: float) -> None:
        """Note that a ball bounced (1) or passed through (-1) here. Older marks fade."""
        self.marks = np.vstack([self.marks * [1, 1, 1, MARK_MEMORY], [*point, sign]])[-x.MOST_MARKS :]


@kernel
def _plane(usual: Array, point: Array, spread: Array, tilt_std: float, point_std: float) -> tuple[Array, Array]:
    tilt_cov, lift, pull = np.empty((3, 3)), np.zeros((4, 3)), np.zeros((3, 1))
    for i in range(3):
        lift[i, i], lift[3, i] = 1, point[i]
        for j in range(3):
            along = usual[i] * usual[j]
            prior = ((i == j) - along) / tilt_std**2 + along * 1e10  # the second term keeps the length at 1
            tilt_cov[i, j] = prior + spread[i, j] / point_std**2
            pull[i, 0] += prior * usual[j]
    invert(tilt_cov)
    plane, covariance = product(lift, product(tilt_cov, pull)).reshape(4), sandwich(lift, tilt_cov)
    covariance[3, 3] += point_std**2
    length = np.sqrt(dot(plane, plane))
    for i in range(4):
        plane[i] /= length
    return plane, covariance
