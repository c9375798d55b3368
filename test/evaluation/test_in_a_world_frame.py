"""`fastobj evaluate` on a bag of lit lobs from a hand, whose labels are in the world frame."""

import dataclasses
import json

import pytest
from scipy.spatial.transform import Rotation
from short_throw import fastobj

from fastobj_predictor.evaluation.labels import write_truth
from fastobj_predictor.io.bag_writer import tf_message, write_frames, writing_bag
from fastobj_predictor.simulation.scene import Scene, SceneSpec

SCENE = Scene(SceneSpec(width=480, height=360, fps=50, motion="thrower", seed=1))
PLANE = (0, 0, 1, round(SCENE.pose[2, 3], 2))
BASKET = "--world-frame", "odom", "--plane", ",".join(map(str, PLANE)), "--crossing", "against"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("world") / "lobs").mkdir()
    pose = *SCENE.pose[:3, 3], *Rotation.from_matrix(SCENE.pose[:3, :3]).as_quat()
    with writing_bag(folder / "0.mcap") as transforms:
        transforms.write("/tf_static", "tf2_msgs/msg/TFMessage", 0, tf_message(0, "odom", "camera", pose))

    def frames(file):
        for index, (frame, truths) in enumerate(SCENE.frames(300)):
            write_truth(file, index, [dataclasses.replace(t, position=SCENE.in_world(t.position)) for t in truths])
            yield dataclasses.replace(frame, stamp_ns=frame.stamp_ns + 10**9)

    with folder.with_suffix(".csv").open("w", newline="") as file:
        write_frames(folder / "1.mcap", frames(file), SCENE.camera)
    return folder


def evaluated(folder, *words):
    assert fastobj("evaluate", *words, *BASKET, "--out", folder) == 0
    return json.loads((folder / "evaluation.json").read_text())["runs"][0], (folder / "report.html").read_text()


def test_the_pipeline_and_the_rival_are_held_against_the_labels(bag, tmp_path):
    run, page = evaluated(tmp_path, bag, "--labels", bag.with_suffix(".csv"), "--ball", "tennis")
    figures = run["figures"]
    assert figures["crossed"] >= 3
    for prefix in ("", "rival_"):
        assert figures[f"{prefix}catch_cm"] < 10 and figures[f"{prefix}catch_ms"] < 40
        assert abs(figures[f"{prefix}range_bias"]) < 0.06
    assert figures["rival_space90"] > 0.6
    assert figures["gravity_m_s2"] == pytest.approx(9.81, rel=0.08)
    assert "--object-radius" not in page
    assert "Intercepts by the time left" in page


def test_without_labels_a_wrong_ball_is_found_out(bag, tmp_path, capsys):
    run, page = evaluated(tmp_path, bag, "--ball", "table_tennis")
    assert run["figures"]["fitting_radius_m"] == pytest.approx(SCENE.object_radius, rel=0.08)
    assert "--ball tennis" in page and "--ball tennis" in capsys.readouterr().out
    assert run["figures"]["crossed"] > 0
