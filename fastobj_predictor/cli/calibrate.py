"""`fastobj calibrate`: further cameras' poses and time offsets, from a bag of a few throws."""

import argparse
import contextlib
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from fastobj_predictor.cli import options
from fastobj_predictor.errors import InputError
from fastobj_predictor.io.auxiliary import Auxiliary
from fastobj_predictor.settings import Settings

if TYPE_CHECKING:
    from fastobj_predictor.rig.flight_calibration import Refined

_USED = ("model", "rectified", "readout", "ignore_mask")
_UNUSED = [name for name in Settings.__dataclass_fields__ if name not in _USED]
USUAL_RANGE_M = 3.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "input", type=Path, metavar="BAG", help="Three throws or more, in different directions, that the cameras share."
    )
    add("--topic", action="append", required=True, metavar="T", help="The first camera's images, then each other's.")
    add("--out", type=Path, metavar="F.yaml", help="Save the result, for the `extrinsics` parameter or flag.")
    add("--extrinsics", metavar="F.yaml", help="Start from this file, and not from tf or a stereo pair's baseline.")
    options.add_settings(parser, _UNUSED)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.io import extrinsics
    from fastobj_predictor.io.output import replacing
    from fastobj_predictor.io.source import open_source
    from fastobj_predictor.io.text import naming

    if len(args.topic) < 2:
        raise InputError("give --topic for the first camera, and again for each camera to calibrate")
    options.check_distinct([args.input, args.settings, args.extrinsics], [args.out])
    stated = options.settings_from(args, _UNUSED)
    settings = Settings(**{name: getattr(stated, name) for name in _USED})
    source = open_source(
        args.input, args.topic, rectified=settings.rectified, auxiliary=Auxiliary(args.extrinsics or "")
    )
    earlier = extrinsics.read_extrinsics(args.extrinsics) if args.extrinsics else {}
    with replacing(args.out, extrinsics.is_extrinsics) if args.out else contextlib.nullcontext() as fresh:
        from fastobj_predictor.cli.camera_flights import watch
        from fastobj_predictor.rig.flight_calibration import refine

        first, sides = watch(source, settings)
        cameras = {}
        for topic, side in sides.items():
            with naming(topic):
                fit = refine(first.flights(), side.flights(), side.pose, side.camera.fx)
            before = earlier.get(extrinsics.camera_key(topic))
            offset = fit.time_offset + (before.time_offset if before else 0.0)
            cameras[topic] = extrinsics.Extrinsics(source.frame_id, fit.pose, offset)
            print(f"{topic}: {_summary(fit, offset)}", file=sys.stderr)
        text = extrinsics.extrinsics_text(cameras)
        if fresh:
            fresh.write_text(text, encoding="utf-8")
        else:
            print(text, end="")


def _summary(fit: "Refined", offset: float) -> str:
    baseline = math.hypot(*fit.pose[:3, 3])
    off_m = USUAL_RANGE_M**2 * fit.turn_std / baseline
    return "\n  ".join(
        [
            f"{fit.flights} flights; the views missed by {fit.before_px:.2f} px, now {fit.after_px:.2f}",
            f"turned by {math.degrees(fit.turn):.2f} ± {math.degrees(fit.turn_std):.2f} degrees",
            f"moved by {100 * fit.move:.1f} ± {100 * fit.move_std:.1f} cm",
            f"the baseline stays as stated, {baseline:.3f} m",
            f"time offset {1e3 * offset:.1f} ± {1e3 * fit.time_std:.1f} ms",
            f"at {USUAL_RANGE_M:g} m, ranges may be off by {100 * off_m:.1f} cm",
        ]
    )
