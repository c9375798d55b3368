import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from known_results import ball, result
from rosbags.highlevel import AnyReader

from fastobj_predictor.io.tracks import open_tracks
from fastobj_predictor.result import Status

STORED = Path(__file__).with_name("version_1")  # as the first release wrote them
RESULTS = [result(1), result(2, [ball(0.1, 4), ball(0.2, 5, metric=False)]), result(2, status=Status.DROPPED)]


def written(path, results=RESULTS, metric=True):
    with open_tracks(path, "eye", lambda: metric) as write:
        for index, each in enumerate(results):
            write(index, each)
    return path


def test_json_lines_have_the_documented_fields_and_no_invented_metres(tmp_path):
    lines = [json.loads(line) for line in written(tmp_path / "a.jsonl").read_text().splitlines()]
    assert [(line["frame"], line["stamp"], line["latency_ms"]) for line in lines] == [
        (0, 0.02, 0.5),
        (1, 0.04, 0.5),
        (2, 0.04, 0.5),
    ]
    metric, plain = lines[1]["objects"]
    state = {"id": 4, "x": 60, "y": 163, "vx": 200, "vy": -340, "radius": 5, "confidence": 0.9, "seen": True}
    assert metric.items() >= (state | {"position": [0.6, 1.63, 3], "velocity": [2, -3.4, 0]}).items()
    assert metric["future"][0] == {"t": 0.02, "x": 64, "y": 156.32, "cov": [4, 0, 4], "position": [0.64, 1.5632, 3]}
    assert metric["intercept"].items() >= {"t": 0.2, "position": [1, 1.07, 3], "velocity": [2, -3.4, 0]}.items()
    assert "position" not in json.dumps(plain)
    assert "bounce" not in metric


def test_csv_has_a_row_for_each_object_and_each_empty_frame(tmp_path):
    rows = list(csv.DictReader(written(tmp_path / "a.csv").read_text().splitlines()))
    assert [(row["frame"], row["id"], row["Z"]) for row in rows] == [
        ("0", "", ""),
        ("1", "4", "3.0"),
        ("1", "5", ""),
        ("2", "", ""),
    ]
    assert (rows[1]["x"], rows[1]["intercept_t"], rows[1]["intercept_Y"]) == ("60.0", "0.2", "1.07")


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "folder"])
def test_a_bag_of_results_can_be_read_by_its_own_definitions(tmp_path, name):
    path = written(tmp_path / name, [RESULTS[0], result(2, [ball(0.1, 4)]), RESULTS[2]])
    with AnyReader([path]) as reader:
        assert [topic.msgcount for topic in reader.topics.values()] == [2, 2, 2]
        last = {each.topic: reader.deserialize(data, each.msgtype) for each, _, data in reader.messages()}
    assert (last["/objects"].header.frame_id, last["/objects"].header.stamp.nanosec) == ("eye", 40_000_000)
    assert last["/objects"].objects[0].position.y == pytest.approx(1.63)
    assert last["/predictions"].paths[0].future[0].x == pytest.approx(64)
    assert last["/intercepts"].intercepts[0].stamp.nanosec == 240_000_000


def read_back(path):
    """Each object's fields, with those of its line, row or message."""
    if path.suffix == ".csv":
        return list(csv.DictReader(path.read_text().splitlines()))
    if path.suffix == ".jsonl":
        return [line | found for line in map(json.loads, path.read_text().splitlines()) for found in line["objects"]]
    with AnyReader([path]) as reader:
        read = {each.topic: reader.deserialize(data, each.msgtype) for each, _, data in reader.messages()}
    return [vars(read["/objects"].header) | vars(found) for found in read["/objects"].objects]


@pytest.mark.parametrize("name", ["tracks.jsonl", "tracks.csv", "tracks.mcap"])
def test_stored_tracks_open_and_are_replaced_by_ones_that_only_add_fields(tmp_path, name):
    stored = read_back(path := shutil.copy(STORED / name, tmp_path / name))
    objects = [replace(ball(0.1, 4), free=True), ball(0.2, 5, seen=False)]
    for _ in range(2):
        fresh = read_back(written(path, [result(2, objects)]))
    assert [(str(found["free"]), found["frame_id"]) for found in fresh] == [("True", "eye"), ("False", "eye")]
    for old, new in zip(stored, fresh, strict=True):
        same = old.keys() - {"future", "objects"}  # the stored forecasts are shorter
        assert {key: str(new[key]) for key in same} == {key: str(old[key]) for key in same}
