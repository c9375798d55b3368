"""Folders that are named by time, and videos with two moments in a frame."""

from datetime import datetime, timezone

import av
import cv2
import numpy as np
import pytest

from fastobj_predictor import open_source

TIMES = [1_790_000_000 * 10**9 + round(n * 1e9 / 60) for n in range(55, 67) if n != 62]


def date(ns, layout):
    return datetime.fromtimestamp(ns // 10**9, timezone.utc).replace(microsecond=ns // 1000 % 10**6).strftime(layout)


def folder(path, names):
    for index, name in enumerate(names):
        cv2.imwrite(str(path / f"{name}.png"), np.full((16, 16), index, np.uint8))
    return path


@pytest.mark.parametrize(
    "name",
    [
        str,
        lambda ns: f"cam0_{ns // 1000}",
        lambda ns: f"{ns // 10**6}-left",
        lambda ns: f"{ns / 1e9:.6f}",
        lambda ns: f"{(ns - TIMES[0]) / 1e9:.5}",
        lambda ns: f"{ns // 10**9}_{ns % 10**9:09}",
        lambda ns: f"frame{TIMES.index(ns):04}_{ns}",
        lambda ns: f"{ns % 10**12}",
        lambda ns: f"{ns % 10**12 // 1000}",
        lambda ns: f"{ns % 10**12 // 10**6}",
        lambda ns: f"t{ns % 10**12 // 10**6}ms",
        lambda ns: date(ns, "%Y-%m-%dT%H-%M-%S.%f"),
        lambda ns: date(ns, "IMG_%Y%m%d_%H%M%S_%f")[:-3],
    ],
)
def test_names_that_are_times_are_the_stamps(tmp_path, name):
    frames = list(open_source(folder(tmp_path, [*map(name, TIMES), "preview"])))
    assert [frame.image[0, 0] for frame in frames] == list(range(len(TIMES)))
    assert np.abs(np.diff([frame.stamp_ns for frame in frames]) - np.diff(TIMES)).max() <= 10**6
    assert [frame.stamp_ns for frame in open_source(tmp_path, fps=10)][:2] == [0, 10**8]


@pytest.mark.parametrize(
    "name",
    [
        lambda n: f"{n:019}",
        lambda n: f"frame_{10 * n}",
        lambda n: f"{1000 * n}",
        lambda n: f"{1_790_000_000_000 + n}",
        lambda n: f"1790000000_{n:04}",
        lambda n: f"20270102_134510_{n:03}",
        lambda n: f"take1.{n:04}",
    ],
)
def test_counters_stay_counters(tmp_path, name):
    source = open_source(folder(tmp_path, map(name, (1, 2, 3, 5, 6, 7))))
    assert [frame.stamp_ns for frame in source] == [round(n * 1e9 / 30) for n in range(6)]


def ball(moment):
    return cv2.GaussianBlur(cv2.circle(np.zeros((96, 256), np.uint8), (16 + 9 * moment, 48), 8, 200, -1), (3, 3), 0)


def flagged_video(path, images, order):
    graph = av.filter.Graph()
    source = graph.add_buffer(None, 256, 96, "yuv420p", time_base=1)
    graph.link_nodes(source, graph.add("setfield", order), graph.add("buffersink")).configure()
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 25, {"flags": "+ilme+ildct", "crf": "10"}, width=256, height=96)
        for index, image in enumerate(images):
            graph.push(av.VideoFrame.from_ndarray(image, "gray").reformat(format="yuv420p"))
            frame = graph.pull()
            frame.pts, frame.time_base = index, 1 / stream.codec_context.framerate
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize("order", ["tff", "bff"])
@pytest.mark.parametrize("fields", [1, 2])
def test_each_moment_of_a_video_flagged_as_interlaced_is_one_image(tmp_path, order, fields):
    images, later = [ball(fields * n) for n in range(12)], np.s_[int(order == "tff") :: 2]
    for n, image in enumerate(images):
        image[later] = ball(fields * n + fields - 1)[later]
    source = open_source(flagged_video(tmp_path / "a.mp4", images, order))
    frames = list(source)
    assert (source.count, source.fps) == (12 * fields, 25 * fields)
    assert [frame.stamp_ns for frame in frames] == [n * 40_000_000 // fields for n in range(12 * fields)]
    centres = [np.nonzero(frame.image[..., 0] > 100)[1].mean() for frame in frames]
    assert centres[1:-1] == pytest.approx(16 + 9 * np.arange(1, 12 * fields - 1), abs=0.5)


@pytest.mark.parametrize("order", ["tff", "bff"])
@pytest.mark.parametrize("fields", [1, 2])
def test_a_slow_pan_also_tells_woven_frames_from_whole_ones(tmp_path, order, fields):
    wall = cv2.resize(np.random.default_rng(0).integers(0, 256, (24, 64), np.uint8), (384, 144), None, 0, 0, 2)
    views = [wall[n : n + 96, n : n + 256].copy() for n in range(12 * fields)]
    images, later = views[::fields], np.s_[int(order == "tff") :: 2]
    for image, view in zip(images, views[fields - 1 :: fields]):
        image[later] = view[later]
    assert open_source(flagged_video(tmp_path / "a.mp4", images, order)).fps == 25 * fields
