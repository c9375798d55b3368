from short_throw import fastobj


def rows(text):
    return {cells[0]: cells[1:] for line in text.splitlines() if (cells := [c.strip() for c in line.split("|")[1:-1]])}


def test_stages_shows_what_the_encoder_and_the_refinement_add(tmp_path, capsys):
    assert fastobj("simulate", "--out", tmp_path / "a.mp4", "--seconds", 1.5, "--people", 1, "--seed", 1) == 0
    assert fastobj("benchmark", "stages", tmp_path / "a.mp4") == 0
    table = rows(capsys.readouterr().out)
    assert float(table["Default"][1]) > float(table["No encoder"][1])
    assert float(table["Default"][2]) < float(table["No refinement"][2])


def test_intercepts_of_simulated_catches_are_near_and_plotted(tmp_path, capsys):
    clip, known = tmp_path / "a.mp4", ["--camera-info", tmp_path / "a.camera.yaml", "--ball", "tennis"]
    assert fastobj("simulate", "--out", clip, "--seconds", 3, "--fps", 50, "--motion", "catch") == 0
    assert fastobj("benchmark", "intercepts", clip, *known) == 1
    assert fastobj("benchmark", "intercepts", clip, *known, "--plane", "0,0,1,1", "--picture", tmp_path / "a.png") == 0
    flights, cm, ms = map(float, rows(capsys.readouterr().out)["0.10"])
    assert flights >= 2 and cm < 3.7 and ms < 10
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
