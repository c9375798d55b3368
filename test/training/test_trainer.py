import os
import socket
import subprocess
import sys
from pathlib import Path

import line_task
import numpy as np
import pytest
import torch
from line_task import LineTask

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.training.options import Options
from fastobj_predictor.training.trainer import train

AT_ONCE = 1e-9  # minutes


def line(folder):
    weights = open_model(folder).weights("line")
    return weights["weight"].item(), weights["bias"].item()


@pytest.mark.parametrize("bfloat16", [False, True])
def test_learns_and_records_how(tmp_path, bfloat16):
    train(LineTask, Options(out=str(tmp_path), seed=5, bfloat16=bfloat16), "the command")
    part = open_model(tmp_path, "toy").parts["line"]
    assert line(tmp_path) == pytest.approx((2, 1), abs=0.03)
    assert (part.command, part.seed, part.steps) == ("the command", 5, 120)
    assert part.figures["error"] < 0.1
    assert sorted(file.name for file in tmp_path.iterdir()) == ["line.npz", "model.yaml"]


def test_a_resumed_run_equals_an_unbroken_one_and_the_seed_matters(tmp_path):
    train(LineTask, Options(out=str(tmp_path / "whole"), steps=4))
    train(LineTask, Options(out=str(tmp_path / "other"), steps=4, seed=1))
    for _ in range(4):
        assert not (tmp_path / "sliced/model.yaml").exists()
        train(LineTask, Options(out=str(tmp_path / "sliced"), steps=4, resume=True, pause_after=AT_ONCE))
    assert line(tmp_path / "sliced") == line(tmp_path / "whole") != line(tmp_path / "other")


def test_a_checkpoint_is_neither_overwritten_nor_misread(tmp_path):
    train(LineTask, Options(out=str(tmp_path), pause_after=AT_ONCE))
    with pytest.raises(InputError, match="--resume"):
        train(LineTask, Options(out=str(tmp_path)))
    with pytest.raises(InputError, match="another run"):
        train(LineTask, Options(out=str(tmp_path), resume=True, seed=1))
    checkpoint = tmp_path / "line.checkpoint.npz"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a readable"):
        train(LineTask, Options(out=str(tmp_path), resume=True))


def test_only_weights_that_the_card_records_are_replaced(tmp_path):
    for steps in (2, 3):
        train(LineTask, Options(out=str(tmp_path), steps=steps))
    (tmp_path / "line.npz").write_text("mine")
    with pytest.raises(InputError, match="will not replace"):
        train(LineTask, Options(out=str(tmp_path), steps=2))
    assert (tmp_path / "line.npz").read_text() == "mine"


def test_a_failed_run_leaves_the_model_as_it_was(tmp_path):
    train(LineTask, Options(out=str(tmp_path), steps=2))
    before = line(tmp_path)
    with pytest.raises(InputError, match="diverged"):
        train(lambda: LineTask([np.nan]), Options(out=str(tmp_path)))
    assert line(tmp_path) == before


def test_parts_share_a_folder_but_kinds_do_not(tmp_path):
    train(LineTask, Options(out=str(tmp_path), steps=2))
    train(type("Second", (LineTask,), {"part": "second"}), Options(out=str(tmp_path), steps=2))
    assert set(open_model(tmp_path).parts) == {"line", "second"}
    with pytest.raises(InputError, match="of the kind 'toy'"):
        train(type("Foreign", (LineTask,), {"kind": "foreign"}), Options(out=str(tmp_path)))


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_missing_cuda_is_named(tmp_path):
    with pytest.raises(InputError, match="no CUDA device"):
        train(LineTask, Options(out=str(tmp_path), device="cuda"))


def test_two_processes_train_one_model(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(Path(__file__).parents[2])}
    subprocess.run([*launcher, *loopback, line_task.__file__, tmp_path], env=environment, check=True, timeout=180)
    first, second = (dict(np.load(tmp_path / f"rank{rank}.npz")) for rank in range(2))
    assert first == second
    assert line(tmp_path) == pytest.approx((2, 1), abs=0.03)
