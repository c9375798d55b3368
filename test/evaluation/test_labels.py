import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fastobj_predictor import Camera, InputError, Settings, open_source
from fastobj_predictor.evaluation.labels import UNLABELLED, Label, read_labels
from fastobj_predictor.evaluation.poses import PoseLabels
from fastobj_predictor.io.bag_writer import header, writing_bag
from fastobj_predictor.io.transforms import pose_matrix

PLAIN = "frame,id,status,x,y,radius\n4,1,visible,10.5,20,3\n5,1,ignore,,,\n"
CAMERA = Camera(64, 48, 60, 60, 32, 24)
# A camera 2 m behind the world's origin and 1 m up, looking along its x axis.
CAMERA_POSE = (-2, 0, 1, *Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]).as_quat())


@pytest.fixture
def read(tmp_path):
    def save_and_read(text, names=()):
        (tmp_path / "labels.csv").write_bytes(text.encode())
        return read_labels(tmp_path / "labels.csv", names)

    return save_and_read


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t"),
        "Throws of Monday\n\n" + PLAIN.replace(",", " , ") + ",,,,,\n",
        PLAIN.upper(),
        PLAIN.replace("radius", "radius,note").replace(",3", ',3,"two\nlines"'),
        PLAIN.replace(",,,", ",NA,NA,NA").replace("4,", "4.0,"),
    ],
)
def test_labels_are_read_as_spreadsheets_save_them(read, text):
    labels = read(text)
    assert [list(labels(index, 0)) for index in (3, 4, 5)] == [[], [Label(1, True, (10.5, 20), 3)], [Label(1, False)]]


def test_capitals_tell_metres_from_pixels(read):
    (label,) = read("X,Y,Z,frame,x,y\n0.1,0.2,3,0,40,50\n")(0, 0)
    assert (label.pixel, label.position.tolist()) == ((40, 50), [0.1, 0.2, 3])


def test_tracknet_files_mark_absent_hidden_and_unlabelled_frames(read):
    labels = read("Frame,Visibility,X,Y\n0,1,7,8\n1,0,0,0\n2,3,5,5\n40,1,9,9\n")
    assert labels(0, 0) == [Label(0, True, (7, 8))]
    assert labels(1, 0) == []
    assert list(labels(2, 0)) == list(labels(3, 0)) == list(UNLABELLED)
    assert labels(40, 0)[0].id == 1


def test_tracknet_file_names_are_looked_up_in_the_folder(read):
    text = "file name,visibility,x-coordinate,y-coordinate,status\n0002.jpg,2,599,423,0\n"
    assert read(text, ["0001.jpg", "0002.jpg"])(1, 0)[0].pixel == read(text)(2, 0)[0].pixel == (599, 423)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "no header"),
        (PLAIN.replace("10.5", "10,5"), "line 2.*decimal comma"),
        (PLAIN.replace("10.5", "ten"), "line 2: x .*'ten'"),
        (PLAIN.replace("10.5", ""), "line 2: x"),
        (PLAIN.replace("ignore", "hidden"), "line 3.*'hidden'"),
        (PLAIN + "4,1,visible,1,1,1\n", "line 4.*twice"),
        ("frame,X,Y,Z\n1,0.5,0.2,3\n", "x, y for pixels"),
        ('frame,x,y,note\n1,5,5,"open\n2,6,6,\n', "line 3"),
        ("frame;x;y\n1;1,234;5.5\n", "ambiguous"),
        ("Frame,Ball,x,y\n1,1,0.4,0.6\n", "give pixels"),
    ],
)
def test_wrong_labels_are_refused_by_line_and_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def pose_bag(path, static):
    """A ball that crosses the view at 1 m/s for a second, and then lies still."""
    with writing_bag(path) as bag:
        image = {"header": header(1, "eye"), "height": 48, "width": 64, "step": 64, "encoding": "mono8"}
        bag.write("/image", "sensor_msgs/msg/Image", 1, image | {"data": np.zeros(64 * 48)})
        if static:
            pose = {"translation": dict(zip("xyz", CAMERA_POSE)), "rotation": dict(zip("xyzw", CAMERA_POSE[3:]))}
            link = {"header": header(0, "world"), "child_frame_id": "eye", "transform": pose}
            bag.write("/tf_static", "tf2_msgs/msg/TFMessage", 1, {"transforms": [link]})
        for tick in range(200):
            pose = {"position": {"x": 0, "y": 0.5 - min(tick, 100) / 100, "z": 1.2}}
            bag.write(
                "/ball", "geometry_msgs/msg/PoseStamped", tick, {"header": header(tick * 10**7, "world"), "pose": pose}
            )
    return open_source(path, camera=CAMERA)


@pytest.mark.parametrize(("name", "static"), [("a.mcap", True), ("a.bag", True), ("a.db3", False)])
def test_poses_are_moved_to_the_camera_and_to_mid_exposure(tmp_path, name, static):
    settings = Settings(object_radius=0.1, stamp_offset=0.005)
    labels = PoseLabels(pose_bag(tmp_path / name, static), "/ball", settings, () if static else CAMERA_POSE)
    (label,) = labels(0, 700_000_000)
    assert label.visible
    assert label.position == pytest.approx([0.205, -0.2, 2])
    assert (*label.pixel, label.radius) == pytest.approx((32 + 30 * 0.205, 18, 3))
    assert not labels(0, 1_500_000_000)[0].visible
    assert labels(0, 5_000_000_000) == UNLABELLED


@pytest.mark.parametrize("camera_pose", [(), CAMERA_POSE])
def test_with_a_world_frame_poses_are_given_in_it(tmp_path, camera_pose):
    settings = Settings(object_radius=0.1, world_frame="world")
    labels = PoseLabels(pose_bag(tmp_path / "a.mcap", static=False), "/ball", settings, camera_pose)
    (label,) = labels(0, 700_000_000, pose_matrix(CAMERA_POSE))
    assert (*label.position, *label.pixel) == pytest.approx((0, -0.2, 1.2, 38, 18))
    assert labels(0, 700_000_000, None) == UNLABELLED


def test_poses_in_an_unrelated_frame_are_refused(tmp_path):
    with pytest.raises(InputError, match="--camera-pose"):
        PoseLabels(pose_bag(tmp_path / "a.mcap", static=False), "/ball", Settings())
