import numpy as np
import pytest
from short_throw import fastobj

from fastobj_predictor.benchmarks.commands import COMMANDS, run_command
from fastobj_predictor.benchmarks.memory import within_mark
from fastobj_predictor.cli.main import parse
from fastobj_predictor.errors import InputError


def test_a_commands_peak_leaves_out_the_memory_of_the_process_that_measures_it():
    ballast = np.ones(200_000_000, np.uint8)
    assert 5 < run_command("--help")[1] < ballast.nbytes / 1e6 / 2


def test_a_command_that_fails_gives_its_message_and_no_figure(tmp_path):
    with pytest.raises(InputError, match=r"absent\.mp4"):
        run_command("track", tmp_path / "absent.mp4")


@pytest.mark.parametrize("line", COMMANDS.values())
def test_each_row_is_a_command(line):
    assert callable(parse(line.format(clip="a.mp4", out="b", gap="1:2").split()).run)


def test_growth_with_the_length_misses_the_mark():
    marks = [within_mark(name, 300, long) for name in ("track", "finetune") for long in (310, 900, 5e3)]
    assert marks == [True, False, False, True, True, False]


def test_a_name_that_begins_no_row_is_refused(capsys):
    assert fastobj("benchmark", "memory", "--only", "trak") == 1
    assert "begins none of: track" in capsys.readouterr().err
