import subprocess
import sys

from fastobj_predictor.benchmarks.stage_times import Bench
from fastobj_predictor.pipeline import STAGES
from fastobj_predictor.simulation.scene import Scene, SceneSpec


def test_every_part_of_a_frames_work_is_measured():
    bench = Bench(Scene(SceneSpec(320, 240)), 10)
    stages, threads, around = bench.stages(), bench.threads(), bench.surroundings({"text": repr})
    assert {*STAGES, "read once", "OpenCV recipe"} < stages.keys()
    assert {"default", "one thread"} < threads.keys()
    assert {"decode H.264", "messages", "text", "future frame"} < around.keys()
    assert min(*stages.values(), *threads.values(), *around.values()) > 0


def test_without_ros_the_node_is_left_out_or_the_command_says_how_to_get_it():
    def without_ros(*words):
        script = "import sys; sys.modules['rclpy'] = None; import fastobj_predictor.cli.main as m; sys.exit(m.main())"
        return subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, check=False)

    speed = without_ros("benchmark", "speed", "--no-stages", "--no-commands")
    assert speed.returncode == 0 and "not timed" in speed.stdout
    for refused in (without_ros("benchmark", "soak"), without_ros("demo")):
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1) and "scripts/setup" in refused.stderr
