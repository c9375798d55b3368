"""Every setting, declared once: flags, ROS parameters and the reference page are made from this."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

from fastobj_predictor.errors import InputError

# Regulation radii, in metres.
BALLS = {
    "table_tennis": 0.02,
    "squash": 0.02,
    "golf": 0.02135,
    "tennis": 0.033,
    "floorball": 0.036,
    "cricket": 0.036,
    "baseball": 0.0368,
    "pickleball": 0.037,
    "volleyball": 0.105,
    "football": 0.11,
    "basketball": 0.12,
}
# Beyond any real use, and far from where squares underflow or overflow.
LEAST_RADIUS_M = 1e-4
LEAST_DIRECTION, LARGEST_NUMBER = 1e-6, 1e6


def setting(default: Any, description: str, **rules: Any) -> Any:
    """Declare a field. Rules: `limits` (low, high), `choices`, `group` (numbers per entry), `most` (entries)."""
    return dataclasses.field(default=default, metadata={"description": description, **rules})


def check_fields(settings: Any) -> None:
    """Raise InputError for the first field of a dataclass of `setting`s that breaks its rules."""
    for field in dataclasses.fields(settings):
        value, rules = getattr(settings, field.name), field.metadata
        if "limits" in rules and not rules["limits"][0] <= value <= rules["limits"][1]:
            raise InputError(f"{field.name} must be from {rules['limits'][0]} to {rules['limits'][1]}, not {value}")
        if "choices" in rules and value not in rules["choices"]:
            raise InputError(f"{field.name} must be one of {', '.join(filter(None, rules['choices']))}, not {value!r}")
        if "group" in rules:
            group, most = rules["group"], rules.get("most", 1)
            if len(value) % group or len(value) > group * most or not all(map(math.isfinite, value)):
                each = f" for each of at most {most} entries" if most > 1 else ""
                raise InputError(f"{field.name} takes {group} finite numbers{each}, not {list(value)}")


@dataclass(frozen=True)
class Checked:
    """The base of a dataclass of `setting`s, whose rules then hold for every instance."""

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class Settings(Checked):
    """How the pipeline runs. The defaults suit any camera; the rest is estimated."""

    model: str = setting("default", "The name of a shipped model, or the folder of a trained one.")
    background: str = setting("fast", "The background model.", choices=("fast", "knn"))
    encoder: bool = setting(True, "Use the learned motion encoder. Off, every moving blob is taken for an object.")
    refine: bool = setting(True, "Fit the blur model to the pixels. Off, the encoder's estimate is used as it is.")
    own_detector: bool = setting(True, "Look for objects in the images. Off, only another detector's are tracked.")
    ignore_mask: str = setting("", "An image file of the camera's size, white where objects are to be ignored.")
    max_objects: int = setting(32, "The most objects that are followed at once.", limits=(1, 128))
    horizon: float = setting(0.5, "How far ahead paths are forecast, in seconds.", limits=(0.05, 5.0))
    object_radius: float = setting(
        0.0, "The object's radius in metres; 0 to learn it from how objects fall.", limits=(0.0, 1.0)
    )
    ball: str = setting("", "A common ball, in place of object_radius.", choices=("", *BALLS))
    world_frame: str = setting(
        "", "A tf frame that stands still, with z up. All metres are then in it, and not in the optical frame."
    )
    plane: tuple[float, ...] = setting((), "NX,NY,NZ,D: intercepts are crossings of n . p = D, in metres.", group=4)
    crossing: str = setting(
        "any",
        "Which crossings count: along the plane's normal, against it, or any.",
        choices=("any", "along", "against"),
    )
    reach: tuple[float, ...] = setting((), "X,Y,Z,R: only crossings within R metres of this point count.", group=4)
    venue: str = setting("", "A saved venue file to start from.")
    learn_venue: bool = setting(True, "Keep learning gravity, drag and surfaces from the flights seen.")
    gravity: tuple[float, ...] = setting((), "X,Y,Z: the direction of gravity in the optical frame, if known.", group=3)
    drag: float = setting(-1.0, "Deceleration over speed squared, in 1/m; negative to learn it.", limits=(-1.0, 2.0))
    surfaces: tuple[float, ...] = setting(
        (),
        "NX,NY,NZ,D,RESTITUTION,FRICTION for each known surface n . p = D, in metres.",
        group=6,
        most=16,
    )
    stamp_offset: float = setting(0.0, "Seconds from an image's stamp to its mid-exposure.", limits=(-1.0, 1.0))
    readout: float = setting(0.0, "Seconds that a rolling shutter takes from top row to bottom.", limits=(-0.2, 0.2))
    rectified: bool = setting(False, "The images are already rectified: use the calibration's P, without distortion.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ball and self.object_radius:
            raise InputError("give either ball or object_radius, not both")
        if 0 < self.object_radius < LEAST_RADIUS_M:
            raise InputError(f"object_radius must be 0 or at least {LEAST_RADIUS_M} m, not {self.object_radius}")
        directions = {"plane": [self.plane[:3]], "gravity": [self.gravity]}
        directions["surfaces"] = [self.surfaces[i : i + 3] for i in range(0, len(self.surfaces), 6)]
        for name, vectors in directions.items():
            if any(vector and math.hypot(*vector) < LEAST_DIRECTION for vector in vectors):
                raise InputError(f"{name} needs a direction that is not 0,0,0, nor shorter than {LEAST_DIRECTION:g}")
            if any(abs(value) > LARGEST_NUMBER for value in getattr(self, name)):
                raise InputError(f"{name} takes no number beyond {LARGEST_NUMBER:g}")
        if self.reach and not (self.reach[3] > 0 and max(map(abs, self.reach)) <= LARGEST_NUMBER):
            raise InputError(f"reach takes a radius above 0, and no number beyond {LARGEST_NUMBER:g}")
        if self.world_frame and self.gravity:
            raise InputError("give either world_frame or gravity, not both: in a world frame, gravity points along -z")
        if not all(0 <= value <= 1 for value in (*self.surfaces[4::6], *self.surfaces[5::6])):
            raise InputError("the restitution and friction of surfaces must be from 0 to 1")

    def differs_in_kind(self, other: "Settings") -> bool:
        """Whether running tracks cannot be carried from these settings to the other ones."""
        finding = ("encoder", "refine", "own_detector", "ignore_mask", "max_objects", "readout")
        free = (*finding, "horizon", "plane", "crossing", "reach", "learn_venue")
        return other != dataclasses.replace(self, **{name: getattr(other, name) for name in free})

    @property
    def radius_m(self) -> float:
        """The object's radius, or 0 if it is unknown."""
        return BALLS.get(self.ball, self.object_radius)
