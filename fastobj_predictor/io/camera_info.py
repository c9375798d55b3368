"""A CameraInfo topic as a camera that holds still. Bags and nodes share it."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.errors import InputError
from fastobj_predictor.support.arrays import Array

UNUSED = "camera_info is not used, so there are no metres"
_WAVER_PX = 2.0  # a smaller change may be a driver's running estimate, and each change that is taken ends the tracks
_SETTLED = 30  # images for which such a change must hold
_SAME_FOCAL = 1e-3  # rectifying gives both cameras one focal length, which a file may have rounded
_MOST_FRAMES = 8  # cameras whose calibrations are kept
_OFF_CENTRE, _NEAR_CENTRE = 0.09, 0.04  # of a side: further than lenses are mounted, and as near as most are
_MODES = (
    *((320, 240), (424, 240), (640, 360), (640, 400), (640, 480), (752, 480), (848, 480), (800, 600), (960, 540)),
    *((1024, 768), (1280, 720), (1280, 800), (1280, 960), (1280, 1024), (1920, 1080), (1920, 1200), (3840, 2160)),
)  # fmt: skip


def checked_camera(info: Any, rectified: bool) -> Camera | None:
    """`Camera.from_info`, but a matrix that was made for another image size than the stated one is refused.

    Such a matrix has its principal point far from the centre, and at the centre of a scaled or a common size. It
    cannot be mended, since a camera's modes may be scaled or cropped from each other.
    """
    camera = Camera.from_info(info, rectified)
    if camera is None:
        return None
    cx, cy = (info.k[2], info.k[5]) if info.k[0] else (info.p[2], info.p[6])

    def off_centre(width: float, height: float) -> float:
        return float(max(abs((cx + 0.5) / width - 0.5), abs((cy + 0.5) / height - 0.5)))

    width, height = int(info.width), int(info.height)
    if min(width, height, cx, cy) > 0 and off_centre(width, height) > _OFF_CENTRE:
        scale = (cx + cy + 1) * 2 / (width + height)
        if min(off_centre(*size) for size in (*_MODES, (scale * width, scale * height))) < _NEAR_CENTRE:
            raise InputError(
                f"its principal point ({cx:.0f}, {cy:.0f}) is that of an image of about {2 * cx + 1:.0f}x"
                f"{2 * cy + 1:.0f}, not {width}x{height}: calibrate at this size, or state a crop as roi"
            )
    return camera


def stereo_pose(first: Any, second: Any, rectified: bool) -> Array | None:
    """From the second camera's optical frame to the first's, if their CameraInfos are those of one stereo pair.

    P is K' [I | -c], for a camera at c in the pair's rectified frame, and R turns a raw camera's rays into that frame.
    """
    if not (first and second and first.p[0] and first.p[5]):
        return None
    if not all(math.isclose(first.p[i], second.p[i], rel_tol=_SAME_FOCAL) for i in (0, 5)):
        return None

    def in_pair(info: Any) -> Array:
        pose, turn = np.eye(4), np.reshape(info.r, (3, 3))
        pose[:2, 3] = -info.p[3] / info.p[0], -info.p[7] / info.p[5]
        if not rectified and info.k[0] and abs(np.linalg.det(turn) - 1) < 0.01:  # some drivers leave R at zero
            pose[:3, :3] = turn
        return pose

    pose = np.linalg.inv(in_pair(first)) @ in_pair(second)
    return pose if np.isfinite(pose).all() and pose[:3, 3].any() else None


class Calibration:
    """Follows the messages of a CameraInfo topic. `fault` says why the last image's calibration is `UNUSED`."""

    def __init__(self) -> None:
        self.info: Any = None  # that of the last image, usable or not
        self.fault = ""
        self._infos: dict[str, Any] = {}  # by frame_id, the newest last
        self._read_for: tuple[bool, tuple[int, int] | None] | None = None
        self._stated: Camera | None = None
        self._held: Camera | None = None
        self._candidate: Camera | None = None
        self._age = 0  # of the candidate, in images

    def receive(self, info: Any) -> None:
        """Take a message. One without a frame_id speaks for every camera."""
        frame_id = info.header.frame_id
        others = [(key, kept) for key, kept in self._infos.items() if frame_id and key != frame_id]
        self._infos = dict([*others[-_MOST_FRAMES:], (frame_id, info)])

    def next_camera(
        self, size: tuple[int, int] | None, rectified: bool, frame_id: str, cameras: Collection[str] = ()
    ) -> Camera | None:
        """The camera that took the next image. `cameras` are the frame_ids that its topic has carried of late."""
        # Many drivers name the two topics' frames differently, so any calibration will do but another camera's.
        unclaimed = (info for key, info in reversed(self._infos.items()) if not key or key not in cameras)
        info = self._infos.get(frame_id) or next(unclaimed, None)
        if info is not self.info or self._read_for != (rectified, size):
            self.info, self._read_for, self._stated, self.fault = info, (rectified, size), None, ""
            try:
                camera = info and checked_camera(info, rectified)
                if camera and size and size != (camera.width, camera.height):
                    raise InputError(
                        f"it is for {camera.width}x{camera.height}, and the images are {size[0]}x{size[1]}"
                    )
                self._stated = camera
            except InputError as error:
                self.fault = str(error)
        return self._hold(self._stated)

    def _hold(self, stated: Camera | None) -> Camera | None:
        if stated and self._held and self._held.agrees_with(stated):
            self._candidate = None
        elif stated and self._held and self._held.agrees_with(stated, _WAVER_PX):
            if not (self._candidate and self._candidate.agrees_with(stated)):
                self._candidate, self._age = stated, 0
            self._age += 1
            if self._age >= _SETTLED:
                self._held = stated
        else:
            self._held, self._candidate = stated, None
        return self._held
