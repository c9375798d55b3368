"""The inputs beside images, declared once for the node's parameters, the flags and `open_source`."""

from dataclasses import dataclass, replace

from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Checked, Settings, setting

LEVEL_FRAME = "camera_level"


@dataclass(frozen=True)
class Auxiliary(Checked):
    """Each is empty for none."""

    extrinsics: str = setting(
        "", "A file of `fastobj calibrate`: further cameras' time offsets, and poses in place of tf's.", fixed=True
    )
    imu_topic: str = setting(
        "",
        f"An Imu that turns with the camera, in place of world_frame. Metres are then in `{LEVEL_FRAME}`.",
        fixed=True,
    )
    detections_topic: str = setting("", "Another detector's Detection2DArray, of the first camera.", fixed=True)
    detection_classes: str = setting(
        "", "The values of its `class_id` to take, with commas between; empty for all.", fixed=True
    )

    @property
    def classes(self) -> set[str]:
        """The names in `detection_classes`, which may hold spaces."""
        return {name.strip() for name in self.detection_classes.split(",")} - {""}

    def levelled(self, settings: Settings, frame: str = LEVEL_FRAME) -> Settings:
        """With the IMU's level frame for their world, if there is one."""
        if not self.imu_topic:
            return settings
        if settings.gravity or settings.world_frame not in ("", frame):
            other = "gravity" if settings.gravity else "world_frame"
            raise InputError(f"give either imu_topic or {other}, not both: an IMU gives gravity, but no position")
        return replace(settings, world_frame=frame)
