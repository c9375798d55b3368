import numpy as np
import pytest
from short_throw import fastobj, footage

from fastobj_predictor import open_source
from fastobj_predictor.io.video import VideoWriter
from fastobj_predictor.papers.paper_balls import ball_clips


def recorded(path, images):
    with VideoWriter(path, 25) as video:
        for image in images:
            video.write(image)
    return path


def test_a_video_shows_the_truth_beside_a_forecast_that_is_nearer_to_it_than_the_last_frame(tmp_path):
    images = [frame.image for frame in footage()[0]]
    assert fastobj("predict", recorded(tmp_path / "a.mkv", images), "--frames", 2, "--out", tmp_path / "b.mkv") == 0
    truth, forecast = np.split(np.array([frame.image[24:] for frame in open_source(tmp_path / "b.mkv")]), 2, axis=2)
    assert np.array_equal(truth, np.array(images)[2:, 24:])
    wrong = [(np.abs(guess - truth.astype(np.int16)) > 30).sum() for guess in (forecast, np.array(images)[:-2, 24:])]
    assert wrong[0] < wrong[1] / 2


def test_an_npz_holds_the_frames_after_a_recordings_end(tmp_path):
    frames, truths = footage()
    end = next(index for index in range(24) if all(t and t[0].visible for t in truths[index : index + 7])) + 5
    video = recorded(tmp_path / "a.mkv", [frame.image for frame in frames[:end]])
    assert fastobj("predict", video, "--frames", 2, "--out", tmp_path / "b.npz") == 0
    future = np.load(tmp_path / "b.npz")
    assert future["frames"].shape == (1, 2, 360, 480, 3)
    wanted = [(truth[0].x, truth[0].y) for truth in truths[end : end + 2]]
    assert future["positions"][0, 0].mean(1) == pytest.approx(np.array(wanted), abs=4)


def test_a_rooms_model_takes_clips_and_videos_alike(tmp_path):
    clip = ball_clips("fdb2", 1)["frames"]
    np.savez(tmp_path / "a.npz", frames=clip)
    recorded(tmp_path / "a.mkv", clip[0, :6, ..., ::-1])
    for given, out in (("a.npz", "b.npz"), ("a.npz", "b.gif"), ("a.mkv", "b.mkv")):
        assert fastobj("predict", tmp_path / given, "--model", "fdb", "--frames", 3, "--out", tmp_path / out) == 0
    future = np.load(tmp_path / "b.npz")
    assert future["positions"].shape == (1, 2, 3, 16, 2)
    assert np.array_equal(next(iter(open_source(tmp_path / "b.mkv"))).image[:, 64:, ::-1], future["frames"][0, 2])


@pytest.mark.parametrize(
    ("arrays", "flags", "cause"),
    [
        ({"images": np.zeros(1)}, [], "no array named frames"),
        ({"frames": np.zeros((1, 2, 64, 64, 3))}, [], "must be uint8"),
        ({"frames": np.zeros((1, 1, 64, 64, 3), np.uint8)}, [], "(clips, 2, H, W, 3)"),
        ({"frames": np.zeros((1, 2, 4, 4, 3), np.uint8)}, [], "sides must be from"),
        ({"frames": np.zeros((1, 2, 64, 64, 3), np.uint8)}, ["--frames", 0], "frames must be from 1"),
        ({"frames": np.zeros((1, 2, 64, 64, 3), np.uint8)}, ["--fps", 0], "fps must be from"),
    ],
)
def test_bad_clips_are_refused_with_their_cause(tmp_path, capsys, arrays, flags, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    assert fastobj("predict", tmp_path / "a.npz", "--frames", 1, "--out", tmp_path / "b.npz", *flags) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "b.npz").exists()
