"""A robot's cameras in a hall: frames with their poses, depth and a second camera, and the truth in the world frame."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from fastobj_predictor.frame import Frame, SideFrame
from fastobj_predictor.simulation.depth_sensor import sensed
from fastobj_predictor.simulation.flight import STEP_S
from fastobj_predictor.simulation.hall import Hall
from fastobj_predictor.simulation.mounts import Mount
from fastobj_predictor.simulation.scene import Flight, Scene, SceneSpec, Truth
from fastobj_predictor.simulation.sensor import Sensor
from fastobj_predictor.support.arrays import Array, Image

FIRST_STAMP_NS = 2_000_000_000  # of time 0; an IMU and odometry begin before that
FRAME_ID, SECOND = "camera_optical", "/second/image"
BASELINE_M = 0.12
APART_AT, APART_TOWARDS = np.array([0.2, -2.7, 1.7]), np.array([2.6, 0.0, 1.0])  # in the world
APART_RATE, APART_PHASE = 5 / 6, 0.3  # against the first camera's frames
NEAREST_RADII = 3.0


@dataclass(frozen=True)
class RigSpec:
    """The sensors, and what carries them."""

    mount: str = "fixed"  # one of mounts.MOUNTS
    second: str = ""  # "stereo": beside the first and in step with it; "apart": fixed in the hall, at another rate
    depth: bool = False
    pose_error: float = 1.0  # of a mount that moves, in mounts.POSE_ERROR
    second_error_deg: float = 0.0  # its stated pose is off by this turn, and by as many centimetres
    clock_error: float = 0.0  # seconds by which its stamps are late
    sizes: tuple[float, ...] = (1.0,)  # of the balls in turn, in the scene's radius


class RigScene(Scene):
    """Has a Scene's flights, balls and sensor, but neither its people nor its posts. A throw begins at its release."""

    def __init__(self, spec: SceneSpec | None = None, rig: RigSpec | None = None) -> None:
        super().__init__(replace(spec or SceneSpec(), lit=True))
        self.rig = rig = rig or RigSpec()
        self.mount, self._hall = Mount(rig.mount, self.pose), Hall(np.random.default_rng(self.spec.seed))
        self._views: dict[str, tuple[Image, Array]] = {}
        self.second_pose = _beside() if rig.second == "stereo" else _apart()
        """In the first camera's frame for a stereo pair, and else in the world's."""
        self._second_mount = self.mount if rig.second == "stereo" else Mount("fixed", np.eye(4))
        error = np.eye(4)
        error[:3, :3] = Rotation.from_rotvec(rig.second_error_deg * np.array([2, -2, 1]) / 3, degrees=True).as_matrix()
        error[1, 3] = rig.second_error_deg / 100
        self.stated_second_pose = self.second_pose @ error

    def frames(self, count: int | None = None, posed: bool = True) -> Iterator[tuple[Frame, list[Truth]]]:
        """If not `posed`, a second camera's pose is in the first one's frame. Truths' positions are in the world."""
        spec, rng = self.spec, np.random.default_rng([self.spec.seed, self.spec.take, 1])
        noise = np.random.default_rng([spec.seed, spec.take, 2])  # so that the flights are the same for every rig
        first, second = (Sensor(spec.sensor, noise, spec.width, spec.height) for _ in range(2))
        self._leader, ids, side_times = None, itertools.count(), self._second_times()
        flights = [self._launch(rng, next(ids), 0.0, slot) for slot in range(spec.objects)]
        side_t = next(side_times)
        for index in itertools.islice(itertools.count(), count):
            t, others = index / spec.fps, []
            pose = self.mount.poses(np.array(t), self.rig.pose_error)[0]
            while self.rig.second and _stamp(side_t + self.rig.clock_error) <= _stamp(t):
                others.append(self._side_frame(second, flights, side_t, np.eye(4) if posed else np.linalg.inv(pose)))
                side_t = next(side_times)
            image, room, truths = self._shoot(flights, t, self.mount, np.eye(4))
            balls = [(truth.streak, truth.position, self.radius_of(truth.id)) for truth in truths]
            depth = sensed(noise, room, balls, self.camera.fx) if self.rig.depth else None
            frame = Frame(first.capture(image), _stamp(t), FRAME_ID, pose if posed else None, depth, tuple(others))
            yield frame, [replace(one, position=self.in_world(one.flight.at(np.array([t]))[0, :3])) for one in truths]
            for slot, flight in enumerate(flights):
                if flight.end_s < t:
                    flights[slot] = self._launch(rng, next(ids), t, slot)

    def radius_of(self, ident: int) -> float:
        """Of the ball with this id, in metres."""
        return self.object_radius * self.rig.sizes[ident % len(self.rig.sizes)]

    def _launch(self, rng: np.random.Generator, ident: int, now: float, slot: int) -> Flight:
        flight = super()._launch(rng, ident, now, slot)
        if not self._throwers:
            return flight
        held = round((flight.release_s - flight.start_s) / STEP_S)
        return replace(flight, rows=flight.rows[held:], release_s=flight.start_s)

    def _second_times(self) -> Iterator[float]:
        rate, phase = (1.0, 0.0) if self.rig.second == "stereo" else (APART_RATE, APART_PHASE)
        return ((index / rate + phase) / self.spec.fps for index in itertools.count())

    def _side_frame(self, sensor: Sensor, flights: list[Flight], t: float, from_world: Array) -> SideFrame:
        image = sensor.capture(self._shoot(flights, t, self._second_mount, self.second_pose, "second")[0])
        stamped = t + self.rig.clock_error
        pose = self._second_mount.poses(np.array(stamped), self.rig.pose_error)[0] @ self.stated_second_pose
        return SideFrame(SECOND, image, _stamp(stamped), self.camera, from_world @ pose)

    def _shoot(
        self, flights: list[Flight], t: float, mount: Mount, on_mount: Array, name: str = "first"
    ) -> tuple[Image, Array, list[Truth]]:
        """A clean image, the hall's depth, and truths whose positions are in this camera's frame."""
        exposure = self.spec.shutter / self.spec.fps
        if mount.moves or name not in self._views:
            instants = t + exposure * ((np.arange(Hall.SAMPLES) + 0.5) / Hall.SAMPLES - 0.5)
            self._views[name] = self._hall.render(self.camera, mount.poses(instants) @ on_mount)
        (empty, room), times = self._views[name], np.arange(t - exposure / 2, t + exposure / 2 + STEP_S, STEP_S)
        image, to_camera, truths = empty.copy(), np.linalg.inv(mount.poses(times) @ on_mount) @ self.pose, []
        for flight in flights:
            rows, size = flight.at(times), self.radius_of(flight.id) / self.object_radius
            # A larger ball looks as the scene's own does from nearer by.
            rows[:, :3] = (np.einsum("nij,nj->ni", to_camera[:, :3, :3], rows[:, :3]) + to_camera[:, :3, 3]) / size
            flying = flight.start_s <= times[0] and times[-1] <= flight.end_s
            if not flying or rows[:, 2].min() < NEAREST_RADII * self.object_radius:
                continue
            look = replace(flight.look, lamp=tuple(to_camera[0, :3, :3] @ flight.look.lamp))
            before, local = image.copy(), replace(flight, start_s=times[0], rows=rows, look=look)
            truth = self._draw(image, local, t, exposure, np.eye(3))
            nearer = room < size * (truth.position[2] - 2 * self.object_radius)
            clear = (image[nearer] == before[nearer]).all()
            image[nearer] = before[nearer]
            seen = replace(truth, position=size * truth.position, visible=truth.visible and clear, flight=flight)
            truths += [seen] * bool(truth.shown)
        return image, room, truths


def _stamp(t: float) -> int:
    return FIRST_STAMP_NS + round(t * 1e9)


def _beside() -> Array:
    pose = np.eye(4)
    pose[0, 3] = BASELINE_M
    return pose


def _apart() -> Array:
    pose, ahead = np.eye(4), (APART_TOWARDS - APART_AT) / np.linalg.norm(APART_TOWARDS - APART_AT)
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    pose[:3] = np.column_stack([right, np.cross(ahead, right), ahead, APART_AT])
    return pose
