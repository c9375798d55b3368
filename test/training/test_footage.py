"""Training over real video, and the confirmation network."""

import cv2
import numpy as np
import pytest

from fastobj_predictor import InputError, Pipeline, Settings
from fastobj_predictor.cli.main import main
from fastobj_predictor.io.model_folder import digest, open_model
from fastobj_predictor.simulation.scene import Scene, SceneSpec
from fastobj_predictor.simulation.sensor import SensorSpec
from fastobj_predictor.training import confirmation


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A bare wall, on one small part of which something waves."""
    folder = tmp_path_factory.mktemp("footage")
    video = cv2.VideoWriter(str(folder / "wave.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
    for n in range(20):
        video.write(cv2.circle(np.full((480, 640, 3), 60, np.uint8), (540 + 3 * n, 80), 30, (250, 250, 250), -1))
    video.release()
    return folder


@pytest.mark.parametrize("seed", range(5))
def test_what_moves_in_the_footage_is_in_view(footage, seed):
    spec = SceneSpec(320, 240, objects=0, seed=seed, varied=True, footage=str(footage), sensor=SensorSpec(noise=0))
    images = np.array([frame.image for frame, _ in Scene(spec).frames(14)])
    assert np.ptp(images, axis=0).max() > 50


def test_a_folder_without_videos_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a folder with 1 to 200 videos .* has 0"):
        Scene(SceneSpec(footage=str(tmp_path)))


def test_a_confirmation_network_is_trained_recorded_and_used(footage, tmp_path, monkeypatch):
    monkeypatch.setattr(confirmation, "SHARE", 8)
    monkeypatch.setattr(confirmation, "CLIP_FRAMES", 6)
    flags = f"--clips 40 --steps 200 --checkpoints 1 --footage {footage} --out {tmp_path}"
    assert not main(["train", "confirmation", *flags.split()])
    part = open_model(tmp_path).parts["confirmation"]
    assert part.settings["footage"] == {"wave.avi": digest(footage / "wave.avi")} and str(footage) not in part.command
    assert part.figures["precision"] > part.figures["objects"]
    frames = [frame for frame, _ in Scene().frames(25)]
    own, shipped = (
        [found.confidence for frame in frames for found in pipeline.process(frame).objects]
        for pipeline in (Pipeline(Settings(model=str(tmp_path))), Pipeline())
    )
    assert own and shipped and own != shipped
