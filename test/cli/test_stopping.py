import signal
import subprocess
import sys
import time

import pytest


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_command_is_quiet_and_leaves_the_earlier_output_alone(tmp_path, stop):
    (out := tmp_path / "a.mp4").write_text("earlier")
    words = ["simulate", "--out", out, "--seconds", "3600", "--width", "160", "--height", "120"]
    with subprocess.Popen(
        [sys.executable, "-m", "fastobj_predictor", *words],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background job ignores it
    ) as command:
        while command.poll() is None and not any(labels.stat().st_size for labels in tmp_path.glob(".*/a.csv")):
            time.sleep(0.05)
        command.send_signal(stop)
        assert (command.communicate()[1], command.returncode) == (b"", 128 + stop)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.mp4", "earlier")]
