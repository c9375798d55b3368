import functools
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from fastobj_predictor.benchmarks import finetune as benchmark
from fastobj_predictor.finetune import encoder_fit, prediction_fit
from fastobj_predictor.finetune.flights import free_arcs
from fastobj_predictor.finetune.reconstruction import GEOMETRY, reconstruction_errors
from fastobj_predictor.finetune.recording import record
from fastobj_predictor.finetune.venue_fit import fit_venue
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.perception import crops, decoder, encoder
from fastobj_predictor.prediction import correction
from fastobj_predictor.prediction import state as x
from fastobj_predictor.settings import Settings
from fastobj_predictor.simulation.scene import Scene
from fastobj_predictor.support import network
from fastobj_predictor.venue.venue import Venue

SPEC = replace(benchmark.VENUES["wind"], width=480, height=360, seed=3)
SETTINGS, MODEL = Settings(ball="tennis"), open_model("default")
WEIGHTS = MODEL.weights(correction.PART)
torch.set_num_threads(1)


@functools.cache
def records():
    source = benchmark.filmed(SPEC, 20)
    source.camera = Scene(SPEC).camera
    return [one for _, one in record([source], SETTINGS)]


@functools.cache
def venue():
    return fit_venue(records(), SETTINGS, Venue(), correction.pack(WEIGHTS))


def examples():
    return [example for one in records() for example in one.examples]


def test_what_is_kept_of_footage_is_plain_data_of_bounded_size():
    assert max(len(pickle.dumps(example)) for example in examples()) < 45_000
    assert max(len(pickle.dumps(one)) - 45_000 * len(one.examples) for one in records()) < 1000


def test_the_reconstruction_error_has_the_gradient_that_it_claims():
    chosen = examples()[5:60:9]
    plain = np.ones(len(chosen[0].patch.appearance))
    plain[decoder.SHADING - GEOMETRY : decoder.PARAMETERS - GEOMETRY] = 0
    patches = [one.patch._replace(appearance=plain * one.patch.appearance) for one in chosen]  # without shading
    refined = torch.tensor(np.array([one.streak[:GEOMETRY] for one in chosen]))
    off = (refined + 0.8).requires_grad_()
    errors = reconstruction_errors(off, patches)
    assert (errors > reconstruction_errors(refined, patches)).all()
    errors.sum().backward()
    for column, step in enumerate(0.05 * torch.eye(GEOMETRY)):
        rise = (reconstruction_errors(off + step, patches) - reconstruction_errors(off - step, patches)) / 0.1
        assert off.grad[:, column].numpy() == pytest.approx(rise.detach().numpy(), rel=0.05, abs=2e-3)


def test_the_encoder_redraws_unseen_streaks_better_and_judges_objects_as_before(monkeypatch):
    monkeypatch.setattr(encoder_fit, "STEPS", 150)
    fitted, unseen = examples()[:-100], examples()[-100:]
    weights = MODEL.weights(encoder.ENCODER)
    tuned = encoder_fit.fit_encoder(weights, fitted)
    feed = np.array([one.crop for one in unseen], np.float32), np.array([one.features for one in unseen])
    before, after = (network.run(encoder.Encoder(encoder.ENCODER, own).network, *feed) for own in (weights, tuned))

    def error(streaks):
        return reconstruction_errors(
            torch.tensor([one[:GEOMETRY] for one in streaks]), [one.patch for one in unseen]
        ).median()

    boxes, least = np.array([one.box for one in unseen]), error([one.streak for one in unseen])
    assert error(crops.to_streaks(boxes, after).tolist()) - least < 0.9 * (
        error(crops.to_streaks(boxes, before).tolist()) - least
    )
    assert after[:, GEOMETRY:] == pytest.approx(before[:, GEOMETRY:], abs=1e-4)
    again = encoder_fit.fit_encoder(tuned, unseen)
    assert all(again[name].shape == tuned[name].shape for name in tuned)  # it does not grow again


def test_the_wind_is_told_from_gravity():
    assert venue().wind == pytest.approx(SPEC.wind, abs=1.5)
    assert venue().down == pytest.approx(Scene(SPEC).room.down, abs=0.07)


@pytest.mark.parametrize("losses", [("NP",), ("NR",)])
def test_each_loss_teaches_the_network_an_acceleration_that_the_venue_lacks(losses, monkeypatch):
    monkeypatch.setattr(prediction_fit, "STEPS", 120)
    arcs = free_arcs(records(), SETTINGS, venue(), correction.pack(WEIGHTS))
    lighter = replace(venue(), mean=venue().mean - [0, 2, 0, 0, 0])
    tuned = correction.pack(prediction_fit.fit_prediction(WEIGHTS, arcs, lighter, losses))
    accels = [
        correction.correct(tuned, step.estimate[x.MEAN])[correction.ACCELERATION + 1] for arc in arcs for step in arc
    ]
    assert np.median(accels) == pytest.approx(2, abs=0.8)
