"""The nodes' own parameters, beside the pipeline's `Settings`. Those marked `fixed` are read only at the start."""

from dataclasses import dataclass

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import MAX_SIDE_PX, MIN_SIDE_PX
from fastobj_predictor.io.auxiliary import Auxiliary
from fastobj_predictor.settings import Checked, setting


@dataclass(frozen=True)
class InputOptions(Checked):
    """How a node takes its images."""

    transport: str = setting(
        "auto",
        "Take raw images, compressed ones or video packets, or the first of these that is published.",
        choices=("auto", "raw", "compressed", "ffmpeg", "foxglove"),
        fixed=True,
    )
    skip_late: bool = setting(
        True, "When images pile up, take the newest. Off, each is handled in turn, as suits a bag.", fixed=True
    )


@dataclass(frozen=True)
class SensorOptions(Checked):
    """The topics beside the first camera's."""

    further_topics: str = setting("", "The image topics of further cameras, as a list.", fixed=True)
    further_info_topics: str = setting(
        "", "Their calibration topics, in that order; empty for the `camera_info` beside each.", fixed=True
    )
    depth_topic: str = setting("", "Depth that is aligned to the first camera: 16UC1 or 32FC1.", fixed=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.further_infos and len(self.further_infos) != len(self.further):
            raise InputError("further_info_topics must name one topic for each of further_topics, or none")

    @property
    def further(self) -> list[str]:
        """The names in `further_topics`."""
        return self.further_topics.replace(",", " ").split()

    @property
    def further_infos(self) -> list[str]:
        """The names in `further_info_topics`."""
        return self.further_info_topics.replace(",", " ").split()


@dataclass(frozen=True)
class AuxiliaryOptions(Auxiliary):
    """The perception node's inputs beside images."""

    detections_wait: float = setting(
        0.1, "The most seconds for which an image waits for its detections.", limits=(0.0, 0.5), fixed=True
    )


@dataclass(frozen=True)
class OutputOptions(Checked):
    """How the perception node gives its results."""

    target_frame: str = setting(
        "",
        "The tf2 frame of `intercepts`, `intercept_point`, `path` and `point`; empty to leave them.",
        fixed=True,
    )
    object_frames: str = setting(
        "", "Publish the objects on `/tf`, as this name with `_0`, `_1` and so on; empty not to.", fixed=True
    )


@dataclass(frozen=True)
class PlayerOptions(Checked):
    """What the camera player plays, and how."""

    source: str = setting("", "A video, a folder of images or a bag; empty for the simulator.", fixed=True)
    topic: str = setting("", "The image topic, for a bag that has several.", fixed=True)
    camera_info: str = setting("", "A calibration file; overrides a bag's.", fixed=True)
    frame_id: str = setting("", "The images' frame; empty for the bag's, or else `camera_optical`.", fixed=True)
    tf_parent: str = setting(
        "", "Publish each image's pose in this frame on `/tf`, from a bag or the simulator.", fixed=True
    )
    rectified: bool = setting(False, "The further cameras' images are already rectified.", fixed=True)
    frames: int = setting(0, "Stop, or loop, after this many frames; 0 for all.", limits=(0, 10**9), fixed=True)
    loop: bool = setting(False, "Start again at the end.", fixed=True)
    speed: float = setting(1.0, "How fast it plays. The stamps keep their intervals.", limits=(0.01, 100.0), fixed=True)
    recorded_time: bool = setting(
        False, "Keep the recorded stamps and publish them on `/clock`. Off, stamps start at the present.", fixed=True
    )
    reliable: bool = setting(True, "Publish reliably. Off, best-effort, as many drivers do.", fixed=True)
    subscribers: int = setting(1, "Wait for this many subscribers before playing.", limits=(0, 100), fixed=True)
    width: int = setting(640, "The simulated camera's width.", limits=(MIN_SIDE_PX, MAX_SIDE_PX), fixed=True)
    height: int = setting(480, "The simulated camera's height.", limits=(MIN_SIDE_PX, MAX_SIDE_PX), fixed=True)
    fps: float = setting(30.0, "The simulated camera's rate.", limits=(1.0, 1000.0), fixed=True)
    objects: int = setting(1, "How many simulated balls fly at once.", limits=(0, 128), fixed=True)
    seed: int = setting(0, "Chooses the simulated room and its throws.", limits=(0, 2**31 - 1), fixed=True)
