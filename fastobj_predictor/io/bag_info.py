"""The CameraInfo that belongs to an image topic of a bag."""

import posixpath
from types import SimpleNamespace
from typing import Any

from fastobj_predictor.io.bag import Bag
from fastobj_predictor.io.image_topic import base_topic

INFO_TYPE = "sensor_msgs/msg/CameraInfo"


def info_topics(bag: Bag, image_topic: str, frame_id: str) -> list[str]:
    """`camera_info` where image_transport or RealSense's recorder has it, or the only one in the same frame."""
    topics, folder = bag.topics([INFO_TYPE]), posixpath.dirname(base_topic(image_topic))
    for beside in ("camera_info", "../info/camera_info"):
        if (topic := posixpath.normpath(posixpath.join(folder, beside))) in topics:
            return [topic]
    firsts = {topic: next(bag.messages([topic]))[2] for topic in topics}
    same = [topic for topic, info in firsts.items() if info and info.header.frame_id == frame_id]
    return same if len(same) == 1 and frame_id else []


def first_info(bag: Bag, topics: list[str]) -> Any:
    """It also holds for the images that were recorded before it. None if there is none."""
    return next((as_in_ros2(message) for _, _, message in bag.messages(topics) if message), None)


def as_in_ros2(info: Any) -> SimpleNamespace:
    """ROS 1 has K, D, R and P."""
    return SimpleNamespace(**{name.lower(): value for name, value in vars(info).items()})
