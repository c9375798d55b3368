import os

import pytest

from fastobj_predictor import InputError
from fastobj_predictor.io.output import opens_with, replacing, replacing_folder

IS_OLD = opens_with("old")


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path, IS_OLD) as fresh:
        fresh.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_success_replaces_the_file_behind_a_link(tmp_path):
    (real := tmp_path / "real.txt").write_text("old")
    (link := tmp_path / "link.txt").symlink_to(real)
    with replacing(link, IS_OLD) as fresh:
        fresh.write_text("new")
    assert link.is_symlink()
    assert real.read_text() == "new"


def test_a_file_of_someone_else_is_refused_before_the_work_also_behind_a_link(tmp_path):
    (real := tmp_path / "real.txt").write_text("mine")
    (link := tmp_path / "link.txt").symlink_to(real)
    for path in (real, link):
        with pytest.raises(InputError, match="not an earlier output"), replacing(path, IS_OLD):
            pytest.fail("the work began")
    assert real.read_text() == "mine"


def test_a_file_that_appears_during_the_work_stays(tmp_path):
    with pytest.raises(InputError, match="not an earlier output"), replacing(tmp_path / "a", IS_OLD) as fresh:
        fresh.write_text("new")
        (tmp_path / "a").write_text("mine")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_an_empty_file_as_from_mktemp_is_taken(tmp_path):
    (path := tmp_path / "a").touch()
    with replacing(path, IS_OLD) as fresh:
        fresh.write_text("new")
    assert path.read_text() == "new"


def write_folder(path, *names):
    with replacing_folder(path, lambda old: [f.name for f in old.iterdir() if f.is_file() and IS_OLD(f)]) as fresh:
        fresh.mkdir()
        for name in names:
            (fresh / name).write_text("old " + "".join(names))


def test_a_folder_loses_only_the_files_of_the_earlier_output(tmp_path):
    write_folder(made := tmp_path / "made", "a", "b")
    (made / "notes").write_text("mine")
    (made / "link").symlink_to("a")
    write_folder(made, "a", "c")
    expected = {"a": "old ac", "c": "old ac", "link": "old ac", "notes": "mine"}
    assert {file.name: file.read_text() for file in made.iterdir()} == expected
    for path, name in ((made, "notes"), (made, "link"), (tmp_path, "d"), (made / "notes", "d")):
        with pytest.raises(InputError, match=path.name):
            write_folder(path, "a", name)
    assert {file.name: file.read_text() for file in made.iterdir()} == expected


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with replacing(pipe, IS_OLD) as fresh:
        assert fresh == pipe
    assert pipe.is_fifo()
