import signal
import subprocess
from dataclasses import replace
from statistics import median

import pytest
from fastobj_predictor.msg import TrackedObjects
from placed_camera import error_in_odom, write_placed
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from ros_samples import xyz

from fastobj_predictor.io.bag_writer import write_frames

pytest.importorskip("launch_ros")


def test_two_cameras_run_side_by_side_from_the_demo_and_from_a_bag(rig, scene, clip, tmp_path, capfd):
    lens = replace(scene.camera, distortion=(-0.3, 0.08))  # which `rectified` must pass over
    write_frames(tmp_path / "a throw.mcap", (frame for frame, _ in clip), lens)
    played = [f"bag:={tmp_path / 'a throw.mcap'}", "image:=cam/image_raw", "ball:=tennis", "future_frames:=true"]
    played.append("rectified:=true")
    heard, launches = {}, {}
    try:
        for name, arguments in (("left", ["demo.launch.py"]), ("right", ["perception.launch.py", *played])):
            heard[name] = rig.listen(f"{name}/objects", TrackedObjects)
            command = ["ros2", "launch", "--noninteractive", "fastobj_predictor", *arguments]
            launches[name] = subprocess.Popen([*command, f"namespace:={rig.namespace}/{name}"])
        rig.wait(lambda: all(any(m.metric and m.objects for m in got) for got in heard.values()), "both", 60)
        rig.wait(lambda: launches["right"].poll() == 0, "the bag's end")
        assert len(heard["right"]) == len(clip)
        bearings = [(o.position.x / o.position.z, (o.x - lens.cx) / lens.fx) for m in heard["right"] for o in m.objects]
        assert max(abs(ours - straight) for ours, straight in bearings) < 0.005
    finally:
        for launch in launches.values():
            launch.send_signal(signal.SIGINT)
            launch.wait(20)
    printed = "".join(capfd.readouterr())
    assert printed.count("process has finished cleanly") == 6, printed


@pytest.mark.parametrize("in_file", [False, True])
def test_a_bag_is_played_with_its_poses_in_the_world_frame(rig, scene, clip, tmp_path, in_file):
    bag = write_placed(tmp_path / "bag", (frame for frame, _ in clip), scene)
    (tmp_path / "robot.yaml").write_text("/**: {ros__parameters: {world_frame: odom}}")
    given = [f"bag:={bag}", "ball:=tennis", f"params_file:={tmp_path}/robot.yaml" if in_file else "world_frame:=odom"]
    command = ["ros2", "launch", "--noninteractive", "fastobj_predictor", "perception.launch.py", *given]
    heard, launch = rig.listen("objects", TrackedObjects), subprocess.Popen([*command, f"namespace:={rig.namespace}"])
    try:
        rig.wait(lambda: launch.poll() == 0, "the bag's end", 60)
    finally:
        launch.send_signal(signal.SIGINT)
        launch.wait(20)
    assert [message.header.frame_id for message in heard] == ["odom"] * len(clip)
    errors = [
        error_in_odom(xyz(found.position), truths, scene)
        for answer, (_, truths) in zip(heard, clip)
        for found in answer.objects
        if found.seen and found.metric
    ]
    assert median(errors) < 0.2


def test_a_mistyped_parameter_file_is_refused(rig):
    command = ["ros2", "launch", "--noninteractive", "fastobj_predictor", "demo.launch.py", "params_file:=robto.yaml"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "robto.yaml: no such file" in done.stdout + done.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_arguments_win_over_every_section_of_the_file_and_leave_the_rest(rig, tmp_path, order):
    values = "{ros__parameters: {ball: tennis, rectified: true, horizon: 7e-1, use_sim_time: true}}"
    sections = [f"{name}: {values}" for name in ("/**", f"{rig.namespace}/perception_node")][::order]
    (tmp_path / "robot.yaml").write_text("\n".join(sections))
    given = [f"params_file:={tmp_path / 'robot.yaml'}", "ball:=table_tennis", "rectified:=false"]
    command = ["ros2", "launch", "--noninteractive", "fastobj_predictor", "perception.launch.py", *given]
    launch = subprocess.Popen([*command, f"namespace:={rig.namespace}"])
    try:
        rig.status(seconds=60)
        names = ["ball", "rectified", "horizon", "use_sim_time"]
        got = rig.call("perception_node/get_parameters", GetParameters, names=names).values
    finally:
        launch.send_signal(signal.SIGINT)
        launch.wait(20)
    assert list(map(parameter_value_to_python, got)) == ["table_tennis", False, 0.7, True]
