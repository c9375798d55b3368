"""`fastobj inbetween`: several plausible sequences between a start and an end, or a video with its gaps filled."""

import argparse
import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fastobj_predictor.cli import options
from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, Settings, setting

if TYPE_CHECKING:
    from fastobj_predictor.gaps.filling import Gap

MOST_FRAMES = 127


@dataclass(frozen=True)
class Sampling(Checked):
    """How much to infer."""

    frames: int = setting(3, "How many frames lie between two images.", limits=(1, MOST_FRAMES))
    samples: int = setting(8, "How many sequences to infer.", limits=(1, 64))
    seed: int = setting(0, "Chooses the samples.", limits=(0, 2**32 - 1))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "start", type=Path, metavar="INPUT", help="A video, a folder of images or a bag; or the image before a gap."
    )
    parser.add_argument("end", type=Path, nargs="?", metavar="END", help="The image after the gap.")
    parser.add_argument(
        "--missing",
        metavar="FIRST:STOP",
        help="Infer frames FIRST to STOP - 1 of a recording, counted from 0, without using them. "
        "Without it, the frames that the stamps show to be lost are put back.",
    )
    parser.add_argument(
        "--model",
        metavar="NAME",
        help="For two images: shapes, mnist, or a folder from `fastobj train inbetween`, in place of the pipeline. "
        "For a recording: the pipeline's model.",
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="F",
        help="An .npz of the inferred frames; or, with the two ends, an .mp4, a .gif, a .png grid or a folder. "
        "A repaired recording is an .mp4, a .gif or a lossless .mkv.",
    )
    options.add_fields(parser, Sampling)
    options.add_source(parser)
    options.add_settings(parser, skip=["model"])


def run(args: argparse.Namespace) -> None:
    given = options.given_fields(args, Sampling)
    sampling, settings = Sampling(**given), options.settings_from(args, skip=["model"] if args.end else [])
    options.check_distinct([args.start, args.end, args.camera_info, args.settings], [args.out])
    if args.end and (args.missing is not None or args.topic):
        raise InputError("--missing and --topic are for a recording, not for two images")
    if not args.end and "frames" in given:
        raise InputError("--frames is for two images; a recording takes --missing FIRST:STOP")
    if args.end:
        _two_images(args, sampling, settings)
    elif args.missing is not None:
        _missing(args, sampling, settings)
    elif given.get("samples", 1) > 1 or args.out.suffix.lower() == ".npz":
        raise InputError("samples need --missing FIRST:STOP; without it the likeliest frames go into one video")
    else:
        _repair(args, settings)


def _two_images(args: argparse.Namespace, sampling: Sampling, settings: Settings) -> None:
    import numpy as np

    from fastobj_predictor.frame import bgr
    from fastobj_predictor.io.calibration import read_camera
    from fastobj_predictor.io.clips import check_grid, check_output, write_clips
    from fastobj_predictor.io.frames import DEFAULT_FPS
    from fastobj_predictor.io.image_folder import read_image

    check_output(args.out, "inbetween")
    start, end = bgr(read_image(args.start)), bgr(read_image(args.end))
    check_grid(args.out, sampling.samples, sampling.frames + 2, start.shape)
    if args.model is None:
        from fastobj_predictor.papers.two_frames.gap import between
        from fastobj_predictor.pipeline import Pipeline

        pipeline = Pipeline(settings, read_camera(args.camera_info, settings.rectified) if args.camera_info else None)
        gap = between(pipeline, start, end, sampling.frames, DEFAULT_FPS if args.fps is None else args.fps)
        _write_samples(args.out, gap, sampling)
        return

    from fastobj_predictor.papers.inbetween_model import InbetweenModel

    start, end = start[..., ::-1].copy(), end[..., ::-1].copy()
    samples = InbetweenModel(args.model).sample(start, end, sampling.frames, sampling.samples, sampling.seed)
    write_clips(args.out, np.array([[start, *sample, end] for sample in samples]), {"frames": samples}, "inbetween")
    print(f"{args.out}: {sampling.samples} samples of {sampling.frames} frames")


def _missing(args: argparse.Namespace, sampling: Sampling, settings: Settings) -> None:
    from fastobj_predictor.io.clips import check_output

    if not re.fullmatch(r"[0-9]{1,12}:[0-9]{1,12}", args.missing):
        raise InputError(f"--missing takes FIRST:STOP, two frame numbers, not {args.missing!r}")
    first, stop = map(int, args.missing.split(":"))
    if not (first > 0 and 0 < stop - first <= MOST_FRAMES):
        raise InputError(f"--missing must name 1 to {MOST_FRAMES} frames after frame 0, not {args.missing}")
    check_output(args.out, "inbetween")
    source = options.source_from(args, args.start, settings)

    from fastobj_predictor.gaps.recording import cut_out
    from fastobj_predictor.pipeline import Pipeline

    _write_samples(args.out, cut_out(Pipeline(settings, source.camera), source, first, stop), sampling)


def _write_samples(out: Path, gap: "Gap", sampling: Sampling) -> None:
    import numpy as np

    from fastobj_predictor.gaps.filling import fill
    from fastobj_predictor.io.clips import check_grid, write_clips

    check_grid(out, sampling.samples, gap.frames + 2, gap.edges[0].image.shape)
    filled = fill(gap, sampling.samples, sampling.seed)
    clips = filled.frames
    if out.suffix.lower() != ".npz":
        clips = np.array([[gap.edges[0].image, *sample, gap.edges[1].image] for sample in clips])
    write_clips(out, clips[..., ::-1], filled._asdict() | {"frames": filled.frames[..., ::-1]}, "inbetween")
    print(f"{out}: {sampling.samples} samples of {gap.frames} frames" + ", with no object" * (not len(filled.ids)))
    for ident, modes in zip(filled.ids, filled.ways.T):
        print(f"object {ident}:", ", ".join(f"{mode} in {count}" for mode, count in Counter(modes.tolist()).items()))


def _repair(args: argparse.Namespace, settings: Settings) -> None:
    from fastobj_predictor.gaps.recording import repaired, steps
    from fastobj_predictor.imagery.replayed import RATE_FRAMES
    from fastobj_predictor.io.video import VideoWriter
    from fastobj_predictor.pipeline import Pipeline
    from fastobj_predictor.timing.period import frame_period

    source, made = options.source_from(args, args.start, settings), Counter[bool]()
    stamps = [frame.stamp_ns for frame in itertools.islice(source, RATE_FRAMES)]
    if len(stamps) < 2:
        raise InputError(f"{args.start} has only one frame: give a recording, or the image after the gap too")
    fps = 1e9 / frame_period(stamps, math.inf)  # the mean rate counts lost frames out
    with VideoWriter(args.out, max(fps, source.fps), command="inbetween") as video:
        for frame, inferred in repaired(steps(Pipeline(settings, source.camera), source)):
            video.write(frame.image, frame.stamp_ns)
            made[inferred] += 1
    print(f"{args.out}: {made[False]} frames as recorded, and {made[True]} inferred")
