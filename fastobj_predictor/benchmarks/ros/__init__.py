"""Runs the real nodes on this machine, for the demo, the benchmarks and the tests. It refuses to load without ROS."""

from importlib.util import find_spec

from fastobj_predictor.errors import InputError

if not (find_spec("rclpy") and find_spec("fastobj_predictor.msg")):
    raise InputError("it needs ROS 2 and the built package: run scripts/setup, then source scripts/env.sh")
