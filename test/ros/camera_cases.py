"""What real cameras bring, as messages with their truth. Each case is sent to the node, and tracked from a bag."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np
from image_messages import image_message
from short_throw import SCENE, footage

from fastobj_predictor.io.bag_writer import header, writing_bag
from fastobj_predictor.io.calibration import info_fields

PERIOD_NS = 40_000_000
INFO = info_fields(SCENE.camera)
LENS = replace(SCENE.camera, distortion=(-0.3, 0.08))
RECTIFIED = info_fields(replace(LENS, fx=1.3 * LENS.fx, fy=1.3 * LENS.fy)) | {"p": INFO["p"]}
RADIUS = {"object_radius": float(SCENE.object_radius)}


@dataclass(frozen=True)
class Shot:
    image: np.ndarray
    stamp_ns: int
    truth: object = None  # of the ball, if it is in plain view
    info: dict | None = None  # the CameraInfo that comes with it
    metric: bool = False  # whether its answer must have metres, or must not
    late_ns: int = 0  # the stamp less the true time


@dataclass(frozen=True)
class Case:
    shots: list
    settings: dict = field(default_factory=dict)
    encode: object = partial(image_message, encoding="bgr8")
    statuses: tuple = ()  # those beside `processed`
    says: str = ""  # on /diagnostics
    warns: str = ""  # once, offline
    speed_error: float = 0.1

    def fields(self, shot):
        return vars(self.encode(shot.image))

    def record(self, path):
        with writing_bag(path) as bag:
            for index, shot in enumerate(self.shots):
                stamped, image = {"header": header(shot.stamp_ns, "camera")}, self.fields(shot)
                if shot.info:
                    bag.write("/camera_info", "sensor_msgs/msg/CameraInfo", index, stamped | shot.info)
                image["data"] = np.frombuffer(image["data"], np.uint8)
                bag.write("/image", "sensor_msgs/msg/Image", index, stamped | image)
        return path


def throw(**changes):
    """A few empty images, and then one flight."""
    return [
        Shot(frame.image, frame.stamp_ns, next((truth for truth in truths if truth.visible), None), **changes)
        for frame, truths in list(zip(*footage()))[8:26]
    ]


def encoded(encoding, **layout):
    return Case(throw(), encode=partial(image_message, encoding=encoding, **layout))


def hot_pixel():
    def encode(image):
        message = image_message(image, "mono16", bits=10)
        message.data = b"\xff\xff" + message.data[2:]
        return message

    return Case(throw(), encode=encode)


def unusable(info, says, warns="camera_info is not used"):
    return Case(throw(info=info), RADIUS, says=says, warns=warns)


def distortion():
    sources = LENS.undistort(np.dstack(np.meshgrid(np.arange(LENS.width), np.arange(LENS.height)))).astype(np.float32)

    def bent(truth):
        (x, y), soon = LENS.distort(np.array([(truth.x + t * truth.vx, truth.y + t * truth.vy) for t in (0, 1e-3)]))
        return replace(truth, x=x, y=y, vx=(soon[0] - x) / 1e-3, vy=(soon[1] - y) / 1e-3)

    shots = [
        replace(
            shot, image=cv2.remap(shot.image, sources, None, cv2.INTER_CUBIC), truth=shot.truth and bent(shot.truth)
        )
        for shot in throw(info=info_fields(LENS), metric=True)
    ]
    return Case(shots, RADIUS)


def binned_region():
    sensor = info_fields(
        replace(SCENE.camera, width=960, height=720, fx=2 * LENS.fx, fy=2 * LENS.fy, cx=479.5, cy=359.5)
    )
    region = {"binning_x": 2, "binning_y": 2, "roi": {"x_offset": 48, "y_offset": 16, "width": 912, "height": 704}}
    shots = [
        replace(s, image=s.image[8:, 24:], truth=s.truth and replace(s.truth, x=s.truth.x - 24, y=s.truth.y - 8))
        for s in throw(info=sensor | region, metric=True)
    ]
    return Case(shots, RADIUS)


def wavering():
    cameras = (replace(SCENE.camera, fx=LENS.fx + 0.001 * index, cx=LENS.cx + 0.4 * (index % 2)) for index in range(99))
    return Case([replace(shot, info=info_fields(camera)) for shot, camera in zip(throw(metric=True), cameras)], RADIUS)


def resized(**changes):
    shots = throw(info=INFO, metric=True)
    return shots[:2] + [replace(shot, image=shot.image[:340], **changes) for shot in shots[2:]]


def stamped_late():
    shots = [replace(shot, stamp_ns=shot.stamp_ns + PERIOD_NS) for shot in throw(late_ns=PERIOD_NS)]
    return Case(shots, {"stamp_offset": -0.04})


def stale_stamps():
    shots = throw()
    stale = [replace(shot, truth=None) for shot in (shots[11], shots[10])]
    return Case(shots[:12] + stale + shots[12:], statuses=("dropped",), warns="2 of 20 frames were dropped")


def looping():
    shots = throw()
    return Case(
        [replace(s, stamp_ns=s.stamp_ns + 60 * 10**9, truth=None) for s in shots[:3]] + shots, statuses=("reset",)
    )


def repeated():
    """25 images a second, shown at 30."""
    shots = throw()
    shown = [replace(shots[tick * 5 // 6], stamp_ns=10**9 + tick * PERIOD_NS * 5 // 6) for tick in range(21)]
    fresh = [shot if tick % 6 != 1 else replace(shot, truth=None) for tick, shot in enumerate(shown)]
    return Case(fresh, statuses=("repeated",), speed_error=0.3)


def rolling_shutter():
    speed, readout, shots = 600.0, 0.035, []
    ball = next(shot.truth for shot in throw() if shot.truth)
    for index in range(-4, 12):
        image, row = SCENE.backdrop.copy(), 30 + speed * index * 0.04
        met = (row - speed * readout / 2) / (1 - speed * readout / len(image))  # where the shutter meets the ball
        if index >= 0:
            cv2.circle(image, (200 * 16, round(met * 16)), 7 * 16, (60, 230, 240), -1, cv2.LINE_AA, 4)
        truth = replace(ball, x=200, y=met, vx=0, vy=speed) if index >= 0 else None
        late_ns = round(1e9 * readout * (0.5 - met / len(image)))  # the stamp is the middle row's
        shots.append(Shot(image, 10**9 + index * PERIOD_NS, truth, late_ns=late_ns))
    return Case(shots, {"readout": readout}, speed_error=0.03)


def images(images, **expected):
    return Case([Shot(image, 10**9 + index * PERIOD_NS) for index, image in enumerate(images)], **expected)


def flicker():
    gains = (1 + 0.06 * np.sin(2.2 * np.arange(16))) * np.repeat([1, 1.7], 8)  # and a light that is switched on
    return images(cv2.convertScaleAbs(footage()[0][i % 4].image, alpha=gain) for i, gain in enumerate(gains))


def noise():
    noisy = np.random.default_rng(0).integers(0, 256, (6, 120, 160, 3), np.uint8)
    return images(noisy, statuses=("overloaded",), says="overloaded", warns="frames were overloaded")


def confetti():
    flakes = np.random.default_rng(0).random((6, 60, 80)) < 0.06
    strewn = np.kron(flakes[..., None], np.full((6, 6, 3), 200)).astype(np.uint8)
    return images(strewn, statuses=("overloaded",), warns="frames were overloaded")


CASES = {
    "uyvy": partial(encoded, "yuv422"),
    "yuyv": partial(encoded, "yuv422_yuy2", padding=32),
    "nv12": partial(encoded, "nv12", padding=32),
    "bayer": partial(encoded, "bayer_gbrg16", bits=12, big_endian=True),
    "mono16 with a hot pixel": hot_pixel,
    "distortion": distortion,
    "binning and a region": binned_region,
    "rectified": lambda: Case(throw(info=RECTIFIED, metric=True), RADIUS | {"rectified": True}),
    "uncalibrated": partial(
        unusable, INFO | {"k": [0.0] * 9, "p": [0.0] * 12}, "need a calibrated camera", "without a calibration"
    ),
    "an unknown lens": partial(unusable, INFO | {"distortion_model": "omni", "d": [0.1]}, "'omni'"),
    "P alone": lambda: Case(throw(info=INFO | {"k": [0.0] * 9}, metric=True), RADIUS),
    "K of the half-size mode": partial(unusable, INFO | {"k": [v / 2 for v in INFO["k"][:8]] + [1.0]}, "about 240x180"),
    "a calibration that wavers": wavering,
    "NaN in the calibration": partial(unusable, INFO | {"d": [math.nan] * 5}, "finite numbers"),
    "a new size and calibration": lambda: Case(resized(info=INFO | {"height": 340}), RADIUS),
    "a new size, and the old calibration": lambda: Case(resized(metric=False), RADIUS, warns="images are 480x340"),
    "stamp_offset": stamped_late,
    "readout": rolling_shutter,
    "stale stamps": stale_stamps,
    "a loop": looping,
    "lost frames": lambda: Case([shot for index, shot in enumerate(throw()) if index not in (9, 12, 13)]),
    "repeated images": repeated,
    "flicker": flicker,
    "noise": noise,
    "confetti": confetti,
}


def assert_true_to_life(case, lines):
    """Hold the lines of `fastobj track` against the truth."""
    excused = {"reset"} if "overloaded" in case.statuses else set()  # such an image may pass for a scene cut
    assert {line["status"] for line in lines} - excused == {"processed", *case.statuses}
    pairs = list(zip(case.shots, lines, strict=True))
    assert all(("position" in found) == shot.metric for shot, line in pairs for found in line["objects"])
    visible = [(shot, line["objects"]) for shot, line in pairs if shot.truth]
    if not visible:
        assert "overloaded" in case.statuses or not any(line["objects"] for line in lines)
        return
    seen = [(shot, shot.truth, found) for shot, objects in visible for found in objects if found["seen"]]
    assert len(seen) >= max(len(visible) - 2, 6)
    assert len({found["id"] for _, _, found in seen}) == 1
    assert np.median([math.dist((f["x"], f["y"]), (t.x, t.y)) for _, t, f in seen]) < 1.5
    assert min(math.hypot(f["vx"], f["vy"]) / math.hypot(t.vx, t.vy) for _, t, f in seen) > 0.5  # never a stop
    if places := [(np.array(found["position"]), truth.position) for shot, truth, found in seen if shot.metric]:
        assert abs(np.median([ours[2] / true[2] for ours, true in places]) - 1) < 0.1
        assert max(math.dist(ours[:2] / ours[2], true[:2] / true[2]) for ours, true in places) * LENS.fx < 3
    _assert_motion(seen, case.speed_error)


def _assert_motion(seen, speed_error):
    slips = [math.dist((f["vx"], f["vy"]), (t.vx, t.vy)) / math.hypot(t.vx, t.vy) for _, t, f in seen]
    assert np.median(slips) < speed_error
    misses = []  # of forecasts at true times, in frames of travel
    for (shot, _, found), (later, truth, _) in zip(seen, seen[3:]):
        t, x, y = np.array([(point["t"], point["x"], point["y"]) for point in found["future"]]).T
        ahead = (later.stamp_ns - later.late_ns - shot.stamp_ns) / 1e9
        miss = math.dist((np.interp(ahead, t, x), np.interp(ahead, t, y)), (truth.x, truth.y))
        misses.append(miss / (0.04 * math.hypot(truth.vx, truth.vy)))
    assert np.median(misses) < 5 * speed_error
