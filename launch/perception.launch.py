"""The perception node on a camera's topic, or on a bag or video, with RViz if asked for."""

import atexit
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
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
    "further_topics": ("", "The image topics of further cameras, with commas between; overrides the parameter file."),
    "further_info_topics": ("", "Their calibration topics; empty for the camera_info beside each."),
    "depth_topic": ("", "Depth that is aligned to the first camera; overrides the parameter file."),
    "extrinsics": ("", "A file of `fastobj calibrate`, for the further cameras; overrides the parameter file."),
    "imu_topic": ("", "An IMU that turns with the camera, in place of world_frame; overrides the parameter file."),
    "detections_topic": ("", "Another detector's Detection2DArray; overrides the parameter file."),
    "detection_classes": ("", "The classes to take of those, with commas between; overrides the parameter file."),
    "own_detector": ("", "Whether to look for objects in the images too; overrides the parameter file."),
    "ignore_mask": ("", "An image file, white where objects are to be ignored; overrides the parameter file."),
    "namespace": ("", "The namespace of every node."),
    "params_file": (str(CONFIG / "perception.yaml"), "The nodes' parameter file."),
    "ball": ("", "A common ball, such as tennis; overrides the parameter file."),
    "world_frame": ("", "A still tf frame with z up, such as odom, for all metres; overrides the parameter file."),
    "rectified": ("", "Whether the images are already rectified; overrides the parameter file."),
    "bag": ("", "Play this bag, video or folder of images as the camera, on its own clock."),
    "bag_topic": ("", "The image topic in a bag that has several."),
    "simulate": ("false", "Play the simulator as the camera."),
    "loop": ("", "Whether to play the bag again and again; overrides the parameter file."),
    "use_sim_time": ("", "Whether to follow /clock; overrides the parameter file. It is implied by bag."),
    "managed": ("false", "Run the perception node under lifecycle management: it waits to be activated."),
    "future_frames": ("", "Also run future_frames_node; empty to do so when RViz is open."),
    "rviz": ("false", "Open RViz."),
    "fixed_frame": ("", "RViz's fixed frame; empty for world_frame, or else one at the camera, which needs no tf."),
}
DRAIN_S = 2.0  # after the footage ends, for a slow machine to handle the images that still wait


def composed(path: str) -> yaml.Node | None:
    """Not loaded, so that every value keeps its spelling, which ROS reads by its own rules."""
    with Path(path).open("rb") as file:
        return yaml.compose(file)


def entries(section: yaml.Node | None) -> Iterator[tuple[yaml.MappingNode, yaml.Node, yaml.Node]]:
    """Each parameter of each node in a file: its section, its name and its value."""
    for key, value in section.value if isinstance(section, yaml.MappingNode) else []:
        yield from entries(value) if isinstance(value, yaml.MappingNode) else [(section, key, value)]


def overridden(path: str, overrides: dict[str, object]) -> list[object]:
    """A node's `parameters`: a copy of the file in which every section agrees with the overrides, then those.

    ROS merges section by section, in the order in which their names first appear. So a file's `perception_node:`
    section would win over the later overrides, which are under `/**`.
    """
    document = composed(path)
    for section, key, value in list(entries(document)):
        if key.value in overrides:
            agreed = yaml.compose(json.dumps(overrides[key.value], ensure_ascii=False))
            section.value[section.value.index((key, value))] = key, agreed
    typed = {
        name: ParameterValue(TextSubstitution(text=value), value_type=str) if isinstance(value, str) else value
        for name, value in overrides.items()
    }
    if document is None:
        return [typed]
    with tempfile.NamedTemporaryFile(suffix=f"_{Path(path).name}", delete=False) as copy:
        yaml.serialize(document, copy, encoding="utf-8", allow_unicode=True)
    atexit.register(Path(copy.name).unlink, missing_ok=True)
    return [copy.name, typed]


def nodes(context: LaunchContext) -> list[Node]:
    """What the arguments ask for."""
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    for name in ("params_file", "bag"):  # the shell leaves a ~ after := as it is
        given[name] = given[name] and str(Path(given[name]).expanduser())
    if not Path(given["params_file"]).is_file():  # launch_ros would only warn, and run with the defaults
        raise FileNotFoundError(f"params_file {given['params_file']}: no such file")

    def flag(name: str) -> bool:
        return evaluate_condition_expression(context, [LaunchConfiguration(name)])

    def named(*names: str) -> dict[str, object]:
        return {name: given[name] for name in names if given[name]}

    def stated(*names: str) -> dict[str, object]:
        return {name: flag(name) for name in names if given[name]}

    folder, slash, _ = re.sub("/(compressed|ffmpeg|foxglove)$", "", given["image"]).rpartition("/")
    topics = [("image", given["image"]), ("camera_info", given["camera_info"] or f"{folder}{slash}camera_info")]
    clock = {"use_sim_time": True} if given["bag"] else stated("use_sim_time")
    played = bool(given["bag"]) or flag("simulate")
    intake = clock | ({"skip_late": False} if given["bag"] else {})
    ball = {"ball": given["ball"], "object_radius": 0.0} if given["ball"] else {}
    world = named("world_frame", "imu_topic")
    sensors = named("further_topics", "further_info_topics", "depth_topic") | stated("rectified")
    finding = named("extrinsics", "detections_topic", "detection_classes", "ignore_mask") | stated("own_detector")
    in_file = {key.value: value.value for _, key, value in entries(composed(given["params_file"]))}
    world_frame = (in_file | world).get("world_frame", "")
    levelled = bool((in_file | world).get("imu_topic"))  # the node then publishes camera_level
    if played and (levelled or (in_file | finding).get("detections_topic")):
        raise ValueError("bag and simulate play no IMU and no detections: use `ros2 bag play`, or `fastobj track`")

    def node(package: str, executable: str, **options: object) -> Node:
        shared = {"namespace": given["namespace"], "remappings": topics, "output": "screen"}
        return Node(package=package, executable=executable, **shared, **options)

    def configured(executable: str, overrides: dict[str, object], **options: object) -> Node:
        return node(PACKAGE, executable, parameters=overridden(given["params_file"], overrides), **options)

    # RViz comes first: if it is not installed, launch gives up and leaves running whatever it has started.
    actions = []
    if flag("rviz"):
        at_camera = f"{given['namespace']}/{'camera_level' if levelled else 'camera_view'}".lstrip("/")
        frame = given["fixed_frame"] or world_frame or at_camera
        view = ["-d", str(CONFIG / "perception.rviz"), "-f", frame]
        actions.append(node("rviz2", "rviz2", arguments=view, parameters=[clock]))
        if not (world_frame or levelled) and (played or not given["fixed_frame"]):  # then the player publishes no tf
            actions.append(configured("view_frame", {"frame": frame}))
    # Without its perception node the launch is of no use, and a wrong setting should end it.
    perception = "managed_perception_node" if flag("managed") else "perception_node"
    actions.append(configured(perception, intake | ball | world | sensors | finding, on_exit=Shutdown()))
    painted = flag("future_frames" if given["future_frames"] else "rviz")
    if painted:
        actions.append(configured("future_frames_node", intake))
    if played:
        player = {"source": given["bag"], "recorded_time": bool(given["bag"]), "subscribers": 1 + painted}
        player |= sensors | stated("loop") | ({"topic": given["bag_topic"]} if given["bag_topic"] else {})
        player |= {"tf_parent": world_frame} if world_frame else {}
        ending = None if flag("rviz") else TimerAction(period=DRAIN_S, actions=[Shutdown()])
        actions.append(configured("camera_player", player, on_exit=ending))
    return actions


def generate_launch_description() -> LaunchDescription:
    """The entry that `ros2 launch` calls."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
