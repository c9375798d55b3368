"""Every kind of training, on each device that this machine has."""

import numpy as np
import pytest
import torch

from fastobj_predictor.cli.main import main
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.papers.future_model import PaperModel
from fastobj_predictor.papers.inbetween_model import InbetweenModel
from fastobj_predictor.papers.paper_balls import ball_clips
from fastobj_predictor.papers.sprites import shapes_clip
from fastobj_predictor.training import encoder_data

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
KINDS = {
    "encoder --examples 300": ("streak", "encoder"),
    "correction": ("streak", "correction"),
    "paper --ablation --workers 2": ("paper", "fdb"),
    "inbetween": ("inbetween", "generator"),
}


@needs_cuda
@pytest.mark.parametrize("words", KINDS)
def test_a_run_on_a_gpu_pauses_resumes_and_writes_its_model(words, tmp_path):
    command = ["train", *words.split(), "--device", "cuda", "--bfloat16", "--steps", "6", "--checkpoints", "1"]
    kind, part = KINDS[words]
    assert not main([*command, "--out", str(tmp_path), "--pause-after", "1e-9"])
    assert (tmp_path / f"{part}.checkpoint.npz").exists()
    assert not main([*command, "--out", str(tmp_path), "--resume"])
    assert open_model(tmp_path, kind).parts[part].steps == 6


@needs_cuda
def test_the_first_papers_model_forecasts_alike_on_a_gpu():
    model, clips = PaperModel(), ball_clips("fdb1", 20)["frames"][:, :2]
    expected = model.predict(clips, 2).positions
    model.networks["fdb"].cuda()
    assert np.median(np.abs(model.predict(clips, 2).positions - expected)) < 0.1


@needs_cuda
def test_the_second_papers_model_samples_alike_on_a_gpu():
    model, frames = InbetweenModel("shapes"), shapes_clip(np.random.default_rng(0), False).frames
    expected = model.sample(frames[0], frames[-1], 3, 4).astype(int)
    model.generator.cuda()
    assert np.abs(model.sample(frames[0], frames[-1], 3, 4) - expected).mean() < 0.5


def test_the_encoders_examples_do_not_depend_on_the_number_of_processes():
    alone, shared = (encoder_data.make_examples("screen", 240, 5, "", processes, share=120) for processes in (1, 2))
    assert all(np.array_equal(alone[name], shared[name]) for name in alone)
    assert set(alone["labels"][:, encoder_data.IS_OBJECT]) == {0, 1}
