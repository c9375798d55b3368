"""One flat surface, learned from the bounces on it."""

from dataclasses import dataclass, field

import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.prediction import state as x

MEMORY = 0.95  # per bounce, so that a surface that was moved or changed is followed
MARK_MEMORY = 0.85
USUAL_RESTITUTION, USUAL_FRICTION = 0.75, 0.15
USUAL_SPREAD = 0.12  # of either, before any bounce was measured
LEAST_SPREAD = 0.02


@dataclass(frozen=True)
class Contact:
    """One measured bounce."""

    point: Array  # the ball's centre
    before: Array  # velocities
    after: Array
    spin: Array
    down: Array  # the direction of gravity, as this flight showed it

    def height_std(self, normal: Array) -> float:
        """Depth is known to about 1.5 %, and errs along the line of sight."""
        return float(np.hypot(0.002 * self.point[2], 0.015 * (normal @ self.point)))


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
    bite: float = USUAL_FRICTION / 2
    restitution_std: float = USUAL_SPREAD
    friction_std: float = USUAL_SPREAD
    marks: Array = field(default_factory=lambda: np.zeros((0, 4)))  # see state.MARKS
    stated: bool = False  # by the user, and so neither learned nor unlearned

    @property
    def trusted(self) -> bool:
        """One bounce makes a floor. Anything else may have been a bat, which is not in the same place three times."""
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
        along = np.outer(self.normal, self.normal)
        prior = (np.eye(3) - along) / self.tilt_std**2 + along * 1e10  # the second term keeps the length at 1
        tilt_cov = np.linalg.inv(prior + self.spread / self.point_std**2)
        normal = tilt_cov @ prior @ self.normal
        lift = np.vstack([np.eye(3), self.point])
        covariance = lift @ tilt_cov @ lift.T
        covariance[3, 3] += self.point_std**2
        return lift @ normal / np.linalg.norm(normal), covariance

    def row(self) -> Array:
        """As the filter takes it."""
        row, (plane, covariance) = np.zeros(x.SURFACE_COLUMNS), self.plane()
        trust = 1.0 if self.stated else 0.9 if self.level else 0.7
        row[: x.PLANE_COV] = (
            *plane,
            self.restitution,
            self.friction,
            self.bite,
            self.restitution_std,
            self.friction_std,
            trust,
        )
        row[x.PLANE_COV : x.MARKS] = covariance.ravel()
        row[x.MARKS : x.MARKS + self.marks.size] = self.marks.ravel()
        return row

    def misfit(self, contact: Contact) -> float:
        """How many standard deviations a contact lies off it; infinite if the ball was not turned away from it."""
        (plane, covariance), kick = self.plane(), contact.after - contact.before
        normal, place = plane[:3], np.append(contact.point, -1)
        if normal @ kick < 0.7 * np.linalg.norm(kick) or normal @ contact.before >= 0:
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
        approach, kick = -(normal @ contact.before), contact.after - contact.before
        sliding, rim = contact.before + approach * normal, np.cross(contact.spin, normal)
        # Running means, in which a gentle bounce counts for less because its ratios are noisier.
        rate = max(1 / (self.bounces + 0.15), 0.12)
        error = (normal @ contact.after) / approach - self.restitution
        share = rate * min(approach / 1.5, 1.0) ** 2
        self.restitution = float(np.clip(self.restitution + share * error, 0, 1))
        self.restitution_std = _spread(self.restitution_std, error * (1 - share), share)
        miss = kick - (normal @ kick) * normal + self.friction * sliding - self.bite * rim
        size = sliding @ sliding + rim @ rim + 0.5
        self.friction = float(np.clip(self.friction - rate * (miss @ sliding) / size, 0, 0.6))
        self.bite = float(np.clip(self.bite + 2 * rate * (miss @ rim) / size, 0, self.friction))
        self.friction_std = _spread(self.friction_std, (1 - rate) * (miss @ sliding) / size, rate * (1 - 0.5 / size))

    def mark(self, point: Array, sign: float) -> None:
        """Note that a ball bounced (1) or passed through (-1) here. Older marks fade."""
        self.marks = np.vstack([self.marks * [1, 1, 1, MARK_MEMORY], [*point, sign]])[-x.MOST_MARKS :]


def _spread(std: float, error: float, rate: float) -> float:
    return max(float(np.sqrt(std**2 + 0.6 * rate * (error**2 - std**2))), LEAST_SPREAD)
