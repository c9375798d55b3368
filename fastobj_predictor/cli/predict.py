"""`fastobj predict`: future frames of a recording, or of two-frame clips."""

import argparse
import functools
import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from fastobj_predictor.cli import options
from fastobj_predictor.errors import InputError
from fastobj_predictor.imagery.options import FutureOptions
from fastobj_predictor.settings import Settings

if TYPE_CHECKING:
    from fastobj_predictor.imagery.future import Future
    from fastobj_predictor.io.frames import Source
    from fastobj_predictor.support.arrays import Image

Continue = Callable[["Image", int], "Future"]
VIDEOS = (".mp4", ".gif", ".mkv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        type=Path,
        metavar="INPUT",
        help="A video, a folder of images, a bag, or an .npz whose `frames` are (clips, 2 or more, H, W, RGB).",
    )
    parser.add_argument("--frames", type=int, required=True, metavar="N", help="How many frames ahead.")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="F",
        help="An .mp4 or .gif of truth and forecast side by side. Or the frames that follow each clip, or the end of a "
        "recording: an .npz with positions, a .png grid or a folder of images.",
    )
    options.add_fields(parser, FutureOptions, skip=["lookahead"])
    options.add_source(parser)
    options.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.imagery.future import check_count
    from fastobj_predictor.io.clips import check_output, write_clips

    settings, as_video = options.settings_from(args), args.out.suffix.lower() in VIDEOS
    options.check_distinct([args.input, args.camera_info, args.settings], [args.out])
    check_count(args.frames)
    if args.input.suffix.lower() == ".npz":
        check_output(args.out, "predict")
        future, shown = _of_clips(args, settings)
    elif as_video:
        _write_video(args, settings, _source(args, settings))
        return
    else:
        check_output(args.out, "predict")
        future = _after_end(args, settings, _source(args, settings))
        shown = future.frames
    write_clips(args.out, shown, future._asdict(), "predict")
    print(f"{args.out}: {len(future.frames)} × {args.frames} frames", file=sys.stderr)


def _source(args: argparse.Namespace, settings: Settings) -> "Source":
    """The recording. A paper's model that was fine-tuned gets it as it was fitted: small and KNN-subtracted."""
    from fastobj_predictor.imagery.replayed import with_stamped_rate
    from fastobj_predictor.io.model_folder import open_model
    from fastobj_predictor.papers.subtracted import Subtracted, fitted_room

    source = with_stamped_rate(options.source_from(args, args.input, settings))
    room = fitted_room(open_model(settings.model))
    return Subtracted(source, room) if room else source


def _style(args: argparse.Namespace) -> FutureOptions:
    return FutureOptions(**options.given_fields(args, FutureOptions))


def _two_frame_model(args: argparse.Namespace, settings: Settings, always: bool = False) -> Continue | None:
    """A model of one room, and the paper's, work from two frames. Any other follows a recording, if there is one."""
    from fastobj_predictor.io.model_folder import open_model
    from fastobj_predictor.papers.two_frames.room_model import PART

    folder = open_model(settings.model)
    if folder.kind == "paper":
        if args.sharp:
            raise InputError("the paper's decoder cannot draw objects sharp")
        from fastobj_predictor.papers.future_model import PaperModel
        from fastobj_predictor.papers.subtracted import fitted_room

        # Objects are counted by their light, which holds only for the paper's own ball.
        return functools.partial(PaperModel(settings.model).predict, objects=1 if fitted_room(folder) else None)
    if not always and PART not in folder.parts:
        return None
    from fastobj_predictor.papers.two_frames.predictor import ClipPredictor

    predictor = ClipPredictor(settings, args.fps)
    return lambda clips, frames: predictor.predict(clips, frames, bool(args.sharp))


def _of_clips(args: argparse.Namespace, settings: Settings) -> tuple["Future", "Image"]:
    """The future, and what people are shown: beside the truth, if the clips go on for long enough."""
    import numpy as np

    from fastobj_predictor.imagery.future import check_clips
    from fastobj_predictor.io.clips import check_grid
    from fastobj_predictor.io.model_folder import read_arrays

    if args.camera_info or args.topic:
        raise InputError("--camera-info and --topic are for recordings, not for an .npz")
    if (clips := read_arrays(args.input).get("frames")) is None:
        raise InputError(f"{args.input} has no array named frames")
    given = clips[:, :2] if clips.ndim == 5 else clips
    check_clips(given, args.frames)
    check_grid(args.out, len(given), args.frames, given.shape[2:])
    model = _two_frame_model(args, settings, always=True)
    assert model
    future, truth = model(given, args.frames), clips[:, 2 : 2 + args.frames]
    if truth.shape != future.frames.shape or args.out.suffix.lower() in (".npz", ""):
        return future, future.frames
    return future, np.stack([truth, future.frames], 1).reshape(-1, *truth.shape[1:])


def _after_end(args: argparse.Namespace, settings: Settings, source: "Source") -> "Future":
    from fastobj_predictor.imagery.replayed import after_end, replayed_for
    from fastobj_predictor.io.clips import check_grid

    for first in itertools.islice(source, 1):
        check_grid(args.out, 1, args.frames, first.image.shape)
    if model := _two_frame_model(args, settings):
        return model(_clip([frame.image for frame in deque(source, 2)]), args.frames)
    return after_end(replayed_for(source, settings, args.frames), args.frames, source.fps, _style(args))


def _write_video(args: argparse.Namespace, settings: Settings, source: "Source") -> None:
    import numpy as np

    from fastobj_predictor.imagery import overlay
    from fastobj_predictor.io.video import VideoWriter

    with VideoWriter(args.out, source.fps, command="predict") as video:
        count = 0
        for count, (stamp_ns, truth, forecast) in enumerate(_pairs(args, settings, source), 1):  # noqa: B007
            both = np.hstack([truth, forecast])
            if truth.shape[1] >= 200:  # words would hide a smaller image
                overlay.caption(both, "truth", 0, 0)
                overlay.caption(both, f"forecast, {args.frames} frames ahead", truth.shape[1] + 8, 0)
            video.write(both, stamp_ns)
        if not count:
            raise InputError(f"{args.input} is too short to show the truth {args.frames} frames ahead")
    print(f"{args.out}: {count} frames, the truth on the left", file=sys.stderr)


def _pairs(args: argparse.Namespace, settings: Settings, source: "Source") -> Iterator[tuple[int, "Image", "Image"]]:
    """Each frame's stamp, the frame and its forecast, in BGR."""
    from fastobj_predictor.frame import bgr
    from fastobj_predictor.imagery.replayed import outcomes, replayed_for

    if model := _two_frame_model(args, settings):
        recent: deque[Image] = deque(maxlen=args.frames + 2)
        for frame in source:
            recent.append(bgr(frame.image))
            if len(recent) == recent.maxlen and recent[0].shape == recent[1].shape == recent[-1].shape:
                forecast = model(_clip([recent[0], recent[1]]), args.frames).frames[0, -1, ..., ::-1]
                yield frame.stamp_ns, recent[-1], forecast
        return
    for outcome in outcomes(replayed_for(source, settings, args.frames), args.frames, source.fps, _style(args)):
        if outcome.forecast.shape == outcome.truth.image.shape:
            yield outcome.truth.stamp_ns, outcome.truth.image, outcome.forecast


def _clip(images: list["Image"]) -> "Image":
    import numpy as np

    from fastobj_predictor.frame import bgr

    if len(images) != 2 or images[0].shape != images[1].shape:
        raise InputError("this model needs a recording that ends in two frames of one size")
    return np.array([[bgr(image)[..., ::-1] for image in images]])
