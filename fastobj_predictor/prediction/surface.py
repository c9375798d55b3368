"""One flat surface, learned from the bounces on it."""

from dataclasses import dataclass, field

import numpy as np

from fastobj_predictor.arrays import Array
from fastobj_predictor.prediction import state as x

MEMORY = 0.95  # per bounce, so that a surface that was moved or changed is followed
RECENT = 12  # bounces from which the material is judged
MARK_MEMORY = 0.85
USUAL_RESTITUTION, USUAL_FRICTION = 0.75, 0.15
USUAL_SPREAD = 0.12  # of either, before any bounce was measured
LEAST_SPREAD = 0.015
USUAL_GRIP = 0.75  # bite over friction: 1 for the true spin, and less for one that was read from the path
GRIP_WEIGHT = 2.0  # that counts as much as bounces with this summed square of rim speed, in m²/s²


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
    recent: list[Contact] = field(default_factory=list)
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
        """Medians over the recent bounces, since a few are misread: two at once in a corner, or one on a foot."""
        self.recent = [*self.recent, contact][-RECENT:]
        standing = 0.1 + min(self.bounces - len(self.recent), 3)  # of older bounces, such as those in a file
        before, after, spin = np.array([(c.before, c.after, c.spin) for c in self.recent]).transpose(1, 0, 2)
        approach = np.maximum(-(before @ normal), 0.1)
        sliding, rim = before + approach[:, None] * normal, np.cross(spin, normal)
        lost = sliding - after + np.outer(after @ normal, normal)
        speeds = (sliding**2).sum(1) + 1e-6
        # The spin's share is what the loss has in common with the rim's speed, beyond what sliding explains of either.
        excess, own = (part - sliding * ((part * sliding).sum() / speeds.sum()) for part in (lost, rim))
        # Where spin and sliding went together, as in topspin, that says nothing; but friction acts on both alike.
        usual = USUAL_GRIP * self.friction
        bite = (GRIP_WEIGHT * usual - (excess * own).sum()) / (GRIP_WEIGHT + (own**2).sum())
        self.bite = float(np.clip(bite, 0, 0.4))
        frictions = ((lost + self.bite * rim) * sliding).sum(1) / speeds
        slant = np.sqrt(speeds) / np.maximum(approach, 2.0)
        # A gentle or a head-on bounce counts for less, because its ratios are noisier.
        self.restitution, self.restitution_std = _typical(
            after @ normal / approach, approach / 2, self.restitution, standing
        )
        self.friction, self.friction_std = _typical(np.clip(frictions, -0.2, 0.6), slant, self.friction, standing)

    def move(self, change: Array) -> None:
        """Apply a linear map to space."""
        normal = np.linalg.solve(change.T, self.normal)
        self.normal, self.point = normal / np.linalg.norm(normal), change @ self.point
        self.spread, self.marks[:, :3] = change @ self.spread @ change.T, self.marks[:, :3] @ change.T

    def mark(self, point: Array, sign: float) -> None:
        """Note that a ball bounced (1) or passed through (-1) here. Older marks fade."""
        self.marks = np.vstack([self.marks * [1, 1, 1, MARK_MEMORY], [*point, sign]])[-x.MOST_MARKS :]


def _typical(values: Array, weights: Array, usual: float, standing: float) -> tuple[float, float]:
    """A weighted median and spread, to which the earlier value `usual` counts with the weight `standing`."""
    values, weights = np.append(values, usual), np.append(np.minimum(weights, 1.0) ** 2, standing)
    middle = _median(values, weights)
    spread = 1.5 * _median(np.abs(values - middle), weights)
    return min(max(middle, 0.0), 1.0), float(
        np.sqrt(spread**2 + LEAST_SPREAD**2 + (USUAL_SPREAD / (1 + weights.sum())) ** 2)
    )


def _median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    return float(np.interp(weights.sum() / 2, np.cumsum(weights[order]) - weights[order] / 2, values[order]))
