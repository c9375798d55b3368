import importlib
import resource
import sys

import numba
import pytest

IMPORTS = {
    "from loops.factor import FACTOR": "FACTOR",
    "from .factor import (\n    FACTOR as TIMES,\n)": "TIMES",
    "from . import factor": "factor.FACTOR",
    "import loops.factor": "loops.factor.FACTOR",
}
SOURCE = "from fastobj_predictor.support.compiled import kernel\n{}\n\n@kernel\ndef double(x):\n    return {} * x\n"


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (package := tmp_path / "loops").mkdir()
    (package / "__init__.py").touch()
    (package / "two.py").write_text("FACTOR = 2")
    (package / "factor.py").write_text("from .two import FACTOR")
    (package / "command.py").write_text("from .doubling import double")
    (package / "doubling.py").write_text(SOURCE.format(*next(iter(IMPORTS.items()))))
    monkeypatch.syspath_prepend(tmp_path)
    return package


def load():
    """Imports the kernel as a new process would."""
    compiled = importlib.import_module("fastobj_predictor.support.compiled")
    for remembered in (compiled._read, compiled._digest, compiled._writable, compiled._announce):
        remembered.cache_clear()
    for name in [name for name in sys.modules if name.split(".")[0] == "loops"]:
        del sys.modules[name]
    return importlib.import_module("loops.command").double


@pytest.mark.parametrize("imported", IMPORTS.items())
def test_a_change_in_what_a_kernel_imports_is_compiled(package, imported):
    (package / "doubling.py").write_text(SOURCE.format(*imported))
    assert load()(5) == 10
    (package / "two.py").write_text("FACTOR = 3")
    assert load()(5) == 15


def test_it_says_once_that_it_compiles_and_other_changes_compile_nothing(package, caplog):
    double = load()
    assert (double(2), double(0.5)) == (4, 1.0)
    (package / "command.py").write_text("from .doubling import double  # edited")
    double = load()
    assert (double(2), double.stats.cache_hits.total(), numba.njit(lambda: 1)()) == (4, 1, 1)
    (line,) = caplog.messages
    assert line.startswith("compiling")


def test_code_with_bounds_checks_has_its_own_cache(package, monkeypatch):
    paths = set()
    for checked in (0, 1):
        monkeypatch.setattr(numba.config, "BOUNDSCHECK", checked)
        paths.add(load().stats.cache_path)
    assert len(paths) == 2


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: bytes(len(data))], ids=["cut", "zeroed"])
def test_a_damaged_cache_mends_itself(package, tmp_path, suffix, damage):
    assert load()(2) == 4
    (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        double = load()
        assert (double(2), double.stats.cache_hits.total()) == (4, hits)


def test_a_full_disk_costs_one_warning(package, tmp_path, caplog):
    double, limits = load(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        results = double(2), numba.njit(lambda x: double(x))(0.5)  # called from Python, and from a kernel
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert results == (4, 1.0)
    _, line = caplog.messages
    assert line.startswith(f"cannot write {tmp_path / 'cache' / 'fastobj'}")


def test_it_runs_where_no_cache_can_be_made(package, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert load()(2) == 4
    assert "XDG_CACHE_HOME" in caplog.text
    assert not list(tmp_path.rglob("*.nbi"))
