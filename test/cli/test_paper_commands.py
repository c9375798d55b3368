import cv2
import numpy as np
import pytest
from short_throw import fastobj

from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.io.source import open_source
from fastobj_predictor.papers import inbetween_task


@pytest.fixture
def ends(tmp_path):
    assert fastobj("simulate", "inbetween", "--clips", 1, "--out", tmp_path / "clips") == 0
    return tmp_path / "clips/0_0.png", tmp_path / "clips/0_4.png"


def test_simulated_splits_have_the_papers_sizes_and_their_own_paths(tmp_path):
    for split in ("train", "test"):
        fastobj(
            "simulate", "paper", "--data", "ftb", "--split", split, "--clips", 2, "--out", tmp_path / f"{split}.npz"
        )
    train, test = (np.load(tmp_path / f"{split}.npz") for split in ("train", "test"))
    assert train["frames"].shape == (2, 10, 120, 160, 3)
    assert not np.allclose(train["positions"], test["positions"])


def test_inbetween_writes_rgb_samples_near_the_truth_and_a_video_with_the_ends(tmp_path, ends):
    for name in ("out.npz", "out.mp4"):
        assert fastobj("inbetween", *ends, "--model", "shapes", "--samples", 10, "--out", tmp_path / name) == 0
    samples = np.load(tmp_path / "out.npz")["frames"]
    truth = cv2.imread(str(tmp_path / "clips/0_2.png"))[..., ::-1].astype(float)
    assert samples.shape == (10, 3, 64, 64, 3)
    assert min(np.mean((sample[1] - truth) ** 2) for sample in samples) < 0.2 * np.mean(truth**2)
    assert len(list(open_source(tmp_path / "out.mp4"))) == 5


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--model", "paper"], "kind 'paper'"), (["--samples", 999], "samples"), ([], "not 80x48")]
)
def test_a_refusal_is_one_line_and_keeps_the_output(tmp_path, ends, capsys, flags, cause):
    cv2.imwrite(str(ends[1]), np.zeros((48, 80), np.uint8))
    np.savez(tmp_path / "out.npz", format_version=1, frames=[])
    earlier = (tmp_path / "out.npz").read_bytes()
    assert fastobj("inbetween", *ends, "--model", "mnist", *flags, "--out", tmp_path / "out.npz") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert (tmp_path / "out.npz").read_bytes() == earlier


def test_a_trained_model_records_its_command_and_runs(tmp_path, ends, monkeypatch):
    monkeypatch.setattr(inbetween_task, "VALIDATION_CLIPS", 1)
    assert fastobj("train", "inbetween", "--steps", 2, "--seed", 3, "--out", tmp_path / "mine") == 0
    assert open_model(tmp_path / "mine").parts["generator"].command == "fastobj train inbetween --steps 2 --seed 3"
    assert fastobj("inbetween", *ends, "--model", tmp_path / "mine", "--out", tmp_path / "out.png") == 0
