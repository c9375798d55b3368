"""Lit spheres from the simulator, which shares no code with the decoder."""

import numpy as np
import pytest

from fastobj_predictor import Pipeline
from fastobj_predictor.simulation.scene import Scene, SceneSpec


@pytest.mark.parametrize("focal", [0.87, 0.4], ids=["usual lens", "wide lens"])
@pytest.mark.parametrize("seed", range(3))
def test_a_lit_spheres_centre_and_radius_are_read(seed, focal):
    scene = Scene(SceneSpec(fps=60.0, shutter=0.4, lit=True, radius=0.07, focal=focal, seed=seed))
    pipeline, errors = Pipeline(camera=scene.camera), []
    for frame, truths in scene.frames(90):
        pipeline.process(frame)
        for truth in (truth for truth in truths if truth.visible and len(pipeline.shot.detections) == 1):
            (read,) = pipeline.shot.detections
            errors.append((read.radius / truth.radius - 1, np.hypot(read.centre_x - truth.x, read.centre_y - truth.y)))
    radius, centre = np.median(np.abs(errors), 0)
    assert len(errors) > 25 and radius < 0.05 and centre < 0.8  # the ball is 10 to 30 px wide
