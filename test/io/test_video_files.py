from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from image_messages import grey, smooth_image

from fastobj_predictor import InputError, open_source
from fastobj_predictor.io import colour
from fastobj_predictor.io.video import EXACT_COLOUR, VideoWriter

IMAGE = smooth_image()


def write(path, images, fps=30, stamps=None):
    with VideoWriter(path, fps) as video:
        for index, image in enumerate(images):
            video.write(image, stamps and stamps[index])
    return path


def encode(path, images, codec="libx264", layout="yuv420p", rotation=0, options=None, **tags):
    """A file as other programs write it."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25, options=options or {})
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *images[0].shape[:2], layout
        if rotation:
            stream.set_display_rotation(rotation)
        for image in images:
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame = frame.reformat(format=layout, interpolation=EXACT_COLOUR, **tags)
            if not stream.codec_context.is_open:
                stream.codec_context.colorspace, stream.codec_context.color_range = frame.colorspace, frame.color_range
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def moving(count):
    return [np.roll(IMAGE, index, axis=1) for index in range(count)]


@pytest.mark.parametrize(("suffix", "spread"), [(".mp4", 3), (".gif", 4), (".mkv", 0)])
def test_a_written_video_reads_back_without_bias(tmp_path, suffix, spread):
    frames = list(open_source(write(tmp_path / f"a{suffix}", [IMAGE] * 5, fps=25)))
    assert [frame.stamp_ns for frame in frames] == [index * 40_000_000 for index in range(5)]
    difference = frames[-1].image.astype(float) - IMAGE
    assert np.abs(difference.mean((0, 1))).max() < 0.7
    assert difference.std() <= spread


@pytest.mark.parametrize(
    ("layout", "tags"),
    [
        ("yuv420p", {}),
        ("yuv420p", {"dst_colorspace": "itu709"}),
        ("yuv422p", {"dst_colorspace": "itu709", "dst_color_range": "JPEG"}),
        ("yuv444p10le", {"dst_colorspace": "itu709"}),
    ],
)
def test_colours_follow_the_files_matrix_and_range(tmp_path, layout, tags):
    path = encode(tmp_path / "a.mp4", [IMAGE], layout=layout, options={"qp": "0"}, **tags)
    difference = next(iter(open_source(path))).image.astype(float) - IMAGE
    assert np.abs(difference.mean((0, 1))).max() < 0.9  # half a level of chroma; a wrong matrix is off by 5 or more
    assert np.abs(difference).max() <= 3


def test_black_white_and_red_are_where_the_standard_puts_them():
    planes = np.array([[[16, 235, 63]], [[128, 128, 102]], [[128, 128, 240]]], np.uint8)
    assert np.abs(colour.ycbcr_to_bgr(*planes, colour.BT709) - np.array([[0, 0, 0], [255] * 3, [0, 0, 255]])).max() <= 1


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_rotated_video_comes_upright_as_in_opencv(tmp_path, rotation):
    path = encode(tmp_path / "phone.mp4", [IMAGE], rotation=rotation)
    image, capture = next(iter(open_source(path))).image, cv2.VideoCapture(str(path))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    assert np.abs(image.astype(int) - np.rot90(IMAGE, rotation // 90)).mean() < 4
    assert np.abs(image.astype(int) - capture.read()[1]).mean() < 4


def test_uneven_stamps_are_the_files_own_unless_a_rate_is_given(tmp_path):
    stamps = [0, 40_000_000, 160_000_000, 180_000_000, 300_000_000]
    path = write(tmp_path / "a.mp4", moving(5), 25, stamps)
    assert [frame.stamp_ns for frame in open_source(path)] == stamps
    assert [frame.stamp_ns for frame in open_source(path, fps=250)] == [4_000_000 * i for i in range(5)]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.avi", "libx264"), ("a.avi", "mpeg4"), ("a.h264", "libx264"), ("a.ts", "libx264")]
)
def test_reordered_frames_and_files_without_a_clock_get_even_stamps(tmp_path, name, codec):
    path = encode(tmp_path / name, moving(12), codec, options={"bf": "2"})
    assert [frame.stamp_ns for frame in open_source(path)] == [40_000_000 * i for i in range(12)]


def test_a_tag_that_is_not_utf8_is_no_obstacle(tmp_path):
    with VideoWriter(path := tmp_path / "a.mp4", 25) as writer:
        writer.write(np.zeros((32, 32), np.uint8))
    assert b"Lavf" in path.read_bytes()  # the tag that names the encoder
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert len(list(open_source(path))) == 1


def test_an_ntsc_rate_does_not_drift(tmp_path):
    frames = list(open_source(write(tmp_path / "a.mp4", moving(31), 30000 / 1001)))
    assert frames[30].stamp_ns == Fraction(1001, 1000) * 10**9


def test_a_video_with_fewer_frames_than_it_declares_ends_cleanly(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), np.uint8))
    path = encode(tmp_path / "a.avi", noise, "mpeg4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    source = open_source(path)
    assert source.count == 40
    assert 5 < len(list(source)) < 30


def test_odd_sizes_mono_and_a_change_of_size_are_written(tmp_path):
    path = write(tmp_path / "a.mp4", [IMAGE[:47, :63], grey(IMAGE), IMAGE[:20]])
    assert [frame.image.shape for frame in open_source(path)] == [(48, 64, 3)] * 3


def test_a_video_without_images_or_with_a_wrong_name_is_refused(tmp_path):
    for name, images in (("a.mp4", []), ("a.doc", [IMAGE])):
        with pytest.raises(InputError, match=name):
            write(tmp_path / name, images)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mp4", None),
        ("a.mp4", b""),
        ("a.mp4", b"text " * 99),
        ("a.txt", b"notes\n" * 999),
        ("a.png", b"\x89PNG" * 99),
    ],
)
def test_a_missing_empty_or_foreign_file_is_named(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        list(open_source(tmp_path / name))


def test_a_folder_is_read_in_natural_order_past_a_damaged_image(tmp_path, caplog):
    for number in (10, 9, 100, 1):
        cv2.imwrite(str(tmp_path / f"shot{number}.PNG"), np.full((16, 16), number, np.uint8))
    for name in ("shot50.png", "._shot1.png", "notes.txt"):
        (tmp_path / name).write_text("not an image")
    frames = [(frame.image[0, 0], frame.stamp_ns) for frame in open_source(tmp_path, fps=10)]
    assert frames == [(1, 0), (9, 100_000_000), (10, 200_000_000), (100, 400_000_000)]
    assert "shot50.png" in caplog.text


def test_real_clips_have_the_frames_that_opencv_reads():
    clips = sorted((Path(__file__).parents[3] / "shared" / "exam" / "real").glob("s*.[am][vp][i4]"))
    if not clips:
        pytest.skip("the exam's clips are not here")
    for clip in clips:
        capture = cv2.VideoCapture(str(clip))
        assert sum(1 for _ in open_source(clip)) == sum(1 for _ in iter(capture.grab, False))
