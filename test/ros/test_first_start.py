def test_a_node_says_in_its_log_that_it_compiles_and_can_be_stopped_meanwhile(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    with (log := tmp_path / "log").open("w") as file:
        node = rig.start("perception_node", log=file)
    rig.wait(lambda: "compiling" in log.read_text(), "the notice", 60)
    assert rig.stop(node) == 0
    (line,) = log.read_text().splitlines()
    assert "[WARN]" in line
