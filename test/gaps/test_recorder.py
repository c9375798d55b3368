import gc
import pickle
import weakref
from dataclasses import replace

import flights
import numpy as np
import pytest
from short_throw import SCENE, footage

from fastobj_predictor import Pipeline, Settings
from fastobj_predictor.gaps.recorder import Recorder, Update, Updates, retrack
from fastobj_predictor.venue.venue import Venue


@pytest.mark.parametrize("changes", [{}, {"background": "knn"}, {"world_frame": "odom"}])
def test_recorded_inputs_are_small_plain_data_and_give_the_same_tracks_again(changes):
    settings = Settings(object_radius=SCENE.object_radius, **changes)
    pipeline = Pipeline(settings, SCENE.camera)
    recorder, updates, live, inputs = Recorder(pipeline), Updates(pipeline), [], []
    for frame in footage()[0]:
        live += recorder.take(result := pipeline.process(replace(frame, pose=SCENE.pose))).detections
        inputs += filter(None, [updates.take(result)])
    stored, correction, learned = pickle.dumps(inputs), pipeline.shot.tracker.correction, pipeline.venue
    assert len(stored) < 1000 * len(inputs)
    venue, found = retrack(pickle.loads(stored), settings, Venue(), correction)
    again = [detection for detections in found for detection in detections]
    assert [one.trail.id for one in again] == [one.trail.id for one in live]
    states = [np.array([one.estimates for one in run if one.estimates is not None]) for run in (live, again)]
    assert len(states[0]) > 10 and np.array_equal(*states, equal_nan=True)
    assert np.array_equal(venue.mean, learned.mean) and len(venue.surfaces) == len(learned.surfaces)
    gone = weakref.ref(pipeline)
    del pipeline, recorder, updates
    gc.collect()
    assert gone() is None


@pytest.mark.parametrize("is_scenery", [False, True])
def test_what_was_judged_to_be_scenery_is_so_again(is_scenery):
    watcher, path, inputs = flights.Watcher(), flights.throw(0), []
    tracker = watcher.tracker
    for now in flights.PERIOD * np.arange(1, 9):
        tracker.look_ahead(now, flights.PERIOD)
        tracker.update([watcher.streak(path, now)], now, None, lambda *_: is_scenery)
        inputs.append(Update(0, flights.CAMERA, tracker.size, tracker.input))
    assert any(update.input.scenery for update in inputs) == is_scenery
    _, found = retrack(inputs, tracker.settings, Venue(), tracker.correction)
    assert [detection.trail.id for (detection,) in found] == [0 if is_scenery else 1] * 8
