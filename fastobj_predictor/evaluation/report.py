"""Writes the runs as JSON, and as one HTML page that needs no other file."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import jinja2

from fastobj_predictor import __version__
from fastobj_predictor.evaluation.charts import charts
from fastobj_predictor.evaluation.figures import GENERAL, IN_SPACE, shown
from fastobj_predictor.evaluation.gallery import MOST_FLIGHTS
from fastobj_predictor.evaluation.runs import Run

VERSION = 1
MEASURES = (
    "against_sightings holds each forecast against where the pipeline itself later saw the object, so it misses "
    "objects that were never found or were lost, and any bias in the detections. against_labels has true errors. "
    "figures, intercepts and rival are against labels where a run has them, and else against the later flight. "
    "rival is a ballistic least-squares fit to the same detections."
)


def to_json(runs: Sequence[Run], checks: Sequence[dict[str, Any]]) -> str:
    """`checks` are the user's requirements, each with its input, value and outcome."""
    content = {"version": VERSION, "fastobj": __version__, "measures": MEASURES, "requirements": checks}
    return json.dumps(content | {"runs": [run.summary for run in runs]}, indent=1, allow_nan=False) + "\n"


def to_html(recordings: Sequence[Sequence[Run]], checks: Sequence[dict[str, Any]]) -> str:
    """A section for each recording, with its variants side by side."""
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = pages.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return template.render(
        recordings=[(runs, charts([run.summary for run in runs])) for runs in recordings],
        checks=checks,
        figures=GENERAL,
        in_space=IN_SPACE,
        shown=shown,
        letters=ascii_uppercase,
        most_flights=MOST_FLIGHTS,
        version=__version__,
    )
