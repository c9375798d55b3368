"""A command replaces its own earlier output, and nothing else."""

import shutil

import av
import cv2
import numpy as np
import pytest
import yaml
from short_throw import fastobj, footage

from fastobj_predictor import open_source
from fastobj_predictor.io.bag_writer import write_frames
from fastobj_predictor.io.clips import grid

SCENE = ("simulate", "scene", "--seconds", 0.2, "--width", 96, "--height", 64, "--out")
CLIPS = ("simulate", "paper", "--clips", 2, "--out")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "clip.mkv"
    assert fastobj(*SCENE, path) == 0
    return path


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def refused(tmp_path, capsys):
    def check(*words, cause="will not replace"):
        before, _ = contents(tmp_path), capsys.readouterr()
        assert fastobj(*words) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
        assert contents(tmp_path) == before

    return check


@pytest.mark.parametrize(
    "words",
    [
        *(("track", "--out", name) for name in ("a.jsonl", "a.csv", "a.mcap", "a.db3")),
        *(("track", "--video", name) for name in ("a.mp4", "a.mkv", "a.gif")),
        ("track", "--save-venue", "a.yaml"),
        *(("predict", "--frames", 1, "--out", name) for name in ("a.npz", "a.png", "a.mp4")),
        ("inbetween", "--out", "a.mkv"),
        ("inbetween", "--missing", "2:3", "--out", "a.npz"),
    ],
    ids=str,
)
def test_a_command_runs_again_onto_its_own_file_only(clip, tmp_path, refused, words):
    for _ in range(2):
        assert fastobj(words[0], clip, *words[1:]) == 0
    (tmp_path / words[-1]).write_text("frame,x,y\nformat_version: 1\n")
    refused(words[0], clip, *words[1:])


@pytest.mark.parametrize("name", ["tuesday", "cam.mcap", "cam.db3"])
def test_a_bag_of_images_is_never_replaced(clip, tmp_path, refused, name):
    write_frames(name, footage()[0][:2])
    refused("track", clip, "--out", name)
    refused(*SCENE, name)
    (tmp_path / f"link{name}").symlink_to(name)
    refused("track", clip, "--out", f"link{name}")


def test_a_folder_is_not_known_by_the_names_in_it(clip, tmp_path, refused):
    (folder := tmp_path / "mine").mkdir()
    for name in ("metadata.yaml", "clips.txt", "0_0.png", "finetune.json", "room.npz", "evaluation.json"):
        (folder / name).write_text("mine: 1\n")
    for words in (("track", clip), ("predict", clip, "--frames", 1), ("finetune", clip), ("evaluate", clip)):
        refused(*words, "--out", folder)
    refused("train", "room", "--out", folder)


def test_a_recording_of_the_nodes_topics_is_not_an_earlier_output(clip, tmp_path, refused):
    assert fastobj("track", clip, "--out", "live") == 0
    listing = tmp_path / "live" / "metadata.yaml"
    content = yaml.safe_load(listing.read_text())
    forever = {"sec": 9223372036, "nsec": 854775807}
    qos = {"history": 3, "depth": 0, "reliability": 1, "durability": 2, "deadline": forever, "lifespan": forever}
    qos |= {"liveliness": 1, "liveliness_lease_duration": forever, "avoid_ros_namespace_conventions": False}
    for topic in content["rosbag2_bagfile_information"]["topics_with_message_count"]:
        topic["topic_metadata"]["offered_qos_profiles"] = yaml.safe_dump([qos])
    listing.write_text(yaml.safe_dump(content))
    refused("track", clip, "--out", "live")


def test_what_people_add_to_an_output_folder_stays(clip, tmp_path):
    for name, words in {"bag": ("track", clip), "report": ("evaluate", clip), "clips": CLIPS[:-1]}.items():
        assert fastobj(*words, "--out", name) == 0
        (tmp_path / name / "more").mkdir()
        added = {tmp_path / name / file: b"mine" for file in ("notes.txt", "cam.mcap", "9_9.png", "more/a")}
        for file, content in added.items():
            file.write_bytes(content)
        before = contents(tmp_path / name)
        assert fastobj(*words, "--out", name) == 0
        assert contents(tmp_path / name).keys() == before.keys()
        assert added.items() <= contents(tmp_path / name).items()


def test_a_renamed_bag_folder_keeps_no_stale_part(clip, tmp_path):
    assert fastobj("track", clip, "--out", "first") == 0
    (tmp_path / "first").rename("second")
    assert fastobj("track", clip, "--out", "second") == 0
    assert {file.name for file in (tmp_path / "second").iterdir()} == {"metadata.yaml", "second.mcap"}


@pytest.mark.parametrize("signed", [True, False])
def test_fewer_frames_leave_no_stale_images(clip, tmp_path, signed):
    folder = tmp_path / "ahead"
    assert fastobj("predict", clip, "--frames", 3, "--out", folder) == 0
    if not signed:
        (folder / "clips.txt").write_text("format_version 1: the pictures are named CLIP_FRAME.png\n")
        for file in folder.glob("*.png"):
            cv2.imwrite(str(file), cv2.imread(str(file)))
    shutil.copy(folder / "0_2.png", folder / "2024_5.png")
    assert fastobj("predict", clip, "--frames", 1, "--out", folder) == 0
    assert {file.name for file in folder.iterdir()} == {"clips.txt", "0_0.png", "2024_5.png"}


def test_the_output_of_another_command_is_not_replaced(clip, refused):
    assert fastobj(*SCENE, "a.mp4") == fastobj(*SCENE, "a.mp4") == 0
    assert fastobj(*CLIPS, "b.npz") == fastobj(*CLIPS, "b.npz") == fastobj(*CLIPS, "c") == 0
    for flag, name in (("--video", "a.mp4"), ("--out", "a.csv"), ("--out", "a.json")):
        refused("track", clip, flag, name)
    refused("track", clip, "--save-venue", "a.camera.yaml")
    for name in ("a.mp4", "b.npz", "c"):
        refused("predict", clip, "--frames", 1, "--out", name)


@pytest.mark.parametrize("name", ["a.csv", "a.camera.yaml", "a.json"])
def test_the_simulator_spares_files_that_are_named_like_its_sidecars(tmp_path, refused, name):
    texts = {"a.csv": "frame,id,status,x,y\r\n", "a.camera.yaml": "image_width: 640\n", "a.json": '{"version": 1}'}
    (tmp_path / name).write_text(texts[name])
    refused(*SCENE, "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_cut_of_an_output_is_someones_work(clip, refused, name):
    assert fastobj("track", clip, "--video", name) == 0
    with av.open(name) as whole, av.open(f"cut_{name}", "w") as cut:
        cut.metadata.update(whole.metadata)
        stream, packet = cut.add_stream_from_template(whole.streams.video[0]), next(whole.demux())
        packet.stream = stream
        cut.mux(packet)
    refused("track", clip, "--video", f"cut_{name}")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.gif"])
def test_a_signed_video_reads_whole_and_without_a_warning(caplog, name):
    assert fastobj(*SCENE, name) == 0
    assert len(list(open_source(name))) == 6
    assert not caplog.records


@pytest.mark.parametrize(
    ("flag", "name"), [("--out", "a.csv"), ("--out", "a.db3"), ("--out", "a"), ("--video", "a.mkv")]
)
def test_a_full_disk_leaves_the_earlier_output(clip, refused, flag, name):
    resource = pytest.importorskip("resource")
    assert fastobj("track", clip, flag, name) == 0
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, limits[1]))
    try:
        refused("track", clip, flag, name, cause="disk" if name == "a.db3" else "File too large")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_models_files_are_replaced_only_by_its_own_command_and_while_unedited(clip, tmp_path, refused):
    assert fastobj(*CLIPS, "clips.npz") == 0
    words = ("train", "room", "--data", "clips.npz", "--out", "room")
    assert fastobj(*words) == 0
    (notes := tmp_path / "room" / "notes.txt").write_text("mine")
    assert fastobj(*words) == 0
    assert notes.read_text() == "mine"
    refused("track", clip, "--save-venue", "room/venue.yaml")
    refused("finetune", clip, "--out", "room")
    with (tmp_path / "room" / "venue.yaml").open("a") as venue:
        venue.write("# measured on Tuesday\n")
    refused(*words)


def test_a_grid_too_wide_to_view_is_refused(clip, refused):
    refused("predict", clip, "--frames", 1000, "--out", "a.png", cause="holds 668 frames, not 1000")


def test_a_grid_enlarges_its_cells_and_draws_lines_between_them():
    cells = np.random.default_rng(0).integers(0, 256, (2, 3, 5, 64, 3), np.uint8)
    image = grid(cells)
    assert image.shape == (2 * 12, 3 * 130, 3)
    assert (image[13:23:2, 261:389:2, ::-1] == cells[1, 2]).all()
    assert (image[11:13] == 96).all()
