"""Settings from text: a ROS 2 parameter file, or the value of a flag."""

import dataclasses
import difflib
from pathlib import Path
from typing import Any

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.text import naming, read_yaml, to_integer, to_number
from fastobj_predictor.settings import Settings
from fastobj_predictor.support.log import log

NODE = "perception_node"
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_LIKENESS = 0.8  # a name this like a setting's is a slip of the hand, not another node's parameter


def parse_value(field: "dataclasses.Field[Any]", text: Any) -> Any:
    """Text, or a list of texts, as the type of the field's default."""
    name, kind = field.name, type(field.default)
    if kind is tuple:
        items = text.replace(",", " ").split() if isinstance(text, str) else text
        return tuple(to_number(item, name) for item in items)
    if kind in (int, float):
        return to_integer(text, name) if kind is int else to_number(text, name)
    if not isinstance(text, str):
        raise InputError(f"{name} takes a single value")
    if kind is bool:
        if text.lower() not in _TRUTH:
            raise InputError(f"{name} must be true or false, not {text!r}")
        return _TRUTH[text.lower()]
    return text.lower() if text.lower() in field.metadata.get("choices", ()) else text


def read_settings(path: str | Path) -> dict[str, Any]:
    """The settings in a file, by name. It is the perception node's parameter file, or bare `name: value` lines."""
    content = read_yaml(path)
    fields = {field.name: field for field in dataclasses.fields(Settings)}
    with naming(path):
        sections = _sections(content, "", depth=8)
        given = _for_the_node(sections) if sections else content
        for name in sorted(given.keys() - fields.keys()):
            close = difflib.get_close_matches(name.strip().lower(), fields, 1, _LIKENESS)
            if close or not sections:
                raise InputError(f"there is no setting {name!r}" + (f"; did you mean {close[0]}?" if close else ""))
        if others := sorted(given.keys() - fields.keys()):
            log.warning("%s: not settings of the pipeline, so not used: %s", path, ", ".join(others))
        values = {name: parse_value(fields[name], text) for name, text in given.items() if name in fields}
        Settings(**values)
    return values


def _sections(content: dict[str, Any], node: str, depth: int) -> dict[str, dict[str, Any]]:
    """Each node's `ros__parameters`, by the node's name. Namespaces may be nested."""
    found = {}
    for key, value in content.items():
        if key == "ros__parameters":
            if value and not isinstance(value, dict):
                raise InputError("ros__parameters must be followed by lines of the form `name: value`")
            found[node] = value or {}
        elif isinstance(value, dict) and depth:
            found |= _sections(value, f"{node}/{key.strip('/')}", depth - 1)
        elif node or any(isinstance(other, dict) for other in content.values()):
            raise InputError(f"{key} stands outside `ros__parameters:`; check that line, and the indentation")
    return found


def _for_the_node(sections: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Wildcards, and the perception node's own section. A lone section is taken whatever its node is called."""
    named = [node for node in sections if not node.endswith("*")]
    ours = [node for node in named if node.endswith(f"/{NODE}")] or named
    if len(ours) > 1:
        raise InputError(f"it has parameters for {', '.join(ours)}: keep one of them, or use /**")
    chosen = [values for node, values in sections.items() if node in ours or node not in named]
    return {name: value for values in chosen for name, value in values.items()}
