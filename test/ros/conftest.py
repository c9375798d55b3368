from importlib.util import find_spec

import pytest

from fastobj_predictor.simulation.scene import Scene, SceneSpec

# scripts/test makes sure that both are there.
collect_ignore_glob = [] if find_spec("rclpy") and find_spec("fastobj_predictor.msg") else ["*.py"]


@pytest.fixture
def rig():
    from fastobj_predictor.benchmarks.ros.rig import Rig

    with Rig() as rig:
        yield rig


@pytest.fixture(scope="session")
def scene():
    return Scene(SceneSpec(objects=2))


@pytest.fixture(scope="session")
def clip(scene):
    """Frames and truths: a throw of each of two balls."""
    return list(scene.frames(45))


@pytest.fixture(scope="module")
def running():
    from node_bench import Bench

    from fastobj_predictor.benchmarks.ros.rig import Rig

    with Rig() as rig:
        yield Bench(rig)


@pytest.fixture
def bench(running):
    from node_bench import DEFAULTS
    from sensor_msgs.msg import CameraInfo

    running.calibrate(CameraInfo(), **DEFAULTS)
    running.afresh()
    yield running
    assert running.process.poll() is None
