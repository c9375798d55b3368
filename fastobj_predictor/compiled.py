"""The decorator for loops that numba compiles, and the place where their machine code is kept."""

import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels. f32 keeps a loop in single precision; i64 stops numba compiling a callee once for each constant.
f32: Any = np.float32
i64: Any = np.int64

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_IMPORT = re.compile(r"^from (fastobj_predictor[\w.]+) import (.*)", re.MULTILINE)


@functools.cache
def _digest(module: str) -> str:
    """A hash of a module and of those that it imports: numba alone misses a change in a callee's file."""
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    names = [f"{home}.{name}".strip(".") for home, rest in _IMPORT.findall(source) for name in ("", *rest.split(", "))]
    modules = [name.split(" as ")[0] for name in names]
    imported = "".join(_digest(name) for name in modules if name in sys.modules)
    return hashlib.sha256((source + imported).encode()).hexdigest()[:16]


def kernel(function: Function, inline: str = "never") -> Function:
    """Compile on first call, and cache under the user's cache folder, since an install may be read-only."""
    config: Any = numba.config
    users_choice = config.CACHE_DIR
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fastobj")
    config.CACHE_DIR = str(Path(users_choice or root, _digest(function.__module__)))
    options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True, "inline": inline}
    compiled = numba.njit(cache=True, **options)(function)
    config.CACHE_DIR = users_choice
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, so that the loop around it still vectorises."""
    return kernel(function, "always")
