"""A simulated camera that watches a room: images, and the exact truth about each object in them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.frame import Frame
from fastobj_predictor.simulation import ball, throws
from fastobj_predictor.simulation.backdrop import random_backdrop, random_colour
from fastobj_predictor.simulation.flight import STEP_S, Path
from fastobj_predictor.simulation.footage import random_scenery
from fastobj_predictor.simulation.parallax import Parallax
from fastobj_predictor.simulation.people import Person
from fastobj_predictor.simulation.puppet import Puppet
from fastobj_predictor.simulation.sensor import Sensor, SensorSpec
from fastobj_predictor.simulation.stirring import Stirring
from fastobj_predictor.simulation.thrower import Thrower
from fastobj_predictor.support.arrays import Array, Image

FAINTEST_LEVELS = 8  # a streak that changes its pixels by less counts as not visible
TRUTH_STEPS = 17


@dataclass(frozen=True)
class SceneSpec:
    """What to simulate. The same spec gives the same images."""

    width: int = 640
    height: int = 480
    fps: float = 30.0
    objects: int = 1  # how many are thrown side by side, each again and again
    people: int = 0
    people_heights: tuple[float, float] = (-1.5, 1.6)  # if `varied`: the range of their logs, in image heights
    puppets: int = 0  # other moving things that are no objects
    stirring: bool = False  # parts of the backdrop sway or run
    shutter: float = 0.8  # exposure over frame time
    seed: int = 0  # of the room and its look
    take: int = 0  # other flights in the same room
    motion: str = "throw"  # one of throws.MOTIONS
    flocking: float = 0.0  # the chance that an object flies close beside the one before it, as in a thrown handful
    wall: bool = False
    posts: int = 0  # upright bars that hide what passes behind them
    radius: float = 0.033  # m, up to a basketball's
    drag: float = 0.02  # 1/m
    spin: float = 15.0  # rad/s, the spread on each axis
    topspin: float = 0.0  # rad/s that every throw has besides; negative is backspin
    wind: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m/s
    look: ball.Paint | None = None  # of every ball, in place of random ones
    focal: float = 0.87  # in image widths; this is a 60 degree lens
    shake_deg: float = 0.0  # how far the camera turns to and fro
    lit: bool = False  # seamed, glossy spheres under one lamp, in true perspective; a thrower's balls always are
    varied: bool = False  # any backdrop, look and light, with shadows, in place of bright balls in a dim room
    camouflage: float = 0.45  # if `varied`: the share of objects that are hard to tell from the backdrop
    shadows: float = 0.45  # and that have a shadow or a reflection
    footage: str = ""  # a folder of videos with nothing flying, one of which takes the backdrop's place
    parallax: bool = False  # the scenery moves as if the camera travelled; objects keep to the image
    marked: bool = False  # its ground has dashes and studs, which only their motion tells from white balls
    sensor: SensorSpec = field(default_factory=SensorSpec)


@dataclass(frozen=True)
class Flight(Path):
    """One object, from when it appears until it is gone."""

    id: int
    release_s: float  # it flies freely from then on
    look: ball.Paint
    shadow: Array | None  # offset and size in radii, and depth from 0 to 1


@dataclass(frozen=True)
class Truth:
    """One object at mid-exposure. `visible` means wholly in view, unhidden, in no hand, and bright enough to see."""

    id: int
    x: float
    y: float
    radius: float  # the focal length times its radius over its depth
    vx: float
    vy: float
    position: Array  # in the optical frame of the camera at rest
    bounces: int
    visible: bool
    streak: Array  # (TRUTH_STEPS, 2) pixels through the exposure
    shown: float  # the share of the exposure for which it is in view and unhidden
    contrast: float  # the typical change that it makes to a pixel, in levels of 255
    free: bool  # neither held nor on a string
    flight: Flight


class Scene:
    """Renders a SceneSpec."""

    def __init__(self, spec: SceneSpec | None = None) -> None:
        self.spec = spec = spec or SceneSpec()
        rng = np.random.default_rng(spec.seed)
        focal = spec.focal * spec.width
        self.camera = Camera(spec.width, spec.height, focal, focal, (spec.width - 1) / 2, (spec.height - 1) / 2)
        thrown = spec.motion in throws.THROWN_S
        self.room = throws.random_room(rng, spec.wall, thrown, radius=spec.radius, drag=spec.drag, wind=spec.wind)
        self.pose = throws.camera_pose(self.room)
        """From the optical frame of the camera at rest to the world's, in which z is up and the floor is z = 0."""
        self.object_radius = self.room.radius
        self._scenery = random_scenery(rng, spec.footage, spec.width, spec.height) if spec.footage else None
        self.backdrop = self._scenery(0) if self._scenery else random_backdrop(rng, spec.width, spec.height)
        if not spec.varied:
            self.backdrop = self._furnished(self.backdrop)
        lefts = rng.uniform(0.25, 0.7, spec.posts) * spec.width
        self._posts = [(int(x), int(x + rng.uniform(0.03, 0.1) * spec.width), random_colour(rng)) for x in lefts]
        heights = spec.height * np.exp(
            rng.uniform(*spec.people_heights, spec.people) if spec.varied else [-0.6] * spec.people
        )
        wall_colour = self.backdrop.mean((0, 1))
        self._people: list[Person | Puppet] = [
            Person(rng, spec.width, spec.height, h, wall_colour, spec.varied) for h in heights
        ]
        self._people += [Puppet(rng, spec.width, spec.height) for _ in range(spec.puppets)]
        self.decoys: list[Array] = []
        """In the latest frame, the paths (x, y, radius) of shadows, heads and hands: like balls, but none."""
        self._shadow_depth, self._shadow_blur = rng.uniform(0.05, 0.45), rng.uniform(0.5, 4)
        self._stirring = Stirring(rng, spec.width, spec.height) if spec.stirring else None
        self._lit, self._lamp = spec.lit or spec.varied or thrown, ball.random_lamp(rng)
        self._throwers = [Thrower(rng, self.camera, self.room, wall_colour) for _ in range(spec.objects * thrown)]
        self._people += self._throwers
        self._parallax = Parallax(rng, spec.width, spec.height, spec.marked) if spec.parallax else None

    def in_world(self, points: Array) -> Array:
        """(..., 3) points of the optical frame, such as a truth's position, in the world's."""
        return np.asarray(points @ self.pose[:3, :3].T + self.pose[:3, 3])

    def crossing(self, flight: Flight, plane: Sequence[float]) -> Array | None:
        """t, x, y, z at which a free flight first crosses the world's plane n . p = D against its normal, if ever."""
        rows = np.column_stack(
            [flight.start_s + STEP_S * np.arange(len(flight.rows)), self.in_world(flight.rows[:, :3])]
        )
        above = rows[:, 1:] @ plane[:3] - plane[3]
        for i in np.flatnonzero((above[:-1] > 0) & (above[1:] <= 0) & (rows[:-1, 0] >= flight.release_s)):
            return np.asarray(rows[i] + (rows[i + 1] - rows[i]) * above[i] / (above[i] - above[i + 1]))
        return None

    def _furnished(self, backdrop: Image) -> Image:
        """A dim room, with tiles where the floor really is."""
        camera, axes = self.camera, throws.level_axes(self.room.down)
        room = np.asarray(backdrop * 0.3 + [52, 44, 38], np.uint8)
        drop = self.object_radius - self.room.planes[0, 3]
        for x, z in itertools.product(range(-12, 12), range(2, 9)):
            corners = np.array([[(x + i) / 2, drop, (z + j) / 2] for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]) @ axes
            outline = np.round(throws.project(camera, corners, 0)[:, :2]).astype(np.int32)
            cv2.fillConvexPoly(room, outline, (62, 78, 96) if (x + z) % 2 else (54, 68, 84), cv2.LINE_AA)
        return room

    def frames(self, count: int | None = None, posed: bool = False) -> Iterator[tuple[Frame, list[Truth]]]:
        """The first `count` frames, or frames without end. If `posed`, each has its pose in the world frame."""
        spec, rng = self.spec, np.random.default_rng([self.spec.seed, self.spec.take, 1])
        sensor, ids = Sensor(spec.sensor, rng, spec.width, spec.height), itertools.count()
        self._leader: Flight | None = None
        flights = [self._launch(rng, next(ids), 0.0, slot) for slot in range(spec.objects)]
        exposure = spec.shutter / spec.fps
        for index in itertools.islice(itertools.count(), count):
            t = index / spec.fps
            for slot, flight in enumerate(flights):
                if flight.end_s < t + exposure / 2:
                    flights[slot] = self._launch(rng, next(ids), t, slot)
            flying = [f for f in flights if f.start_s <= t - exposure / 2]
            canvas, (view, pose) = self._stage(t, exposure), self._view(t)
            canvas = self._parallax.view(canvas, t, exposure) if self._parallax else canvas
            self.decoys = [np.array([part] * 3) for person in self._people for part in person.decoys(t)]
            truths = [self._draw(canvas, f, t, exposure, view) for f in flying]
            for left, right, colour in self._posts:
                canvas[:, left:right] = colour
            image = sensor.capture(canvas, view if spec.shake_deg else None)
            yield Frame(image, round(t * 1e9), pose=pose if posed else None), [truth for truth in truths if truth.shown]

    def _launch(self, rng: np.random.Generator, ident: int, now: float, slot: int) -> Flight:
        spec = self.spec
        if self._throwers:
            # Varied clips are short, so they begin at any point of a throw.
            pause = rng.uniform(-1.1, 0) if spec.varied and not now else rng.uniform(0.15, 0.5)
            seconds = rng.uniform(*throws.THROWN_S[spec.motion])
            path, held_s = self._throwers[slot].throw(rng, now + pause, seconds, spec.spin, spec.topspin)
        else:
            path = throws.random_path(rng, spec.motion, self.room, self.camera, spec.spin, spec.fps, spec.topspin)
            pause = rng.uniform(-3, 3) / spec.fps if spec.motion in ("wander", "toss") else rng.uniform(0.15, 0.5)
            held_s = np.inf if spec.motion in throws.UNFREE else 0.0
        shadow = None
        if spec.varied and rng.random() < spec.shadows:
            shadow = np.array(
                [*rng.normal(0, rng.choice([1.2, 4, 7]), 2), rng.uniform(0.9, 1.4), rng.uniform(0.1, 0.65)]
            )
        if spec.varied:
            look = ball.random_paint(rng)
        else:
            look = ball.lit_paint(rng, self._lamp) if self._lit else ball.sport_paint(rng)
        if spec.varied and rng.random() < spec.camouflage:
            x, y, _ = throws.project(self.camera, path[None, len(path) // 2], 0)[0].clip(0).astype(int)
            look = ball.camouflaged(rng, look, self.backdrop[min(y, spec.height - 1), min(x, spec.width - 1)])
        leader = self._leader
        if spec.flocking and leader and leader.start_s > now - 3 / spec.fps and rng.random() < spec.flocking:
            angle, apart = rng.uniform(0, 2 * np.pi), rng.uniform(2.2, 6) * self.object_radius
            path = leader.rows + apart * np.array([np.cos(angle), np.sin(angle), 0, 0])
            pause = leader.start_s - now + rng.normal(0, 0.5) / spec.fps
            look = leader.look if rng.random() < 0.5 else look
        self._leader = Flight(now + pause, path, ident, now + pause + held_s, spec.look or look, shadow)
        return self._leader

    def _stage(self, t: float, exposure: float) -> Image:
        """The room with its people, blurred by their own motion."""
        image = self._scenery(round(t * self.spec.fps)) if self._scenery else self.backdrop.copy()
        image = self._stirring.stir(image, t) if self._stirring else image
        if not self._people:
            return image
        shade = np.zeros(self.backdrop.shape[:2], np.uint8)
        for person in self._people:
            person.cast_shadow(shade, t)
        soft = cv2.blur(cv2.blur(shade, (size := 1 + 2 * int(2 * self._shadow_blur), size)), (size, size))
        image -= cv2.multiply(image, cv2.cvtColor(soft, cv2.COLOR_GRAY2BGR), scale=self._shadow_depth / 255)
        for person in self._people:
            person.paint(image, t, exposure)
        return image

    def _view(self, t: float) -> tuple[Array, Array]:
        """The homography from the resting camera's image to the shaken one's, and the shaken camera's pose."""
        camera = self.camera
        turn = np.radians(self.spec.shake_deg) * (0.8 * np.sin(np.array([2.9, 2.1, 1.7]) * t) + 0.2 * np.sin(13 * t))
        matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
        rotation, pose = cv2.Rodrigues(turn)[0], self.pose.copy()
        pose[:3, :3] = pose[:3, :3] @ rotation.T
        return matrix @ rotation @ np.linalg.inv(matrix), pose

    def _draw(self, image: Image, flight: Flight, t: float, exposure: float, view: Array) -> Truth:
        instants = t + exposure * np.linspace(-0.5, 0.5, TRUTH_STEPS)
        states = flight.at(instants)
        coarse = throws.project(self.camera, states, self.object_radius)
        radius, length = coarse[TRUTH_STEPS // 2, 2], np.linalg.norm(np.diff(coarse[:, :2], axis=0), axis=1).sum()
        steps = int(min(3 + length / max(0.7, radius / 8), 200))
        times = t + exposure * ((np.arange(steps) + 0.5) / steps - 0.5)
        discs = throws.project(self.camera, flight.at(times), self.object_radius)
        if flight.shadow is not None:
            shadow = discs * [1, 1, flight.shadow[2]] + [*(radius * flight.shadow[:2]), 0]
            _darken(image, shadow, times, flight.shadow, flight.look)
            self.decoys.append(shadow)
        contrast = ball.paint(
            image, flight.look, discs, times, self.spec.sensor.mono, self.camera if self._lit else None
        )
        streak = cv2.perspectiveTransform(coarse[None, :, :2], view)[0]
        margins = np.minimum(streak, np.array([self.spec.width, self.spec.height]) - 1 - streak).min(1)
        for left, right, _ in self._posts:
            margins = np.minimum(margins, np.maximum(left - coarse[:, 0], coarse[:, 0] - right))
        middle = TRUTH_STEPS // 2
        vx, vy = (streak[middle + 1] - streak[middle - 1]) / (instants[2] - instants[0])
        free = bool(t >= flight.release_s)
        return Truth(
            flight.id,
            x=float(streak[middle, 0]),
            y=float(streak[middle, 1]),
            radius=float(radius * flight.look.size_at(t)),
            vx=float(vx),
            vy=float(vy),
            position=states[middle, :3],
            bounces=int(states[middle, 3]),
            visible=bool(margins.min() > radius and contrast >= FAINTEST_LEVELS and (free or not self._throwers)),
            streak=streak,
            shown=float(np.clip(margins / radius / 2 + 0.5, 0, 1).mean()),
            contrast=contrast,
            free=free,
            flight=flight,
        )


def _darken(image: Image, discs: Array, times: Array, shadow: Array, look: ball.Paint) -> None:
    """Cast an object's soft shadow or, for the largest of them, its dim reflection."""
    radius, tint = discs[0, 2], look.colour * (shadow[2] > 1.33)
    silhouette = replace(
        look, colour=tint, marking=tint, accent=tint, gloss=0.0, softness_px=2 + radius * (shadow[2] - 0.7)
    )
    shaded = image.copy()
    ball.paint(shaded, silhouette, discs[::2].copy(), times[::2])
    cv2.addWeighted(image, 1 - 0.7 * shadow[3], shaded, 0.7 * shadow[3], 0, dst=image)
