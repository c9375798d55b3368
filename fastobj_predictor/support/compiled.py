"""The decorator for loops that numba compiles, and the place where their machine code is kept."""

import ast
import functools
import hashlib
import importlib.util
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from fastobj_predictor.support.log import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels. f32 keeps a loop in single precision; i64 stops numba compiling a callee once for each constant.
f32: Any = np.float32
i64: Any = np.int64

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_config: Any = numba.config
_cache_roots: dict[Callable[..., Any], Path] = {}  # of each kernel


def kernel(function: Function, inline: str = "never") -> Function:
    """Compile on first call, and cache under the user's cache folder, since an install may be read-only."""
    users_choice = _config.CACHE_DIR
    root = Path(users_choice or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fastobj"))
    folder, _cache_roots[function] = root / _digest(function.__module__), root
    options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True, "inline": inline}
    _config.CACHE_DIR = str(folder)
    compiled: Any = numba.njit(cache=_writable(folder), **options)(function)
    _config.CACHE_DIR = users_choice
    compiled.compile = functools.partial(_despite_the_cache, compiled.compile, folder)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, so that the loop around it still vectorises."""
    return kernel(function, "always")


@functools.cache
def _digest(module: str) -> str:
    """A hash of a module and all that it imports from its package: numba alone misses a change in a callee's file."""
    modules = [module]
    for name in modules:
        modules += [imported for imported in _read(name)[1] if imported not in modules]
    sources = b"".join(_read(name)[0] for name in modules)
    return hashlib.sha256(sources + bytes([bool(_config.BOUNDSCHECK)])).hexdigest()[:16]


@functools.cache
def _read(name: str) -> tuple[bytes, list[str]]:
    """A module's source, and the modules of its own package that it imports at its top level."""
    module, names = sys.modules[name], set()
    source = Path(str(module.__file__)).read_bytes()
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            names |= {alias.name for alias in statement.names}
        elif isinstance(statement, ast.ImportFrom):
            home = importlib.util.resolve_name("." * statement.level + (statement.module or ""), module.__package__)
            names |= {home, *(f"{home}.{alias.name}" for alias in statement.names)}
    return source, sorted(one for one in names if one.split(".")[0] == name.split(".")[0] and one in sys.modules)


@functools.cache
def _writable(folder: Path) -> bool:
    """Left to itself, numba would turn to `__pycache__`, where a change in a callee's file goes unnoticed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        _warn_unwritable(folder.parent, error.strerror)
        return False
    return True


def _despite_the_cache(compile_for: Callable[[Any], Any], folder: Path, signature: Any) -> Any:
    """A cache only saves time, but numba raises if it cannot load from it or save to it. Then drop it and go on."""
    for _ in ("load", "save"):  # after a failed save, numba still has the code in memory
        try:
            return compile_for(signature)
        except numba.NumbaError:
            raise
        except Exception as error:  # a file that a power loss cut short raises whatever its bytes lead to
            shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, OSError):
                _warn_unwritable(folder.parent, error.strerror)
    return compile_for(signature)


@functools.cache
def _warn_unwritable(root: Path, reason: str) -> None:
    log.warning("cannot write %s (%s), so every start compiles: make room, or set XDG_CACHE_HOME", root, reason)


@functools.cache
def _announce(root: Path) -> None:
    log.warning("compiling for this machine, which can take a minute or two; later runs load the result from %s", root)


class _Announcer(event.Listener):
    """Says that a kernel is being compiled. numba sends no event for one that it loads from the cache."""

    def on_start(self, started: Any) -> None:
        if root := _cache_roots.get(started.data["dispatcher"].py_func):
            _announce(root)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
