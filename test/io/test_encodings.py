import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from image_messages import grey, image_message, smooth_image

from fastobj_predictor import InputError
from fastobj_predictor.io.encodings import ENCODINGS, Decoder

IMAGE = smooth_image()
# Run by the system's Python, which has the real cv_bridge.
CV_BRIDGE = """
import json, sys
from cv_bridge import CvBridge, CvBridgeError
from sensor_msgs.msg import Image
answers = []
for fields in json.load(sys.stdin):
    try:
        wanted, fields["data"] = fields.pop("wanted"), bytes.fromhex(fields["data"])
        answers.append(CvBridge().imgmsg_to_cv2(Image(**fields), wanted).tobytes().hex())
    except (CvBridgeError, RuntimeError):
        answers.append(None)
json.dump(answers, sys.stdout)
"""


def error(decoded, image=IMAGE):
    return np.abs(decoded.astype(int) - (image if decoded.ndim == 3 else grey(image))).max()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_image_at_any_stride_and_byte_order(encoding):
    lossy = encoding.startswith(("bayer", "yu", "uy", "nv"))
    for padding, big_endian in ((0, False), (1, True), (6, False), (13, True)):
        decoded = Decoder().decode(image_message(IMAGE, encoding, padding, big_endian))
        assert decoded.dtype == np.uint8
        assert decoded.flags.c_contiguous
        assert decoded.ndim == (2 if encoding in ("mono8", "mono16", "8UC1") else 3)
        assert error(decoded) <= (3 if lossy else 0)


def test_the_conversions_are_those_of_cv_bridge():
    python = "/usr/bin/python3"
    if not Path("/usr/lib/python3/dist-packages/cv_bridge").exists():
        pytest.skip("Debian's python3-cv-bridge is not installed")
    noise = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
    # Rows are not padded here, because Debian's cv_bridge ignores `step`.
    messages = [image_message(noise, encoding) for encoding in ENCODINGS]
    ours = [Decoder().decode(message) for message in messages]
    asked = [
        vars(message) | {"data": message.data.hex(), "wanted": "bgr8" if image.ndim == 3 else "mono8"}
        for message, image in zip(messages, ours)
    ]
    reply = subprocess.run(
        [python, "-I", "-c", CV_BRIDGE], input=json.dumps(asked), capture_output=True, text=True, env={}
    )
    assert reply.returncode == 0, reply.stderr
    compared = set()
    for message, image, answer in zip(messages, ours, json.loads(reply.stdout)):
        if answer:
            theirs = np.frombuffer(bytes.fromhex(answer), np.uint8).reshape(image.shape)
            assert np.abs(theirs.astype(int) - image).max() <= message.encoding.endswith("16"), message.encoding
            compared.add(message.encoding)
    assert compared >= {
        "bgr8",
        "rgb8",
        "rgba8",
        "bgra8",
        "mono8",
        "mono16",
        "rgb16",
        "yuv422",
        "bayer_rggb8",
        "bayer_gbrg8",
    }


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_fewer_bits_in_mono16_fill_the_range_and_keep_their_scale(bits):
    decoder = Decoder()
    assert error(decoder.decode(image_message(IMAGE, "mono16", bits=bits))) == 0
    assert error(decoder.decode(image_message(IMAGE // 8, "mono16", bits=bits)), IMAGE // 8) == 0


@pytest.mark.parametrize("encoding", ["mono16", "bayer_rggb16", "rgb16"])
def test_neither_process_noise_pixels_nor_a_garbled_image_darken_the_camera(encoding):
    decoder, message = Decoder(), image_message(IMAGE, encoding, bits=10)
    expected = Decoder().decode(message)
    decoder.decode(SimpleNamespace(**vars(message) | {"data": b"\xff" * len(message.data)}))
    message.data = b"\xff" * message.step + message.data[message.step : -2] + b"\xff\xff"  # metadata, a hot pixel
    images = [decoder.decode(message) for _ in range(8)]
    assert all(np.array_equal(image[4:-4], expected[4:-4]) for image in images[4:])


def test_bits_that_several_images_have_needed_are_kept_through_any_darkness():
    decoder, images = Decoder(), [IMAGE] * 3 + [IMAGE // 32] * 20
    assert all(error(decoder.decode(image_message(image, "mono16")), image) == 0 for image in images)


def test_bgr8_is_not_copied():
    message = image_message(IMAGE, "bgr8")
    assert np.shares_memory(Decoder().decode(message), np.frombuffer(message.data, np.uint8))


@pytest.mark.parametrize(
    ("label", "stored"),
    [
        ("jpeg", "bgr8"),
        ("jpg", "bgr8"),
        ("png", "bgr8"),
        ("", "bgr8"),
        ("bgr8; jpeg compressed bgr8", "bgr8"),
        ("rgb8; jpeg compressed bgr8", "bgr8"),
        ("rgb8; png compressed rgb8", "rgb8"),
        ("rgba8; png compressed bgra8", "bgra8"),
        ("mono8; jpeg compressed ", "mono8"),
        ("mono16; png compressed ", "mono16"),
        ("bayer_grbg8; png compressed ", "bayer_grbg8"),
    ],
)
def test_compressed_images_give_the_image(label, stored):
    values = np.frombuffer(image_message(IMAGE, stored).data, np.uint16 if "16" in stored else np.uint8)
    data = cv2.imencode(".jpg" if "jp" in label else ".png", values.reshape(48, 64, -1))[1].tobytes()
    decoded = Decoder().decode(SimpleNamespace(format=label, data=data))
    assert decoded.ndim == (2 if "mono" in stored else 3)
    assert error(decoded) <= 6


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"encoding": "16UC1"}, "depth"),
        ({"encoding": "32FC1"}, "depth"),
        ({"encoding": "hsv8"}, "hsv8"),
        ({"data": bytes(100)}, "needs 9216 bytes"),
        ({"step": 100}, "step"),
        ({"width": 0}, "sides"),
        ({"height": 2**31}, "sides"),
        ({"encoding": "nv12", "height": 31}, "pairs"),
        ({"format": "16UC1; compressedDepth png"}, "depth"),
        ({"format": "h264"}, "h264"),
        ({"format": "jpeg", "data": b""}, "0 bytes"),
    ],
)
def test_a_bad_message_is_refused_by_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        Decoder().decode(SimpleNamespace(**vars(image_message(IMAGE, "bgr8")) | changes))


@pytest.mark.parametrize("codec", [".png", ".jpg"])
def test_an_oversized_image_is_refused_by_its_header_alone(codec):
    head = cv2.imencode(codec, np.zeros((16, 9000), np.uint8))[1][:120]
    with pytest.raises(InputError, match="not 9000x16"):
        Decoder().decompress(head)


def test_any_fields_give_a_image_or_an_input_error():
    rng, decoded = np.random.default_rng(2), 0
    for _ in range(1500):
        width, height = (int(side) for side in rng.integers(10, 40, 2))
        step = int(rng.integers(0, 9)) * width + int(rng.integers(0, 4))
        data = rng.bytes(int(step * height * rng.choice([0.5, 1, 1.5, 3])))
        fields = {"width": width, "height": height, "step": step, "data": data, "is_bigendian": rng.integers(2)}
        try:
            image = Decoder().decode(SimpleNamespace(encoding=str(rng.choice(ENCODINGS)), **fields))
        except InputError:
            continue
        assert image.shape in ((height, width), (height, width, 3))
        decoded += 1
    assert decoded > 300
