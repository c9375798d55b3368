"""The start on a machine where nothing has been compiled yet."""

import contextlib

from fastobj_predictor.errors import InputError
from fastobj_predictor.pipeline import Pipeline


def compile_apart() -> None:
    """Compile the pipeline before the process has a node, while Ctrl-C can end it at once and leave nothing behind."""
    # A damaged default model is reported when, and if, the node's own pipeline asks for it.
    with contextlib.suppress(InputError):
        Pipeline()
