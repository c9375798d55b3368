import csv

import cv2
import numpy as np
import pytest
from placed_camera import error_in_odom, write_placed
from rosbags.highlevel import AnyReader
from short_throw import SCENE, fastobj, footage, tracked

from fastobj_predictor.benchmarks import inbetween as benchmark_gaps
from fastobj_predictor.io.bag_writer import write_frames
from fastobj_predictor.io.source import open_source
from fastobj_predictor.io.video import VideoWriter

FLIGHT, BOUNCE = range(15, 18), range(19, 22)  # the ball comes in at frame 12, and bounces after frame 20


def images(numbers):
    return np.array([footage()[0][n].image for n in numbers])


def video(path, lost=(), replaced=()):
    with VideoWriter(path, 25) as writer:
        for n, frame in enumerate(footage()[0]):
            if n not in lost:
                writer.write(255 - frame.image if n in replaced else frame.image, frame.stamp_ns)
    return path


def share_of_fade(frames, gap):
    """The squared error of BGR frames over a cross-fade's, wherever either is clearly wrong."""
    start, *truth, end = images(range(gap.start - 1, gap.stop + 1)).astype(float)
    errors = np.array([frames, np.linspace(start, end, len(gap) + 2)[1:-1]]) - truth
    ours, fade = (errors[:, np.abs(errors).max((0, 4)) > 20] ** 2).sum((1, 2))
    return ours / fade


def true_places(gap):
    return np.array([(truth.x, truth.y) for n in gap for truth in footage()[1][n]])


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return video(tmp_path_factory.mktemp("gaps") / "throw.mkv")


def inferred(tmp_path, *words):
    assert fastobj("inbetween", *words, "--out", tmp_path / "out.npz") == 0
    return dict(np.load(tmp_path / "out.npz"))


@pytest.mark.parametrize(("gap", "way"), [(FLIGHT, "direct"), (BOUNCE, "bounce")])
def test_the_likeliest_sample_has_under_a_quarter_of_a_cross_fades_error(tmp_path, clip, gap, way):
    out = inferred(tmp_path, clip, "--missing", f"{gap.start}:{gap.stop}", "--samples", 4)
    assert (out["frames"].shape, out["frames"].dtype) == ((4, 3, 360, 480, 3), np.uint8)
    assert out["ways"][0].tolist() == [way]
    assert np.abs(out["positions"][0, 0] - true_places(gap)).max() < 1.5
    assert share_of_fade(out["frames"][0, ..., ::-1], gap) < 0.25


def test_the_missing_frames_make_no_difference(tmp_path, clip):
    spoiled = video(tmp_path / "spoiled.mkv", replaced=BOUNCE)
    plain, other = (inferred(tmp_path, path, "--missing", "19:22", "--samples", 2) for path in (clip, spoiled))
    assert np.array_equal(plain["frames"], other["frames"])


def test_a_gap_with_no_object_is_the_scene(tmp_path, clip):
    out = inferred(tmp_path, clip, "--missing", "1:3", "--samples", 2)
    assert (out["ids"].size, out["probability"].tolist()) == (0, [1, 1])
    assert np.abs(out["frames"][..., ::-1].astype(int) - images([1, 2])).mean() < 3


@pytest.mark.parametrize("gap", [FLIGHT, BOUNCE])
def test_two_images_alone_give_samples_near_the_truth(tmp_path, gap):
    for name, image in zip("ab", images([gap.start - 1, gap.stop])):
        cv2.imwrite(str(tmp_path / f"{name}.png"), image)
    out = inferred(tmp_path, tmp_path / "a.png", tmp_path / "b.png", "--fps", 25)
    assert min(share_of_fade(sample[..., ::-1], gap) for sample in out["frames"]) < 0.25
    assert np.all(np.diff(out["probability"]) <= 0)


def test_lost_frames_are_put_back_and_the_others_kept(tmp_path):
    assert fastobj("inbetween", video(tmp_path / "torn.mkv", lost=[3, *BOUNCE]), "--out", tmp_path / "whole.mkv") == 0
    frames = list(open_source(tmp_path / "whole.mkv"))
    assert [frame.stamp_ns for frame in frames] == [n * 40_000_000 for n in range(30)]
    assert np.array_equal([frame.image for frame in frames[4:19]], images(range(4, 19)))
    assert share_of_fade([frames[n].image for n in BOUNCE], BOUNCE) < 0.25


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--missing", "5"], "FIRST:STOP"),
        (["--missing", "0:3"], "after frame 0"),
        (["--missing", "7:7"], "1 to 127"),
        (["--missing", "28:30"], "no frame 30"),
        (["--missing", "5:8", "--frames", 2], "--frames is for two images"),
        ([], "need --missing"),
    ],
)
def test_a_refusal_is_one_line_and_keeps_the_output(tmp_path, clip, capsys, flags, cause):
    np.savez(tmp_path / "out.npz", format_version=1, frames=[])
    earlier = (tmp_path / "out.npz").read_bytes()
    assert fastobj("inbetween", clip, *flags, "--out", tmp_path / "out.npz") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert (tmp_path / "out.npz").read_bytes() == earlier


def test_one_image_alone_is_refused(tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "a.png"), images([0])[0])
    assert fastobj("inbetween", tmp_path / "a.png", "--out", tmp_path / "a.mp4") == 1
    assert "only one frame" in capsys.readouterr().err


@pytest.fixture(scope="module")
def torn_bag(tmp_path_factory):
    """The ball is hidden in frame 16, and the frames of its bounce are lost."""
    frames = footage()[0]
    hidden = type(frames[0])(frames[5].image, frames[16].stamp_ns)
    path = tmp_path_factory.mktemp("gaps") / "torn.mcap"
    write_frames(
        path, [hidden if n == 16 else frame for n, frame in enumerate(frames) if n not in BOUNCE], SCENE.camera
    )
    return path


def test_smoothing_fills_in_hidden_and_lost_points_and_changes_nothing_else(torn_bag):
    plain, smooth = (tracked(torn_bag, "--object-radius", SCENE.object_radius, *flags) for flags in ([], ["--smooth"]))
    assert not any(found["inferred"] for line in plain for found in line["objects"])
    assert [line["frame"] for line in smooth] == [*range(19), None, None, None, *range(19, 27)]
    marked = {n: found for n, line in enumerate(smooth) for found in line["objects"] if found["inferred"]}
    assert {16, *BOUNCE} <= marked.keys() <= {16, *BOUNCE, BOUNCE.stop}  # it may be known again only a frame later
    assert np.abs([(found["x"], found["y"]) for found in marked.values()] - true_places(marked)).max() < 1.5
    for n, found in marked.items():
        (truth,) = footage()[1][n]
        assert (found["seen"], smooth[n]["stamp_ns"]) == (False, footage()[0][n].stamp_ns)
        assert np.linalg.norm(found["position"] - truth.position) < 0.1 * truth.position[2]
        assert (found["vx"], found["vy"]) == pytest.approx((truth.vx, truth.vy), abs=40)
    others = [line["objects"] for n, line in enumerate(smooth) if n not in marked]
    assert others == [line["objects"] for line in plain if all(found["seen"] for found in line["objects"])]


def test_with_a_world_frame_inferred_points_are_in_it_and_frames_are_still_drawn(tmp_path):
    flags = "--world-frame", "odom", "--object-radius", SCENE.object_radius
    (bag := tmp_path / "placed").mkdir()
    write_placed(bag, [frame for n, frame in enumerate(footage()[0]) if n not in BOUNCE], SCENE)
    lines = tracked(bag, "--smooth", *flags)
    for n in BOUNCE:
        (found,) = lines[n]["objects"]
        assert found["inferred"]
        assert error_in_odom(found["position"], footage()[1][n], SCENE) < 0.1 * footage()[1][n][0].position[2]
    out = inferred(tmp_path, bag, "--missing", "15:17", "--samples", 1, *flags)
    assert np.abs(out["positions"][0, 0] - true_places([15, 16])).max() < 1.5
    assert fastobj("predict", bag, "--frames", 2, "--out", tmp_path / "next.npz", *flags) == 0


def test_inferred_points_are_marked_in_tables_and_kept_apart_in_bags(tmp_path, torn_bag):
    assert fastobj("track", torn_bag, "--smooth", "--out", tmp_path / "a.csv", "--video", tmp_path / "a.mp4") == 0
    rows = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    marked = [row["frame"] for row in rows if row["inferred"] == "True"]
    assert marked[:4] == ["16", "", "", ""]
    assert fastobj("track", torn_bag, "--smooth", "--out", tmp_path / "a.mcap") == 0
    with AnyReader([tmp_path / "a.mcap"]) as reader:
        messages = [(each.topic, reader.deserialize(data, each.msgtype)) for each, _, data in reader.messages()]
    assert [len(message.objects) for topic, message in messages if topic == "/inferred"] == [1] * len(marked)
    assert all(found.seen for topic, message in messages if topic == "/objects" for found in message.objects)


def test_the_benchmark_meets_its_marks_and_draws_its_image(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(benchmark_gaps, "ROOM_FRAMES", 34)
    flags = "--on", "flights", "--rooms", 1, "--passes", 1, "--picture", tmp_path / "a.png"
    assert fastobj("benchmark", "inbetween", *flags) == 0
    assert "optical flow" in capsys.readouterr().out
    assert cv2.imread(str(tmp_path / "a.png")).std() > 10
