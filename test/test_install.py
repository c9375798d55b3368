"""What an install brings, and what must work without the extras."""

import ast
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numba
import yaml

from fastobj_predictor import Pipeline
from fastobj_predictor.simulation.scene import Scene
from fastobj_predictor.tracking import warm_up

ROOT = Path(__file__).parents[1]
WITHOUT_TORCH = """
import importlib.util, sys
from fastobj_predictor.cli.main import build_parser, main
build_parser()
if importlib.util.find_spec("rclpy") and importlib.util.find_spec("fastobj_predictor.msg"):
    from fastobj_predictor.ros import camera_player, future_frames_node, perception_node
assert main("simulate --out clip.mp4 --width 320 --height 240 --seconds 1".split()) == 0
assert main("track clip.mp4 --out tracks.jsonl".split()) == 0
assert main("evaluate clip.mp4 --out report".split()) == 0
assert "torch" not in sys.modules
"""


def requirements():
    keywords = (node for node in ast.walk(ast.parse((ROOT / "setup.py").read_text())) if isinstance(node, ast.keyword))
    return next(ast.literal_eval(keyword.value) for keyword in keywords if keyword.arg == "install_requires")


def test_the_nodes_and_the_everyday_commands_need_no_torch(tmp_path):
    assert not [name for name in requirements() if name.startswith("torch")]
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})" + WITHOUT_TORCH],
        cwd=tmp_path,
        check=True,
    )


def test_a_command_that_needs_torch_says_how_to_get_it(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from fastobj_predictor.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "train", "correction", "--out", tmp_path / "model"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert 'pip install ".[train]"' in done.stderr


def test_rosdep_is_asked_for_nothing_that_it_cannot_install():
    keys = [key.text for key in ElementTree.parse(ROOT / "package.xml").getroot() if key.tag.endswith("depend")]
    assert not [key for key in keys if key.endswith("-pip") or "numba" in key]
    assert "rosbag2_storage_mcap" in keys


def test_a_numba_that_pip_would_refuse_is_warned_of(monkeypatch, caplog):
    assert "numba>={}.{}".format(*warm_up.OLDEST_NUMBA) in requirements()
    monkeypatch.setattr(warm_up, "_done", False)
    monkeypatch.setattr(numba, "version_info", numba.version_info._replace(short=(0, 55)))
    Pipeline()
    assert "pip install 'numba>=" in caplog.text


def test_the_installed_numba_calls_warm_kernels_without_running_python():
    pipeline, frames, called = Pipeline(), [frame for frame, _ in Scene().frames(20)], set()
    for frame in frames[:-1]:
        pipeline.process(frame)
    sys.setprofile(lambda stack, *_: called.add(stack.f_code.co_name))
    try:
        result = pipeline.process(frames[-1])
    finally:
        sys.setprofile(None)
    assert result.objects
    assert "process" in called
    assert "typeof_pyval" not in called


def test_rviz_docks_every_pane():
    config = yaml.safe_load((ROOT / "config/perception.rviz").read_text())
    window, displays = config["Window Geometry"], config["Visualization Manager"]["Displays"]
    assert window["Hide Left Dock"] is window["Hide Right Dock"] is False
    for pane in config["Panels"] + [display for display in displays if display["Class"].endswith("/Image")]:
        assert pane["Name"].encode("utf-16-be") in bytes.fromhex(window["QMainWindow State"])
