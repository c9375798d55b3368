"""Imports run one way between the package's folders."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "fastobj_predictor"
# Each may import only those before it.
LAYERS = """errors support camera frame result settings timing perception stabilization prediction venue tracking rig io
pipeline imagery simulation gaps evaluation training finetune papers ros benchmarks cli""".split()  # noqa: SIM905


def imported(node):
    """Also inside functions, but not for the type checker alone."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


def test_every_part_of_the_package_has_a_layer():
    parts = {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")}
    assert parts == {*LAYERS, "__init__", "__main__"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_none_above_it(layer):
    above = tuple(f"fastobj_predictor.{name}." for name in LAYERS[LAYERS.index(layer) + 1 :])
    for path in (*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")):
        assert not [name for name in imported(ast.parse(path.read_text())) if f"{name}.".startswith(above)], path


def test_tracking_knows_perception_only_by_its_detections():
    for path in (path for folder in ("prediction", "venue", "tracking") for path in PACKAGE.glob(f"{folder}/*.py")):
        names = [name for name in imported(ast.parse(path.read_text())) if ".perception." in name]
        assert all(".perception.detection." in name for name in names), path
