"""The start on a machine where nothing has been compiled yet."""

import contextlib
import os
import sys

from numba.core.event import install_recorder

from fastobj_predictor.compiled import unwritable
from fastobj_predictor.errors import InputError
from fastobj_predictor.pipeline import Pipeline

_RESTARTED = "FASTOBJ_RESTARTED"  # a cache that does not last must not mean restarts without end


def compile_apart() -> None:
    """Compile the pipeline and, if that was needed, begin the process anew: the compiler keeps some 200 MB.

    Call it before the process has a node, so that DDS has nothing to leave behind.
    """
    # A damaged default model is reported when, and if, the node's own pipeline asks for it.
    with install_recorder("numba:compile") as compilations, contextlib.suppress(InputError):
        Pipeline()
    if compilations.buffer and not unwritable and _RESTARTED not in os.environ:
        os.execve(sys.executable, sys.orig_argv, os.environ | {_RESTARTED: "1"})
