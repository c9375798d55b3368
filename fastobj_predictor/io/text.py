"""Reads the text files that people write by hand: tables and YAML."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from fastobj_predictor.errors import InputError

MAX_YAML_CHARACTERS = 1_000_000  # a calibration has a thousand


@contextlib.contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put a file's name before whatever is wrong with it."""
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: str | Path, most: float = math.inf) -> str:
    """A UTF-8 file of `most` characters at most, with or without the mark that Windows puts first."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None
    if len(text) > most:
        raise InputError(f"it has more than {most} characters")
    return text


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, so that `1e-3`, `no` and `010` mean what their field says, and refuses twin keys."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: str | Path) -> dict[str, Any]:
    """A file's mapping of names to texts, lists and further mappings."""
    with naming(path):
        return parse_yaml(read_text(path, MAX_YAML_CHARACTERS))


def parse_yaml(text: str) -> dict[str, Any]:
    """As `read_yaml`, of a text."""
    try:
        # OpenCV heads its files with a directive that is not YAML, and `ros2 topic echo` ends with a separator.
        content = yaml.load(text.replace("%YAML:1.0", "", 1).rstrip().removesuffix("\n---"), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError("not a YAML text file") from None
    if not isinstance(content, dict):
        raise InputError("expected YAML lines of the form `name: value`")
    return content


def to_number(text: Any, name: str) -> float:
    """A finite number, or an InputError that names its field."""
    try:
        if math.isfinite(value := float(text)):
            return value
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{name} must be a number such as 1.5, not {text if isinstance(text, str) else type(text).__name__!r}"
    )


def to_integer(text: Any, name: str) -> int:
    """A whole number, which a spreadsheet may have written as 3.0."""
    if not (value := to_number(text, name)).is_integer():
        raise InputError(f"{name} must be a whole number, not {text!r}")
    return int(value)
