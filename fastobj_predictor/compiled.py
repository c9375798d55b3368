"""The decorator for loops that numba compiles, and the place where their machine code is kept."""

import contextlib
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
from numba.core.caching import FunctionCache

from fastobj_predictor.log import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels. f32 keeps a loop in single precision; i64 stops numba compiling a callee once for each constant.
f32: Any = np.float32
i64: Any = np.int64

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_IMPORT = re.compile(r"^from (fastobj_predictor[\w.]+) import (.*)", re.MULTILINE)

unwritable: set[Path] = set()
"""The cache folders in which this process could not keep what it compiled."""


def _warn_unwritable(folder: Path, reason: object) -> None:
    if folder not in unwritable:
        log.warning("cannot write %s (%s), so every start compiles: make room, or set XDG_CACHE_HOME", folder, reason)
    unwritable.add(folder)


class _Cache(FunctionCache):
    """A cache only saves time, so whatever it cannot read or write is compiled again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a file that a power loss cut short raises whatever its bytes lead to
            return self._forget()

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception as error:
            self._forget()  # or the index might name an older file
            _warn_unwritable(Path(self.cache_path).parents[1], getattr(error, "strerror", error))

    def _forget(self) -> None:
        with contextlib.suppress(OSError):
            self.flush()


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
    compiled: Any = numba.njit(**options)(function)
    try:
        compiled._cache = _Cache(function)  # as `cache=True` does with numba's own class
    except RuntimeError:  # numba has tried the install's folder and its own cache folder too
        _warn_unwritable(Path(users_choice or root), "no folder can be made there")
    config.CACHE_DIR = users_choice
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, so that the loop around it still vectorises."""
    return kernel(function, "always")
