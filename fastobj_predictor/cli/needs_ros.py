"""For the commands that run the real nodes."""

from importlib.util import find_spec

from fastobj_predictor.errors import InputError


def require_ros() -> None:
    """Refuse, unless ROS 2 and this package's messages are in the shell."""
    if not (find_spec("rclpy") and find_spec("fastobj_predictor.msg")):
        raise InputError("it needs ROS 2 and the built package: run scripts/setup, then source scripts/env.sh")
