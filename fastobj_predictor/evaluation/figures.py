"""The headline figures by name, and thresholds on them."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastobj_predictor.errors import InputError

# Name: meaning, and how the report prints it.
GENERAL = {
    "near_px": ("Median forecast error 0.1 s ahead", "{:.1f} px"),
    "kalman_near_px": ("The constant-velocity filter's, 0.1 s ahead", "{:.1f} px"),
    "far_px": ("Median forecast error 0.3 s ahead", "{:.1f} px"),
    "kalman_far_px": ("The constant-velocity filter's, 0.3 s ahead", "{:.1f} px"),
    "cover90": ("Positions 0.3 s ahead inside the 90 % ellipse", "{:.1%}"),
    "recall": ("Labelled objects found, from their second detection on", "{:.1%}"),
    "precision": ("Reports that match a label", "{:.1%}"),
    "false": ("Reports that match no label", "{}"),
    "id_switches": ("Changes of id on one labelled object", "{}"),
    "position_px": ("Median error of the present position", "{:.2f} px"),
    "crossed": ("Flights that cross the plane", "{}"),
    "gravity_m_s2": ("How fast free objects fall at the stated size", "{:.1f} m/s²"),
    "fitting_radius_m": ("The radius at which they fall at 9.81 m/s²", "{:.4f} m"),
    "flights": ("Objects followed", "{}"),
    "ms_p50": ("Median latency", "{:.2f} ms"),
    "ms_p99": ("99th percentile of latency", "{:.2f} ms"),
    "frames": ("Frames recorded", "{}"),
    "missing_frames": ("Frames missing between the stamps", "{}"),
    "dropped_frames": ("Frames unreadable, or stamped no later than the one before", "{}"),
    "repeated_frames": ("Frames that repeat the image before", "{}"),
    "reset_frames": ("Fresh starts: a jump in time, a new size or a cut", "{}"),
    "overloaded_frames": ("Frames with more motion than can be examined", "{}"),
}
# Each of these has a twin, rival_NAME, for the ballistic fit.
IN_SPACE = {
    "caught": ("Flights that cross whose intercept is within 10 cm, 0.3 s before", "{:.0%}"),
    "catch_cm": ("Median error of the intercept's place, 0.3 s before", "{:.1f} cm"),
    "catch_ms": ("Median error of the intercept's time, 0.3 s before", "{:.1f} ms"),
    "catch_place90": ("Crossings inside that intercept's 90 % ellipse", "{:.0%}"),
    "catch_time90": ("Crossings inside that intercept's 90 % interval of time", "{:.0%}"),
    "space_cm": ("Median error of the present position", "{:.1f} cm"),
    "with_metres": ("Labelled positions for which there are metres", "{:.0%}"),
    "range_bias_cm": ("Median error of the range; above 0 is too far", "{:+.1f} cm"),
    "range_bias": ("The same, as a share of the range", "{:+.1%}"),
    "space90": ("Present positions inside the 90 % ellipsoid", "{:.0%}"),
    "far_cm": ("Median forecast error 0.3 s ahead", "{:.1f} cm"),
    "far_space90": ("Positions 0.3 s ahead inside the 90 % ellipsoid", "{:.0%}"),
}
FIGURES = GENERAL | IN_SPACE | {f"rival_{name}": entry for name, entry in IN_SPACE.items()}
_TESTS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


@dataclass(frozen=True)
class Requirement:
    """A threshold such as `far_px<=10`."""

    name: str
    test: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        parts = re.fullmatch(r"(\w+)(<=|>=|<|>)(-?(?:\d+\.?\d*|\.\d+))", text.replace(" ", ""))
        if not parts:
            raise InputError(f"a requirement looks like 'far_px<=10' or 'recall>=0.9', in quotes, not {text!r}")
        if parts[1] not in FIGURES:
            raise InputError(f"there is no figure {parts[1]!r}; there are {', '.join(FIGURES)}")
        return cls(parts[1], parts[2], float(parts[3]))

    def check(self, summary: Mapping[str, Any]) -> dict[str, Any]:
        """The outcome on one run, as plain values. A figure that could not be measured meets no requirement."""
        value = summary["figures"].get(self.name)
        return {
            "input": summary["input"],
            "requirement": f"{self.name}{self.test}{self.limit:g}",
            "figure": self.name,
            "value": value,
            "holds": value is not None and bool(_TESTS[self.test](value, self.limit)),
        }


def shown(name: str, value: float | None) -> str:
    """A figure with its unit."""
    return "not measured" if value is None else FIGURES[name][1].format(value)
