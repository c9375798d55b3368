"""`fastobj track`: a line of objects and forecasts for every frame of a recording or a live camera."""

import argparse
import contextlib
import signal
import sys
from collections import Counter
from pathlib import Path

from fastobj_predictor.cli import options
from fastobj_predictor.support.log import log

# The statuses that cost results, and why they come.
_LOSSES = {
    "dropped": "unreadable, of another size than --camera-info, or stamped at or before the last one",
    "overloaded": "more was moving than can be examined, so objects may be missing",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        help="A video, a folder of images, a bag, a webcam such as /dev/video0, or a stream's URL.",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="F.jsonl",
        help="Where the results go: .jsonl, .csv, .mcap, .db3, or no suffix for a bag's folder. "
        "With no output named, JSON Lines go to standard output.",
    )
    parser.add_argument("--video", type=Path, metavar="F.mp4", help="Write an annotated .mp4, .gif or lossless .mkv.")
    parser.add_argument("--save-venue", type=Path, metavar="F.yaml", help="Save the venue as learned by the end.")
    parser.add_argument(
        "--smooth",
        action="store_true",
        help="With hindsight, infer where objects were while hidden or in lost frames. Such points are marked.",
    )
    options.add_source(parser, sensors=True)
    options.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    from fastobj_predictor.imagery import overlay
    from fastobj_predictor.io.output import is_venue, replacing
    from fastobj_predictor.io.tracks import open_tracks
    from fastobj_predictor.io.video import VideoWriter

    settings = options.settings_from(args)
    source = options.source_from(args, args.input, settings, live=True)
    outputs = [args.out, args.video, args.save_venue]
    options.check_distinct([args.input, args.camera_info, args.settings], outputs)
    # Every output is opened first, so that a bad name is refused before the work and not after it.
    with contextlib.ExitStack() as stack:
        stack.callback(source.stop)
        venue = stack.enter_context(replacing(args.save_venue, is_venue)) if args.save_venue else None
        tracks = open_tracks(args.out, settings.world_frame or source.frame_id, lambda: pipeline.metric, source.live)
        write = stack.enter_context(tracks) if args.out or not any(outputs) else None
        video = stack.enter_context(VideoWriter(args.video, source.fps, command="track")) if args.video else None

        from fastobj_predictor.io.replay import replay
        from fastobj_predictor.pipeline import Pipeline

        pipeline, ids, statuses, metric = Pipeline(settings, source.camera), set[int](), Counter[str](), False
        if not source.camera and (settings.radius_m or settings.plane or settings.world_frame):
            log.warning("there are no metres or intercepts without a calibration (--camera-info)")
        for stop in (signal.SIGINT, signal.SIGTERM) if source.live else ():  # that is how a live run ends well
            stack.callback(signal.signal, stop, signal.signal(stop, lambda *_: source.stop()))
        results = (
            ((number, frame, pipeline.surfaces()) if video else (number, None, []), result)
            for number, (frame, result) in enumerate(replay(pipeline, source, progress=True))
        )
        if args.smooth:
            from fastobj_predictor.gaps.smoothing import smoothed
        for recorded, result in smoothed(pipeline, results, source.fps) if args.smooth else results:
            index, frame, surfaces = recorded or (None, None, [])
            statuses[result.status.value] += recorded is not None
            metric |= any(found.position is not None for found in result.objects)
            ids.update(found.id for found in result.objects)
            if write:
                write(index, result)
            if video and frame:
                video.write(overlay.draw(frame.image, result, surfaces))
        if venue:
            pipeline.save_venue(venue)
    count, units = statuses.total(), "metres and pixels" if metric or (pipeline.metric and not ids) else "pixels only"
    if ids and source.camera and not metric and not (settings.radius_m or "pose" in pipeline.warnings):
        log.warning("the object's size was not learned from these flights; --ball or --object-radius states it")
    for status, cause in _LOSSES.items():
        if statuses[status]:
            log.warning("%s: %d of %d frames were %s: %s", source.path, statuses[status], count, status, cause)
    if source.skipped:
        log.warning("%s: %d images were skipped for newer ones", source.path, source.skipped)
    print(f"{source.path}: {count} frames, {len(ids)} objects, in {units}", file=sys.stderr)
