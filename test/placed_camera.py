"""Bags of a camera that tf places in a world frame."""

from fastobj_predictor.io.bag_writer import header, write_frames, writing_bag
from fastobj_predictor.io.transforms import pose_matrix

LEVEL = (10.0, 20.0, 1.5, -0.5, 0.5, -0.5, 0.5)  # looking along x, far from the origin


def tf_message(stamp_ns, parent, child, pose):
    transform = {"translation": dict(zip("xyz", pose)), "rotation": dict(zip("xyzw", pose[3:]))}
    return {"transforms": [{"header": header(stamp_ns, parent), "child_frame_id": child, "transform": transform}]}


def write_placed(folder, frames, camera):
    """With the camera at LEVEL in odom."""
    with writing_bag(folder / "0.mcap") as bag:
        bag.write("/tf_static", "tf2_msgs/msg/TFMessage", 0, tf_message(0, "odom", "camera", LEVEL))
    write_frames(folder / "1.mcap", frames, camera)
    return folder


def in_odom(position):
    return pose_matrix(LEVEL)[:3] @ [*position, 1]
