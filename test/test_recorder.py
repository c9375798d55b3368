import gc
import pickle
import weakref

import numpy as np
import pytest
from prediction import flights
from short_throw import SCENE, footage

from fastobj_predictor import Pipeline, Settings
from fastobj_predictor.prediction.venue import Venue
from fastobj_predictor.recorder import Recorder, RecordingTracker, Update, retrack


@pytest.mark.parametrize("background", [Settings.background, "knn"])
def test_recorded_inputs_are_small_plain_data_and_give_the_same_tracks_again(background):
    settings, tracker = Settings(object_radius=SCENE.object_radius, background=background), RecordingTracker()
    pipeline = Pipeline(settings, SCENE.camera, tracker)
    recorder, live, inputs = Recorder(pipeline), [], []
    for frame in footage()[0]:
        live += recorder.take(pipeline.process(frame)).detections
        inputs.append(tracker.take())
    stored, correction, learned = pickle.dumps(inputs), tracker.correction, pipeline.venue
    assert len(stored) < 1000 * len(inputs)
    venue, found = retrack(pickle.loads(stored), settings, Venue(), correction)
    again = [detection for detections in found for detection in detections]
    assert [one.trail.id for one in again] == [one.trail.id for one in live]
    states = [np.array([one.beliefs for one in run if one.beliefs is not None]) for run in (live, again)]
    assert len(states[0]) > 10 and np.array_equal(*states, equal_nan=True)
    assert np.array_equal(venue.mean, learned.mean) and len(venue.surfaces) == len(learned.surfaces)
    gone = weakref.ref(pipeline)
    del pipeline, recorder
    gc.collect()
    assert gone() is None


@pytest.mark.parametrize("is_scenery", [False, True])
def test_what_was_judged_to_be_scenery_is_so_again(is_scenery):
    watcher, tracker, path, inputs = flights.Watcher(), RecordingTracker(), flights.throw(0), []
    tracker.settings = watcher.tracker.settings
    tracker.restart(flights.CAMERA, flights.CAMERA.width, flights.CAMERA.height)
    for now in flights.PERIOD * np.arange(1, 9):
        tracker.look_ahead(now, flights.PERIOD)
        tracker.update(watcher.streak(path, now)[None], now, None, lambda *_: is_scenery)
        inputs.append(tracker.take())
    assert any(given.scenery for own in inputs for given in own if isinstance(given, Update)) == is_scenery
    _, found = retrack(inputs, tracker.settings, Venue(), tracker.correction)
    assert [detection.trail.id for (detection,) in found] == [0 if is_scenery else 1] * 8
