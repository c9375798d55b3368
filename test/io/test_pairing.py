"""Further cameras and depth, from bags."""

import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fastobj_predictor import Camera, InputError, open_source
from fastobj_predictor.io.bag_writer import header, tf_message, writing_bag
from fastobj_predictor.io.calibration import info_fields
from fastobj_predictor.io.camera_info import stereo_pose
from fastobj_predictor.io.depth import decode_depth
from fastobj_predictor.io.detection_feed import DEFINITIONS
from fastobj_predictor.io.encodings import image_fields
from fastobj_predictor.io.pairing import DepthFeed
from fastobj_predictor.io.transforms import pose_matrix
from fastobj_predictor.io.wire import Header

MS, START_NS = 1_000_000, 1_790_000_000_123_456_789
CAMERA = Camera(32, 24, 40.0, 40.0, 15.5, 11.5)
FIRST, POSES = range(0, 2000, 40), {"a": (1, 2, 3, 0, 0, 0.6, 0.8), "b": (2, 0, 1, 0.6, 0, 0, 0.8)}
BOTH = ["/a/image", "/b/image"]


def info(baseline=0.0):
    fields = info_fields(CAMERA)
    fields["p"][3] = -CAMERA.fx * baseline
    return fields


def camera(name, times, late=0, frame=None, calibration=None, **changes):
    """Time of recording in ms, topic, type and values."""
    image = np.zeros((24, 32), np.uint8)
    for ms in times:
        head = {"header": header(START_NS + ms * MS, frame or name)}
        if calibration != {}:
            yield ms + late, f"/{name}/camera_info", "sensor_msgs/msg/CameraInfo", head | (calibration or info())
        yield (
            ms + late,
            f"/{name}/image",
            "sensor_msgs/msg/Image",
            head | image_fields(image) | {"data": image} | changes,
        )


def depth(times, width=32, late=0):
    """Each holds its own time."""
    for ms in times:
        fields = {"encoding": "16UC1", "width": width, "step": 2 * width}
        data = np.full((24, width), ms, "<u2").view(np.uint8)
        yield from camera("depth", [ms], late, "a", {}, data=data, **fields)


def placed(*names):
    for name in names:
        yield 0, "/tf_static", "tf2_msgs/msg/TFMessage", tf_message(0, "odom", name, POSES[name])


def record(folder, *streams):
    with writing_bag(folder / "a.mcap", DEFINITIONS) as bag:
        for ms, topic, kind, values in sorted((each for stream in streams for each in stream), key=lambda m: m[0]):
            bag.write(topic, kind, START_NS + ms * MS, values)
    return folder / "a.mcap"


def others(source):
    return [[(side.stamp_ns - START_NS) // MS for side in frame.others] for frame in source]


@pytest.mark.parametrize(("times", "late"), [(FIRST, 0), (FIRST, 5000), (range(7, 2000, 15), -700), (FIRST[::3], 90)])
def test_a_frame_gets_the_images_since_the_last_whatever_the_order_of_recording(tmp_path, caplog, times, late):
    bag = record(tmp_path, camera("a", FIRST), camera("b", times, late), placed("a", "b"))
    source = open_source(bag, BOTH, world_frame="odom")
    for _ in range(2):
        assert others(source) == [[ms for ms in times if now - 40 < ms <= now] for now in FIRST]
    side = next(frame.others[0] for frame in source if frame.others)
    assert (side.name, side.camera, side.image.shape) == ("/b/image", CAMERA, (24, 32))
    assert side.pose == pytest.approx(pose_matrix(POSES["b"]))
    assert not caplog.text


def test_pairs_are_kept_across_a_stray_stamp_and_a_loop(tmp_path):
    laps = [camera(name, FIRST, late) for late in (0, 2000) for name in "ba"]
    bag = record(tmp_path, *laps, camera("b", [10**6], 500 - 10**6), placed("a", "b"))
    assert others(open_source(bag, BOTH)) == [[ms] for ms in FIRST] * 2


@pytest.mark.parametrize(
    ("frames", "frame", "world", "expected"),
    [
        ("ab", "b", "", np.linalg.inv(pose_matrix(POSES["a"])) @ pose_matrix(POSES["b"])),
        ("", "b", "", pose_matrix((0.12, 0, 0, 0, 0, 0, 1))),
        ("a", "a", "odom", pose_matrix(POSES["a"]) @ pose_matrix((0.12, 0, 0, 0, 0, 0, 1))),
    ],
)
def test_a_camera_is_placed_by_tf_or_else_by_its_baseline(tmp_path, frames, frame, world, expected):
    bag = record(tmp_path, camera("a", [0]), camera("b", [0], 0, frame, info(0.12)), placed(*frames))
    (only,) = open_source(bag, BOTH, world_frame=world)
    assert only.others[0].pose == pytest.approx(expected)


def test_the_raw_cameras_of_a_pair_are_turned_by_r():
    turns = Rotation.from_rotvec([[0.01, 0.03, 0], [0, -0.02, 0.01]]).as_matrix()
    left, right = (SimpleNamespace(**info(x) | {"r": turn.ravel()}) for x, turn in zip((0, 0.1), turns))
    point = np.array([0.3, -0.2, 2.0])  # in the rectified left frame
    in_left, in_right = turns[0].T @ point, turns[1].T @ (point - [0.1, 0, 0])
    assert stereo_pose(left, right, False)[:3] @ [*in_right, 1] == pytest.approx(in_left)
    assert stereo_pose(left, right, True) == pytest.approx(pose_matrix((0.1, 0, 0, 0, 0, 0, 1)))
    right.p[0] *= 1.1
    assert stereo_pose(left, right, True) is None


def test_depth_is_not_later_than_its_frame_nor_over_half_a_period_earlier(tmp_path):
    bag = record(tmp_path, camera("a", FIRST[:6]), depth([0, 21, 81, 145, 155, 179], late=300))
    frames = open_source(bag, "/a/image", depth_topic="/depth/image")
    assert [None if f.depth is None else f.depth[3, 4] for f in frames] == [0, 21, None, None, 155, None]


@pytest.mark.parametrize(
    ("stream", "words", "used"),
    [
        (lambda: camera("b", FIRST[:9]), "it is silent", 9),
        (lambda: camera("b", range(10**5, 10**5 + 2000, 40), -(10**5)), "s ahead of the first camera's", 0),
        (lambda: [*camera("b", FIRST[:9]), *camera("b", FIRST[9:], step=99)], "needs 2376 bytes", 9),
        (lambda: [*camera("b", FIRST[:9]), *camera("b", FIRST[9:], calibration=info() | {"width": 34})], "34x24", 9),
    ],
)
def test_a_camera_that_fails_costs_one_warning(tmp_path, caplog, stream, words, used):
    found = others(open_source(record(tmp_path, camera("a", FIRST), stream(), placed("a", "b")), BOTH))
    assert (len(found), sum(map(len, found)), len(caplog.records)) == (len(FIRST), used, 1)
    assert words in caplog.text


def test_a_camera_that_lacks_a_pose_for_a_while_costs_one_warning(tmp_path, caplog):
    kind = "tf2_msgs/msg/TFMessage"
    moving = [(ms, "/tf", kind, tf_message(START_NS + ms * MS, "a", "b", POSES["b"])) for ms in FIRST[9:]]
    found = others(open_source(record(tmp_path, camera("a", FIRST), camera("b", FIRST), moving), BOTH))
    assert found == [[]] * 9 + [[ms] for ms in FIRST[9:]]
    assert ["/b/image: it has no pose" in each.message for each in caplog.records] == [True]


def test_depth_of_another_size_costs_one_warning(tmp_path, caplog):
    bag = record(tmp_path, camera("a", FIRST), depth(FIRST, width=48))
    assert [frame.depth for frame in open_source(bag, "/a/image", depth_topic="/depth/image")] == [None] * len(FIRST)
    assert ["it is 48x24, and the images are 32x24" in each.message for each in caplog.records] == [True]


@pytest.mark.parametrize(
    ("changes", "topics", "depth_topic", "words"),
    [
        ({}, ["/a/image", "/c/image"], None, "no image topic /c/image"),
        ({}, ["/a/image", "a/image"], None, "/a/image is given twice"),
        ({"calibration": {}}, BOTH, None, "/b/image: a further camera needs a calibration"),
        ({"calibration": info() | {"width": 34}}, BOTH, None, "it is for 34x24"),
        ({"frame": "c"}, BOTH, None, "tf does not join 'c' to 'a'"),
        ({"frame": "a"}, BOTH, None, "'a' is also the first camera's"),
        ({}, "/a/image", "/b/image", "depth must be 16UC1 in mm or 32FC1 in m, not 'mono8'"),
    ],
)
def test_a_topic_that_can_never_be_used_is_refused(tmp_path, changes, topics, depth_topic, words):
    bag = record(tmp_path, camera("a", [0]), camera("b", [0], **changes), placed("a", "b"))
    with pytest.raises(InputError, match=words):
        open_source(bag, topics, depth_topic=depth_topic)


def test_depth_is_read_raw_and_compressed():
    metres = np.full((16, 16), 2.5, np.float32)
    metres[0, :3] = np.inf, -np.inf, np.nan
    known = np.where(np.isfinite(metres), metres, 0)
    raw = {"width": 16, "height": 16, "step": 64, "is_bigendian": 1, "data": metres.astype(">f4").tobytes()}
    assert np.array_equal(decode_depth(SimpleNamespace(encoding="32FC1", **raw)), known)
    inverse = np.where(known, 10100 / 2.5 - 1009, 0)
    for kind, stored, expected in (("16UC1", 1000 * known, 1000 * known), ("32FC1", inverse, known)):
        data = struct.pack("<iff", 0, 10100, -1009) + cv2.imencode(".png", stored.astype(np.uint16))[1].tobytes()
        assert decode_depth(SimpleNamespace(format=f"{kind}; compressedDepth png", data=data)) == pytest.approx(
            expected
        )


def test_an_image_is_due_only_in_its_topics_rhythm():
    feed = DepthFeed("depth", print)
    for ms in (40, 80, 120):
        feed.receive(Header(ms * MS, ""), 0, None)
    assert [ms for ms in (100, 120, 140, 160, 200, 400) if feed.is_due(ms * MS)] == [160, 200]
