import numpy as np
import pytest
import torch

from fastobj_predictor.cli.main import main
from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.encoder import Encoder
from fastobj_predictor.support import network
from fastobj_predictor.training.encoder import EncoderTask
from fastobj_predictor.training.options import EncoderOptions


def test_a_continued_network_starts_with_the_answers_of_its_model():
    rng = np.random.default_rng(0)
    images, features = (rng.standard_normal((4, *shape), np.float32) for shape in ((32, 32, 8), (crops.FEATURES,)))
    expected = network.run(Encoder("encoder", open_model("default").weights("encoder")).network, images, features)
    task = EncoderTask("encoder", EncoderOptions(start="default"), 0)
    assert np.allclose(task.network(torch.tensor(images), torch.tensor(features)).detach(), expected, atol=1e-3)


def test_a_continued_run_moves_the_weights_a_little_and_records_where_it_began(tmp_path):
    flags = "--start default --examples 200 --steps 3 --checkpoints 1"
    assert not main(["train", "screen", "--out", str(tmp_path), *flags.split()])
    before, after = open_model("default"), open_model(tmp_path)
    assert "--start default" in after.parts["screen"].command
    assert after.parts["screen"].settings["start"] == before.parts["screen"].files["screen.npz"]
    moved = [np.abs(after.weights("screen")[name] - old).max() for name, old in before.weights("screen").items()]
    assert 0 < max(moved) < 0.01


def test_a_model_of_another_kind_is_no_start():
    with pytest.raises(InputError, match="of the kind 'paper'"):
        EncoderTask("encoder", EncoderOptions(start="paper"), 0)
