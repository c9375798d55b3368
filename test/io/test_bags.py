import contextlib
import shutil
import sqlite3
import tracemalloc

import numpy as np
import pytest
from image_messages import image_message, smooth_image
from rosbags import rosbag1, rosbag2

from fastobj_predictor import Camera, Frame, InputError, open_source
from fastobj_predictor.io.bag_writer import BagWriter, header, write_frames, writing_bag
from fastobj_predictor.io.calibration import info_fields
from fastobj_predictor.io.frames import Unreadable

CAMERA = Camera(64, 48, 60, 61, 31, 23, "plumb_bob", (-0.1, 0.02, 0, 0, 0))
START_NS = 1_790_000_000_123_456_789  # more digits than a float holds
FRAMES = [Frame(np.roll(smooth_image(), i, 1), START_NS + i * 20_000_001) for i in range(8)]
IMAGE, INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"


def add_image(bag, frame, topic="/image", late_ns=0, **changes):
    fields = vars(image_message(frame.image, "rgb8"))
    fields |= {"data": np.frombuffer(fields["data"], np.uint8), "header": header(frame.stamp_ns, "eye")}
    bag.write(topic, IMAGE, frame.stamp_ns + late_ns, fields | changes)


def assert_holds(source, frames=FRAMES):
    read = list(source)
    assert [frame.stamp_ns for frame in read] == [frame.stamp_ns for frame in frames]
    assert all(np.array_equal(a.image, b.image) for a, b in zip(read, frames))


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "folder"])
@pytest.mark.parametrize("codec", ["", "png"])
def test_each_format_gives_the_frames_and_the_camera(tmp_path, name, codec):
    write_frames(tmp_path / name, FRAMES, CAMERA, codec)
    source = open_source(tmp_path / name)
    assert (source.camera, source.count, round(source.fps)) == (CAMERA, 8, 50)
    assert_holds(source)
    assert_holds(source)


@pytest.mark.parametrize(
    ("storage", "mode"), [("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE"), ("MCAP", "STORAGE"), ("MCAP", "FILE")]
)
def test_compressed_ros2_bags_are_read(tmp_path, storage, mode):
    writer = rosbag2.Writer(tmp_path / "bag", version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        bag = BagWriter(writer, {})
        for frame in FRAMES:
            add_image(bag, frame)
    assert_holds(open_source(tmp_path / "bag"))


@pytest.mark.parametrize("codec", ["BZ2", "LZ4"])
def test_compressed_ros1_bags_are_read(tmp_path, codec):
    writer = rosbag1.Writer(tmp_path / "a.bag")
    writer.set_compression(writer.CompressionFormat[codec])
    with writer:
        bag = BagWriter(writer, {})
        for frame in FRAMES:
            add_image(bag, frame)
    assert_holds(open_source(tmp_path / "a.bag"))


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag"])
def test_the_parts_of_a_split_recording_are_joined_without_metadata(tmp_path, suffix):
    write_frames(tmp_path / f"part_9{suffix}", FRAMES[:3])
    write_frames(tmp_path / f"part_10{suffix}", FRAMES[3:])
    assert_holds(open_source(tmp_path))


def test_time_comes_from_the_headers_unless_they_are_all_zero(tmp_path, caplog):
    with writing_bag(tmp_path / "a.mcap") as bag:
        for index, frame in enumerate(FRAMES):
            add_image(bag, frame, "/late", late_ns=index**2 * 10**6)
            add_image(bag, frame, "/unstamped", header=header(0, "eye"))
    assert_holds(open_source(tmp_path / "a.mcap", "/late"))
    assert not caplog.text
    assert_holds(open_source(tmp_path / "a.mcap", "unstamped"))
    assert "all zero" in caplog.text


def test_stamps_that_become_zero_later_become_times_of_recording(tmp_path, caplog):
    with writing_bag(tmp_path / "a.mcap") as bag:
        for index, frame in enumerate(FRAMES):
            add_image(bag, frame, header=header(frame.stamp_ns * (index < 3), "eye"))
    stamps = [frame.stamp_ns for frame in open_source(tmp_path / "a.mcap")]
    assert stamps == [frame.stamp_ns * (index != 3) for index, frame in enumerate(FRAMES)]
    assert caplog.text.count("all zero") == 1


def test_a_calibration_for_another_size_is_not_offered(tmp_path, caplog):
    write_frames(tmp_path / "a.mcap", FRAMES, Camera(128, 96, 60, 60, 64, 48))
    assert open_source(tmp_path / "a.mcap").camera is None
    assert "it is for 128x96, and the images are 64x48" in caplog.text


def test_good_images_are_read_after_many_bad_ones(tmp_path):
    with writing_bag(tmp_path / "a.mcap") as bag:
        for index in range(-100, 0):
            add_image(bag, FRAMES[0], late_ns=index, step=9999)
        for frame in FRAMES:
            add_image(bag, frame)
    assert_holds(open_source(tmp_path / "a.mcap"))


def test_several_image_topics_are_listed_and_each_has_its_own_calibration(tmp_path):
    with writing_bag(path := tmp_path / "a.mcap") as bag:
        for side, focal in (("left", 50), ("right", 70), ("raw", 0)):
            add_image(bag, FRAMES[0], f"/{side}/image")
            fields = info_fields(CAMERA) | {"k": np.array([focal, 0, 31, 0, focal, 23, 0, 0, 1.0])}
            bag.write(f"/{side}/camera_info", INFO, START_NS, fields | ({} if focal else {"p": np.zeros(12)}))
    for topic in (None, "/rear/image"):
        with pytest.raises(InputError, match="/left/image, /raw/image, /right/image"):
            open_source(path, topic)
    assert open_source(path, "/right/image").camera.fx == 70
    assert open_source(path, "/right/image", rectified=True).camera.fx == CAMERA.fx
    assert open_source(path, "/right/image", camera=CAMERA).camera == CAMERA
    assert open_source(path, "/raw/image").camera is None


def test_a_bad_image_keeps_its_place_and_a_depth_topic_is_refused(tmp_path):
    with writing_bag(path := tmp_path / "a.db3") as bag:
        for index, frame in enumerate(FRAMES):
            add_image(bag, frame, "/depth", encoding="16UC1")
            if index == 5:
                bag.write_bytes("/image", IMAGE, frame.stamp_ns, b"\0\1\0\0 damaged")
            else:
                add_image(bag, frame, **{"step": 9999} if index == 0 else {})
    entries = list(open_source(path, "/image").entries())
    assert [index for index, entry in enumerate(entries) if isinstance(entry, Unreadable)] == [0, 5]
    assert [entry.stamp_ns for entry in entries] == [frame.stamp_ns for frame in FRAMES]
    with pytest.raises(InputError, match="depth image"):
        list(open_source(path, "/depth"))


@pytest.mark.parametrize("tail", [b"", bytes(5000)])
def test_an_mcap_cut_by_a_power_loss_gives_what_it_holds(tmp_path, caplog, tail):
    frames = [Frame(np.full((600, 600), i, np.uint8), START_NS + i) for i in range(12)]
    write_frames(tmp_path / "bag", frames)
    (tmp_path / "bag" / "metadata.yaml").unlink()
    file = tmp_path / "bag" / "bag.mcap"
    file.write_bytes(file.read_bytes()[:2_800_000] + tail)
    assert_holds(open_source(tmp_path / "bag"), frames[:6])  # two whole chunks of a megabyte
    assert "cut short" in caplog.text


def test_a_compressed_mcap_cut_anywhere_gives_only_whole_images(tmp_path):
    rng = np.random.default_rng(0)
    frames = [Frame(rng.integers(0, 256, (400, 400, 3), np.uint8), START_NS + i) for i in range(9)]
    writer = rosbag2.Writer(tmp_path / "bag", version=9, storage_plugin=rosbag2.StoragePlugin.MCAP)
    writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    with writer:
        bag = BagWriter(writer, {})
        for frame in frames:
            add_image(bag, frame)
    whole = (file := tmp_path / "bag" / "bag.mcap").read_bytes()
    for kept, count in ((len(whole) - 1, 9), (len(whole) * 3 // 4, 6), (len(whole) // 2, 3)):
        file.write_bytes(whole[:kept])
        assert_holds(open_source(tmp_path / "bag"), frames[:count])


@pytest.mark.parametrize(("name", "repair"), [("a.bag", "rosbag reindex"), ("a.db3", r"\.recover")])
def test_other_bags_that_are_cut_short_say_how_to_repair_them(tmp_path, name, repair):
    write_frames(path := tmp_path / name, FRAMES)
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(InputError, match=repair):
        list(open_source(path))


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag"])
def test_damage_anywhere_gives_frames_or_one_line(tmp_path, suffix):
    write_frames(whole := tmp_path / f"whole{suffix}", FRAMES[:3], CAMERA, "png")
    rng, refused = np.random.default_rng(3), 0
    for attempt in range(15):
        with shutil.copy(whole, tmp_path / f"hurt{suffix}").open("r+b") as file:
            file.seek(rng.integers(whole.stat().st_size) if attempt else 20)
            file.write(rng.bytes(200))
        try:
            assert len(list(open_source(tmp_path / f"hurt{suffix}"))) <= 3
        except InputError as error:
            assert "hurt" in str(error) and "\n" not in str(error)
            refused += 1
    assert refused


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag"])
def test_reading_holds_no_more_images_for_a_longer_bag(tmp_path, suffix):
    image, peaks = np.zeros((480, 640), np.uint8), []
    for count in (16, 160):
        write_frames(path := tmp_path / f"{count}{suffix}", (Frame(image, START_NS + i) for i in range(count)))
        source = open_source(path)
        tracemalloc.start()
        assert sum(1 for _ in source) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 2 * image.size


def test_a_sqlite_bag_that_was_not_closed_gives_its_main_file_and_names_the_rest(tmp_path, caplog):
    write_frames(tmp_path / "live.db3", FRAMES)
    with contextlib.closing(sqlite3.connect(tmp_path / "live.db3", isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode=WAL")
        recorder.execute("INSERT INTO messages SELECT id + 100, topic_id, timestamp + 999999999, data FROM messages")
        for ending in ("", "-wal"):
            shutil.copy(tmp_path / f"live.db3{ending}", tmp_path / f"left.db3{ending}")
    assert_holds(open_source(tmp_path / "left.db3"))
    assert "was not closed" in caplog.text
    with contextlib.closing(sqlite3.connect(tmp_path / "left.db3")) as mender:  # what the warning advises
        mender.execute("SELECT name FROM sqlite_master")
    assert open_source(tmp_path / "left.db3").count == 2 * len(FRAMES)
