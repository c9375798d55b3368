"""A person who holds a ball, winds up, and throws it at a basket in front of the camera."""

import itertools

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.simulation import throws
from fastobj_predictor.simulation.flight import GRAVITY, STEP_S, Path, Room, fly
from fastobj_predictor.simulation.people import THROWING_ARM, UNARMED, Person
from fastobj_predictor.support.arrays import Array

# Places are in metres to the right of the camera, below it and ahead of it, along the floor.
BASKET, BASKET_SPREAD = np.array([0, 0.15, 0.6]), np.array([0.25, 0, 0.2])
TALL_M, SHOULDER_M, ARM_M = 1.8, 1.35, 0.65
WIND_UP_S, SWING_S, FOLLOW_S, RETURN_S = 0.35, 0.2, 0.12, 0.3
OVERARM_BELOW_S = 0.6  # a quicker flight leaves the hand above the shoulder
PAST_BASKET_S = 0.15
NEAREST_RADII = 1.5  # a flight ends here, before it reaches the lens


class Thrower(Person):
    """Stands about 4 m away and sways a little. One hand follows the throws."""

    def __init__(self, rng: np.random.Generator, camera: Camera, room: Room, blend: Array) -> None:
        self._hand: Path | None = None  # until the first throw
        self._camera, self._room, self._axes = camera, room, throws.level_axes(room.down)
        distance, floor = rng.uniform(3.4, 4.4), room.radius - room.planes[0, 3]
        aside = rng.uniform(-0.2, 0.2) * distance * camera.width / camera.fx
        self._shoulder = np.array([aside, floor - SHOULDER_M, distance]) @ self._axes
        super().__init__(rng, camera.width, camera.height, camera.fx * TALL_M / distance, blend, wild=False)
        self._bones, self._cloths = self._bones[:UNARMED], self._cloths[:UNARMED]
        self._strings, self._vigour = 0.0, 0.05
        self._phases *= 0.03  # nearly upright
        self._stride *= 0
        self._home += self._pixel(self._shoulder) - super()._joints(0.0)[THROWING_ARM, 0]

    def throw(
        self, rng: np.random.Generator, start_s: float, seconds: float, spin: float, topspin: float
    ) -> tuple[Array, float]:
        """The rows of a ball that is held from `start_s` and then flies for `seconds`, and how long it is held."""
        room, still = self._room, np.zeros(3)
        lowered = rng.uniform(-0.35, -0.1) if seconds < OVERARM_BELOW_S else rng.uniform(0, 0.35)
        rest, release = (
            self._shoulder + np.array([[0.25, 0.55, -0.1], [rng.uniform(-0.1, 0.3), lowered, -0.4]]) @ self._axes
        )
        target = (BASKET + rng.uniform(-1, 1, 3) * BASKET_SPREAD) @ self._axes
        velocity = (target - release) / seconds - room.down * GRAVITY * seconds / 2
        turning = throws.random_spin(rng, room, velocity, spin, topspin)
        velocity += (target - fly(room, release, velocity, turning, seconds)[-1, :3]) / seconds  # allows for the air
        flown = fly(room, release, velocity, turning, seconds + PAST_BASKET_S)
        flown = flown[np.minimum.accumulate(flown[:, 2]) > NEAREST_RADII * room.radius]

        back = release - velocity * SWING_S / 2 + np.array([rng.uniform(0, 0.25), -0.1, 0.1]) @ self._axes
        held = _spline([(rest, still), (back, still), (release, velocity)], [WIND_UP_S, SWING_S])
        stop = release + velocity * FOLLOW_S / 3
        after = _spline([(release, velocity), (stop, still), (rest, still)], [FOLLOW_S, RETURN_S])
        self._hand = Path(start_s, np.concatenate([held, after]))
        return np.concatenate([np.column_stack([held, np.zeros(len(held))]), flown]), len(held) * STEP_S

    def _joints(self, t: float) -> Array:
        joints = super()._joints(t)
        if self._hand is None:
            return joints
        palm = self._hand.at(np.array([t]))[0] + self._room.radius * self._room.down  # under the ball
        slack = np.sqrt(max(ARM_M**2 - ((palm - self._shoulder) ** 2).sum(), 0)) / 2
        elbow = self._pixel((palm + self._shoulder) / 2 + slack * np.array([0.6, 0.6, 0.5]) @ self._axes)
        # The hand keeps its shape, and turns with the forearm.
        hand, forearm = joints[THROWING_ARM + 2 :], self._pixel(palm) - elbow
        hand[:] = (hand - hand[0, 1]) * np.exp(1j * np.angle(forearm / (hand[0, 1] - hand[0, 0]))) + elbow + forearm
        joints[THROWING_ARM, 1], joints[THROWING_ARM + 1] = elbow, (elbow, hand[0, 0])
        return joints

    def _pixel(self, point: Array) -> complex:
        return complex(*throws.project(self._camera, point[None], 0)[0, :2])


def _spline(knots: list[tuple[Array, Array]], durations: list[float]) -> Array:
    """Points every STEP_S on Hermite's cubics through knots of position and velocity, up to the last one."""
    pieces = []
    for ((start, leaving), (end, arriving)), seconds in zip(itertools.pairwise(knots), durations):
        s = np.linspace(0, 1, round(seconds / STEP_S), endpoint=False)[:, None]
        bend = seconds * s * (1 - s) * ((1 - s) * leaving - s * arriving)
        pieces.append(start + (end - start) * s * s * (3 - 2 * s) + bend)
    return np.concatenate(pieces)
