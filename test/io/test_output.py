import os

import pytest

from fastobj_predictor import InputError
from fastobj_predictor.io.output import replacing


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as fresh:
        fresh.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_success_replaces_the_file_behind_a_link(tmp_path):
    (real := tmp_path / "real.txt").write_text("old")
    (link := tmp_path / "link.txt").symlink_to(real)
    with replacing(link) as fresh:
        fresh.write_text("new")
    assert link.is_symlink()
    assert real.read_text() == "new"


def test_a_folder_is_replaced_only_if_it_is_an_earlier_output(tmp_path):
    for text in ("first", "second"):
        with replacing(tmp_path / "made", "card") as fresh:
            fresh.mkdir()
            (fresh / "card").write_text(text)
    assert (tmp_path / "made" / "card").read_text() == "second"
    for marker in ("card", None):
        with pytest.raises(InputError, match=tmp_path.name), replacing(tmp_path, marker):
            pass


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with replacing(pipe) as fresh:
        assert fresh == pipe
    assert pipe.is_fifo()
