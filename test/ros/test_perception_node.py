"""One real node over DDS, which must live through everything here."""

import array
import dataclasses
import math
import re
import signal
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
import yaml
from camera_cases import CASES, assert_true_to_life
from diagnostic_msgs.msg import DiagnosticStatus
from fastobj_predictor.msg import Intercepts, Predictions, TrackedObjects
from fastobj_predictor.srv import VenueFile
from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Path as PathMessage
from rcl_interfaces.srv import DescribeParameters
from ros_samples import xyz
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from short_throw import tracked
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from fastobj_predictor import Pipeline, Settings
from fastobj_predictor.io.encodings import Decoder, stamp_ns
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages, reference
from fastobj_predictor.ros.diagnostics import HOLD_S, Diagnostics
from fastobj_predictor.ros.harness.feed import Feed
from fastobj_predictor.ros.harness.rig import Rig

NODE = "perception_node"
EPOCH_NS = 1_700_000_000_123_456_789
DEFAULTS = {"ball": "", "object_radius": 0.0, "plane": "", "horizon": 0.5, "rectified": False, "venue": ""}
DEFAULTS |= {"stamp_offset": 0.0, "readout": 0.0}


class Bench:
    def __init__(self, rig):
        self.rig, self.process, self.feed = rig, rig.start(NODE), Feed(rig)
        self.objects = rig.listen("objects", TrackedObjects)
        self.predictions = rig.listen("predictions", Predictions)
        self.infos = rig.node.create_publisher(CameraInfo, "camera_info", 1)

    def afresh(self):
        self.feed.connect()
        assert self.rig.call(f"{NODE}/forget_venue", Trigger).success
        self.objects.clear()
        self.predictions.clear()

    def send(self, message):
        """Its `objects`."""
        self.objects.clear()
        self.feed.send_message(message)
        for heard in (self.objects, self.predictions):
            self.rig.wait(lambda heard=heard: heard and heard[-1].header == message.header, "an answer")
        return self.objects[-1]

    def play(self, clip, change=lambda message, image: None):
        answers = []
        for frame, _ in clip:
            message = messages.image_message(Header(EPOCH_NS + frame.stamp_ns, "left_optical"), frame.image)
            change(message, frame.image)
            answers.append(self.send(message))
        return answers

    def calibrate(self, info, **settings):
        self.infos.publish(info)
        assert self.rig.set_parameters(NODE, **settings).successful

    def says(self, words):
        return self.rig.status(NODE, lambda status: words in status.message)


@pytest.fixture(scope="module")
def running():
    with Rig() as rig:
        yield Bench(rig)


@pytest.fixture
def bench(running):
    running.calibrate(CameraInfo(), **DEFAULTS)
    running.afresh()
    yield running
    assert running.process.poll() is None


def sightings(answers):
    return np.array([(i, found.x, found.y) for i, answer in enumerate(answers) for found in answer.objects])


def test_every_image_is_answered_as_the_library_answers_it(bench, clip):
    predictions, pipeline = bench.predictions, Pipeline(Settings())
    answers = bench.play(clip)
    expected = sightings(pipeline.process(frame) for frame, _ in clip)
    assert len(expected) > 20
    assert sightings(answers) == pytest.approx(expected, abs=1e-3)
    assert not any(answer.metric for answer in answers)
    for message, answer in zip(predictions, answers, strict=True):
        assert message.header == answer.header
        assert [path.id for path in message.paths] == [found.id for found in answer.objects]
    assert not any("libtorch" in part.path for part in psutil.Process(bench.process.pid).memory_maps())


def info_message(fields):
    fields = dict(fields or {})
    return CameraInfo(roi=RegionOfInterest(**fields.pop("roi", {})), d=array.array("d", fields.pop("d", ())), **fields)


@pytest.mark.parametrize("name", CASES)
def test_what_cameras_bring_gives_the_truth_in_the_node_and_offline_alike(running, tmp_path, caplog, name):
    case = CASES[name]()
    flags = [f"--{key.replace('_', '-')}={value}".removesuffix("=True") for key, value in case.settings.items()]
    lines = tracked(case.record(tmp_path / "a.mcap"), *flags)
    assert_true_to_life(case, lines)
    assert caplog.text.count(case.warns) == 1 if case.warns else not caplog.text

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


def test_the_docs_list_the_nodes_topics_services_and_diagnostics(bench):
    page = (Path(__file__).parents[2] / "docs/nodes.md").read_text()
    section, node, namespace = page.split(f"## {NODE}")[1].split("\n## ")[0], bench.rig.node, bench.rig.namespace
    offered = [
        (name.removeprefix(f"{namespace}/").replace(f"{NODE}/", "~/"), types[0])
        for query in ("subscriber", "publisher", "service")
        for name, types in getattr(node, f"get_{query}_names_and_types_by_node")(NODE, namespace)
        if not types[0].startswith(("rcl_interfaces", "type_description_interfaces"))  # every node has those
    ]
    assert set(re.findall(r"^\| `(\S+)` \| `(\w+/\w+/\w+)`", section, re.M)) == set(offered)
    assert [key for key in bench.rig.counts() if f"`{key}`" not in section] == []
    names = [field.name for group in reference.NODES[NODE] for field in dataclasses.fields(group)]
    described = bench.rig.call(f"{NODE}/describe_parameters", DescribeParameters, names=names).descriptors
    assert [descriptor.name for descriptor in described if descriptor.description] == names


def padded_rgba(message, image):
    rows = np.pad(cv2.cvtColor(image, cv2.COLOR_BGR2RGBA), ((0, 0), (0, 3), (0, 0)))
    message.encoding, message.step, message.data = "rgba8", rows[0].size, rows.tobytes()


def big_endian(message, image):
    message.encoding, message.is_bigendian, message.step = "bgr16", 1, 2 * message.step
    message.data = (image.astype(np.uint16) * 257).astype(">u2").tobytes()


@pytest.mark.parametrize("encode", [padded_rgba, big_endian])
def test_other_layouts_give_the_same_tracks(bench, clip, encode):
    expected = sightings(bench.play(clip[:25]))
    bench.afresh()
    assert sightings(bench.play(clip[:25], encode)) == pytest.approx(expected, abs=0.1)


def test_with_calibration_and_a_ball_every_topic_has_metres(bench, scene, clip):
    kinds = {
        "intercepts": Intercepts,
        "point": PointStamped,
        "path": PathMessage,
        "markers": MarkerArray,
        "debug_image": Image,
    }
    heard = {topic: bench.rig.listen(topic, kind) for topic, kind in kinds.items()}
    bench.calibrate(messages.info_message(Header(0, ""), scene.camera), ball="tennis", plane=[1, 0, 0, 0])
    answers = bench.play(clip)
    bench.rig.wait(lambda: answers[-1].header in [m.header for m in heard["debug_image"]], "the last picture")
    errors = [
        min(math.dist(xyz(found.position), truth.position) for truth in truths)
        for answer, (_, truths) in zip(answers, clip)
        for found in answer.objects
        if found.seen
    ]
    assert np.median(errors) < 0.1
    crossings = [event for message in heard["intercepts"] for event in message.intercepts]
    assert crossings
    assert all(abs(event.position.x) < 1e-3 and stamp_ns(event.stamp) > EPOCH_NS for event in crossings)
    assert heard["point"]
    assert any(path.poses for path in heard["path"])
    assert {"ball", "intercept"} <= {marker.ns for message in heard["markers"] for marker in message.markers}
    assert max(np.any(Decoder().decode(m) != f.image, -1).sum() for m, (f, _) in zip(heard["debug_image"], clip)) > 100
    for subscription in list(bench.rig.node.subscriptions)[-len(kinds) :]:
        bench.rig.node.destroy_subscription(subscription)


def test_a_calibration_that_does_not_fit_gives_pixels_and_a_warning(bench, scene, clip):
    info = messages.info_message(Header(0, ""), dataclasses.replace(scene.camera, width=1280, height=960))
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
    for encoding, words in (("16UC1", "depth image"), ("bgr8", "needs 921600 bytes")):
        bench.feed.send_message(Image(height=480, width=640, step=1920, encoding=encoding))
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


def test_a_problem_is_reported_even_if_the_node_is_held_up_before_its_next_report(rig):
    diagnostics = Diagnostics(rig.node)
    rig.status("rig")
    diagnostics.warn("once", "it happened once")
    time.sleep(1.1 * HOLD_S)
    rig.status("rig", lambda status: status.message == "it happened once")
    rig.status("rig", lambda status: status.message == "OK")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"horizon": 99.0}, "horizon"),
        ({"horizon": math.nan}, "horizon"),
        ({"max_objects": "many"}, "max_objects"),
        ({"max_objects": 129}, "max_objects"),
        ({"plane": [1.0, 2.0]}, "plane takes 4"),
        ({"horizon": 2, "model": "missing"}, "missing"),
        ({"target_frame": "map"}, "read-only"),
    ],
)
def test_a_wrong_parameter_is_refused_with_its_cause(bench, values, words):
    result = bench.rig.set_parameters(NODE, **values)
    assert not result.successful
    assert words in result.reason


def test_a_parameter_takes_effect_while_running(bench, clip):
    assert bench.rig.set_parameters(NODE, horizon=1).successful
    bench.play(clip[:25])
    assert 1.0 <= min(path.future[-1].t for message in bench.predictions for path in message.paths) + 1e-6 < 1.1


def test_reset_forgets_the_tracks(bench, clip):
    assert bench.play(clip[:22])[-1].objects
    assert bench.rig.call(f"{NODE}/reset", Trigger).success
    assert not bench.play(clip[22:23])[0].objects


def test_a_venue_is_saved_and_loaded_again(bench, clip, tmp_path):
    def call(service, name):
        return bench.rig.call(f"{NODE}/{service}_venue", VenueFile, path=str(tmp_path / name))

    def saved(name):
        assert call("save", name).success
        return (tmp_path / name).read_text()

    saved("venue.yaml")
    assert call("load", "venue.yaml").success
    bench.play(clip)
    learned = saved("venue.yaml")
    bench.afresh()
    assert saved("now.yaml") != learned
    assert call("load", "venue.yaml").success
    (tmp_path / "damaged.yaml").write_text("{")
    assert "damaged.yaml" in call("load", "damaged.yaml").message
    assert not call("save", "notes.txt").success
    assert yaml.safe_load(saved("now.yaml"))["gravity"] == pytest.approx(yaml.safe_load(learned)["gravity"])

    limit = psutil.Process(bench.process.pid).rlimit
    limit(psutil.RLIMIT_FSIZE, (10, psutil.RLIM_INFINITY))  # as good as a full disk
    refused = call("save", "venue.yaml")
    limit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    assert (refused.success, (tmp_path / "venue.yaml").read_text()) == (False, learned)
    bench.says("save_venue failed")
