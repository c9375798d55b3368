"""The perception node on a camera's topic, or on a bag or video, with RViz if asked for."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration, TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

PACKAGE = "fastobj_predictor"
CONFIG = get_package_share_path(PACKAGE) / "config"
# Name: default, description.
ARGUMENTS = {
    "image": ("image", "The camera's image topic, raw or compressed."),
    "camera_info": ("", "The calibration topic; empty for the camera_info beside the image."),
    "namespace": ("", "The namespace of every node."),
    "params_file": (str(CONFIG / "perception.yaml"), "The nodes' parameter file."),
    "ball": ("", "A common ball, such as tennis; overrides the parameter file."),
    "rectified": ("", "Whether the images are already rectified; overrides the parameter file."),
    "bag": ("", "Play this bag, video or folder of pictures as the camera, on its own clock."),
    "bag_topic": ("", "The image topic in a bag that has several."),
    "simulate": ("false", "Play the simulator as the camera."),
    "loop": ("false", "Play the bag again and again."),
    "use_sim_time": ("false", "Follow /clock. It is implied by bag."),
    "future_frames": ("", "Also run future_frames_node; empty to do so when RViz is open."),
    "rviz": ("false", "Open RViz."),
    "fixed_frame": ("camera_link", "RViz's fixed frame."),
}
DRAIN_S = 2.0  # after the footage ends, for a slow machine to handle the images that still wait
# From a level camera_link (x ahead, z up) to the optical frame (z ahead, y down) of what is played.
OPTICAL = ["--qx", "-0.5", "--qy", "0.5", "--qz", "-0.5", "--qw", "0.5", "--child-frame-id", "camera"]


def nodes(context: LaunchContext) -> list[Node]:
    """What the arguments ask for."""
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    for name in ("params_file", "bag"):  # the shell leaves a ~ after := as it is
        given[name] = given[name] and str(Path(given[name]).expanduser())
    if not Path(given["params_file"]).is_file():  # launch_ros would only warn, and run with the defaults
        raise FileNotFoundError(f"params_file {given['params_file']}: no such file")

    def flag(name: str) -> bool:
        return evaluate_condition_expression(context, [LaunchConfiguration(name)])

    def text(name: str) -> ParameterValue:
        return ParameterValue(TextSubstitution(text=given[name]), value_type=str)

    folder, slash, _ = given["image"].removesuffix("/compressed").rpartition("/")
    topics = [("image", given["image"]), ("camera_info", given["camera_info"] or f"{folder}{slash}camera_info")]
    clock = {"use_sim_time": flag("use_sim_time") or bool(given["bag"])}
    played = bool(given["bag"]) or flag("simulate")
    overrides = dict(clock)
    if given["ball"]:
        overrides |= {"ball": text("ball"), "object_radius": 0.0}
    if given["rectified"]:
        overrides["rectified"] = flag("rectified")
    if given["bag"]:
        overrides["skip_late"] = False

    def node(package: str, executable: str, **options: object) -> Node:
        shared = {"namespace": given["namespace"], "remappings": topics, "output": "screen"}
        return Node(package=package, executable=executable, **shared, **options)

    # RViz comes first: if it is not installed, launch gives up and leaves running whatever it has started.
    actions = []
    if flag("rviz"):
        view = ["-d", str(CONFIG / "perception.rviz"), "-f", given["fixed_frame"]]
        actions.append(node("rviz2", "rviz2", arguments=view, parameters=[clock]))
    if flag("rviz") and played:
        level = [*OPTICAL, "--frame-id", given["fixed_frame"]]
        actions.append(node("tf2_ros", "static_transform_publisher", arguments=level))
    # Without its perception node the launch is of no use, and a wrong setting should end it.
    actions.append(node(PACKAGE, "perception_node", parameters=[given["params_file"], overrides], on_exit=Shutdown()))
    painted = flag("future_frames" if given["future_frames"] else "rviz")
    if painted:
        own = clock | ({"skip_late": False} if given["bag"] else {})
        actions.append(node(PACKAGE, "future_frames_node", parameters=[given["params_file"], own]))
    if played:
        player = {"source": text("bag"), "topic": text("bag_topic"), "loop": flag("loop"), "subscribers": 1 + painted}
        player |= {"recorded_time": bool(given["bag"])} | ({"frame_id": "camera"} if flag("rviz") else {})
        ending = None if flag("rviz") else TimerAction(period=DRAIN_S, actions=[Shutdown()])
        actions.append(node(PACKAGE, "camera_player", parameters=[given["params_file"], player], on_exit=ending))
    return actions


def generate_launch_description() -> LaunchDescription:
    """The entry that `ros2 launch` calls."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
