"""Prints docs/parameters.md from the declarations: `python -m fastobj_predictor.ros.reference > docs/parameters.md`."""

import dataclasses
import json
from typing import Any

from fastobj_predictor.imagery.options import FutureOptions
from fastobj_predictor.ros.options import AuxiliaryOptions, InputOptions, OutputOptions, PlayerOptions, SensorOptions
from fastobj_predictor.settings import Settings

NODES: dict[str, tuple[Any, ...]] = {
    "perception_node": (Settings, InputOptions, SensorOptions, AuxiliaryOptions, OutputOptions),
    "future_frames_node": (FutureOptions, InputOptions),
    "camera_player": (PlayerOptions, SensorOptions),
}
_HEAD = """# Parameters

Made from the code by `python -m fastobj_predictor.ros.reference > docs/parameters.md`.

A live parameter can be changed while the node runs. A wrong value is refused with its cause, and changes nothing;
at the start, it ends the node. Give a list as `[0.0, 0.0, 1.0, 0.5]` or as the text `"0,0,1,0.5"`, and `""` for none.
"""


def _row(field: "dataclasses.Field[Any]") -> str:
    rules = field.metadata
    meaning = rules["description"]
    if "choices" in rules:
        meaning += f" One of {', '.join(f'`{choice}`' for choice in rules['choices'] if choice)}."
    if "limits" in rules:
        meaning += " From {} to {}.".format(*rules["limits"])
    default = json.dumps("" if field.default == () else field.default)
    return f"| `{field.name}` | `{default}` | {'no' if rules.get('fixed') else 'yes'} | {meaning} |"


def page() -> str:
    """A table for each node."""
    lines = [_HEAD]
    for node, groups in NODES.items():
        lines += [f"## {node}\n", "| Parameter | Default | Live | Meaning |", "| --- | --- | --- | --- |"]
        lines += [*(_row(field) for group in groups for field in dataclasses.fields(group)), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
