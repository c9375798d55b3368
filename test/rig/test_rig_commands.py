"""`fastobj simulate rig`, and the commands on its bags: tf, an IMU, and the calibration of a second camera."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from short_throw import fastobj, tracked

from fastobj_predictor import open_source
from fastobj_predictor.evaluation.labels import read_labels
from fastobj_predictor.io.extrinsics import read_extrinsics

SMALL = "--width", 400, "--height", 300, "--fps", 50, "--shutter", 0.3, "--radius", 0.05, "--seed", 3
BOTH = "--topic", "/camera/image", "--topic", "/second/image"


def simulated(path, *flags):
    assert fastobj("simulate", "rig", "--out", path, *SMALL, *flags) == 0
    return path


def median_miss(bag, *flags, origin=(0, 0, 0)):
    labels, errors = read_labels(bag.with_suffix(".csv")), []
    for index, line in enumerate(tracked(bag, *flags)):
        places = [np.add(found["position"], origin) for found in line["objects"] if "position" in found]
        truths = [label.position for label in labels.frames.get(index, ()) if label.visible]
        errors += [min((np.linalg.norm(place - truth) for place in places), default=np.inf) for truth in truths]
    assert len(errors) > 20
    return np.median(errors)


def test_an_imu_gives_a_camera_that_turns_the_metres_that_tf_gives_less_its_place(tmp_path, capsys):
    bag = simulated(tmp_path / "pan.mcap", "--mount", "pan", "--second", "stereo", "--depth", "--seconds", 1.1)
    flags = capsys.readouterr().out.partition("read it with")[2].split()
    assert median_miss(bag, *flags) < 0.03
    place = next(iter(open_source(bag, "/camera/image", world_frame="odom"))).pose[:3, 3]
    assert median_miss(bag, *flags[2:], "--imu-topic", "/camera/imu", origin=place) < 0.04
    assert json.loads(bag.with_name("tracks.jsonl").read_text().splitlines()[0])["frame_id"] == "camera_level"
    assert fastobj("track", bag, *flags, "--imu-topic", "/camera/imu") == 1
    assert "either imu_topic or world_frame" in capsys.readouterr().err


def test_calibrate_mends_a_second_cameras_pose_and_clock(tmp_path, capsys, caplog):
    faults, out = ("--second-error-deg", 3, "--clock-error", 0.02), tmp_path / "rig.yaml"
    bag = simulated(tmp_path / "off.mcap", "--second", "apart", "--objects", 2, "--seconds", 3.6, *faults)
    assert fastobj("calibrate", bag, *BOTH, "--out", out) == 0
    right = simulated(tmp_path / "right.mcap", "--second", "apart", "--seconds", 0.1)
    (true_pose, *_) = (side.pose for frame in open_source(right, BOTH[1::2]) for side in frame.others)
    found = read_extrinsics(out)["/second/image"]
    assert Rotation.from_matrix(found.pose[:3, :3].T @ true_pose[:3, :3]).magnitude() < np.radians(0.5)
    assert found.time_offset == pytest.approx(-0.02, abs=0.001)
    world = *BOTH, "--world-frame", "odom"
    assert median_miss(bag, *world, "--extrinsics", out) < 0.03 and "check its pose" not in caplog.text
    assert median_miss(bag, *world) > 0.06 and "check its pose and its clock" in caplog.text

    kept = out.read_text()
    assert fastobj("calibrate", right, *BOTH, "--out", out) == 1
    assert "only 0 flights agree" in capsys.readouterr().err and out.read_text() == kept
