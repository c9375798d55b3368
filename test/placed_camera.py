"""Bags of a camera that tf places in a world frame."""

import numpy as np

from fastobj_predictor.io.bag_writer import tf_message, write_frames, writing_bag
from fastobj_predictor.io.transforms import matrix_pose, pose_matrix


def camera_pose(scene):
    """In odom, far from its origin."""
    return matrix_pose(pose_matrix((10, 20, 0.5, 0, 0, 0, 1)) @ scene.pose)


def write_placed(folder, frames, scene):
    with writing_bag(folder / "0.mcap") as bag:
        bag.write("/tf_static", "tf2_msgs/msg/TFMessage", 0, tf_message(0, "odom", "camera", camera_pose(scene)))
    write_frames(folder / "1.mcap", frames, scene.camera)
    return folder


def error_in_odom(position, truths, scene):
    """The distance to the nearest true ball."""
    return min(np.linalg.norm(pose_matrix(camera_pose(scene))[:3] @ [*t.position, 1] - position) for t in truths)
