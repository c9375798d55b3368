import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from short_throw import fastobj

from fastobj_predictor.benchmarks import finetune as benchmark
from fastobj_predictor.benchmarks.footage import write_video
from fastobj_predictor.finetune import encoder_fit, held_back, prediction_fit
from fastobj_predictor.finetune.excerpts import excerpt
from fastobj_predictor.finetune.tuner import write_model
from fastobj_predictor.io.model_folder import Part, digest, open_model, write_card
from fastobj_predictor.io.source import open_source
from fastobj_predictor.papers import paper_tuner
from fastobj_predictor.papers.future_networks import FutureNetworks
from fastobj_predictor.papers.paper_balls import FTB
from fastobj_predictor.papers.subtracted import Subtracted
from fastobj_predictor.pipeline import Pipeline
from fastobj_predictor.prediction import correction
from fastobj_predictor.settings import Settings
from fastobj_predictor.training.task import save_weights

SPEC = replace(benchmark.VENUES["wind"], width=480, height=360, seed=3)


def saved(source, path):
    return write_video(path, source, source.fps)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finetune")
    saved(benchmark.filmed(SPEC, 0.3), folder / "short.mp4")
    with pytest.MonkeyPatch.context() as patch:
        for module in (encoder_fit, prediction_fit):
            patch.setattr(module, "STEPS", 60)
        assert fastobj("finetune", saved(benchmark.filmed(SPEC, 16), folder / "a.mp4"), "--out", folder / "model") == 0
    return folder / "model"


def test_forecasts_of_unseen_flights_in_a_wind_are_far_better(tuned):
    report = json.loads((tuned / "finetune.json").read_text())
    assert report["errors"][report["chosen"]][held_back.FAR] < report["errors"]["No fine-tuning"][held_back.FAR]
    before, after = held_back.forecast_errors(["default", tuned], Settings(), [benchmark.unseen(SPEC, 10)])
    assert after[held_back.FAR] < 0.6 * before[held_back.FAR]
    assert str(tuned.parent) not in (tuned / "model.yaml").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [("venue.yaml", "drag: ", "drag: 1", "damaged"), ("model.yaml", "version: 1", "version: 2", "format version 2")],
)
def test_a_damaged_or_newer_model_is_refused(tuned, tmp_path, capsys, file, old, new, said):
    copy, words = shutil.copytree(tuned, tmp_path / "copy"), (tuned.parent / "short.mp4", "--out", tmp_path / "t.jsonl")
    assert fastobj("track", *words, "--model", copy) == 0
    (copy / file).write_text((copy / file).read_text().replace(old, new))
    assert fastobj("track", *words, "--model", copy) == 1
    assert said in capsys.readouterr().err


def test_a_fitted_acceleration_is_left_out_for_a_ball_of_another_size(tuned):
    frame = next(iter(benchmark.filmed(SPEC, 1)))
    for ball, kept in (("", True), ("football", False)):
        pipeline = Pipeline(Settings(model=str(tuned), ball=ball))
        pipeline.process(frame)
        assert pipeline.shot.tracker.correction[-1, :, correction.ACCELERATION :].any() == kept


def test_refusals_name_the_cause_and_leave_the_output_alone(tuned, tmp_path, capsys):
    short, card = tuned.parent / "short.mp4", (tuned / "model.yaml").read_text()
    (tmp_path / "notes.txt").write_text("mine")
    for words, said in (
        ((short, "--out", tuned), "at least 30 detections"),
        ((short, short, "--out", tuned), "given twice"),
        ((short, "--out", tuned, "--model", tuned), "also reads"),
        ((short, "--out", tmp_path), "not an earlier output"),
    ):
        assert fastobj("finetune", *words) == 1
        assert said in capsys.readouterr().err
    assert (tuned / "model.yaml").read_text() == card and (tmp_path / "notes.txt").exists()


@pytest.mark.parametrize("recordings", [1, 2])
def test_the_benchmark_scores_no_frame_that_it_fits_or_chooses_on(tuned, recordings):
    sources = [open_source(tuned.parent / "short.mp4"), excerpt(open_source(tuned.parent / "a.mp4"), 0, 150)]
    (given,), ((scored, labels),) = benchmark._parted(sources[-recordings:], Settings())
    used = {(given.path, frame.stamp_ns) for frame in given}
    judged = {(scored.path, frame.stamp_ns) for frame, own in zip(scored, labels, strict=True) if own}
    assert used and len(judged) > 10 and not used & judged


def test_knn_leaves_the_ball_on_black():
    source = benchmark.Thrown(2, 0, 0)
    frames = [frame.image for frame in Subtracted(source, FTB)][-FTB.frames - 1 :]
    assert not frames[0].any()
    for frame, path in zip(frames[1:4], source.paths[-1]):
        assert np.argwhere(frame.any(2)).mean(0)[::-1] == pytest.approx(path.mean(0), abs=2.5)


def test_the_papers_model_changes_only_where_the_paper_lets_it(tmp_path, monkeypatch):
    torch.manual_seed(0)
    (base := tmp_path / "base").mkdir()
    save_weights(FutureNetworks(FTB), base / "ftb.npz")
    write_card(base, "paper", {"ftb": Part("", 0, 0, {}, {}, {"ftb.npz": digest(base / "ftb.npz")})})
    for name in ("ENCODER_STEPS", "PREDICTOR_STEPS"):
        monkeypatch.setattr(paper_tuner, name, 2)
    tuner = paper_tuner.PaperTuner(open_model(base), [benchmark.Thrown(5, 0, 0)])
    model = write_model(tmp_path / "all", tuner.base, dict(tuner.variants())["L_EF + L_PF"])
    before, after = open_model(base).weights("ftb"), open_model(model).weights("ftb")
    changed = {name.rsplit(".", 2)[0] for name in before if not np.array_equal(before[name], after[name])}
    assert changed - {"encoder.shutter.1"} == {"encoder.position.1", "encoder.speed.1", "predictor.layers"}
    (errors,) = tuner.errors([model])
    assert 0 < errors["SSE"] < FTB.width * FTB.height and 0 < errors["1 - SSIM"] < 2
    video, out = saved(benchmark.filmed(SPEC, 0.5), tmp_path / "large.mp4"), tmp_path / "future.npz"
    assert fastobj("predict", video, "--frames", 2, "--out", out, "--model", model) == 0
    assert np.load(out)["frames"].shape == (1, 2, FTB.height, FTB.width, 3)
