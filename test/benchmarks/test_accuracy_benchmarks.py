import numpy as np
from short_throw import fastobj

from fastobj_predictor import open_source
from fastobj_predictor.benchmarks.footage import write_video


def rows(text):
    return {cells[0]: cells[1:] for line in text.splitlines() if (cells := [c.strip() for c in line.split("|")[1:-1]])}


def test_stages_shows_what_the_encoder_and_the_refinement_add(tmp_path, capsys):
    assert fastobj("simulate", "--out", tmp_path / "a.mp4", "--seconds", 1.5, "--people", 1, "--seed", 1) == 0
    assert fastobj("benchmark", "stages", tmp_path / "a.mp4") == 0
    table = rows(capsys.readouterr().out)
    assert float(table["Default"][1]) > float(table["No encoder"][1])
    assert float(table["Default"][2]) < float(table["No refinement"][2])


def test_intercepts_of_simulated_catches_are_near_and_plotted(tmp_path, capsys):
    clip, known = tmp_path / "a.mp4", ["--camera-info", tmp_path / "a.camera.yaml", "--ball", "tennis"]
    assert fastobj("simulate", "--out", clip, "--seconds", 3, "--fps", 50, "--motion", "catch") == 0
    assert fastobj("benchmark", "intercepts", clip, *known) == 1
    assert fastobj("benchmark", "intercepts", clip, *known, "--plane", "0,0,1,1", "--picture", tmp_path / "a.png") == 0
    flights, cm, ms = map(float, rows(capsys.readouterr().out)["0.10"][:3])
    assert flights >= 2 and cm < 3.7 and ms < 10
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_future_benchmark_passes_good_forecasts_and_fails_those_of_shuffled_frames(tmp_path, capsys):
    video = tmp_path / "throw.mkv"
    assert fastobj("simulate", "--out", video, "--seconds", 0.8, "--width", 480, "--height", 360) == 0
    assert fastobj("benchmark", "future", video, "--picture", tmp_path / "a.png") == 0
    frames = list(open_source(video))
    frames = [frames[index] for index in np.random.default_rng(0).permutation(len(frames))]
    video.unlink()
    assert fastobj("benchmark", "future", write_video(video, frames, 25)) == 1
    assert "MISS" in capsys.readouterr().out


def test_the_paper_benchmark_writes_its_page_and_images(tmp_path):
    for clips in (1, 2):  # the second run replaces the first
        assert fastobj("benchmark", "paper", "--clips", clips, "--paper-model", "", "--out", tmp_path) == 0
    page = (tmp_path / "paper-benchmark.md").read_text()
    assert page.count("All-black frames") == 4
    images = [line.split("](")[1][:-1] for line in page.splitlines() if line.startswith("![")]
    assert [(tmp_path / name).is_file() for name in images] == [True, True]
