"""Bags of a camera that tf places in a world frame."""

import numpy as np
from scipy.spatial.transform import Rotation

from fastobj_predictor.io.bag_writer import header, write_frames, writing_bag
from fastobj_predictor.io.transforms import pose_matrix


def tf_message(stamp_ns, parent, child, pose):
    transform = {"translation": dict(zip("xyz", pose)), "rotation": dict(zip("xyzw", pose[3:]))}
    return {"transforms": [{"header": header(stamp_ns, parent), "child_frame_id": child, "transform": transform}]}


def camera_pose(scene):
    """In odom: far from the origin, looking along x, and tilted as the scene's gravity has it."""
    right = np.cross(down := scene.room.down, [0, 0, 1])
    right /= np.linalg.norm(right)
    return 10.0, 20.0, 1.5, *Rotation.from_matrix([np.cross(right, down), -right, -down]).as_quat()


def write_placed(folder, frames, scene):
    with writing_bag(folder / "0.mcap") as bag:
        bag.write("/tf_static", "tf2_msgs/msg/TFMessage", 0, tf_message(0, "odom", "camera", camera_pose(scene)))
    write_frames(folder / "1.mcap", frames, scene.camera)
    return folder


def error_in_odom(position, truths, scene):
    """The distance to the nearest true ball."""
    return min(np.linalg.norm(pose_matrix(camera_pose(scene))[:3] @ [*t.position, 1] - position) for t in truths)
