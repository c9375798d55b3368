"""Opens any input: a video, a folder of images, a bag, a webcam or a stream."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.io.auxiliary import Auxiliary
from fastobj_predictor.io.frames import Source, check_fps
from fastobj_predictor.io.image_folder import ImageSource

FPS_LIMITS = (0.1, 100_000.0)  # from a time lapse to a laboratory's high-speed camera
_BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")


def open_source(
    path: str | Path,
    topic: str | Sequence[str] | None = None,
    fps: float | None = None,
    rectified: bool = False,
    camera: Camera | None = None,
    world_frame: str = "",
    stamp_offset: float = 0.0,
    depth_topic: str | None = None,
    auxiliary: Auxiliary | None = None,
) -> Source:
    """The frames of a recording, as an iterable with `count`, `fps` and, for a bag that has one, `camera`.

    `topic` chooses among a bag's image topics, `rectified` takes P from its calibration, and `camera` replaces it.
    Of several topics the first gives the frames, and the rest their `others`; `depth_topic` gives their `depth`.
    `fps` is the rate of a folder of images, and overrides the clock of a video, which is wrong in slow motion.
    With `world_frame`, each frame has its `pose` from the bag's tf, as of `stamp_offset` seconds after its stamp.
    `auxiliary` names an IMU that gives the `pose` instead, the topic of their `detections`, and a file of extrinsics.
    A URL or a webcam such as /dev/video0 is read live: once, and skipping to the newest image when behind.
    """
    address, path = live_address(path), Path(path)
    if not address and not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not address and path.is_file() and not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    check_fps(fps, FPS_LIMITS)
    first, *further = [topic] if isinstance(topic, str) else topic or [""]
    if not address and _is_bag(path):
        if fps:
            raise InputError(f"{path} is a bag, whose stamps give the time: leave out fps")
        from fastobj_predictor.io.bag_source import BagSource  # rosbags takes 0.3 s to import

        others = further, depth_topic or "", auxiliary
        return BagSource(path, first or None, rectified, camera, world_frame, stamp_offset, *others)
    auxiliary = auxiliary or Auxiliary()
    named = first or depth_topic or auxiliary.imu_topic or auxiliary.detections_topic
    if named or world_frame or auxiliary.extrinsics:
        lacking = f"topic {named}" if named else "tf, which world_frame needs" if world_frame else "further cameras"
        raise InputError(f"{'a stream' if address else path} is not a bag, so it has no {lacking}")
    source = ImageSource(path, fps) if not address and path.is_dir() else _video(address or path, fps)
    source.camera = camera
    return source


def live_address(path: str | Path) -> str:
    """The URL or the webcam's device that an input names, if it is one."""
    text = str(path)
    is_live = re.match(r"[a-z][a-z0-9]+://", text) or re.fullmatch(r"/dev/video\d+", str(Path(text).resolve()))
    return text if is_live else ""


def _video(place: str | Path, fps: float | None) -> Source:
    if not find_spec("av"):  # rosdep has no key for it, so a robot may well lack it
        raise InputError("reading a video needs PyAV: pip install av")
    from fastobj_predictor.io.live_source import LiveSource
    from fastobj_predictor.io.video_source import VideoSource

    return LiveSource(place, fps) if isinstance(place, str) else VideoSource(place, fps)


def _is_bag(path: Path) -> bool:
    return any(file.suffix in _BAG_SUFFIXES for file in (path.iterdir() if path.is_dir() else [path]))
