import importlib.util
import resource
import sys

import numba
import pytest

SOURCE = "from fastobj_predictor.compiled import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a kernel as a new process would."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "doubling.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        monkeypatch.setitem(sys.modules, "doubling", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.double

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_mends_itself(load, tmp_path, suffix):
    assert load()(2) == 4
    (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    for hits in (0, 1):
        double = load()
        assert (double(2), double.stats.cache_hits.total()) == (4, hits)


def test_a_full_disk_costs_one_warning(load, tmp_path, caplog):
    double, limits = load(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        results = double(2), double(0.5)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert results == (4, 1.0)
    (line,) = caplog.messages
    assert str(tmp_path / "cache" / "fastobj") in line


def test_it_runs_where_no_cache_can_be_made(load, tmp_path, caplog):
    for name in ("cache", "__pycache__"):
        (tmp_path / name).write_text("a file in the folder's place")
    assert load()(2) == 4
    assert "XDG_CACHE_HOME" in caplog.text
