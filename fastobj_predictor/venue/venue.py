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
from fastobj_predictor.venue import shared
from fastobj_predictor.venue.bounces import LEVEL_COSINE, add_bounce
from fastobj_predictor.venue.lens import GUESSED_LENS, PINHOLE, RADIUS, change_of_lens, in_pixels, pinhole_of
from fastobj_predictor.venue.shared import DRAG, DRIFT, FLIGHT_ERROR, FLIGHT_SPREAD, GRAVITY, SIZE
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

MOST_SURFACES = 16  # that are learned
AIR_ERROR = 0.25  # the share of the air's force that may be misjudged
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
    def gravity(self) -> float:
        """Its strength."""
        return float(np.linalg.norm(self.mean[GRAVITY]))

    @property
    def down(self) -> Array:
        """The direction of gravity."""
        return np.asarray(self.mean[GRAVITY] / (self.gravity + 1e-9))

    @property
    def radius(self) -> float:
        """The object's, as flights have shown it."""
        return float(self.lens[RADIUS] * math.exp(self.mean[SIZE]))

    @property
    def sized(self) -> bool:
        """Whether the size is known well enough for it to give metres."""
        return self.metric and self._size_variance() < KNOWN_SIZE_STD**2

    def _gravity_variance(self) -> float:
        return float(np.trace(self.covariance[GRAVITY, GRAVITY]))

    def _size(self) -> Size:
        return Size(self.mean.item(SIZE), self.covariance.item(SIZE, SIZE) + FLIGHT_ERROR[SIZE] ** 2)

    def _size_variance(self) -> float:
        """Wide enough for the rival too, once that is likely."""
        rival = self.rival_size
        apart = rival.mean - self.mean.item(SIZE) if rival and rival.nis(self._size()) > DOUBTFUL_NIS else 0.0
        return float(self.covariance.item(SIZE, SIZE) + apart**2)

    def adopt(
        self, settings: Settings, camera: Camera | None, size: tuple[int, int], pose: Rigid | None = None
    ) -> None:
        """Take a camera, its pose in the world frame, and what is stated. What they leave open is guessed as before."""
        lens = self.lens.copy()
        if camera:
            lens[PINHOLE] = pinhole_of(camera, size)
        if camera and self.flights and not self.metric:  # gravity tells how long its guessed metres were
            lens[RADIUS] *= STANDARD_GRAVITY / np.linalg.norm(change_of_lens(self.lens, lens) @ self.mean[GRAVITY])
        lens[RADIUS] = settings.radius_m or lens[RADIUS]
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
        true_before, resized = self.metric and metric, lens[RADIUS] != self.lens[RADIUS]
        if self.pose is None:  # true metres stay as they are for another ball
            change = change_of_lens(self.lens, np.append(lens[PINHOLE], self.lens[RADIUS]) if true_before else lens)
            self._map(change, np.zeros(3), change[0, 0])
        if not self.flights:
            self._expect_anything(metric, lens[RADIUS] * stated)
        if metric and (not self.flights or not true_before or resized):
            shown = math.sqrt(self._gravity_variance()) / STANDARD_GRAVITY if self.flights else ANY_SIZE_STD
            self._resize(Size(0.0, STATED_SIZE_STD**2 + (0.0 if stated else shown**2)))
        self.lens, self.metric = lens, metric

    def _map(self, change: Array, shift: Array, scale: float) -> None:
        """Apply a linear map to space, which makes lengths `scale` times as long, and then a shift."""
        whole, lowest = np.diag([1, 1, 1, 1 / scale, 1]), change @ (self.lowest * self.down) + shift
        whole[GRAVITY, GRAVITY] = change
        self.mean, self.covariance = whole @ self.mean, whole @ self.covariance @ whole.T
        self.lowest, self.wind = float(self.down @ lowest), change @ self.wind
        for surface in self.surfaces:
            surface.move(change, shift)

    def _fix(self, part: int | slice, mean: Array | float, covariance: Array | float) -> None:
        """Replace what is known of gravity, drag or size, which then depends on no other."""
        self.mean[part], self.covariance[part], self.covariance[:, part] = mean, 0, 0
        self.covariance[part, part] = covariance

    def _resize(self, size: Size) -> None:
        self._fix(SIZE, size.mean, size.whole_variance)
        self.rival_size = None

    def state(self, settings: Settings) -> None:
        """Take what the user has stated. Lengths count only where there are metres."""
        back = (self.pose or IDENTITY).inverse()
        if settings.gravity or self.pose:
            down = -back.rotation[:, 2] if self.pose else np.array(settings.gravity) / np.linalg.norm(settings.gravity)
            if self.metric:
                self._fix(GRAVITY, STANDARD_GRAVITY * down, 0.01**2 * np.eye(3))
            else:
                along = self._gravity_variance() * np.outer(down, down)
                self._fix(GRAVITY, self.gravity * down, along + 0.3**2 * np.eye(3))
        self.surfaces = [surface for surface in self.surfaces if not surface.stated]
        if not self.metric:
            return
        if settings.drag >= 0:
            self._fix(DRAG, settings.drag, 1e-8)
        for *plane, restitution, friction in np.reshape(settings.surfaces, (-1, 6)):
            placed = back.plane(np.array(plane) / np.linalg.norm(plane[:3]))
            self.surfaces.append(Surface.as_stated(placed, settings.radius_m or self.radius, restitution, friction))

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
        estimates[x.FLIGHT, x.SIZE, x.SIZE] += self._size_variance() - self.covariance[SIZE, SIZE]
        estimates[x.LOOSE :, x.SIZE, x.SIZE] += self.covariance[SIZE, SIZE] * self.sized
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
                self.mean[GRAVITY], self.strikes, self.flights, self.wind = gravity, 0, 0, np.zeros(3)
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
            self._expect_anything(metric=True, radius_m=self.lens[RADIUS] * math.exp(pooled.mean))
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
            self.mean[GRAVITY], (self.mean[DRAG], drag_std) = STANDARD_GRAVITY * down, usual_drag(radius_m)
            self.covariance = np.diag([1.5, 1.0, 3.0, drag_std, 0.0]) ** 2

    def _move_surfaces(self, growth: float) -> None:
        """They were placed by a size that has now grown by this log."""
        for surface in self.surfaces:
            surface.move(np.eye(3) * (1.0 if surface.stated else math.exp(growth)))

    def learn_flight(self, flight: Flight, ranged: bool = False) -> None:
        """Take in what one track has shown: its posterior, less the prior that it started from."""
        estimate, prior, launch = flight.last, flight.prior, flight.launch
        # Size is judged by how fast the ball seems to fall, which air pushing on a spinning ball falsifies.
        air = self.mean[DRAG] * (launch[x.MEAN, x.VELOCITY : x.GRAVITY] ** 2).sum() / self.gravity
        variance = FLIGHT_ERROR**2 + [0, 0, 0, 0, flight.misread_std**2 + (AIR_ERROR * air) ** 2]
        size, sized = self.mean[SIZE], self.sized
        drifted = self.covariance + np.diag((DRIFT * [1, 1, 1, 1, self.metric]) ** 2)
        self.mean, self.covariance = shared.with_flight(self.mean, drifted, prior, estimate, variance)
        if self.metric:
            self.mean, self.covariance = shared.with_standard_gravity(self.mean, self.covariance, self.down)
            self._move_surfaces(0.0 if ranged else self.mean[SIZE] - (size if sized else estimate[x.MEAN, x.SIZE]))
        self.flights, self.strikes, rate = self.flights + 1, 0, max(1 / (self.flights + 2), 0.15)
        squares = launch[x.MEAN] ** 2 + launch.diagonal()
        self.depth_speed_std = _blend(self.depth_speed_std, squares[x.VELOCITY + 2], rate, 0.3)
        self.spin_std = _blend(self.spin_std, squares[x.SPIN : x.SPIN + 3].mean(), rate, 0.2)
        self.lowest = max(self.lowest, float(self.down @ estimate[x.MEAN, :3]))

    def learn_contact(self, contact: Contact) -> None:
        """Add a bounce to the surface that it was on, or begin a new one."""
        add_bounce(self.surfaces, contact, MOST_SURFACES)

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
        down = self.down
        tilt = math.sqrt(shared.sideways_variance(self.covariance, down)) / self.gravity
        for surface in self.surfaces:
            if surface.level and surface.normal @ down < -LEVEL_COSINE:
                # With a guessed focal length, right angles are not quite right.
                surface.normal, surface.tilt_std = -down, float(np.hypot(tilt, 0.005 if self.metric else 0.06))


def _blend(std: float, square: float, rate: float, least: float) -> float:
    return max(float(np.sqrt(std**2 + rate * (square - std**2))), least)
