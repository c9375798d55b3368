"""The short clips that the encoder, the pre-classifier and the confirmation network learn from."""

from dataclasses import replace

import numpy as np

from fastobj_predictor.io.model_folder import digest
from fastobj_predictor.simulation.footage import videos_in
from fastobj_predictor.simulation.scene import SceneSpec, Truth
from fastobj_predictor.simulation.sensor import random_sensor
from fastobj_predictor.simulation.throws import THROWN_S

THROWN_SHARE = 0.2  # of clips, in which someone throws at the camera
FOOTAGE_SHARE = 0.45  # that are drawn over real video, if there is any
MOVING_SHARE = 0.2  # in which the camera moves
PLAIN_SHARE = 0.15  # of the rest: bright balls in a dim room
FAR_SHARE, FAR_HEIGHTS = 0.3, (-1.9, -0.3)  # with several small people, whose heads and shoes are like balls
REDUCTIONS = (1, 2, 2, 2, 2, 3, 3, 4)  # of the background, as for images of any size
FAINTEST_LEVELS = 5  # below this a streak is neither an example of an object nor of none


def random_spec(rng: np.random.Generator, footage: str) -> SceneSpec:
    """Any camera, scenery and objects."""
    flock, real = rng.random() < 0.15, bool(footage) and rng.random() < FOOTAGE_SHARE
    spec = SceneSpec(
        width=320,
        height=240,
        focal=np.exp(rng.uniform(-0.5, 0.7)),
        objects=rng.choice([3, 5, 8] if flock else [0, 1, 2, 3, 4, 5]),
        people=rng.choice([0, 0, 0, 1] if real else [0, 1, 1, 2, 3]),
        puppets=0 if real else rng.choice([0, 0, 0, 1, 2]),
        stirring=rng.random() < 0.2 * (not real),
        shutter=rng.choice([rng.uniform(0.02, 0.3), rng.uniform(0.3, 1), rng.uniform(0.3, 1)]),
        seed=int(rng.integers(2**62)),
        motion="wander",
        posts=int(rng.random() < 0.12),
        flocking=0.85 * flock,
        shake_deg=rng.uniform(0.03, 0.3) * (rng.random() < 0.05),
        varied=real or rng.random() > PLAIN_SHARE,
        camouflage=0.35,
        footage=footage if real else "",
        parallax=rng.random() < MOVING_SHARE,
        sensor=random_sensor(rng),
    )
    if rng.random() > THROWN_SHARE:
        far = rng.random() < FAR_SHARE
        return replace(spec, people=int(rng.integers(2, 6)), people_heights=FAR_HEIGHTS) if far else spec
    motion, radius = rng.choice(list(THROWN_S)), np.exp(rng.uniform(-3.4, -2.12))  # a tennis ball to a basketball
    thrown = replace(spec, motion=motion, radius=radius, objects=2, fps=rng.choice([30, 30, 60]))
    return replace(thrown, people=0, flocking=0.0, parallax=False)


def footage_record(folder: str) -> dict[str, str]:
    """The SHA-256 of each video, by its name, for a model's card."""
    return {video.name: digest(video) for video in videos_in(folder)} if folder else {}


def is_plain(truth: Truth, spec: SceneSpec) -> bool:
    """Whether an object must be found. A held ball may be, or may be taken for the hand."""
    faintest = max(FAINTEST_LEVELS, 1.5 * spec.sensor.noise, spec.sensor.crf - 21) * max(1, 4 / truth.radius)
    return bool(truth.contrast > faintest and truth.shown > 0.4 and (truth.free or spec.motion not in THROWN_S))
