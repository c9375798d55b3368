"""True motion for simulated objects, in the camera's optical frame.

It has effects that the forecaster's physics leaves out (spin decay, lift that saturates, drag that rises with spin,
wind, sliding contact), so that tests and the learned correction meet a world that differs from the model.
"""

from dataclasses import dataclass

import numpy as np

from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel

STEP_S = 0.001
GRAVITY = 9.81
SPIN_DECAY_PER_S = 0.15


@dataclass(frozen=True)
class Room:
    """A venue and its ball."""

    down: Array  # unit vector
    planes: Array  # (N, 4) unit normal and offset; the ball's centre keeps to n . p >= offset
    radius: float = 0.033
    drag: float = 0.02  # 1/m
    restitution: float = 0.75
    friction: float = 0.3
    wind: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m/s


@dataclass(frozen=True)
class Path:
    """Where something is, from a time on."""

    start_s: float
    rows: Array  # x, y, z and bounces so far, every STEP_S

    @property
    def end_s(self) -> float:
        return self.start_s + (len(self.rows) - 1) * STEP_S

    def at(self, times: Array) -> Array:
        """A row for each time. Before its start and after its end it stands still."""
        steps = np.arange(len(self.rows))
        return np.column_stack([np.interp((times - self.start_s) / STEP_S, steps, column) for column in self.rows.T])


def fly(room: Room, position: Array, velocity: Array, spin: Array, seconds: float) -> Array:
    """Rows of x, y, z and bounces so far, every STEP_S."""
    ball = (room.radius, room.drag, room.restitution, room.friction)
    start = np.array([position, velocity, spin, room.wind, GRAVITY * room.down], float)
    return _fly(start, np.array(room.planes, float), np.array(ball), int(seconds / STEP_S))


@kernel
def _fly(start: Array, planes: Array, ball: Array, steps: int) -> Array:
    position, velocity, spin, wind, gravity = start[0], start[1], start[2], start[3], start[4]
    radius, drag, restitution, friction = ball
    path, bounces = np.empty((steps, 4)), 0
    for step in range(steps):
        path[step, :3], path[step, 3] = position, bounces
        air = velocity - wind
        speed = np.sqrt((air**2).sum()) + 1e-9
        ratio = radius * np.sqrt((spin**2).sum()) / speed
        lift = 2 * drag * radius / (1 + 0.8 * ratio) * np.cross(spin, air)
        accel = gravity - drag * (1 + 0.25 * min(ratio, 1.0)) * speed * air + lift
        position += (velocity + accel * STEP_S / 2) * STEP_S
        velocity += accel * STEP_S
        spin *= 1 - SPIN_DECAY_PER_S * STEP_S
        for plane in planes:
            normal = plane[:3]
            depth, approach = plane[3] - (position * normal).sum(), -(velocity * normal).sum()
            if depth > 0 and approach > 0:
                slip = velocity + approach * normal - radius * np.cross(spin, normal)
                # A hollow ball rolls once it has lost 2/5 of its slip; friction may not last that long.
                grip = min(0.4, friction * (1 + restitution) * approach / (np.sqrt((slip**2).sum()) + 1e-9))
                velocity += (1 + restitution) * approach * normal - grip * slip
                spin += 1.5 * grip * np.cross(normal, slip) / radius
                position += (1 + restitution) * depth * normal
                bounces += approach > 0.2
    return path


def swing(rng: np.random.Generator, centre: Array, length: float, seconds: float) -> Array:
    """A ball whirled on a string, quicker at the bottom than at the top."""
    t = np.arange(0, seconds, STEP_S)
    angle = rng.uniform(0, 7) + rng.choice([-1, 1]) * rng.uniform(9, 20) * t
    angle -= 0.12 * np.cos(angle)
    offsets = np.stack([np.cos(angle), np.sin(angle), rng.uniform(-0.3, 0.3) * np.cos(angle)], 1)
    return np.column_stack([centre + length * offsets, 0 * t])


def wander(rng: np.random.Generator, through: Array, speed: float, period: float, seconds: float) -> Array:
    """A path of no physics, with arcs and sudden turns, that passes `through` half-way. `period` is the frame time."""
    steps = int(seconds / STEP_S)
    kicks = rng.random(steps) < STEP_S / period * rng.choice([0, 0.1, 0.3])
    turning = rng.choice([0.03, 0.15, 0.7]) * rng.normal() / period
    heading = rng.uniform(0, 7) + np.cumsum(turning * STEP_S + kicks * rng.uniform(-2.6, 2.6, steps))
    pace = speed * np.exp(np.cumsum(kicks * rng.normal(0, 0.25, steps)))
    offsets = np.cumsum(np.stack([np.cos(heading), np.sin(heading), 0 * heading], 1) * pace[:, None] * STEP_S, 0)
    return np.column_stack([through + offsets - offsets[steps // 2], np.cumsum(kicks)])
