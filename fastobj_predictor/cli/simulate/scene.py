"""`fastobj simulate scene`: throws in a simulated room, with exact labels and the camera's calibration."""

import argparse
import contextlib
import dataclasses
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fastobj_predictor.cli import options
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, setting

if TYPE_CHECKING:
    from fastobj_predictor.frame import Frame
    from fastobj_predictor.simulation.scene import Scene, SceneSpec

_SIDES_PX = (64, 4096)
_FIRST_STAMP_NS = 1_000_000_000  # of a bag: ROS takes a stamp of 0 for "not set"
# How each file beside the recording opens. A calibration tool puts the size first, and no labeller counts bounces.
LABELS_OPENING = r"frame,id,status,x,y,radius,vx,vy,X,Y,Z,bounces\r\n"
_SIDECARS = {
    ".csv": LABELS_OPENING,
    ".camera.yaml": r"camera_name: camera\ndistortion_model: \w+\nimage_width: ",
    ".json": r'\{"version": 1, "object_radius": [^,]+, "exposure": [^,]+, "down": ',
}


@dataclass(frozen=True)
class SceneOptions(Checked):
    """The simulator's choices that a user may make."""

    seconds: float = setting(10.0, "How long it lasts.", limits=(0.01, 3600))
    width: int = setting(640, "In pixels.", limits=_SIDES_PX)
    height: int = setting(480, "In pixels.", limits=_SIDES_PX)
    fps: float = setting(30.0, "Frames a second.", limits=(5, 1000))
    shutter: float = setting(0.8, "The exposure as a share of the frame time.", limits=(0.01, 1))
    objects: int = setting(1, "How many are thrown side by side, each again and again.", limits=(0, 64))
    people: int = setting(0, "How many walk about.", limits=(0, 16))
    posts: int = setting(0, "Upright bars that hide what passes behind them.", limits=(0, 16))
    wall: bool = setting(False, "Add a wall to bounce off.")
    motion: str = setting(
        "throw",
        "The kind of path: throw (across the view), catch (head-on), swing, wander, or from the hand of a thrower "
        "(lobs) or a pitcher (fast and flat) towards a camera that is tilted up.",
    )
    radius: float = setting(0.033, "The ball's, in metres.", limits=(0.01, 0.12))
    drag: float = setting(0.02, "Deceleration over speed squared, in 1/m.", limits=(0, 1))
    spin: float = setting(15.0, "The spread of spin about each axis, in rad/s.", limits=(0, 500))
    wind: tuple[float, ...] = setting((), "X,Y,Z in m/s.", group=3)
    shake_deg: float = setting(0.0, "How far the camera turns to and fro, in degrees.", limits=(0, 20))
    lit: bool = setting(False, "Seamed, glossy spheres under one lamp, in true perspective, as a thrower's always are.")
    varied: bool = setting(False, "Any backdrop, look and light, with shadows, in place of bright balls in a dim room.")
    blur_px: float = setting(0.0, "The lens's softness, as a Gaussian's standard deviation.", limits=(0, 10))
    sharpen: float = setting(0.0, "The strength of the camera's unsharp mask.", limits=(0, 5))
    tone: float = setting(1.0, "The camera's tone curve: levels are raised to this power.", limits=(0.2, 5))
    seed: int = setting(0, "Chooses the room and its look.", limits=(0, 2**32))
    take: int = setting(0, "Chooses other flights in the same room.", limits=(0, 2**32))

    @property
    def count(self) -> int:
        """Of frames."""
        return max(round(self.seconds * self.fps), 1)

    def spec(self) -> "SceneSpec":
        """As the simulator takes them."""
        from fastobj_predictor.simulation.scene import SceneSpec
        from fastobj_predictor.simulation.sensor import SensorSpec

        given = {name: value for name, value in dataclasses.asdict(self).items() if name != "seconds" and value != ()}
        sensor = SensorSpec(**{name: given.pop(name) for name in ("blur_px", "sharpen", "tone")})
        return SceneSpec(**given, sensor=sensor)


def labelled(scene: "Scene", count: int, labels: Path) -> Iterator["Frame"]:
    """The scene's frames, whose truth is written to a label file as they are taken."""
    from tqdm import tqdm

    from fastobj_predictor.evaluation.labels import write_truth

    with labels.open("w", newline="") as file:
        for index, (frame, truths) in enumerate(tqdm(scene.frames(count), total=count, unit="frame", disable=None)):
            write_truth(file, index, truths)
            yield frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="F.mp4",
        help="A video (.mp4, .gif, lossless .mkv) or a bag (.mcap, .db3, ROS 1 .bag, or no suffix for a folder). "
        "F.csv gets the labels, F.camera.yaml the calibration and F.json the set-up.",
    )
    options.add_fields(parser, SceneOptions)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.io import bag_writer
    from fastobj_predictor.io.calibration import write_camera
    from fastobj_predictor.io.output import opens_with, replacing
    from fastobj_predictor.io.video import VideoWriter
    from fastobj_predictor.simulation.scene import Scene
    from fastobj_predictor.simulation.throws import MOTIONS

    chosen = SceneOptions(**options.given_fields(args, SceneOptions))
    if chosen.motion not in MOTIONS:
        raise InputError(f"motion must be one of {', '.join(MOTIONS)}, not {chosen.motion!r}")
    if not args.out.name:
        raise InputError(f"cannot write {args.out}: name a file")
    scene = Scene(chosen.spec())
    with contextlib.ExitStack() as stack:
        labels, camera, setup = (
            stack.enter_context(replacing(args.out.with_suffix(suffix), opens_with(opening)))
            for suffix, opening in _SIDECARS.items()
        )
        write_camera(camera, scene.camera)
        truth: dict[str, object] = {"object_radius": scene.object_radius, "exposure": chosen.shutter / chosen.fps}
        truth |= {"down": scene.room.down.tolist(), "pose": scene.pose.tolist(), "options": dataclasses.asdict(chosen)}
        setup.write_text(json.dumps({"version": 1, **truth}) + "\n")
        shown = labelled(scene, chosen.count, labels)
        if args.out.suffix in bag_writer.SUFFIXES:
            frames = (dataclasses.replace(frame, stamp_ns=frame.stamp_ns + _FIRST_STAMP_NS) for frame in shown)
            bag_writer.write_frames(args.out, frames, scene.camera)
        else:
            with VideoWriter(args.out, chosen.fps, command="simulate scene") as video:
                for frame in shown:
                    video.write(frame.image)
    print(f"{args.out}: {chosen.count} frames; the object's radius is {scene.object_radius:.4g} m")
