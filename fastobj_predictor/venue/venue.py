"""The venue: gravity, drag and surfaces, learned across flights so that each new flight starts with them."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.prediction import state as x
from fastobj_predictor.prediction.state import STANDARD_GRAVITY
from fastobj_predictor.settings import Settings
from fastobj_predictor.stabilization.rigid import IDENTITY, Rigid
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.venue.lens import GUESSED_LENS, change_of_lens, in_pixels, pinhole_of
from fastobj_predictor.venue.size import (
    ANY_SIZE_STD,
    DIFFERENT_NIS,
    DOUBTFUL_NIS,
    KNOWN_SIZE_STD,
    LEANING_NIS,
    STATED_SIZE_STD,
    Size,
    usual_drag,
)
from fastobj_predictor.venue.surface import Contact, Surface

MOST_SURFACES = 16
LEVEL_COSINE = 0.8  # friction tilts a velocity change this far from the normal of a floor
FLIGHT_SPREAD = np.array([0.03, 0.03, 0.03, 0.002, 0.004])  # how gravity, drag and apparent size vary by flight
FLIGHT_ERROR = np.array([0.2, 0.15, 0.4, 0.01, 0.02])  # a linearised filter is surer of these than it should be
AIR_ERROR = 0.25  # the share of the air's force that may be misjudged
DRIFT = np.array([0.02, 0.02, 0.02, 0.001, 0.001])  # how far the venue's own may move between two flights
STRIKES = 3  # this many flights in a row that fit another venue far better replace it
SPIN_SHARE = 0.2  # of the speed, at the rim: a pitch's or a serve's, allowed for until flights have shown less
# The loose filter's noise in depth and size. Unless the depth can be told, it holds that and lets the size change.
SIZED_NOISE, UNSIZED_NOISE = (1.0, 0.03), (0.15, 0.3)


class Flight(NamedTuple):
    """One track, as far as it bears on the venue. The first three are estimates of free flight."""

    prior: Array  # that it started from
    launch: Array  # before its first bounce
    last: Array
    misread_std: float  # of the log of how much too large it was read


@dataclass
class Venue:
    """Everything in it is in the units of `lens`: fx, fy and the centre's offset in image widths, and the radius."""

    lens: Array = field(default_factory=lambda: np.array(GUESSED_LENS))
    metric: bool = False
    flights: int = 0
    mean: Array = field(default_factory=lambda: np.array([0, 9.0, 0, usual_drag()[0], 0]))  # state.SHARED
    covariance: Array = field(default_factory=lambda: np.diag([2, 6, 2.5, usual_drag()[1], 1e-4]) ** 2)
    depth_speed_std: float = 4.0  # m/s
    spin_std: float = 0.5  # m/s at the rim
    wind: Array = field(default_factory=lambda: np.zeros(3))  # m/s; only fine-tuning finds it
    lowest: float = 0.0
    surfaces: list[Surface] = field(default_factory=list)
    strikes: int = 0
    rival_size: Size | None = None  # what the last flights have shown, if they all lean to another size
    world_frame: str = ""
    pose: Rigid | None = None  # from the frame that all of this is in to that one

    @property
    def down(self) -> Array:
        """The direction of gravity."""
        return np.asarray(self.mean[:3] / (np.linalg.norm(self.mean[:3]) + 1e-9))

    @property
    def radius(self) -> float:
        """The object's, as flights have shown it."""
        return float(self.lens[4] * math.exp(self.mean[4]))

    @property
    def sized(self) -> bool:
        """Whether the size is known well enough for it to give metres."""
        return self.metric and self._size_variance() < KNOWN_SIZE_STD**2

    def _size(self) -> Size:
        return Size(self.mean.item(4), self.covariance.item(4, 4) + FLIGHT_ERROR[4] ** 2)

    def _size_variance(self) -> float:
        """Wide enough for the rival too, once that is likely."""
        rival = self.rival_size
        apart = rival.mean - self.mean.item(4) if rival and rival.nis(self._size()) > DOUBTFUL_NIS else 0.0
        return float(self.covariance.item(4, 4) + apart**2)

    def adopt(
        self, settings: Settings, camera: Camera | None, size: tuple[int, int], pose: Rigid | None = None
    ) -> None:
        """Take a camera, its pose in the world frame, and what is stated. What they leave open is guessed as before."""
        lens = self.lens.copy()
        if camera:
            lens[:4] = pinhole_of(camera, size)
        if camera and self.flights and not self.metric:  # gravity tells how long its guessed metres were
            lens[4] *= STANDARD_GRAVITY / np.linalg.norm(change_of_lens(self.lens, lens) @ self.mean[:3])
        lens[4] = settings.radius_m or lens[4]
        self.use_lens(lens, camera is not None, stated=settings.radius_m > 0)
        self.place(settings.world_frame, (pose or self.pose) if settings.world_frame else None)
        self.state(settings)

    def place(self, world_frame: str, pose: Rigid | None) -> None:
        """Be in the frame that has this pose. What was learned in the same world frame stays where it is in that."""
        if pose and self.pose and world_frame == self.world_frame:
            move = pose.inverse().after(self.pose)
            self._map(move.rotation, move.translation, 1.0)
        self.world_frame, self.pose = world_frame if pose else "", pose

    def lens_in_pixels(self, size: tuple[int, int]) -> Array:
        """fx, fy, cx and cy in an image of this width and height, and the object's radius."""
        return in_pixels(self.lens, size)

    def use_lens(self, lens: Array, metric: bool, stated: bool = True) -> None:
        """Express what is known in the units of another calibration or ball size, which is `stated` or a guess."""
        true_before, resized = self.metric and metric, lens[4] != self.lens[4]
        if self.pose is None:  # true metres stay as they are for another ball
            change = change_of_lens(self.lens, np.append(lens[:4], self.lens[4]) if true_before else lens)
            self._map(change, np.zeros(3), change[0, 0])
        if not self.flights:
            self._expect_anything(metric, lens[4] * stated)
        if metric and (not self.flights or not true_before or resized):
            shown = np.sqrt(np.trace(self.covariance[:3, :3])) / STANDARD_GRAVITY if self.flights else ANY_SIZE_STD
            self._resize(Size(0.0, STATED_SIZE_STD**2 + (0.0 if stated else shown**2)))
        self.lens, self.metric = lens, metric

    def _map(self, change: Array, shift: Array, scale: float) -> None:
        """Apply a linear map to space, which makes lengths `scale` times as long, and then a shift."""
        whole, lowest = np.diag([1, 1, 1, 1 / scale, 1]), change @ (self.lowest * self.down) + shift
        whole[:3, :3] = change
        self.mean, self.covariance = whole @ self.mean, whole @ self.covariance @ whole.T
        self.lowest, self.wind = float(self.down @ lowest), change @ self.wind
        for surface in self.surfaces:
            surface.move(change, shift)

    def _resize(self, size: Size) -> None:
        self.mean[4], self.covariance[4], self.covariance[:, 4] = size.mean, 0, 0
        self.covariance[4, 4], self.rival_size = size.whole_variance, None

    def state(self, settings: Settings) -> None:
        """Take what the user has stated. Lengths count only where there are metres."""
        back = (self.pose or IDENTITY).inverse()
        if settings.gravity or self.pose:
            down = -back.rotation[:, 2] if self.pose else np.array(settings.gravity) / np.linalg.norm(settings.gravity)
            strength = STANDARD_GRAVITY if self.metric else np.linalg.norm(self.mean[:3])
            variance = 0.0 if self.metric else np.trace(self.covariance[:3, :3])
            self.mean[:3], self.covariance[:3], self.covariance[:, :3] = strength * down, 0, 0
            self.covariance[:3, :3] = variance * np.outer(down, down) + (0.01 if self.metric else 0.3) ** 2 * np.eye(3)
        self.surfaces = [surface for surface in self.surfaces if not surface.stated]
        if not self.metric:
            return
        if settings.drag >= 0:
            self.mean[3], self.covariance[3], self.covariance[:, 3] = settings.drag, 0, 0
            self.covariance[3, 3] = 1e-8
        for *plane, restitution, friction in np.reshape(settings.surfaces, (-1, 6)):
            *direction, offset = back.plane(np.array(plane) / np.linalg.norm(plane[:3]))
            # Balls are on the camera's side of a surface.
            normal = np.array(direction)
            normal, offset = (-normal, -offset) if offset > 0 else (normal, offset)
            material = {"restitution": restitution, "friction": friction, "restitution_std": 0.03, "friction_std": 0.05}
            point = normal * (offset + (settings.radius_m or self.radius))
            self.surfaces.append(
                Surface(normal, point, False, 1e-3, 0.003, spin_coupling=friction, stated=True, **material)
            )

    def priors(self) -> Array:
        """An estimate of each kind, about an object that has not been seen yet."""
        estimates = np.zeros((x.KINDS, x.ESTIMATE_ROWS, x.STATES))
        estimates[:, x.METADATA, x.KIND] = range(x.KINDS)
        stds = np.zeros((x.KINDS, x.STATES))
        stds[:, x.VELOCITY + 2] = self.depth_speed_std, self.depth_speed_std if self.flights or self.sized else 0.3, 0.3
        stds[x.FLIGHT, x.SPIN : x.SPIN + 3] = self.spin_std
        stds[x.LOOSE, x.SHARED], stds[x.SWING, x.SHARED] = (7, 12, 0.7, 0.1, 0.01), (150, 150, 5, 0, 0.01)
        stds[x.SWING, x.SWAY : x.SWAY + 3], stds[x.SWING, x.SPRING] = (20, 20, 2), 450
        estimates[:, range(x.STATES), range(x.STATES)] = stds**2
        estimates[x.FLIGHT, x.SHARED, x.SHARED] = self.covariance + np.diag(FLIGHT_SPREAD**2)
        estimates[x.FLIGHT, x.SIZE, x.SIZE] += self._size_variance() - self.covariance[4, 4]
        estimates[x.LOOSE :, x.SIZE, x.SIZE] += self.covariance[4, 4] * self.sized
        estimates[x.FLIGHT, x.METADATA, x.SPIN_SHARE] = SPIN_SHARE / (1 + self.flights)
        noises = (1.0, 0.0), SIZED_NOISE if self.sized else UNSIZED_NOISE, (0.1, 0.2)
        estimates[:, x.METADATA, x.DEPTH_NOISE : x.SIZE_NOISE + 1] = noises
        estimates[:, x.MEAN, x.SHARED] = self.mean * np.array([[1] * 5, [1] * 5, [0, 0, 0, 0, 1]])
        estimates[x.SWING, x.MEAN, x.SPRING] = 250
        estimates[x.FLIGHT, x.METADATA, x.WIND : x.WIND + 3] = self.wind
        return estimates

    def learn_misfit(self, loose: Array) -> None:
        """Note a track that was no flight in this venue. If one after another falls some other way, that is gravity."""
        gravity = loose[x.MEAN, x.GRAVITY : x.GRAVITY + 3]
        # A carried or rolling object says nothing about flight.
        if np.linalg.norm(gravity) > (0.6 if self.sized else 0.1) * STANDARD_GRAVITY and self.pose is None:
            self.strikes += 1
            if self.strikes >= min(STRIKES, self.flights + 1):
                gravity = gravity * (STANDARD_GRAVITY / np.linalg.norm(gravity) if self.metric else 1.0)
                self.mean[:3], self.strikes, self.flights, self.wind = gravity, 0, 0, np.zeros(3)
                self.covariance += np.diag([*[0.3 * np.linalg.norm(gravity)] * 3, 0.06, 0]) ** 2

    def learn_size(self, shown: Size, ranged: bool = False) -> bool:
        """Hold the size against one track's fall. Returns whether they disagree, so that the track can teach no more.

        Tracks that lean to another size are pooled. When that is likely, ours gives no metres; when two or more make
        it sure, it is taken. A track that is `ranged` has placed its bounces by other sensors, and not by the size.
        """
        ours, rival = self._size(), self.rival_size
        pooled = shown.fused(rival) if rival and shown.nis(rival) < min(shown.nis(ours), DIFFERENT_NIS) else None
        if pooled and pooled.nis(ours) > DIFFERENT_NIS:
            self._move_surfaces(0.0 if ranged else pooled.mean - ours.mean)
            self._expect_anything(metric=True, radius_m=self.lens[4] * math.exp(pooled.mean))
            self._resize(pooled)
            self.flights = 1  # so that it is kept as learned
            return True
        self.rival_size = pooled or (shown if shown.nis(ours) > LEANING_NIS else None)
        return self.rival_size is not None and self.rival_size.nis(ours) > DOUBTFUL_NIS

    def _expect_anything(self, metric: bool, radius_m: float) -> None:
        """Forget what flights have shown of gravity, drag and spin. A wrong size will have falsified them all."""
        fresh, down = Venue(), self.down if self.flights else np.array([0.0, 1.0, 0.0])
        self.mean, self.covariance, self.spin_std = fresh.mean, fresh.covariance, fresh.spin_std
        if metric:
            self.mean[:3], (self.mean[3], drag_std) = STANDARD_GRAVITY * down, usual_drag(radius_m)
            self.covariance = np.diag([1.5, 1.0, 3.0, drag_std, 0.0]) ** 2

    def _move_surfaces(self, growth: float) -> None:
        """They were placed by a size that has now grown by this log."""
        for surface in self.surfaces:
            surface.move(np.eye(3) * (1.0 if surface.stated else math.exp(growth)))

    def learn_flight(self, flight: Flight, ranged: bool = False) -> None:
        """Take in what one track has shown: its posterior, less the prior that it started from."""
        estimate, prior, launch = flight.last, flight.prior, flight.launch
        # Size is judged by how fast the ball seems to fall, which air pushing on a spinning ball falsifies.
        air = self.mean[3] * (launch[x.MEAN, x.VELOCITY : x.GRAVITY] ** 2).sum() / np.linalg.norm(self.mean[:3])
        variance = FLIGHT_ERROR**2 + [0, 0, 0, 0, flight.misread_std**2 + (AIR_ERROR * air) ** 2]
        axes, values, variances = _as_measurement(prior, estimate)
        size, sized = self.mean[4], self.sized
        covariance = self.covariance + np.diag((DRIFT * [1, 1, 1, 1, self.metric]) ** 2)
        innovation, shared = values - axes @ self.mean, covariance @ axes.T
        inverse = np.linalg.inv(axes @ shared + (axes * variance) @ axes.T + np.diag(variances))
        # A flight that is far out of line was probably misread, and is trusted less.
        gain = shared @ inverse / max(innovation @ inverse @ innovation / 8, 1.0)
        self.mean, covariance = self.mean + gain @ innovation, covariance - gain @ shared.T
        self.covariance = (covariance + covariance.T) / 2
        self.mean[3] = max(self.mean[3], 0.0)
        if self.metric:
            self._hold_gravity()
            self._move_surfaces(0.0 if ranged else self.mean[4] - (size if sized else estimate[x.MEAN, x.SIZE]))
        self.flights, self.strikes, rate = self.flights + 1, 0, max(1 / (self.flights + 2), 0.15)
        squares = launch[x.MEAN] ** 2 + launch.diagonal()
        self.depth_speed_std = _blend(self.depth_speed_std, squares[x.VELOCITY + 2], rate, 0.3)
        self.spin_std = _blend(self.spin_std, squares[x.SPIN : x.SPIN + 3].mean(), rate, 0.2)
        self.lowest = max(self.lowest, float(self.down @ estimate[x.MEAN, :3]))

    def _hold_gravity(self) -> None:
        """In metres its strength is known, which ties down depth too. That is a measurement along its direction."""
        direction = np.append(self.down, [0, 0])
        shared = self.covariance @ direction
        sideways = np.trace(self.covariance[:3, :3]) - direction @ shared
        total = direction @ shared + x.GRAVITY_STD**2 + (sideways / STANDARD_GRAVITY) ** 2
        self.mean = self.mean + shared * (STANDARD_GRAVITY - direction @ self.mean) / total
        self.covariance = self.covariance - np.outer(shared, shared) / total

    def learn_contact(self, contact: Contact) -> None:
        """Add a bounce to the surface that it was on, or begin a new one."""
        delta_v, speed = contact.after - contact.before, np.linalg.norm(contact.before)
        if np.linalg.norm(delta_v) < 0.15 * speed + 0.3 or contact.before @ delta_v >= 0:
            return
        residuals = {surface: surface.residual(contact) for surface in self.surfaces}
        fitting = [surface for surface, residual in residuals.items() if residual < 4]
        known = max(fitting, key=lambda surface: (surface.stated, surface.bounces), default=None)
        # Two surfaces that explain the same bounce are one.
        self.surfaces = [one for one in self.surfaces if one is known or one.stated or residuals[one] > 3]
        if known is None:
            normal = delta_v / np.linalg.norm(delta_v)
            level, upright = -(normal @ contact.down) > LEVEL_COSINE, abs(normal @ contact.down) < 0.4
            normal = -contact.down if level else normal - upright * (normal @ contact.down) * contact.down
            normal = normal / np.linalg.norm(normal)
            # Only a bat sends a ball back faster than it came.
            if not 0 < normal @ contact.after < -1.05 * (normal @ contact.before):
                return
            known = Surface(normal, contact.point, False, 0.1 if level else 0.2)
            learned = [surface for surface in self.surfaces if not surface.stated]
            if len(learned) >= MOST_SURFACES:
                self.surfaces.remove(min(learned, key=lambda surface: surface.bounces))
            self.surfaces.append(known)
        if not known.stated:
            known.level |= bool(known.normal @ contact.down < -LEVEL_COSINE) and (contact.sure or known.bounces >= 2)
            known.add(contact)

    def learn_passage(self, surface: Surface, point: Array) -> None:
        """Note that a ball went through a surface."""
        if surface in self.surfaces and not surface.stated:
            surface.mark(point, -1.0)
            if surface.gone:
                self.surfaces.remove(surface)

    def level_surfaces(self) -> None:
        """Turn floors and tables to the gravity that is now believed."""
        if not self.flights:
            return
        down, covariance = self.down, self.covariance[:3, :3]
        tilt = np.sqrt(max(np.trace(covariance) - down @ covariance @ down, 0)) / np.linalg.norm(self.mean[:3])
        for surface in self.surfaces:
            if surface.level and surface.normal @ down < -LEVEL_COSINE:
                # With a guessed focal length, right angles are not quite right.
                surface.normal, surface.tilt_std = -down, float(np.hypot(tilt, 0.005 if self.metric else 0.06))


def _as_measurement(prior: Array, posterior: Array) -> tuple[Array, Array, Array]:
    """The independent measurements `axes @ shared = values`, with variances, that turn one estimate into the other."""
    whiten = np.linalg.inv(np.linalg.cholesky(prior[x.SHARED, x.SHARED]))
    left, turn = np.linalg.eigh(whiten @ posterior[x.SHARED, x.SHARED] @ whiten.T)
    informed = (left > 0) & (left < 0.97)
    axes, left = turn.T[informed] @ whiten, left[informed]
    before, after = axes @ prior[x.MEAN, x.SHARED], axes @ posterior[x.MEAN, x.SHARED]
    return axes, before + (after - before) / (1 - left), left / (1 - left)


def _blend(std: float, square: float, rate: float, least: float) -> float:
    return max(float(np.sqrt(std**2 + rate * (square - std**2))), least)
