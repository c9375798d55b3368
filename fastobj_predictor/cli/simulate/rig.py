"""`fastobj simulate rig`: a robot's cameras, depth, tf and IMU as a bag, with exact labels in the world frame."""

import argparse
import dataclasses
from dataclasses import dataclass
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.cli.simulate.scene import LABELS_OPENING, SceneOptions, labelled
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, setting

_OF_A_FLAT_ROOM = ("people", "posts", "wall", "motion", "shake_deg", "lit", "varied")


@dataclass(frozen=True)
class RigOptions(Checked):
    """The robot."""

    mount: str = setting(
        "fixed",
        "What carries the camera: nothing that moves, a head that only turns, a driving base or an arm.",
        choices=("fixed", "pan", "drive", "wrist"),
    )
    second: str = setting(
        "",
        "A second camera: 12 cm beside the first and in step with it, or across the hall at another rate.",
        choices=("", "stereo", "apart"),
    )
    depth: bool = setting(False, "Add aligned depth, with noise, holes, and often the wall in place of a fast ball.")
    pose_error: float = setting(1.0, "How wrong a moving mount's tf is, in 2 mm and 0.05 degrees.", limits=(0, 100))
    second_error_deg: float = setting(
        0.0, "The second camera's tf is off by this turn, and by as many centimetres.", limits=(0, 20)
    )
    clock_error: float = setting(0.0, "Seconds by which the second camera's stamps are late.", limits=(-0.1, 0.1))
    flights: str = setting(
        "thrower",
        "Lobs or fast pitches towards the camera, balls across its view, or head-on ones.",
        choices=("thrower", "pitcher", "throw", "catch"),
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    out = "A bag: .mcap, .db3, ROS 1 .bag, or no suffix for a folder. F.csv gets the labels."
    parser.add_argument("--out", type=Path, required=True, metavar="F.mcap", help=out)
    options.add_fields(parser, RigOptions)
    options.add_fields(parser, SceneOptions, _OF_A_FLAT_ROOM)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.io.output import opens_with, replacing
    from fastobj_predictor.simulation.rig_bag import flags_for, write_rig
    from fastobj_predictor.simulation.rig_scene import RigScene, RigSpec

    rig = dataclasses.asdict(RigOptions(**options.given_fields(args, RigOptions)))
    chosen = SceneOptions(**options.given_fields(args, SceneOptions), motion=rig.pop("flights"))
    if not args.out.name:
        raise InputError(f"cannot write {args.out}: name a file")
    if not rig["second"] and (rig["second_error_deg"] or rig["clock_error"]):
        raise InputError("second_error_deg and clock_error need a second camera: give --second")
    scene = RigScene(chosen.spec(), RigSpec(**rig))
    with replacing(args.out.with_suffix(".csv"), opens_with(LABELS_OPENING)) as labels:
        write_rig(args.out, scene, labelled(scene, chosen.count, labels), chosen.count)
    print(f"{args.out}: {chosen.count} frames; read it with {flags_for(scene)}")
