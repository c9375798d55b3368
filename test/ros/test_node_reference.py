"""The docs against the code. Topics, services and diagnostics are held against the live node in its own tests."""

import ast
from pathlib import Path

from fastobj_predictor import Settings, __version__
from fastobj_predictor.io.settings_file import read_settings
from fastobj_predictor.ros import reference

ROOT = Path(__file__).parents[2]


def test_the_parameters_page_is_current():
    assert (ROOT / "docs/parameters.md").read_text() == reference.page(), "make it again, as its top says"


def test_the_parameter_file_holds_the_defaults():
    assert Settings(**read_settings(ROOT / "config/perception.yaml")) == Settings()


def test_the_manifest_has_the_librarys_version():
    assert f"<version>{__version__}</version>" in (ROOT / "package.xml").read_text()


def test_every_launch_argument_is_documented():
    code = ast.parse((ROOT / "launch/perception.launch.py").read_text())
    (table,) = (line.value for line in code.body if isinstance(line, ast.Assign) and line.targets[0].id == "ARGUMENTS")
    section = (ROOT / "docs/nodes.md").read_text().partition("## Launch files")[2]
    assert [key.value for key in table.keys if f"`{key.value}`" not in section] == []
