import dataclasses
import json
import math
import subprocess
import sys

import cv2
import numpy as np
import pytest
from placed_camera import error_in_odom, write_placed
from short_throw import SCENE, fastobj, footage, tracked

from fastobj_predictor import Frame, Pipeline, open_source
from fastobj_predictor.io.bag_writer import header, write_frames, writing_bag
from fastobj_predictor.io.calibration import write_camera
from fastobj_predictor.io.video import VideoWriter


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("track") / "throw.mkv"
    with VideoWriter(path, 25) as writer:
        for frame in footage()[0]:
            writer.write(frame.image)
    write_camera(path.with_name("camera.yaml"), SCENE.camera)
    return path


def objects(lines):
    return [line["objects"] for line in lines]


def test_every_frame_gets_a_line_with_the_ball_in_it(video):
    lines = tracked(video)
    assert [(line["frame"], line["stamp"]) for line in lines] == [(index, index / 25) for index in range(30)]
    pairs = [(line["objects"], truth) for line, truths in zip(lines, footage()[1]) for truth in truths if truth.visible]
    hits = [any(math.dist((f["x"], f["y"]), (truth.x, truth.y)) < 2 for f in found) for found, truth in pairs]
    assert len(hits) > 10
    assert np.mean(hits[1:]) > 0.85
    assert "position" not in json.dumps(lines)


def test_the_library_gives_what_the_command_gives(video):
    pipeline = Pipeline()
    places = [round(found.x, 3) for frame in open_source(video) for found in pipeline.process(frame).objects]
    assert places == pytest.approx([found["x"] for line in tracked(video) for found in line["objects"]], abs=0.002)


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "pictures"])
def test_bags_and_folders_give_the_videos_tracks(video, tmp_path, name):
    if name == "pictures":
        (tmp_path / name).mkdir()
        for index, frame in enumerate(footage()[0]):
            cv2.imwrite(str(tmp_path / name / f"{index}.bmp"), frame.image)
    else:
        write_frames(tmp_path / name, [Frame(f.image, f.stamp_ns + 1_790_000_000 * 10**9) for f in footage()[0]])
    expected = objects(tracked(video))
    assert any(expected)
    assert objects(tracked(tmp_path / name, *(["--fps", 25] if name == "pictures" else []))) == expected


def test_flags_override_the_settings_file_and_take_negative_numbers(video, tmp_path):
    (tmp_path / "node.yaml").write_text("/**:\n  ros__parameters:\n    horizon: 1.0\n    ball: football\n")
    crossing = np.median([truth.position[0] for truths in footage()[1] for truth in truths])
    flags = ["--settings", tmp_path / "node.yaml", "--camera-info", video.with_name("camera.yaml")]
    lines = tracked(video, *flags, "--object-radius", SCENE.object_radius, "--plane", f"-1,0,0,{-crossing}")
    found = [each for line in lines for each in line["objects"]]
    assert all(each["future"][-1]["t"] >= 1 for each in found)
    true_depth = np.median([truth.position[2] for truths in footage()[1] for truth in truths])
    assert np.median([each["position"][2] for each in found]) == pytest.approx(true_depth, rel=0.3)
    crossings = [each["intercept"]["position"][0] for each in found if "intercept" in each]
    assert crossings
    assert crossings == pytest.approx([crossing] * len(crossings), abs=0.01)


def test_with_a_world_frame_metres_are_in_it_and_the_lines_say_so(tmp_path):
    frames, truths = footage()
    bag = write_placed(tmp_path / "bag", frames, SCENE)
    lines = tracked(bag, "--world-frame", "odom", "--object-radius", SCENE.object_radius)
    assert {line["frame_id"] for line in lines} == {"odom"}
    errors = [
        error_in_odom(found["position"], shown, SCENE)
        for line, shown in zip(lines, truths, strict=True)
        for found in line["objects"]
        if found["seen"] and shown
    ]
    assert len(errors) > 10
    assert np.median(errors) < 0.3


def test_an_annotated_video_and_a_venue_that_loads_are_written(video, tmp_path):
    assert fastobj("track", video, "--video", tmp_path / "a.mkv", "--save-venue", tmp_path / "venue.yaml") == 0
    drawn = [(a.image != b.image).any() for a, b in zip(open_source(tmp_path / "a.mkv"), footage()[0], strict=True)]
    assert not drawn[0]
    assert sum(drawn) > 10
    assert len(tracked(video, "--venue", tmp_path / "venue.yaml")) == 30


def test_a_bag_whose_camera_changes_size_is_followed_with_its_calibration(tmp_path):
    frames, smaller = footage()[0], dataclasses.replace(SCENE.camera, height=300)
    write_frames(tmp_path / "bag" / "0.mcap", frames[:5], SCENE.camera)
    write_frames(tmp_path / "bag" / "1.mcap", [Frame(f.image[:300], f.stamp_ns) for f in frames[5:]], smaller)
    lines = tracked(tmp_path / "bag", "--object-radius", SCENE.object_radius)
    assert "dropped" not in {line["status"] for line in lines}
    assert any("position" in found for line in lines[5:] for found in line["objects"])


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("missing.mp4", "missing.mp4"),
        ("empty.mp4", "empty.mp4"),
        ("foreign.mp4", "foreign.mp4"),
        ("foreign.mcap", "foreign.mcap"),
        ("VIDEO --horizon 99", "horizon"),
        ("VIDEO --horizon soon", "horizon"),
        ("VIDEO --plane 1,2,3", "plane"),
        ("VIDEO --max-objects 129", "from 1 to 128"),
        ("VIDEO --object-radius 1e-200", "object_radius"),
        ("VIDEO --gravity 0,1e-200,0", "gravity"),
        ("VIDEO --plane 1e200,0,0,1", "plane"),
        ("VIDEO --ball rugby", "rugby"),
        ("VIDEO --fps nan", "fps"),
        ("VIDEO --topic /image", "not a bag"),
        ("VIDEO --world-frame odom", "has no tf"),
        ("VIDEO --model nowhere", "nowhere"),
        ("VIDEO --venue foreign.mp4", "foreign.mp4"),
        ("VIDEO --camera-info foreign.mp4", "foreign.mp4"),
        ("VIDEO --camera-info small.yaml", "calibration is for 64x360"),
        ("VIDEO --video a.doc", "a.doc"),
        ("VIDEO --video VIDEO", "also reads"),
        ("VIDEO --video empty.mp4/a.mp4", "empty.mp4"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_output_alone(video, tmp_path, monkeypatch, capsys, words, named):
    monkeypatch.chdir(tmp_path)
    old = '{"version": 1, "frame": 0, "stamp": 0.0, "stamp_ns": 0, "status": "processed"}'
    for name, text in {"empty.mp4": "", "foreign.mp4": "text", "foreign.mcap": "text", "out.jsonl": old}.items():
        (tmp_path / name).write_text(text)
    write_camera("small.yaml", dataclasses.replace(SCENE.camera, width=64))
    before = set(tmp_path.iterdir())
    assert fastobj("track", *(video if word == "VIDEO" else word for word in words.split()), "--out", "out.jsonl") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert (tmp_path / "out.jsonl").read_text() == old
    assert set(tmp_path.iterdir()) == before


def test_help_imports_nothing_heavy():
    script = "import sys; from fastobj_predictor.cli.main import build_parser; build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "cv2", "numba", "torch", "av", "rosbags", "rclpy"} & set(loaded)


def test_a_track_never_goes_on_into_another_frame_id(tmp_path, caplog):
    with writing_bag(tmp_path / "a.mcap") as bag:
        for index, frame in enumerate(footage()[0]):
            fields = {"height": 360, "width": 480, "encoding": "bgr8", "step": 1440, "data": frame.image.ravel()}
            fields["header"] = header(frame.stamp_ns, "left" if index < 18 else "right")
            bag.write("/image", "sensor_msgs/msg/Image", frame.stamp_ns, fields)
    lines = tracked(tmp_path / "a.mcap")
    before, after = ({found["id"] for line in part for found in line["objects"]} for part in (lines[:18], lines[18:]))
    assert before and after and not before & after
    assert caplog.text.count("changed from 'left' to 'right'") == 1
