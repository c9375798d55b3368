import subprocess
import sys
from dataclasses import replace

import pytest
import yaml
from camera_cases import INFO, RECTIFIED, Case, throw
from fastobj_predictor.msg import TrackedObjects
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from fastobj_predictor import Pipeline, Settings
from fastobj_predictor.benchmarks.ros.rig import START_S
from fastobj_predictor.cli.main import main
from fastobj_predictor.io.bag_writer import write_frames
from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.io.source import open_source
from fastobj_predictor.io.video import VideoWriter


def test_a_looping_bag_under_sim_time_gives_the_offline_tracks(rig, scene, clip, tmp_path):
    frames = [replace(frame, stamp_ns=frame.stamp_ns + 1_700_000_000 * 10**9) for frame, _ in clip]
    write_frames(tmp_path / "throw.mcap", frames, scene.camera)
    source = open_source(tmp_path / "throw.mcap")
    pipeline = Pipeline(Settings(ball="tennis"), source.camera)
    offline = [pipeline.process(frame) for _ in range(2) for frame in source]

    answers, ticks = rig.listen("objects", TrackedObjects), rig.listen("/clock", Clock)
    rig.start("perception_node", use_sim_time=True, skip_late=False, ball="tennis")
    rig.status(seconds=START_S)
    rig.meet()
    rig.start("camera_player", source=str(tmp_path / "throw.mcap"), recorded_time=True, loop=True, speed=1.5)
    rig.wait(lambda: len(answers) >= len(offline), "two laps", START_S)
    assert all(any(result.objects for result in lap) for lap in (offline[: len(frames)], offline[len(frames) :]))
    for answer, result in zip(answers, offline):
        assert stamp_ns(answer.header.stamp) == result.stamp_ns
        for got, found in zip(answer.objects, result.objects, strict=True):
            # Freshly compiled and cached code may round differently.
            expected = pytest.approx((found.id, found.x, found.vy, found.position[2]), abs=0.01)
            assert (got.id, got.x, got.vy, got.position.z) == expected
    assert stamp_ns(ticks[-1].clock) in {frame.stamp_ns for frame in frames}


def test_calibrations_and_faulty_stamps_are_relayed_as_they_were_recorded_or_written(rig, tmp_path):
    infos = [
        RECTIFIED,
        RECTIFIED,
        INFO | {"height": 340, "binning_x": 2, "roi": {"do_rectify": True}},
        INFO | {"distortion_model": "new", "d": [1.0]},
    ]
    stamps = [10**9 + ms * 10**6 for ms in (0, 40, 40, 20)]
    shots = [replace(s, image=s.image[:16, :16], stamp_ns=ns, info=i) for s, ns, i in zip(throw(), stamps, infos)]
    bag = str(Case(shots).record(tmp_path / "a.mcap"))
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(RECTIFIED, sort_keys=False))
    heard = {}
    for name, file in (("recorded", ""), ("written", str(tmp_path / "a.yaml"))):
        heard[name], _ = rig.listen(f"{name}/camera_info", CameraInfo), rig.listen(f"{name}/image", Image)
        remap = [f"{topic}:={name}/{topic}" for topic in ("image", "camera_info")]
        rig.start("camera_player", remap, source=bag, camera_info=file, loop=True)
    rig.wait(lambda: all(len(got) >= 8 for got in heard.values()), "two laps")
    for name, expected in (("recorded", infos), ("written", [RECTIFIED] * 4)):
        for message, fields in zip(heard[name], expected * 2):
            given = {key: getattr(message, key) for key in fields}
            given |= {"roi": {"do_rectify": message.roi.do_rectify}} if "roi" in fields else {}
            assert given | {key: list(given[key]) for key in "dkrp"} == fields
        sent = [stamp_ns(message.header.stamp) for message in heard[name]]
        assert [ns - sent[0] for ns in sent[:4]] == [ns - stamps[0] for ns in stamps]
        assert sent[4] > sent[3]


def test_the_nodes_need_only_the_libraries_that_rosdep_installs(scene, clip, tmp_path):
    write_frames(tmp_path / "a.mcap", [clip[0][0]], scene.camera)
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["av", "jinja2", "matplotlib", "skimage", "torch"]))
from fastobj_predictor import open_source
from fastobj_predictor.ros import camera_player, future_frames_node, perception_node
from fastobj_predictor.simulation.scene import Scene
assert list(open_source({str(tmp_path / "a.mcap")!r})) and list(Scene().frames(1))
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_missing_source_gets_one_line(rig):
    player = rig.start("camera_player", log=subprocess.PIPE, source="no such $(file).mp4")
    assert player.communicate(timeout=20)[1] == b"camera_player: no such $(file).mp4: no such file or folder\n"
    assert player.returncode == 1


def test_the_demo_runs_the_nodes_on_a_video(clip, tmp_path, capsys):
    with VideoWriter(tmp_path / "throw.mp4", 30.0) as video:
        for frame, _ in clip[:30]:
            video.write(frame.image)
    assert main(["demo", str(tmp_path / "throw.mp4"), "--out", str(tmp_path / "out.mp4")]) == 0
    printed = capsys.readouterr().out
    assert "of 30 images answered" in printed
    assert "px from where it was seen 0.1 s later" in printed
    assert next(iter(open_source(tmp_path / "out.mp4"))).image.shape == (480, 640, 3)
