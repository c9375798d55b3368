"""The nodes on the simulated camera, which throws tennis balls. It takes the arguments of perception.launch.py."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """The entry that `ros2 launch` calls."""
    perception = str(Path(__file__).with_name("perception.launch.py"))
    defaults = {"simulate": "true", "ball": "tennis", "future_frames": "true"}
    declared = [DeclareLaunchArgument(name, default_value=value) for name, value in defaults.items()]
    return LaunchDescription([*declared, IncludeLaunchDescription(perception)])
