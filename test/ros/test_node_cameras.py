"""The perception node with what cameras really send."""

import array
import dataclasses
import signal
import time

import cv2
import numpy as np
import pytest
from camera_cases import CASES, assert_true_to_life
from diagnostic_msgs.msg import DiagnosticStatus
from fastobj_predictor.msg import TrackedObjects
from node_bench import DEFAULTS, EPOCH_NS, NODE, Bench, detections
from ros_samples import xyz
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from short_throw import tracked
from video_packets import packets

from fastobj_predictor.benchmarks.ros.feed import FRAME_ID
from fastobj_predictor.benchmarks.ros.rig import START_S
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages


def info_message(fields):
    fields = dict(fields or {})
    return CameraInfo(roi=RegionOfInterest(**fields.pop("roi", {})), d=array.array("d", fields.pop("d", ())), **fields)


@pytest.mark.parametrize("name", CASES)
def test_what_cameras_bring_gives_the_truth_in_the_node_and_offline_alike(running, tmp_path, caplog, name):
    case = CASES[name]()
    flags = [f"--{key.replace('_', '-')}={value}".removesuffix("=True") for key, value in case.settings.items()]
    lines = tracked(case.record(tmp_path / "a.mcap"), *flags)
    assert_true_to_life(case, lines)
    said = "\n".join(record.getMessage() for record in caplog.records if record.module != "compiled")
    assert said.count(case.warns) == 1 if case.warns else not said

    running.calibrate(info_message(info := case.shots[0].info), **DEFAULTS | case.settings)
    running.afresh()
    for shot, line in zip(case.shots, lines):
        if shot.info != info:
            running.calibrate(info_message(info := shot.info))
        fields = case.fields(shot)
        fields |= {"data": array.array("B", fields["data"]), "is_bigendian": int(fields["is_bigendian"])}
        message = Image(header=messages.header_message(Header(shot.stamp_ns, "camera")), **fields)
        if line["status"] == "dropped":
            running.feed.send_message(message)
            continue
        answer, predictions = running.send(message), running.predictions[-1]
        assert (predictions.status, answer.metric) == (line["status"], shot.metric)
        for got, path, found in zip(answer.objects, predictions.paths, line["objects"], strict=True):
            soon = found["future"][1]
            expected = [found["x"], found["y"], found["vx"], found["vy"], soon["t"], soon["x"]]
            given = [got.x, got.y, got.vx, got.vy, path.future[1].t, path.future[1].x, *xyz(got.position)]
            assert given == pytest.approx(expected + found.get("position", [0, 0, 0]), rel=1e-4, abs=0.005)
    assert len(running.predictions) == sum(line["status"] != "dropped" for line in lines)
    if case.says:
        assert running.says(case.says).level >= DiagnosticStatus.WARN


def padded_rgba(message, image):
    rows = np.pad(cv2.cvtColor(image, cv2.COLOR_BGR2RGBA), ((0, 0), (0, 3), (0, 0)))
    message.encoding, message.step, message.data = "rgba8", rows[0].size, rows.tobytes()


def big_endian(message, image):
    message.encoding, message.is_bigendian, message.step = "bgr16", 1, 2 * message.step
    message.data = (image.astype(np.uint16) * 257).astype(">u2").tobytes()


@pytest.mark.parametrize("encode", [padded_rgba, big_endian])
def test_other_layouts_give_the_same_tracks(bench, clip, encode):
    expected = detections(bench.play(clip[:25]))
    bench.afresh()
    assert detections(bench.play(clip[:25], encode)) == pytest.approx(expected, abs=0.1)


def test_a_calibration_that_does_not_fit_gives_pixels_and_a_warning(bench, scene, clip):
    info = messages.info_message(
        Header(0, ""), dataclasses.replace(scene.camera, width=1280, height=960, cx=639.5, cy=479.5)
    )
    bench.calibrate(info, ball="tennis")
    assert not bench.play(clip[:1])[0].metric
    assert bench.says("it is for 1280x960").level == DiagnosticStatus.WARN
    info.binning_x = info.binning_y = 2
    bench.calibrate(info)
    assert bench.play(clip[1:2])[0].metric
    info.distortion_model, info.d = "unheard_of", [0.1]
    bench.calibrate(info)
    assert not bench.play(clip[2:3])[0].metric
    bench.calibrate(info, rectified=True)
    assert bench.play(clip[3:4])[0].metric


def test_bad_images_are_named_and_the_next_good_one_is_answered(bench, clip):
    header = messages.header_message(Header(0, FRAME_ID))
    for encoding, words in (("32FC1", "depth image"), ("bgr8", "needs 921600 bytes")):
        bench.feed.send_message(Image(header=header, height=480, width=640, step=1920, encoding=encoding))
        assert bench.says(words).level == DiagnosticStatus.ERROR
    assert bench.play(clip[:1])


def test_stale_stamps_are_dropped_and_jumps_and_new_sizes_reset(bench, clip):
    heard, image, ms = bench.predictions, clip[0][0].image, 10**6
    before = int(bench.rig.counts()["dropped"])
    bench.feed.ask(image, EPOCH_NS)
    for stale in (EPOCH_NS, EPOCH_NS - 5 * ms):
        bench.feed.send(image, stale)
        bench.rig.meet()  # or the next image might overtake it
    bench.feed.ask(image, EPOCH_NS + 33 * ms)
    bench.feed.ask(image, EPOCH_NS - 60_000 * ms)
    bench.feed.ask(image[:240], EPOCH_NS - 59_967 * ms)
    assert int(bench.rig.counts()["dropped"]) == before + 2
    assert [message.status for message in heard] == ["processed", "processed", "reset", "reset"]


def test_a_camera_whose_stamps_stand_still_is_an_error(bench):
    blank = np.zeros((16, 16), np.uint8)
    camera = bench.rig.node.create_timer(0.02, lambda: bench.feed.send(blank, EPOCH_NS))
    bench.rig.status(NODE, lambda s: s.level == DiagnosticStatus.ERROR and s.message.startswith("dropping images"))
    bench.rig.node.destroy_timer(camera)


def test_stamps_of_zero_become_times_of_arrival(bench, clip):
    def unstamped(message, _):
        message.header.stamp = messages.time_message(0)

    for simulated in (True, False):  # with no /clock, simulated time stands at zero
        assert bench.rig.set_parameters(NODE, use_sim_time=simulated).successful
        assert len(bench.play(clip[:4], unstamped)) == 4
    bench.says("time of arrival")


def test_a_backlog_is_skipped_and_counted(bench, clip):
    before = int(bench.rig.counts()["skipped"])
    bench.process.send_signal(signal.SIGSTOP)
    for frame, _ in clip[:6]:
        bench.feed.send(frame.image[:64, :64], EPOCH_NS + frame.stamp_ns)
    bench.process.send_signal(signal.SIGCONT)
    bench.rig.wait(lambda: EPOCH_NS + frame.stamp_ns in bench.feed.latencies_ms, "the newest")
    assert int(bench.rig.counts()["skipped"]) - before == 6 - len(bench.feed.latencies_ms)


def test_a_camera_that_stops_is_missed_and_may_return_with_other_qos(bench, clip):
    assert bench.play(clip[:22])[-1].objects
    drawn = bench.rig.node.create_publisher(Image, "other/future_image", 1)
    other = bench.rig.node.create_publisher(Image, "other/image_raw", 1)
    silence = bench.says("no images")
    assert f"on {bench.rig.namespace}/image " in silence.message
    assert other.topic_name in silence.message
    assert drawn.topic_name not in silence.message
    assert bench.rig.counts()["objects"] == "0"
    for reliable, name in ((False, "best-effort"), (True, "reliable")):
        bench.feed.change_reliability(reliable)
        assert bench.rig.counts()["reliability"] == name
        assert "no images" not in bench.rig.status().message
    blank = np.zeros((16, 16), np.uint8)
    camera = bench.rig.node.create_timer(0.2, lambda: bench.feed.send(blank, time.time_ns()))
    assert bench.rig.status(NODE, lambda status: status.level == DiagnosticStatus.OK).message == "OK"
    bench.rig.node.destroy_timer(camera)


def test_two_cameras_on_one_topic_are_named_and_never_share_a_track(rig, clip):
    bench = Bench(rig)
    bench.afresh()
    alone = detections(bench.play(clip[:25]))
    bench.afresh()
    for index, (frame, _) in enumerate(clip[:25]):
        other = messages.image_message(Header(EPOCH_NS + frame.stamp_ns + 10**6, "rear"), frame.image[:, ::-1].copy())
        bench.send(messages.image_message(Header(EPOCH_NS + frame.stamp_ns, FRAME_ID), frame.image))
        bench.feed.send_message(other) if index else bench.send(other)
    assert bench.objects[-1].header.frame_id == FRAME_ID
    assert detections(bench.objects[-1:])[:, 1:] == pytest.approx(alone[alone[:, 0] == 24, 1:], abs=1)
    assert bench.says("following 'camera' and leaving out 'rear'").level == DiagnosticStatus.WARN


def test_every_packet_of_a_video_is_decoded_while_images_are_skipped(rig, clip):
    node, answers = rig.start(NODE), rig.listen("objects", TrackedObjects)
    camera = rig.node.create_publisher(CompressedImage, "image/compressed", 50)
    rig.wait(camera.get_subscription_count, "the node", START_S)
    rig.meet()
    for number, data in packets([frame.image for frame, _ in clip[:25]], key_every=100):
        header = messages.header_message(Header(EPOCH_NS + clip[number][0].stamp_ns, FRAME_ID))
        if number == 1:
            node.send_signal(signal.SIGSTOP)
        camera.publish(CompressedImage(header=header, format="h264", data=data))
        if number == 12:
            node.send_signal(signal.SIGCONT)
        if not 1 <= number < 12:
            rig.wait(lambda header=header: answers and answers[-1].header == header, "its answer")
    assert int(rig.counts()["skipped"]) == 25 - len(answers) > 0
    misses = [
        min(np.hypot(found.x - ball.x, found.y - ball.y) for ball in clip[24][1]) for found in answers[-1].objects
    ]
    assert misses and max(misses) < 2
