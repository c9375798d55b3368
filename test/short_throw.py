"""A second of simulated footage that the tests of the commands share."""

import functools
import json

from fastobj_predictor import Frame
from fastobj_predictor.cli.main import main
from fastobj_predictor.simulation.scene import Scene, SceneSpec

SCENE = Scene(SceneSpec(width=480, height=360, fps=25))


@functools.cache
def footage():
    """Frames, stamped from 1 s on, and the truth of each."""
    frames, truths = zip(*SCENE.frames(30))
    return [Frame(frame.image, frame.stamp_ns + 10**9) for frame in frames], truths


def fastobj(*words):
    return main([str(word) for word in words])


def tracked(recording, *flags):
    out = recording.with_name("tracks.jsonl")
    assert fastobj("track", recording, "--out", out, *flags) == 0
    return [json.loads(line) for line in out.read_text().splitlines()]
