import signal
import subprocess
import sys
import time

import pytest
from short_throw import fastobj


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_command_is_quiet_and_leaves_the_earlier_output_alone(tmp_path, stop):
    words = ["simulate", "--out", tmp_path / "a.mp4", "--width", "160", "--height", "120", "--seconds"]
    assert fastobj(*words, 3) == 0  # long enough to compile all that the next run needs
    earlier = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with subprocess.Popen(
        [sys.executable, "-m", "fastobj_predictor", *words, "3600"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background job ignores it
    ) as command:
        while command.poll() is None and not any(labels.stat().st_size for labels in tmp_path.glob(".*/a.csv")):
            time.sleep(0.05)
        command.send_signal(stop)
        assert (command.communicate()[1], command.returncode) == (b"", 128 + stop)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == earlier
