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
