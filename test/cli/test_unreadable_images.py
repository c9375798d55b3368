"""Offline commands on a folder of images of which some cannot be decoded."""

import cv2
import pytest
from short_throw import fastobj, footage, tracked

from fastobj_predictor.evaluation.labels import write_truth
from fastobj_predictor.finetune.flights import follow
from fastobj_predictor.finetune.recording import record
from fastobj_predictor.io.source import open_source
from fastobj_predictor.prediction.correction import no_correction
from fastobj_predictor.settings import Settings
from fastobj_predictor.venue.venue import Venue

UNREADABLE = (0, 1, 4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("unreadable") / "throw").mkdir()
    with folder.with_suffix(".csv").open("w", newline="") as labels:
        for n, (frame, truths) in enumerate(zip(*footage())):
            data = b"not an image" if n in UNREADABLE else cv2.imencode(".png", frame.image)[1].tobytes()
            (folder / f"{n:02}.png").write_bytes(data)
            write_truth(labels, n, truths)
    return folder


def test_smoothing_gives_every_image_its_line(folder):
    plain, smooth = (tracked(folder, "--fps", 25, *flags) for flags in ([], ["--smooth"]))
    assert [line["frame"] for line in smooth if line["status"] == "dropped"] == list(UNREADABLE)
    assert [line["objects"] for line in smooth] == [line["objects"] for line in plain]
    assert any(line["objects"] for line in smooth)


def test_stages_holds_each_image_against_its_own_labels(folder, capsys):
    assert fastobj("benchmark", "stages", folder, "--fps", 25) == 0
    (row,) = (line.split("|") for line in capsys.readouterr().out.splitlines() if "Default" in line)
    recall, precision, position_px = map(float, row[2:5])
    assert recall > 0.8 and precision > 0.9 and position_px < 1


@pytest.mark.parametrize("settings", [Settings(), Settings(background="knn")], ids=["default", "knn"])
def test_fine_tuning_finds_the_flight(folder, settings):
    records = [one for _, one in record([open_source(folder, fps=25)], settings)]
    _, (flight,) = follow(records, settings, Venue(), no_correction())
    assert len(records) == len(footage()[0]) and len(flight) > 10
