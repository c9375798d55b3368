import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from short_throw import SCENE, fastobj

from fastobj_predictor import open_source, read_camera
from fastobj_predictor.evaluation import report
from fastobj_predictor.evaluation.labels import read_labels

PAGE = Path(report.__file__).with_name("report.html")
EXAM = Path(__file__).parents[3] / "shared" / "exam"
NAME = "<b>throw & co"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    path = tmp_path_factory.mktemp("evaluate") / f"{NAME}.mcap"
    assert fastobj("simulate", "--out", path, "--seconds", 2, "--width", 480, "--height", 360) == 0
    return path


def evaluated(folder, *words, code=0):
    assert fastobj("evaluate", *words, "--out", folder) == code
    return json.loads((folder / "evaluation.json").read_text()), (folder / "report.html").read_text()


def test_simulate_writes_footage_with_its_labels_and_camera(bag):
    source, labels = open_source(bag), read_labels(bag.with_suffix(".csv"))
    assert source.camera == read_camera(bag.with_suffix(".camera.yaml")) == SCENE.camera
    assert json.loads(bag.with_suffix(".json").read_text())["object_radius"] == SCENE.object_radius
    frames = list(source)
    visible = [(index, label) for index in range(60) for label in labels(index, 0) if label.visible]
    assert len(frames) == 60 > len(visible) > 20
    for index, label in visible:
        x, y = map(round, label.pixel)
        assert abs(frames[index].image[y, x].astype(int) - frames[0].image[y, x]).max() > 5


def test_without_labels_the_report_says_what_it_measures_and_stands_alone(bag, tmp_path):
    content, page = evaluated(tmp_path, bag)
    (run,) = content["runs"]
    assert run["figures"]["near_px"] < run["figures"]["kalman_near_px"]
    assert "recall" not in run["figures"]
    assert "later saw" in content["measures"]
    assert "There are no labels" in page
    assert NAME not in page
    assert "&lt;b&gt;throw &amp; co" in page
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/svg+xml", "data:image/jpeg"}


def test_labels_give_true_errors_and_requirements_set_the_exit_code(bag, tmp_path, capsys):
    words = [bag, "--labels", bag.with_suffix(".csv"), "--object-radius", SCENE.object_radius]
    content, _ = evaluated(tmp_path, *words, "--require", "recall >= 0.8", "--require", "position_px<2")
    assert content["runs"][0]["figures"]["space_cm"] > 0
    content, page = evaluated(tmp_path, bag, "--require", "near_px<0.001", "--require", "recall>0", code=3)
    assert [check["holds"] for check in content["requirements"]] == [False, False]
    assert "missed recall>0: not measured" in capsys.readouterr().err
    assert ">missed<" in page


def test_variants_run_in_parallel_and_give_what_they_give_alone(bag, tmp_path):
    (tmp_path / "short.yaml").write_text("horizon: 0.1")
    words = [bag, "--compare", tmp_path / "short.yaml", "--compare", "refine=false", "--compare", "default"]
    # Code that numba has just compiled may round otherwise than the same code from its cache. So the first run fills
    # the cache, and both of those that are compared are in new processes.
    evaluated(tmp_path, *words, "--jobs", 1)
    command = [sys.executable, "-m", "fastobj_predictor", "evaluate", *words, "--jobs", "1", "--out", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    apart = json.loads((tmp_path / "evaluation.json").read_text())["runs"]
    together = evaluated(tmp_path, *words, "--jobs", 2)[0]["runs"]
    assert [run["against_sightings"] for run in apart] == [run["against_sightings"] for run in together]
    own, short, unrefined, same = (run["figures"] for run in together)
    assert own["near_px"] == same["near_px"] != unrefined["near_px"]
    assert short["far_px"] is None


def test_footage_in_which_nothing_flies_gets_a_report_without_figures(tmp_path):
    assert fastobj("simulate", "--out", tmp_path / "a.mp4", "--seconds", 0.01, "--objects", 0) == 0
    content, page = evaluated(tmp_path, tmp_path / "a.mp4", "--labels", tmp_path / "a.csv")
    assert content["runs"][0]["figures"]["far_px"] is None
    assert "too few to judge" in page


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--require", "speed<1"], "speed"),
        (["--require", "far_px"], "far_px<=10"),
        (["--compare", "horizn=1"], "horizn"),
        (["--labels", "a.csv", "--labels", "b.csv"], "once for each"),
        (["--pose-topic", "/ball"], "no pose messages"),
    ],
)
def test_a_wrong_flag_is_named_and_leaves_an_earlier_report(bag, tmp_path, capsys, flags, named):
    (tmp_path / "report.html").write_text(earlier := PAGE.read_text())
    assert fastobj("evaluate", bag, "--out", tmp_path, *flags) == 1
    assert named in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == [earlier]


def test_labelled_figures_are_those_of_the_exams_scorer(tmp_path, monkeypatch):
    if not EXAM.exists():
        pytest.skip("the exam is not here")
    monkeypatch.syspath_prepend(EXAM)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    from score import read_labels, score

    clip = EXAM / "real" / "swing_faster.avi"
    ours = evaluated(tmp_path, clip, "--labels", clip.with_suffix(".csv"))[0]["runs"][0]["figures"]
    assert fastobj("track", clip, "--out", tmp_path / "a.jsonl") == 0
    lines = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    theirs = score(read_labels(clip.with_suffix(".csv")), lines)
    for name in ("recall", "precision", "false", "id_switches", "position_px", "near_px", "far_px", "cover90"):
        assert ours[name] == pytest.approx(theirs[name], abs=0.01), name
