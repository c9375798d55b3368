"""Another detector's boxes, and regions to ignore."""

import functools
from dataclasses import replace

import cv2
import numpy as np
import pytest

from fastobj_predictor import Detection, InputError, Pipeline, Settings, detection_from_box
from fastobj_predictor.simulation.scene import Scene, SceneSpec

STILL = SceneSpec(width=480, height=360, fps=50, shutter=0.5, seed=1)
SHAKEN = replace(STILL, shake_deg=2.0)


@functools.cache
def footage(spec):
    """With the boxes of a detector that takes in the whole streak, and is 0.7 px off at each side."""
    rng, scene = np.random.default_rng(0), Scene(spec)

    def box(truth):
        corners = np.append(truth.streak.min(0) - truth.radius, truth.streak.max(0) + truth.radius)
        return detection_from_box(*corners + 0.5 + rng.normal(0, 0.7, 4), score=0.6)

    shots = [(frame, [truth for truth in truths if truth.visible]) for frame, truths in scene.frames(60, posed=True)]
    return scene, [(replace(frame, detections=[box(truth) for truth in truths]), truths) for frame, truths in shots]


def watch(pipeline, shots):
    """Each visible truth, and the objects that are seen in its image."""
    results = [(truths, pipeline.process(frame)) for frame, truths in shots]
    return [(truth, [one for one in result.objects if one.seen]) for truths, result in results for truth in truths]


def test_a_box_spans_whole_pixels():
    box = detection_from_box(10, 20, 14, 30)
    assert (box.x, box.y, box.radius) == (11.5, 24.5, 2)


@pytest.mark.parametrize("spec", [STILL, SHAKEN], ids=["still", "shaken"])
def test_boxes_alone_give_a_track_and_honest_metres_but_no_exposure(spec):
    scene, shots = footage(spec)
    pipeline = Pipeline(Settings(own_detector=False, ball="tennis", world_frame="odom"), scene.camera)
    seen = watch(pipeline, shots[:-1])[2:]
    assert len(seen) > 20 and {tuple(one.id for one in found) for _, found in seen} == {(1,)}
    assert np.median([np.hypot(one.x - truth.x, one.y - truth.y) for truth, (one,) in seen]) < 1
    misses = [(one.position - scene.in_world(truth.position), one.covariance[:3, :3]) for truth, (one,) in seen]
    assert np.mean([miss @ np.linalg.solve(covariance, miss) < 6.25 for miss, covariance in misses]) > 0.8
    assert pipeline.process(shots[-1][0]).exposure_s is None
    pipeline.reset()
    assert not any(found for _, found in watch(pipeline, [(replace(f, detections=()), t) for f, t in shots]))


def test_beside_our_own_they_double_nothing_and_spoil_nothing():
    pipeline, shots = Pipeline(), footage(STILL)[1]
    seen = watch(pipeline, shots[:-1])[2:]
    assert np.median([np.hypot(one.x - truth.x, one.y - truth.y) for truth, (one,) in seen]) < 0.2
    assert pipeline.process(shots[-1][0]).exposure_s == pytest.approx(0.01, rel=0.05)


@pytest.mark.parametrize(("spec", "in_file"), [(STILL, True), (SHAKEN, False)], ids=["file", "each frame, shaken"])
def test_nothing_is_found_where_it_is_masked(spec, in_file, tmp_path):
    mask, path = np.zeros((360, 480), np.uint8), tmp_path / "arm.jpg"
    mask[:, 200:280] = 255
    cv2.imwrite(str(path), mask)
    shots = [(replace(frame, ignore_mask=None if in_file else mask > 0), truths) for frame, truths in footage(spec)[1]]
    seen = watch(Pipeline(Settings(ignore_mask=str(path) * in_file)), shots)[2:]
    inside, outside = ([found for truth, found in seen if a < abs(truth.x - 240) < b] for a, b in ((0, 35), (55, 240)))
    assert inside and not any(inside) and {tuple(one.id for one in found) for found in outside} == {(1,)}


def test_what_is_no_box_or_mask_is_refused(tmp_path):
    frame, path = footage(STILL)[1][0][0], tmp_path / "mask.png"
    for box in [(5, 5, 5, 9), (0, 0, np.nan, 4), (0, 0, 4, 4, 80)]:
        with pytest.raises(InputError, match="a box needs"):
            detection_from_box(*box)
    for fields, cause in [
        ({"detections": [(1, 2, 3, 4)]}, "must be Detections"),
        ({"detections": [Detection(1, 2, 0, 0, 0, 0, 0)]}, "above 0"),
        ({"ignore_mask": np.zeros((36, 48), bool)}, "image's shape"),
    ]:
        with pytest.raises(InputError, match=cause):
            Pipeline().process(replace(frame, **fields))
    for mask, cause in [(np.eye(48), "is 48x48, but the images are 480x360"), (np.zeros((360, 480)), "plain")]:
        cv2.imwrite(str(path), mask.astype(np.uint8))
        with pytest.raises(InputError, match=cause):
            Pipeline(Settings(ignore_mask=str(path))).process(frame)
