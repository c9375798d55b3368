import signal
import subprocess

import pytest
from fastobj_predictor.msg import TrackedObjects

from fastobj_predictor.io.bag_writer import write_frames

pytest.importorskip("launch_ros")


def test_two_cameras_run_side_by_side_from_the_demo_and_from_a_bag(rig, scene, clip, tmp_path):
    write_frames(tmp_path / "a throw.mcap", (frame for frame, _ in clip), scene.camera)
    played = [f"bag:={tmp_path / 'a throw.mcap'}", "image:=cam/image_raw", "ball:=tennis"]
    heard, launches = {}, {}
    try:
        for name, arguments in (("left", ["demo.launch.py"]), ("right", ["perception.launch.py", *played])):
            heard[name] = rig.listen(f"{name}/objects", TrackedObjects)
            command = ["ros2", "launch", "--noninteractive", "fastobj_predictor", *arguments]
            launches[name] = subprocess.Popen([*command, f"namespace:={rig.namespace}/{name}"])
        rig.wait(lambda: all(any(m.metric and m.objects for m in got) for got in heard.values()), "both", 60)
        rig.wait(lambda: launches["right"].poll() == 0, "the bag's end")
        assert len(heard["right"]) == len(clip)
    finally:
        for launch in launches.values():
            launch.send_signal(signal.SIGINT)
            launch.wait(20)


def test_a_mistyped_parameter_file_is_refused(rig):
    command = ["ros2", "launch", "--noninteractive", "fastobj_predictor", "demo.launch.py", "params_file:=robto.yaml"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "robto.yaml: no such file" in done.stdout + done.stderr
