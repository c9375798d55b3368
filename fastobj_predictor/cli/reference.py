"""Prints docs/commands.md from the parsers: `python -m fastobj_predictor.cli.reference > docs/commands.md`."""

import contextlib
import io
import os

from fastobj_predictor.cli.main import COMMANDS, build_parser

_HEAD = """# Commands and their flags

Made from the code by `python -m fastobj_predictor.cli.reference > docs/commands.md`.
[The command line](command-line.md) explains what the commands share.
"""


def help_text(name: str) -> str:
    """What `fastobj NAME --help` prints."""
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        build_parser(name.split()).parse_args([*name.split(), "--help"])
    return text.getvalue().rstrip()


def page() -> str:
    """A section for each command. A group of flags that several share is spelled out once."""
    rows = [f"| [`{name}`](#{name.replace(' ', '-')}) | {summary} |" for name, summary in COMMANDS.items()]
    sections, first_seen = [], dict[str, str]()
    for name in COMMANDS:
        blocks = []
        for block in help_text(name).split("\n\n"):
            shared = first_seen.setdefault(block, name) != name and block.startswith(("reading:", "settings:"))
            blocks.append(f"{block.splitlines()[0]} as for {first_seen[block]}" if shared else block)
        sections.append(f"## {name}\n\n```text\n" + "\n\n".join(blocks) + "\n```\n")
    return "\n".join([_HEAD, "| Command | Does |", "| --- | --- |", *rows, "", *sections])


if __name__ == "__main__":
    os.environ["COLUMNS"] = "112"
    print(page(), end="")
