"""An IMU, another detector's boxes and a file of extrinsics, with bags."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from test_pairing import BOTH, FIRST, MS, POSES, START_NS, camera, others, placed, record

from fastobj_predictor import Auxiliary, InputError, open_source
from fastobj_predictor.io.bag_writer import header
from fastobj_predictor.io.detection_feed import DETECTIONS_TYPE
from fastobj_predictor.io.imu_feed import IMU_TYPE
from fastobj_predictor.io.transforms import pose_matrix

LEVEL = Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])  # an optical frame that looks along x
IMU = Auxiliary(imu_topic="/imu")


def attitude(ms):
    """It is pitched and rolled, stands still until 0 ms, and then turns ever faster about the vertical."""
    return Rotation.from_euler("ZYX", [0.4 * (max(ms, 0) / 1000) ** 2, 0.3, 0.1]) * LEVEL


def imu(times=range(-1000, 2000, 5), frame="a", gravity=9.81, **changes):
    mount = Rotation.identity() if frame == "a" else Rotation.from_quat(POSES["a"][3:]).inv()
    mount = mount * Rotation.from_quat(POSES["b"][3:]) if frame == "b" else mount
    for ms in times:
        rate, force = (attitude(ms) * mount).inv().apply([(0, 0, 0.8 * max(ms, 0) / 1000), (0, 0, gravity)])
        read = {"angular_velocity": dict(zip("xyz", rate + 0.01)), "linear_acceleration": dict(zip("xyz", force))}
        yield ms, "/imu", IMU_TYPE, {"header": header(START_NS + ms * MS, frame)} | read | changes


@pytest.mark.parametrize(("frame", "offset_ms"), [("a", 0), ("b", 10), ("b", -30)])
def test_an_imu_with_a_bias_gives_the_turn_and_the_tilt_but_no_place(tmp_path, frame, offset_ms):
    bag = record(tmp_path, camera("a", FIRST), imu(frame=frame), placed(*"ab" * (frame == "b")))
    for ms, shot in zip(FIRST, open_source(bag, stamp_offset=offset_ms / 1000, auxiliary=IMU), strict=True):
        assert (Rotation.from_matrix(shot.pose[:3, :3]) * attitude(ms + offset_ms).inv()).magnitude() < 0.006
        assert not shot.pose[:3, 3].any()


@pytest.mark.parametrize(
    ("stream", "words", "posed"),
    [(lambda: imu(range(0, 400, 5)), "it is silent", 13), (lambda: imu(gravity=1), "1.0", 0)],
)
def test_an_imu_that_fails_gives_no_pose_and_one_warning(tmp_path, caplog, stream, words, posed):
    frames = open_source(record(tmp_path, camera("a", FIRST), stream()), auxiliary=IMU)
    assert sum(frame.pose is not None for frame in frames) == posed
    assert [words in each.message for each in caplog.records] == [True]


@pytest.mark.parametrize(
    ("changes", "words"), [({"frame": "b"}, "how it is fixed"), ({"linear_acceleration": {}}, "no message that can be")]
)
def test_an_imu_that_can_never_be_used_is_refused(tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        open_source(record(tmp_path, camera("a", [0]), imu([0], **changes)), auxiliary=IMU)


def boxes(ms, *found, off_ns=0):
    """Recorded 30 ms after their image. Each is a class, a score, and x."""
    detections = [
        {
            "results": [{"hypothesis": {"class_id": name, "score": score}}],
            "bbox": {"center": {"position": {"x": x, "y": 10.5}}, "size_x": 6, "size_y": 4},
        }
        for name, score, x in found
    ]
    return (
        ms + 30,
        "/boxes",
        DETECTIONS_TYPE,
        {"header": header(START_NS + ms * MS + off_ns, "a"), "detections": detections},
    )


@pytest.mark.parametrize(
    ("classes", "expected"), [("", [[3, 7], [], [], [9]]), ("32, sports ball", [[3], [], [], [9]])]
)
def test_boxes_go_with_the_image_of_their_stamp(tmp_path, caplog, classes, expected):
    stream = [boxes(0, ("sports ball", 0.8, 3.5), ("person", 0.9, 7.5)), boxes(60, ("32", 0.5, 1))]
    stream.append(boxes(120, ("32", 0.0, 9.5), ("32", 0.5, np.nan), off_ns=200))
    auxiliary = Auxiliary(detections_topic="boxes", detection_classes=classes)
    frames = list(open_source(record(tmp_path, camera("a", FIRST[:4]), stream), auxiliary=auxiliary))
    assert [[one.x for one in frame.detections] for frame in frames] == expected
    assert {(one.y, one.radius, one.logit > 2) for frame in frames for one in frame.detections} == {(10, 2, True)}
    assert "/boxes: a box needs" in caplog.text


def test_a_file_of_extrinsics_needs_no_tf_and_moves_the_stamps(tmp_path):
    bag, file = record(tmp_path, camera("a", FIRST[:3]), camera("b", [10, 50, 90])), tmp_path / "rig.yaml"
    text = "format_version: 1\ncameras: {b/image: {frame_id: a, pose: [1, 0, 0, 0, 0.6, 0, 0.8], time_offset: -0.012}}"
    file.write_text(text)
    source = open_source(bag, BOTH, auxiliary=Auxiliary(str(file)))
    assert others(source) == [[-2], [38], [78]]
    assert next(iter(source)).others[0].pose == pytest.approx(pose_matrix((1, 0, 0, 0, 0.6, 0, 0.8)))
    for old, new, words in [
        ("b/image", "c/image", "no such further camera"),
        ("id: a", "id: c", "extrinsics are in 'c'"),
        ("-0.012", "-12", "time_offset is in seconds"),
        (", 0.8]", "]", "a pose is X,Y,Z"),
        ("time_offset", "offset", "expected frame_id"),
    ]:
        file.write_text(text.replace(old, new))
        with pytest.raises(InputError, match=words):
            open_source(bag, BOTH, auxiliary=Auxiliary(str(file)))
