import re
import shlex
from pathlib import Path

import pytest

from fastobj_predictor.cli.main import parse
from fastobj_predictor.cli.reference import help_text
from fastobj_predictor.evaluation.figures import FIGURES
from fastobj_predictor.io.encodings import ENCODINGS
from fastobj_predictor.io.tracks import CSV_COLUMNS

ROOT = Path(__file__).parents[2]


def usage_flags(text):
    return set(re.findall(r"--[\w-]+", text[text.index("usage:") :].split("\n\n")[0]))


def test_each_command_in_the_reference_has_the_flags_shown():
    sections = re.findall(r"^## (.+?)\n(.*?)\n```\n", (ROOT / "docs/commands.md").read_text(), re.M | re.S)
    assert {"track", "evaluate", "simulate scene"} <= {name for name, _ in sections}
    for name, text in sections:
        assert usage_flags(text) == usage_flags(help_text(name)), "make docs/commands.md again, as its top says"


def test_the_examples_in_the_docs_parse():
    pages = "\n".join(page.read_text() for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    code = "\n".join(re.findall(r"^```(?:sh|bash)\n(.*?)^```", pages, re.M | re.S)).replace("\\\n", "")
    examples = re.findall(r"^(?:\.venv/bin/)?fastobj (.*?)(?: [|>] .*)?$", code, re.M)
    assert len(examples) > 10
    for example in examples:
        if "--help" not in example:
            assert callable(parse(shlex.split(example, comments=True)).run), example


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("evaluation", FIGURES),
        ("formats", [name for name in CSV_COLUMNS if not name.startswith(("intercept_", "bounce_"))]),
        ("formats", [name for name in ENCODINGS if not name.startswith("bayer")]),
    ],
)
def test_figures_columns_and_encodings_are_documented(page, names):
    text = (ROOT / "docs" / f"{page}.md").read_text()
    assert [name for name in names if f"`{name}`" not in text] == []
