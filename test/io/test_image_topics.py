"""What image and CameraInfo topics carry besides plain images of one camera."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from image_messages import grey, image_message, smooth_image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from video_packets import packets

from fastobj_predictor import Camera, Frame, InputError, open_source
from fastobj_predictor.io.calibration import info_fields
from fastobj_predictor.io.camera_info import Calibration, checked_camera
from fastobj_predictor.io.image_topic import ImageTopic
from fastobj_predictor.io.wire import Header

IMAGES = [smooth_image(128, 96) + np.uint8(3 * index) for index in range(12)] * 2
STEP_NS = 40_000_000
CAMERA = Camera(640, 480, 500, 500, 319.5, 239.5)
HEAD = "std_msgs/Header header\n"
PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
SIZED = HEAD + "int32 width\nint32 height\nstring encoding\nuint64 pts\nuint8 flags\n"
TYPES = {
    "packet": (PACKET, SIZED + "bool is_bigendian\nuint8[] data"),
    "old packet": (PACKET, SIZED.replace("int32 ", "uint32 img_") + "uint8[] data"),
    "foxglove": (
        "foxglove_msgs/msg/CompressedVideo",
        "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
    ),
    "compressed": ("sensor_msgs/msg/CompressedImage", HEAD + "string format\nuint8[] data"),
    "realsense": (
        "sensor_msgs/msg/Image",
        HEAD + "uint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step\nuint8[] data\n"
        "float32 depth_units",
    ),
}


def record(path, kind, messages):
    """Messages are (topic, number, fields). Fields that are left out are 0."""
    ros1, (name, text) = path.suffix == ".bag", TYPES[kind]
    standard, store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY), get_typestore(Stores.EMPTY)
    time, head = "builtin_interfaces/msg/Time", "std_msgs/msg/Header"
    store.register({key: standard.fielddefs[key] for key in (time, head)} | get_types_from_msg(text, name))
    topics = {}
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=9) as bag:
        for order, (topic, number, fields) in enumerate(messages):
            topics[topic] = topics.get(topic) or bag.add_connection(topic, name, typestore=store)
            stamp = store.types[time](1, number * STEP_NS)
            values = {"header": store.types[head](*[0] * ros1, stamp, "eye"), "timestamp": stamp, "frame_id": "eye"}
            values |= fields | {"data": np.frombuffer(fields["data"], np.uint8)}
            message = store.types[name](*(values.get(field, 0) for field, _ in store.fielddefs[name][1]))
            bag.write(topics[topic], order + 1, (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, name))
    return path


def video_entries(path, kind, label, sent):
    fields = {"encoding": label, "format": label}
    return list(open_source(record(path, kind, [("/v", n, fields | {"data": data}) for n, data in sent])).entries())


def shown(entries):
    """The numbers of the frames, each of which must be the image that its stamp says."""
    frames = {(entry.stamp_ns - 10**9) // STEP_NS: entry for entry in entries if isinstance(entry, Frame)}
    assert all(abs(frame.image.mean() - IMAGES[n].mean()) < 1.5 for n, frame in frames.items())
    return list(frames)


@pytest.mark.parametrize(
    ("name", "kind", "codec", "label"),
    [
        ("bag", "packet", "libx264", "h264_nvenc"),
        ("bag", "packet", "libx265", "hevc;yuv420p;bgr8;rgb8"),
        ("a.bag", "old packet", "libx264", "libx264"),
        ("bag", "foxglove", "libvpx-vp9", "vp9"),
        ("bag", "foxglove", "libsvtav1", "av1"),
        ("a.bag", "foxglove", "libx265", "h265"),
        ("bag", "compressed", "libx264", "h264"),
    ],
)
def test_a_video_that_is_joined_between_key_frames_begins_at_the_next(tmp_path, name, kind, codec, label):
    entries = video_entries(tmp_path / name, kind, label, packets(IMAGES, codec)[3:])
    assert [entry.stamp_ns for entry in entries] == [10**9 + n * STEP_NS for n in range(3, 24)]
    assert shown(entries) == list(range(8, 24))


def test_reordered_packets_keep_their_stamps(tmp_path):
    sent = packets(IMAGES, options={"bf": "2", "b_strategy": "0", "crf": "8"})
    assert sent != sorted(sent)
    assert shown(video_entries(tmp_path / "bag", "packet", "libx264", sent)) == list(range(24))


def test_parameter_sets_may_come_in_a_message_of_their_own(tmp_path):
    (_, first), *rest = packets(IMAGES)
    cut = first.index(b"\0\0\1\x65")
    entries = video_entries(tmp_path / "bag", "compressed", "h264", [(0, first[:cut]), (0, first[cut:]), *rest])
    assert len(shown(entries)) == len(entries) == 24


@pytest.mark.parametrize("damage", [b"", b"no video"])
def test_nothing_is_guessed_from_a_damaged_packet_to_the_next_key_frame(tmp_path, damage):
    sent = [(n, damage if n == 10 else data) for n, data in packets(IMAGES)]
    entries = video_entries(tmp_path / "bag", "packet", "libx264", sent)
    assert (len(entries), shown(entries)) == (24, [*range(10), *range(16, 24)])


def test_of_a_realsense_recording_colour_is_read_and_depth_is_refused(tmp_path):
    streams = {"0/Depth_0": "mono16", "0/Infrared_1": "8UC1", "1/Color_0": "rgb8"}
    topics = {f"/device_0/sensor_{stream}/image/data": encoding for stream, encoding in streams.items()}
    messages = [(topic, n, vars(image_message(IMAGES[n], topics[topic]))) for n in range(3) for topic in topics]
    path, (depth, infrared, _) = record(tmp_path / "a.bag", "realsense", messages), topics
    assert np.array_equal([frame.image for frame in open_source(path)], IMAGES[:3])
    assert np.array_equal(next(iter(open_source(path, infrared))).image, grey(IMAGES[0]))
    with pytest.raises(InputError, match="depth image"):
        list(open_source(path, depth))


def decoded(topic, message):
    return ImageTopic(topic, lambda *_: None).receive(Header(1, "eye"), 1, message)[0].image()


@pytest.mark.parametrize("topic", ["/camera/ir/image_raw", "/depth_camera/infra1/image", "/k4a/depth/ir", "/image"])
def test_16uc1_brightness_is_mono16(topic):
    assert np.array_equal(decoded(topic, image_message(IMAGES[0], "16UC1", bits=10)), grey(IMAGES[0]))


@pytest.mark.parametrize(("topic", "holes"), [("/cam/aligned_depth_to_color/image_raw", 0), ("/chair/image", 9)])
def test_16uc1_depth_is_known_by_its_name_or_its_holes(topic, holes):
    image = IMAGES[0].copy()
    image[:holes, :holes] = 0
    with pytest.raises(InputError, match="depth image"):
        decoded(topic, image_message(image, "16UC1", bits=12))


def test_a_bayer_cameras_jpeg_is_grey_already():
    message = SimpleNamespace(format="bayer_rggb8; jpeg compressed ", data=cv2.imencode(".jpg", grey(IMAGES[0]))[1])
    assert np.abs(decoded("/image", message).astype(int) - grey(IMAGES[0])).max() <= 2


@pytest.mark.parametrize(
    ("sent", "taken", "kinds"),
    [
        ("aaabbb", "aaabbb", {"frame_id"}),
        ("aababab", "aaba-a-", {"frame_id", "cameras"}),
        ("aba" + "b" * 18, "aba" + "-" * 15 + "bbb", {"frame_id", "cameras"}),
    ],
)
def test_one_camera_of_a_topic_is_followed(sent, taken, kinds):
    warnings, got = {}, ""
    topic = ImageTopic("/image", warnings.__setitem__)
    for frame_id in sent:
        try:
            got += topic.receive(Header(1, frame_id), 1, image_message(IMAGES[0], "bgr8"))[0].frame().frame_id
        except InputError:
            got += "-"
    assert (got, set(warnings)) == (taken, kinds)


def info(camera, frame_id="eye", **changes):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    fields = {"header": SimpleNamespace(frame_id=frame_id), "binning_x": 0, "binning_y": 0, "roi": roi}
    return SimpleNamespace(**fields | info_fields(camera) | changes)


def test_a_calibration_is_held_while_it_wavers_and_followed_when_it_moves():
    calibration = Calibration()

    def held(shifts):
        for shift in shifts:
            calibration.receive(info(replace(CAMERA, cx=CAMERA.cx + shift)))
            yield calibration.next_camera((640, 480), False, "eye").cx - CAMERA.cx

    assert set(held([0, *np.random.default_rng(0).uniform(-0.5, 0.5, 200)])) == {0}
    assert list(held([1] * 40))[-1] == 1
    assert list(held([5])) == [5]


def test_a_camera_never_gets_the_calibration_of_another():
    calibration = Calibration()
    calibration.receive(info(CAMERA, "left"))
    assert calibration.next_camera(None, False, "left_optical", ["left_optical"]) == CAMERA
    assert calibration.next_camera(None, False, "right", ["left", "right"]) is None
    calibration.receive(info(replace(CAMERA, fx=600), "right"))
    assert calibration.next_camera(None, False, "left", ["left", "right"]) == CAMERA


@pytest.mark.parametrize("size", [(320, 240), (1280, 960), (1280, 720), (848, 480), (800, 600), (480, 360)])
def test_a_matrix_for_another_size_is_refused(size):
    with pytest.raises(InputError, match=f"about {size[0]}x{size[1]}, not 640x480"):
        checked_camera(info(replace(CAMERA, cx=size[0] / 2 - 0.5, cy=size[1] / 2 - 0.5)), False)


@pytest.mark.parametrize("centre", [(350, 270), (290, 205), (320, 60), (100, 400)])
def test_a_lens_that_is_merely_off_centre_is_taken(centre):
    camera = replace(CAMERA, cx=centre[0], cy=centre[1])
    assert checked_camera(info(camera), False).agrees_with(camera)
