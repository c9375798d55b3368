"""Flags that several commands share. Those for settings are made from the dataclass that declares them."""

import argparse
import dataclasses
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.auxiliary import Auxiliary
from fastobj_predictor.settings import Settings

if TYPE_CHECKING:
    from fastobj_predictor.io.frames import Source

_METAVARS: dict[type, str] = {tuple: "N,N,...", str: "TEXT"}


def add_fields(parser: Any, declared: Any, skip: Collection[str] = ()) -> None:
    """A flag for each field of a dataclass that was declared with `setting`."""
    for field in dataclasses.fields(declared):
        if field.name in skip or "description" not in field.metadata:
            continue
        rules, default = field.metadata, field.default
        notes = [rules["description"]]
        if "choices" in rules:
            notes.append(f"One of {', '.join(str(choice) for choice in rules['choices'] if choice != '')}.")
        if "limits" in rules:
            notes.append("From {} to {}.".format(*rules["limits"]))
        if default not in ("", ()):
            notes.append(f"Default: {('on' if default else 'off') if isinstance(default, bool) else default}.")
        kind: dict[str, Any] = {"metavar": _METAVARS.get(type(default), "N")}
        if isinstance(default, bool):
            kind = {"action": argparse.BooleanOptionalAction}
        parser.add_argument(f"--{field.name.replace('_', '-')}", help=" ".join(notes).replace("%", "%%"), **kind)


def given_fields(args: argparse.Namespace, declared: Any, skip: Collection[str] = ()) -> dict[str, Any]:
    """The values of those flags of `add_fields` that were given, by field."""
    from fastobj_predictor.io.settings_file import parse_value

    fields = (field for field in dataclasses.fields(declared) if field.name not in skip)
    given = ((field, getattr(args, field.name, None)) for field in fields)
    return {field.name: parse_value(field, str(value)) for field, value in given if value is not None}


def add_settings(parser: argparse.ArgumentParser, skip: Collection[str] = ()) -> None:
    """`--settings` and a flag for each of the pipeline's settings."""
    group = parser.add_argument_group("settings")
    group.add_argument("--settings", type=Path, metavar="F.yaml", help="The node's parameter file. Flags override it.")
    add_fields(group, Settings, skip)


def settings_from(args: argparse.Namespace, skip: Collection[str] = ()) -> Settings:
    """The defaults, overridden by the file, overridden by the flags."""
    from fastobj_predictor.io.settings_file import read_settings

    stated = Settings(**read_settings(args.settings) if args.settings else {})
    return Auxiliary(**given_fields(args, Auxiliary)).levelled(overridden(stated, given_fields(args, Settings, skip)))


def overridden(settings: Settings, values: dict[str, Any]) -> Settings:
    """Settings with some replaced. A size given either way replaces a size given the other."""
    size: dict[str, Any] = {"ball": "", "object_radius": 0.0}
    return dataclasses.replace(settings, **(size if values.keys() & size.keys() else {}) | values)


def add_source(parser: argparse.ArgumentParser, sensors: bool = False) -> None:
    """The flags that say how to read an INPUT; with `sensors`, also its other sensors."""
    group = parser.add_argument_group("reading")
    topic = "The image topic, for a bag that has several."
    if sensors:
        further = "Repeat it for further cameras; the first sets the pace."
        group.add_argument("--topic", action="append", metavar="T", help=f"{topic} {further}")
        group.add_argument("--depth-topic", metavar="T", help="A bag's depth that is aligned to the first camera.")
        add_fields(group, Auxiliary)
    else:
        group.add_argument("--topic", metavar="T", help=topic)
        parser.set_defaults(depth_topic=None)
    group.add_argument(
        "--camera-info",
        type=Path,
        metavar="F.yaml",
        help="A calibration from ROS, Kalibr or OpenCV; overrides a bag's. F.yaml:cam1 names one camera of several.",
    )
    group.add_argument(
        "--fps",
        type=float,
        metavar="N",
        help="The rate of a folder of images (default: the times in their names, or 30) or a webcam; "
        "overrides a video's clock.",
    )


def source_from(args: argparse.Namespace, path: str | Path, settings: Settings, live: bool = False) -> "Source":
    """Open an INPUT as the flags of `add_source` say. Its `camera` is the one to give to the pipeline."""
    from fastobj_predictor.io.calibration import read_camera
    from fastobj_predictor.io.source import live_address, open_source

    if live_address(path) and not live:
        raise InputError("this command needs a recording; only `fastobj track` reads a webcam or a stream")
    source = open_source(
        path,
        args.topic,
        args.fps,
        settings.rectified,
        None,
        settings.world_frame,
        settings.stamp_offset,
        args.depth_topic,
        Auxiliary(**given_fields(args, Auxiliary)),
    )
    if args.camera_info:
        source.camera = read_camera(args.camera_info, settings.rectified, source.topic or str(source.path))
    if (args.depth_topic or source.further_topics) and not source.camera:
        raise InputError(f"{path}: further cameras and depth need a calibration of {source.topic} (--camera-info)")
    return source


def check_distinct(inputs: Iterable[str | Path | None], outputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that would replace an input, a folder that holds one, or another output."""
    taken = [Path(path).resolve() for path in inputs if path]
    for output in filter(None, outputs):
        if any(path.is_relative_to(Path(output).resolve()) for path in taken):
            raise InputError(f"will not write {output}: this command also reads or writes it")
        taken.append(Path(output).resolve())
