"""The bytes that are written and read by hand, against rclpy's own serialiser."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fastobj_predictor.msg import Intercepts, Predictions, TrackedObjects
from rclpy.serialization import deserialize_message, serialize_message
from ros_samples import random_result, xyz
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import CompressedImage

from fastobj_predictor.errors import InputError
from fastobj_predictor.io import wire
from fastobj_predictor.io.encodings import Decoder, stamp_ns
from fastobj_predictor.ros import messages

PLAIN = ("id", "x", "y", "vx", "vy", "radius", "confidence", "seen", "free")


def same(numbers, truth):
    """What is unknown is zero."""
    return np.array_equal(np.ravel(numbers), np.zeros(np.size(numbers)) if truth is None else np.ravel(truth))


@pytest.fixture(params=range(9))
def case(request):
    """Frame names of every length, so that every alignment occurs."""
    metric = request.param % 2 == 0
    result = random_result(np.random.default_rng(request.param), metric, request.param % 4)
    return wire.Header(result.stamp_ns, "é"[: request.param // 8] + "c" * request.param), result, metric


def test_objects_read_back(case):
    header, result, metric = case
    message = deserialize_message(wire.pack_objects(*case), TrackedObjects)
    assert (message.header, message.metric) == (messages.header_message(header), metric)
    for got, truth in zip(message.objects, result.objects, strict=True):
        assert all(getattr(got, name) == getattr(truth, name) for name in PLAIN)
        assert same(xyz(got.position), truth.position)
        assert same(xyz(got.velocity), truth.velocity)
        assert same(got.covariance, truth.covariance)


def test_an_object_without_metres_is_marked_and_its_message_promises_none():
    placed, plain = (random_result(np.random.default_rng(1), metric).objects[0] for metric in (True, False))
    case = wire.Header(1, "odom"), replace(random_result(np.random.default_rng(0)), objects=(placed, plain)), True
    objects = deserialize_message(wire.pack_objects(*case), TrackedObjects)
    predictions = deserialize_message(wire.pack_predictions(*case), Predictions)
    events = deserialize_message(wire.pack_intercepts(*case), Intercepts)
    assert not (objects.metric or predictions.metric or events.metric)
    for pair in (objects.objects, predictions.paths, events.intercepts):
        assert [each.metric for each in pair] == [True, False]


def test_a_bag_from_before_free_plays_into_todays_messages():
    kinds = {"/objects": TrackedObjects, "/predictions": Predictions, "/intercepts": Intercepts}
    with Reader(Path(__file__).parents[1] / "io/version_1/tracks.mcap") as bag:
        read = {each.topic: deserialize_message(bytes(data), kinds[each.topic]) for each, _, data in bag.messages()}
    assert all(message.metric for message in read.values())
    for pair in (read["/objects"].objects, read["/predictions"].paths, read["/intercepts"].intercepts):
        assert [(each.id, each.seen, each.free) for each in pair] == [(4, True, False), (5, False, False)]
    assert xyz(read["/objects"].objects[1].position) == pytest.approx([0.8, 1.32, 3])
    assert xyz(read["/predictions"].paths[0].future[0].position) == pytest.approx([0.64, 1.5632, 3])
    assert xyz(read["/intercepts"].intercepts[0].position) == pytest.approx([1, 1.07, 3])


def test_predictions_read_back(case):
    _, result, _ = case
    message = deserialize_message(wire.pack_predictions(*case), Predictions)
    back = messages.result_from(message)
    assert (back.stamp_ns, back.status, back.exposure_s, back.latency_ms) == (result.stamp_ns, result.status, 0.01, 0.4)
    for path, got, truth in zip(message.paths, back.objects, result.objects, strict=True):
        assert all(np.array_equal(getattr(got, name), getattr(truth, name)) for name in (*PLAIN, "streak", "colour"))
        assert all(same(getattr(got.future, n), getattr(truth.future, n)) for n in ("t", "pixels", "cov", "radius"))
        assert same([xyz(point.position) for point in path.future], truth.future.positions)
        assert same([point.position_cov for point in path.future], truth.future.position_cov)


def test_events_come_soonest_first_with_absolute_stamps(case):
    _, result, _ = case
    message = deserialize_message(wire.pack_intercepts(*case), Intercepts)
    for events, name in ((message.intercepts, "intercept"), (message.bounces, "bounce")):
        truths = {found.id: getattr(found, name) for found in result.objects if getattr(found, name)}
        assert [event.id for event in events] == sorted(truths, key=lambda ident: truths[ident].t)
        for event in events:
            truth = truths[event.id]
            assert stamp_ns(event.stamp) - result.stamp_ns == pytest.approx(truth.t * 1e9, abs=1)
            assert (event.t, event.t_std, event.x, event.y) == (truth.t, truth.t_std, truth.x, truth.y)
            assert same(xyz(event.position), truth.position)
            assert same(xyz(event.velocity), truth.velocity)
            assert same(event.position_cov, truth.position_cov)


@pytest.mark.parametrize("shape", [(17, 19), (16, 21, 3)])
def test_images_read_back(case, shape):
    header, image = case[0], np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    got, fields = wire.read_image(serialize_message(messages.image_message(header, image)), compressed=False)
    assert got == header
    assert np.array_equal(Decoder().decode(fields), image)


def test_compressed_images_read_back(case):
    message = CompressedImage(header=messages.header_message(case[0]), format="png", data=b"abc")
    header, fields = wire.read_image(serialize_message(message), compressed=True)
    assert (header, fields.format, bytes(fields.data)) == (case[0], "png", b"abc")


def test_a_message_cut_anywhere_is_refused():
    data = serialize_message(messages.image_message(wire.Header(1, "camera"), np.zeros((16, 16), np.uint8)))
    for end in range(0, len(data) - 4, 3):
        with pytest.raises(InputError):
            Decoder().decode(wire.read_image(data[:end], compressed=False)[1])
