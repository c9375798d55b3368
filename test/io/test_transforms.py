import numpy as np
import pytest
from image_messages import image_message, smooth_image
from scipy.spatial.transform import Rotation

from fastobj_predictor import InputError, open_source
from fastobj_predictor.io.bag_writer import header, tf_message, writing_bag
from fastobj_predictor.io.transforms import TransformTree, pose_matrix

MS, START_NS = 1_000_000, 1_790_000_000_123_456_789
MOUNT = (0.1, 0.0, 0.05, -0.5, 0.5, -0.5, 0.5)


def driving(ms):
    """A base at constant linear and angular velocity."""
    return (ms / 1000, 2 - ms / 500, 0.0, *Rotation.from_rotvec([0, 0, 3 * ms / 1000]).as_quat())


def shifted(x):
    return (x, 0, 0, 0, 0, 0, 1)


@pytest.mark.parametrize("seed", range(5))
def test_any_two_frames_of_a_tree_are_joined(seed):
    rng, tree, in_root = np.random.default_rng(seed), TransformTree(), [np.eye(4)]
    for child in range(1, 9):
        parent, pose = rng.integers(child), rng.normal(size=7)
        tree.add(f"/{parent}", str(child), pose, 5 if child % 2 else None)
        in_root.append(in_root[parent] @ pose_matrix(pose))
    for target, source in rng.integers(9, size=(20, 2)):
        truth = np.linalg.inv(in_root[target]) @ in_root[source]
        assert tree.lookup(str(target), f"/{source}", 5) == pytest.approx(truth)


def test_samples_in_any_order_and_of_either_sign_are_interpolated():
    tree = TransformTree()
    for ms in np.random.default_rng(0).permutation([*range(0, 900, 100), 300]).tolist():
        tree.add("odom", "base", np.multiply(driving(ms), [1] * 3 + [(-1) ** (ms // 100)] * 4), ms * MS)
    for ms in (0, 37, 300, 799, 800, 890):
        assert tree.lookup("odom", "base", ms * MS) == pytest.approx(pose_matrix(driving(ms)))
    with pytest.raises(InputError, match=r"'base' to 'odom' was last given 0\.150 s earlier"):
        tree.lookup("odom", "base", 950 * MS)
    with pytest.raises(InputError, match=r"begins 0\.001 s later"):
        tree.lookup("odom", "base", -MS)


def test_two_samples_in_a_burst_give_no_velocity():
    tree = TransformTree()
    for stamp_ns, x in ((0, 0.0), (50 * MS, 0.0), (50 * MS + 1000, 0.001)):
        tree.add("odom", "base", shifted(x), stamp_ns)
    assert abs(tree.lookup("odom", "base", 80 * MS)[0, 3]) < 0.002


def test_a_link_at_rest_may_be_repeated_seldom():
    tree = TransformTree()
    for ms in (0, 1000):
        tree.add("odom", "base", MOUNT, ms * MS)
    assert tree.lookup("odom", "base", 1990 * MS) == pytest.approx(pose_matrix(MOUNT))


def test_old_samples_go_and_a_jump_back_starts_afresh():
    tree = TransformTree()
    for ms in range(5000):
        tree.add("odom", "base", shifted(1), ms * MS)
    with pytest.raises(InputError, match="begins"):
        tree.lookup("odom", "base", 0)
    tree.add("odom", "base", shifted(2), 0)
    assert tree.lookup("odom", "base", 10 * MS)[0, 3] == 2


def test_broken_transforms_and_loops_join_nothing():
    tree = TransformTree()
    for parent, child, pose in (("a", "b", MOUNT), ("b", "a", MOUNT), ("c", "a", [0] * 7), ("c", "b", shifted(np.nan))):
        tree.add(parent, child, pose)
    with pytest.raises(InputError, match="does not join 'a' to 'c'; its frames are: a, b"):
        tree.lookup("c", "a")


def record(path, odometry=driving, period=10, late=0, begins=0, prefix=""):
    """Images at 30 Hz for a second, and the static transform only after them. Times are in ms."""

    def tf(topic, recorded, ms, parent, child, pose):
        return recorded, topic, "tf2_msgs/msg/TFMessage", tf_message(START_NS + ms * MS, parent, child, pose)

    image = vars(image_message(smooth_image(), "bgr8")) | {"data": smooth_image()}
    messages = [
        (ms, f"{prefix}/image", "sensor_msgs/msg/Image", image | {"header": header(START_NS + ms * MS, "eye")})
        for ms in range(0, 1000, 33)
    ]
    if odometry:
        for ms in range(begins, 1100, period):
            messages.append(tf(f"{prefix}/tf", ms + late, ms, "odom", "base", odometry(ms)))
            messages.append(tf("/other/tf", ms, ms, "odom", "base", MOUNT))
        messages.append(tf(f"{prefix}/tf_static", 2000, 0, "base", "eye", MOUNT))
    with writing_bag(path) as bag:
        for recorded, topic, kind, values in sorted(messages, key=lambda message: message[0]):
            bag.write(topic, kind, START_NS + recorded * MS, values)
    return path


@pytest.mark.parametrize(
    ("name", "changes", "offset"),
    [("a.mcap", {}, 0), ("a.bag", {"late": 150}, 0), ("a.db3", {"prefix": "/robot"}, 15), ("a", {"period": 50}, 0)],
)
def test_a_bag_places_each_image_at_mid_exposure(tmp_path, name, changes, offset):
    source = open_source(record(tmp_path / name, **changes), world_frame="odom", stamp_offset=offset / 1000)
    for _ in range(2):
        frames = list(source)
        assert len(frames) == 31
        for frame in frames:
            base = pose_matrix(driving((frame.stamp_ns - START_NS) / MS + offset))
            assert frame.pose == pytest.approx(base @ pose_matrix(MOUNT))


def test_no_pose_counts_that_is_over_20_ms_later_than_the_image(tmp_path):
    bag = record(tmp_path / "a.mcap", lambda ms: shifted(ms >= 520), period=40)
    moved = [(f.stamp_ns - START_NS) // MS for f in open_source(bag, world_frame="odom") if f.pose[0, 3] > 0.11]
    assert moved[0] == 528  # and not 495, which lies between the samples of 480 and 520 ms


def test_images_from_before_the_first_transform_have_no_pose(tmp_path, caplog):
    frames = list(open_source(record(tmp_path / "a.mcap", begins=90), world_frame="odom"))
    assert [frame.pose is not None for frame in frames] == [False] * 3 + [True] * 28
    assert caplog.text.count("'base' to 'odom' begins 0.090 s later") == 1


def test_a_world_frame_that_cannot_be_reached_is_refused(tmp_path):
    with pytest.raises(InputError, match="frame 'eye' to world_frame 'map'; its frames are: base, eye, odom"):
        open_source(record(tmp_path / "a.mcap"), world_frame="map")
    with pytest.raises(InputError, match="has no /tf or /tf_static"):
        open_source(record(tmp_path / "b.mcap", None), world_frame="odom")
    (tmp_path / "images").mkdir()
    with pytest.raises(InputError, match="is not a bag, so it has no tf"):
        open_source(tmp_path / "images", world_frame="odom")
