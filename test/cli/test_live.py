"""Streams that are served on the loopback interface."""

import contextlib
import io
import json
import signal
import socket
import subprocess
import sys
import threading
import time

import av
import cv2
import pytest
from short_throw import fastobj, footage

from fastobj_predictor import InputError, open_source

PATIENCE_S = 200  # a first run compiles


def wait(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def transport_stream(count):
    """The bytes of each of so many images, the footage over and over."""
    data, frames = io.BytesIO(), footage()[0]
    with av.open(data, "w", "mpegts", options={"flush_packets": "1"}, buffer_size=188) as file:
        stream = file.add_stream("libx264", 25, {"tune": "zerolatency", "preset": "ultrafast"}, width=480, height=360)
        for index in range(count):
            start = data.tell()
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frames[index % len(frames)].image, "bgr24")))
            yield data.getvalue()[start:]


@contextlib.contextmanager
def serving(parts, interval_s=0.0):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with contextlib.suppress(OSError), server.accept()[0] as client:
                client.recv(4096)
                client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                for part in parts:
                    client.sendall(part)
                    time.sleep(interval_s)

        threading.Thread(target=serve, daemon=True).start()
        yield f"http://user:secret@127.0.0.1:{server.getsockname()[1]}/camera"


def test_a_reader_that_is_behind_gets_the_newest_image_with_its_own_stamp():
    with serving(transport_stream(60)) as url:
        source = open_source(url)
        wait(lambda: source.skipped == 52)
        time.sleep(0.1)
        assert [frame.stamp_ns for frame in source] == [59 * 40_000_000]
    assert source.skipped == 59


def test_motion_jpeg_has_no_clock_so_takes_times_of_arrival(caplog):
    jpeg = cv2.imencode(".jpg", footage()[0][0].image)[1].tobytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
    with serving([part] * 20, 0.005) as url:
        frames = list(open_source(url))
    assert frames[-1].image.shape == (360, 480, 3)
    assert "times of arrival" in caplog.text


def test_what_is_no_stream_gets_one_line_without_the_password():
    with serving([b"<html>"]) as url, pytest.raises(InputError, match=r"^127\.0\.0\.1:\d+/camera: cannot open"):
        open_source(url)


@pytest.mark.parametrize("earlier", [False, True])
def test_lines_come_at_once_and_ctrl_c_keeps_them(tmp_path, earlier):
    out = growing = tmp_path / "tracks.jsonl"
    if earlier:
        with serving(transport_stream(30)) as url:
            assert fastobj("track", url, "--out", out) == 0
        before, growing = out.read_text(), tmp_path / "tracks.jsonl.partial"
    with serving(transport_stream(25 * PATIENCE_S), 0.04) as url:
        command = [sys.executable, "-m", "fastobj_predictor", "track", url, "--out", out]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as track:
            try:
                wait(lambda: track.poll() is not None or (growing.exists() and '"seen": true' in growing.read_text()))
                assert not earlier or out.read_text() == before
            finally:
                track.send_signal(signal.SIGINT)
            said = track.communicate(timeout=20)[1]
    lines = [json.loads(line) for line in out.read_text().splitlines()]
    assert (track.returncode, list(tmp_path.iterdir())) == (0, [out])
    assert f"/camera: {len(lines)} frames" in said
    assert any(line["objects"] for line in lines)
